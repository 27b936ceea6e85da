/** `npm run build [-- node renderer types]`: builds the parts named, or all of them. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import { DIST } from './paths.ts';

const PARTS: Record<string, () => Promise<void>> = {
  node: async () => (await import('./node.ts')).buildNode(DIST),
  renderer: async () => (await import('./renderer.ts')).buildRenderer(DIST),
  types: async () => (await import('./types.ts')).buildTypes(DIST),
};

// `npx headpond` in a checkout runs `prepare` again, which would pull the build from under a running command.
if (process.env['npm_command'] === 'exec' && process.env['npm_lifecycle_event'] === 'prepare') {
  if (existsSync(path.join(DIST, 'cli.js'))) process.exit(0);
}

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
  const buildPart = PARTS[name];
  if (!buildPart) throw new Error(`There is no part named ${name}: try ${Object.keys(PARTS).join(', ')}.`);
  await buildPart();
}
