import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ROOT } from '../../build/paths.ts';
import { shellIn } from './shell.ts';

/** Packs once for all the tests, which also builds dist/. */
export default async function pack(project) {
  const folder = await mkdtemp(path.join(tmpdir(), 'headpond-pack-'));
  const name = await shellIn(ROOT)('npm', 'pack', '--silent', '--pack-destination', folder);
  project.provide('tarball', path.join(folder, name.trim()));
  return () => rm(folder, { recursive: true, force: true });
}
