import { spawnSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { localStorage } from '../../../engine/storage/local.ts';
import { inside, toLocation } from '../../../engine/storage/location.ts';
import { tempFolder } from '../../support/job.ts';
import { storageContract } from './contract.ts';

storageContract(async () => ({ storage: localStorage, root: await tempFolder() }));

test("a dead process's lock is taken over", async () => {
  const lock = `${await tempFolder()}/lock`;
  const { pid } = spawnSync(process.execPath, ['--version']);
  await mkdir(lock);
  await writeFile(`${lock}/${pid}@${encodeURIComponent(hostname())}@claim`, '');
  expect(await localStorage.lock(lock, async () => 'held')).toBe('held');
});

test("the operating system's errors name the file and the cause", async () => {
  const folder = await tempFolder();
  await expect(localStorage.write(`${folder}/${'x'.repeat(300)}`, '')).rejects.toThrow(
    /xxx: the name is too long/,
  );
  await expect(localStorage.read(folder)).rejects.toThrow(`Cannot use ${folder}: it is a folder.`);
});

test('locations have one spelling, and none climbs out of its folder', () => {
  expect(toLocation('s3a://lake/t/')).toBe('s3://lake/t');
  expect(toLocation('file:///tmp/t/')).toBe('/tmp/t');
  expect(toLocation('../t', '/a/b')).toBe('/a/t');
  expect(() => toLocation('gs://lake/t')).toThrow('The scheme gs:// is not supported.');
  expect(() => inside('/t', 'p/../../x')).toThrow('leads outside /t');
});
