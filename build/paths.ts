import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Where the build goes. `HEADPOND_DIST=dist-mine` keeps one build apart from another. */
export const DIST = path.resolve(ROOT, process.env['HEADPOND_DIST'] || 'dist');
