import { app } from './app.ts';
import { files } from './files.ts';
import type { Handlers } from './handler.ts';
import { results } from './results.ts';

/** Everything the renderer can ask of a host, by feature. */
export const contract = { app, files, results } satisfies Handlers;

export type Contract = typeof contract;
