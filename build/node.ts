import { cp, readFile, rm, readdir, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { ROOT } from './paths.ts';

const ASSET = /new URL\('(\.[./]*\/[\w-][\w./-]*)', import\.meta\.url\)/g;

/**
 * Bundles the command, the library and Electron's scripts into one flat folder. They share chunks, and each
 * `import()` in the source stays lazy. Most packages are left in node_modules.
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
  await Promise.all([
    build({
      ...shared,
      entryPoints: { index: 'engine/index.ts', cli: 'main/cli/main.ts', desktop: 'main/electron/main.ts' },
      format: 'esm',
      splitting: true,
      plugins: [copyAssets(outdir), inlinePackages(outdir)],
      // For DuckDB's own `require` of the native bindings.
      banner: {
        js: "import { createRequire as __require_at } from 'node:module';\nconst require = __require_at(import.meta.url);",
      },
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
}

/** These have a hundred small files or more, and finding and reading them would be a third of every start. */
const INLINED = { '@duckdb/node-api': 'duckdb-node-api', zod: 'zod' };

function inlinePackages(outdir: string): Plugin {
  return {
    name: 'inline-packages',
    async setup(bundler) {
      for (const [name, file] of Object.entries(INLINED)) {
        bundler.onResolve({ filter: new RegExp(`^${name}(/|$)`) }, (wanted) => ({
          path: fileURLToPath(import.meta.resolve(wanted.path)),
        }));
        await cp(path.join(ROOT, 'node_modules', name, 'LICENSE'), path.join(outdir, `${file}.LICENSE`));
      }
    },
  };
}

/** What a module finds by `new URL('./path', import.meta.url)` is copied beside the bundles, by its last name. */
function copyAssets(outdir: string): Plugin {
  return {
    name: 'copy-assets',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, async ({ path: file }) => {
        let contents = await readFile(file, 'utf8');
        for (const [reference, relative = ''] of contents.matchAll(ASSET)) {
          const name = path.basename(relative);
          await rm(path.join(outdir, name), { recursive: true, force: true });
          await cp(path.join(path.dirname(file), relative), path.join(outdir, name), { recursive: true });
          const beside = `./${name}${relative.endsWith('/') ? '/' : ''}`;
          contents = contents.replace(reference, reference.replace(relative, beside));
        }
        return { contents, loader: 'ts' };
      });
    },
  };
}
