import { buildNode } from '../../build/node.ts';
import { DIST } from '../../build/paths.ts';
import { buildRenderer } from '../../build/renderer.ts';

export default async function buildBeforeTests() {
  await Promise.all([buildNode(DIST), buildRenderer(DIST)]);
}
