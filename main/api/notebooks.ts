import { z } from 'zod';
import { asHeadpondError } from '../../engine/core/errors.ts';
import { exerciseOf } from '../../engine/lab/notebook/expectation.ts';
import { tableOfStatement } from '../../engine/lab/notebook/subject.ts';
import type { ResultInfo } from '../../engine/results/held.ts';
import { TIME_ZONE } from '../../engine/sql/settings.ts';
import { located } from '../../engine/sql/syntax/place.ts';
import type { StatementKind } from '../../engine/sql/syntax/tree.ts';
import { type Call, feed, handler } from './handler.ts';
import { notePassed } from './lessons.ts';
import {
  cellInput,
  endSession,
  notebookInput,
  notebookRef,
  previewSession,
  runnerFor,
  store,
} from './notebook-session.ts';
import { keepResult } from './results.ts';

/** What one statement of a cell gave. */
export interface Output {
  readonly kind: StatementKind;
  readonly sql: string;
  readonly result?: ResultInfo;
  /** The table that it wrote, or the only one that it read. */
  readonly table?: string;
}

/** Polling sees every kind of outside edit on every kind of disk, which file watchers do not. */
const POLL_MILLIS = 1000;

export const notebooks = {
  list: handler(z.void(), (_, { host }) => host.use(store).names()),

  read: handler(notebookRef, async (ref, { host }) => ({
    file: host.use(store).fileOf(ref),
    text: await host.use(store).read(ref),
  })),

  save: handler(
    z.object({ ref: notebookRef, text: z.string(), base: z.string() }),
    ({ ref, text, base }, { host }) => host.use(store).save(ref, text, base),
  ),

  create: handler(z.object({ stem: z.string(), text: z.string() }), ({ stem, text }, { host }) =>
    host.use(store).create(stem, text),
  ),

  rename: handler(z.object({ name: z.string(), to: z.string() }), async ({ name, to }, call) => {
    await call.host.use(store).rename(name, to);
    endSession(call, { kind: 'notebook', name });
  }),

  discard: handler(notebookRef, async (ref, call) => {
    await call.host.use(store).discard(ref);
    endSession(call, ref);
  }),

  /** Sends an update at the start, and whenever the file may have changed. */
  watch: feed(notebookRef, (ref, { engine, host, update }: Call<null>) => {
    const file = host.use(store).fileOf(ref);
    let seen: string | undefined;
    const look = async () => {
      const now = JSON.stringify((await engine.storage.stat(file).catch(() => undefined)) ?? null);
      if (now !== seen) update(null);
      seen = now;
    };
    const timer = setInterval(() => void look(), POLL_MILLIS);
    void look();
    return () => clearInterval(timer);
  }),

  /** Sends each statement's output as it ends, so that those before a failure are kept. Returns a check's verdict. */
  run: handler(
    z.object({
      notebook: notebookInput,
      cell: cellInput,
      rebuild: z.union([z.boolean(), z.literal('if-refused')]).optional(),
    }),
    async ({ notebook, cell, rebuild }, call: Call<Output>) => {
      const runner = runnerFor(call, notebook);
      const options = { signal: call.signal, onWarning: call.warn, onProgress: call.progress };
      if (cell.kind === 'expectation') {
        const verdict = await runner.check(cell, options);
        const prompt = verdict.passed && notebook.ref.kind === 'lesson' && exerciseOf(cell)?.prompt;
        if (prompt) await notePassed(call.engine, notebook.ref.name, prompt);
        return verdict;
      }
      for await (const ran of runner.run(cell, { ...options, rebuild })) {
        const { kind, span } = ran.statement;
        try {
          const result = ran.relation && (await keepResult(call, ran, ran.relation));
          call.update({
            kind,
            sql: cell.text.slice(span.start, span.end),
            result,
            table: tableOfStatement(ran, ran.statement),
          });
        } catch (error) {
          throw located(asHeadpondError(error).with({ span }), cell.text);
        }
      }
      return undefined;
    },
  ),

  /** Where USE and SET have left the session. */
  session: handler(notebookInput, async (notebook, call) => {
    const { database, settings } = await previewSession(call, notebook);
    return { database, timeZone: settings.values.get(TIME_ZONE) ?? 'UTC' };
  }),

  /** Forgets the session: its temporary views, and what SET and USE changed. */
  restart: handler(notebookRef, (ref, call) => endSession(call, ref)),

  /** Fails, by name, for a setting that is refused. */
  checkSettings: handler(z.record(z.string(), z.string()), (settings, { engine }) => {
    const session = engine.session();
    for (const [key, value] of Object.entries(settings)) session.settings.set(key, value);
  }),
};
