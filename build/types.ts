import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ROOT } from './paths.ts';

const RELATIVE_IMPORT = /(?:from |import\()['"](\.[^'"]+)\.ts['"]/g;

/**
 * The library's type declarations. The compiler writes the whole engine's, and only those that the entry's lead to
 * are kept, or need to be written at all. Checking types is `npm run typecheck`'s job.
 */
export async function buildTypes(outdir: string): Promise<void> {
  const folder = path.join(outdir, 'types');
  const all = await mkdtemp(path.join(tmpdir(), 'headpond-types-'));
  try {
    const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
    const project = path.join(ROOT, 'build/tsconfig.types.json');
    const { output } = spawnSync(process.execPath, [tsc, '-p', project, '--outDir', all], {
      encoding: 'utf8',
    });

    await rm(folder, { recursive: true, force: true });
    const needed = new Set(['index.d.ts']);
    for (const name of needed) {
      const file = path.join(all, name);
      if (!existsSync(file)) throw new Error(`${name} could not be written.\n${output.join('')}`);
      await cp(file, path.join(folder, name));
      for (const [, imported] of (await readFile(file, 'utf8')).matchAll(RELATIVE_IMPORT))
        needed.add(path.join(path.dirname(name), `${imported}.d.ts`));
    }
  } finally {
    await rm(all, { recursive: true, force: true });
  }
}
