import path from 'node:path';
import * as z from 'zod';
import { databaseComment } from '../../engine/lab/notebook/lessons.ts';
import { CELL_KINDS } from '../../engine/lab/notebook/notebook.ts';
import { Runner } from '../../engine/lab/notebook/runner.ts';
import { type NotebookRef, NotebookStore } from '../../engine/lab/notebook/store.ts';
import type { Context } from '../../engine/workspace/context.ts';
import { type Call, resource } from './handler.ts';

export const notebookRef = z.object({ kind: z.enum(['notebook', 'lesson']), name: z.string() });

export const cellInput = z.object({
  kind: z.enum(CELL_KINDS),
  name: z.string().optional(),
  text: z.string(),
});

/** A notebook as the page has it now, saved or not. */
export const notebookInput = z.object({
  ref: notebookRef,
  database: z.string().optional(),
  settings: z.record(z.string(), z.string()),
  cells: z.array(cellInput).readonly(),
});

export type NotebookInput = z.output<typeof notebookInput>;

type Caller = Pick<Call, 'engine' | 'connection' | 'host'>;

export const store = resource((engine) => new NotebookStore(engine));

/** A session lasts as long as the page that made it. */
const runners = resource(() => new Map<string, Runner>());

const keyOf = ({ kind, name }: NotebookRef) => `${kind}/${name}`;

export function runnerFor({ engine, connection, host }: Caller, notebook: NotebookInput): Runner {
  const { ref } = notebook;
  const options =
    ref.kind === 'lesson'
      ? { directory: engine.folder, databaseComment: databaseComment(ref.name) }
      : { directory: path.dirname(host.use(store).fileOf(ref)) };
  const runner = connection.use(runners).get(keyOf(ref)) ?? new Runner(engine, options);
  connection.use(runners).set(keyOf(ref), runner);
  runner.follow(notebook);
  return runner;
}

export function endSession({ connection }: Caller, ref: NotebookRef): void {
  connection.use(runners).delete(keyOf(ref));
}

/** A renamed notebook keeps its session. */
export function moveSession({ connection }: Caller, from: NotebookRef, to: NotebookRef): void {
  const open = connection.use(runners);
  const runner = open.get(keyOf(from));
  open.delete(keyOf(from));
  if (runner) open.set(keyOf(to), runner);
}

/** Works in a copy of the notebook's session, with its database, settings and every cell's view as they are now. */
export function inNotebook<T>(
  call: Call,
  notebook: NotebookInput,
  text: string,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  return runnerFor(call, notebook)
    .preview()
    .withContext(text, work, { signal: call.signal, onProgress: call.progress });
}
