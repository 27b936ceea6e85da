import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { validateConfiguration } from 'app-builder-lib/out/util/config/config.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../../build/paths.ts';
import { builtFolder } from '../support/command.ts';

const config = parse(readFileSync(path.join(ROOT, 'build/electron-builder.yml'), 'utf8'));
const validate = (candidate) => validateConfiguration(candidate, { isEnabled: false } as never);

test("the installers' configuration passes electron-builder's own check, and names what is built", async () => {
  await validate(config);
  await expect(validate({ ...config, asarUnpak: [] })).rejects.toThrow('asarUnpak');
  expect(existsSync(path.join(await builtFolder(), '..', config.extraMetadata.main))).toBe(true);
});

test('every native module that the app ships is unpacked from its archive', () => {
  const { packages } = JSON.parse(readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8'));
  const shipped = Object.keys(packages).filter(
    (folder) => folder && !packages[folder].dev && !config.files.includes(`!${folder}/**`),
  );
  const native = shipped
    .filter((folder) => existsSync(path.join(ROOT, folder)))
    .flatMap((folder) =>
      readdirSync(path.join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`),
    )
    .filter((file) => /\.(node|so|dylib|dll)$/.test(file));
  expect(native.length).toBeGreaterThan(2);
  const isUnpacked = (file: string) => config.asarUnpack.some((glob) => path.matchesGlob(file, glob));
  expect(native.filter((file) => !isUnpacked(file))).toEqual([]);
});
