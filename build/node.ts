import { cp, readFile, rm, readdir, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { ROOT } from './paths.ts';

/**
 * Bundles the command, the library and Electron's scripts into one flat folder. They share chunks, and each
 * `import()` in the source stays lazy. Packages are left in node_modules.
 */
export async function buildNode(outdir: string): Promise<void> {
  await mkdir(outdir, { recursive: true });
  const stale = (await readdir(outdir)).filter((name) => /\.c?js$/.test(name));
  await Promise.all(stale.map((name) => rm(path.join(outdir, name))));

  const shared: BuildOptions = {
    absWorkingDir: ROOT,
    outdir,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    packages: 'external',
    logLevel: 'warning',
  };
  const [{ metafile }] = await Promise.all([
    build({
      ...shared,
      entryPoints: { index: 'engine/index.ts', cli: 'main/cli/main.ts', desktop: 'main/electron/main.ts' },
      format: 'esm',
      splitting: true,
      metafile: true,
    }),
    build({
      ...shared,
      entryPoints: {
        headpond: 'main/cli/bin.ts',
        boot: 'main/electron/boot.ts',
        preload: 'main/electron/preload.ts',
      },
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      external: ['./cli.js', './desktop.js'],
    }),
  ]);
  await Promise.all(Object.keys(metafile.inputs).map((source) => copyAssets(source, outdir)));
}

/** A file or folder that a module finds by `new URL('./name', import.meta.url)` goes beside the bundles. */
async function copyAssets(source: string, outdir: string): Promise<void> {
  if (!source.endsWith('.ts')) return;
  const file = path.join(ROOT, source);
  const references = (await readFile(file, 'utf8')).matchAll(/new URL\('\.\/([^']+)', import\.meta\.url\)/g);
  for (const [, name = ''] of references) {
    await rm(path.join(outdir, name), { recursive: true, force: true });
    await cp(path.join(path.dirname(file), name), path.join(outdir, name), { recursive: true });
  }
}
