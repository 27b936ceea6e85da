import {
  asHeadpondError,
  type Cell,
  type ExpectationResult,
  type HeadpondError,
  type RunOptions,
  type Warning,
} from '../../../engine/browser.ts';
import type { Output } from '../../../main/api/notebooks.ts';
import { onReconnect, queries, tablesChanged, whileBusy } from '../../app/index.ts';
import { select, selection } from '../../app/selection.ts';
import { api } from '../../host/index.ts';
import { release } from '../../host/results.ts';
import { createStore, useStore } from '../../ui/index.ts';
import type { NotebookDocument } from './document.ts';
import { current, inputOf } from './documents.ts';

export interface Run {
  readonly status: 'queued' | 'running' | 'done' | 'failed' | 'cancelled';
  /** The cell's text when it ran. The error's span points into this. */
  readonly text: string;
  readonly step?: string;
  /** One for each statement that ended. */
  readonly outputs: readonly Output[];
  /** `statement` counts from 0. */
  readonly warnings: readonly (Warning & { readonly statement: number })[];
  readonly error?: HeadpondError;
  readonly verdict?: ExpectationResult;
  readonly millis?: number;
}

type How = Pick<RunOptions, 'rebuild'>;

/** By cell id. */
export const runs = createStore<Readonly<Record<string, Run | undefined>>>({});

/** A notebook's cells run one at a time, in the order asked for. Stopping or failing drops those that wait. */
const queues = new WeakMap<NotebookDocument, { last: Promise<unknown>; stop: AbortController }>();

export function useRun(id: string): Run | undefined {
  return useStore(runs, (all) => all[id]);
}

export function isBusy(run: Run | undefined): boolean {
  return run?.status === 'queued' || run?.status === 'running';
}

function setRun(id: string, run: Run | undefined): void {
  runs.set({ ...runs.get(), [id]: run });
}

function releaseResults(run: Run | undefined): void {
  for (const { result } of run?.outputs ?? []) if (result) release(result);
}

/** Resolves, and never rejects, once the cell has ended or was dropped from the queue. */
export function runCell(id: string, how: How = {}): Promise<Run | undefined> {
  const document = current.get();
  const find = () => document.notebook.cells.find((cell) => cell.id === id && cell.kind !== 'markdown');
  const before = runs.get()[id];
  const known = queues.get(document);
  const queue =
    known && !known.stop.signal.aborted
      ? known
      : { last: known?.last ?? Promise.resolve(), stop: new AbortController() };
  if (!find()) return Promise.resolve(undefined);
  if (isBusy(before)) return queue.last.then(() => runs.get()[id]);

  setRun(id, { text: '', outputs: [], warnings: [], ...before, status: 'queued', step: undefined });
  const ended = queue.last.then(async () => {
    const cell = find();
    if (!cell || queue.stop.signal.aborted) {
      setRun(id, before);
      return undefined;
    }
    const run = await whileBusy('Running a cell', execute(document, cell, how, queue.stop.signal));
    releaseResults(before);
    if (run.status !== 'done') queue.stop.abort();
    return run;
  });
  queues.set(document, { stop: queue.stop, last: ended });
  return ended;
}

async function execute(
  document: NotebookDocument,
  cell: Cell,
  { rebuild }: How,
  signal: AbortSignal,
): Promise<Run> {
  const { id, kind, name, text } = cell;
  const started = performance.now();
  const outputs: Output[] = [];
  const warnings: Run['warnings'][number][] = [];
  // The last result stays until the new one is here, so that the page does not jump.
  const report = (step?: string) =>
    setRun(id, { text, outputs: [], warnings: [], ...runs.get()[id], status: 'running', step });
  report();
  const outcome = await api.notebooks
    .run(
      { notebook: inputOf(document), cell: { kind, name, text }, rebuild },
      {
        signal,
        onProgress: report,
        onWarning: (warning) => warnings.push({ ...warning, statement: outputs.length }),
        onUpdate: (output) => outputs.push(output),
      },
    )
    .then(
      (verdict) => ({ status: 'done' as const, verdict }),
      (caught: unknown) => {
        const error = asHeadpondError(caught);
        return error.code === 'cancelled'
          ? { status: 'cancelled' as const }
          : { status: 'failed' as const, error };
      },
    );
  const run = { ...outcome, text, outputs, warnings, millis: performance.now() - started };
  setRun(id, run);

  if (kind === 'expectation') void queries.invalidateQueries({ queryKey: ['lessons'] });
  if (kind === 'sql' && (outcome.status !== 'done' || outputs.some((output) => output.kind !== 'query')))
    tablesChanged();
  const table = outputs.findLast((output) => output.table)?.table;
  if (table && table !== selection.get().table && document === current.get()) select({ table, cellId: id });
  return run;
}

export function stopRuns(): void {
  queues.get(current.get())?.stop.abort();
}

export function clearRun(id: string): void {
  if (isBusy(runs.get()[id])) return;
  releaseResults(runs.get()[id]);
  setRun(id, undefined);
}

/** Stops what runs, clears every result, and forgets temporary views and SET. Tables stay. */
export async function restartSession(): Promise<void> {
  const document = current.get();
  stopRuns();
  await queues.get(document)?.last;
  for (const { id } of document.notebook.cells) clearRun(id);
  await api.notebooks.restart(document.ref);
  tablesChanged();
}

onReconnect(() => runs.set({}));
