import { spawnSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from './paths.ts';

/** The library's type declarations. Checking types is `npm run typecheck`'s job. */
export async function buildTypes(outdir: string): Promise<void> {
  const folder = path.join(outdir, 'types');
  await rm(folder, { recursive: true, force: true });
  const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
  const project = path.join(ROOT, 'build/tsconfig.types.json');
  const { status } = spawnSync(process.execPath, [tsc, '-p', project, '--outDir', folder], {
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) throw new Error('The type declarations could not be written.');
}
