/** `npm start`: builds, then opens the desktop app, or says why not and serves the workbench to a browser. */
import path from 'node:path';
import { runDesktop, runToEnd } from './launch.ts';
import { buildNode } from './node.ts';
import { DIST, ROOT } from './paths.ts';
import { buildRenderer } from './renderer.ts';

await Promise.all([buildNode(DIST), buildRenderer(DIST)]);

const args = process.argv.slice(2);
const outcome = await runDesktop(
  {
    platform: process.platform,
    env: process.env,
    isRoot: process.getuid?.() === 0,
    electronPackage: path.join(ROOT, 'node_modules/electron'),
  },
  [path.join(DIST, 'boot.cjs'), ...args],
);
if (typeof outcome === 'number') process.exit(outcome);

console.error(`The desktop app cannot start, because ${outcome}. Serving it to a browser instead.`);
const options = args.filter((arg) => !/\.md$/i.test(arg));
process.exit(await runToEnd(process.execPath, [path.join(DIST, 'headpond.cjs'), 'serve', ...options]));
