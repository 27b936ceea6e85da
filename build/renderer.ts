import path from 'node:path';
import react from '@vitejs/plugin-react';
import { build } from 'vite';
import { ROOT } from './paths.ts';

export async function buildRenderer(outdir: string): Promise<void> {
  await build({
    configFile: false,
    root: path.join(ROOT, 'renderer'),
    // The web host serves the page below its token.
    base: './',
    plugins: [react()],
    logLevel: 'warn',
    build: {
      outDir: path.join(outdir, 'renderer'),
      emptyOutDir: true,
      // The content security policy takes no inlined fonts.
      assetsInlineLimit: 0,
      modulePreload: { polyfill: false },
      reportCompressedSize: false,
      license: { fileName: 'LICENSES.md' },
      chunkSizeWarningLimit: 2000,
    },
  });
}
