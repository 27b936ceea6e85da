/** `npm run build [-- node renderer types]`: builds the parts named, or all of them. */
import { DIST } from './paths.ts';

const PARTS: Record<string, () => Promise<void>> = {
  node: async () => (await import('./node.ts')).buildNode(DIST),
  renderer: async () => (await import('./renderer.ts')).buildRenderer(DIST),
  types: async () => (await import('./types.ts')).buildTypes(DIST),
};

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
  const buildPart = PARTS[name];
  if (!buildPart) throw new Error(`There is no part named ${name}: try ${Object.keys(PARTS).join(', ')}.`);
  await buildPart();
}
