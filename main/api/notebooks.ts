import * as z from 'zod';
import { asHeadpondError } from '../../engine/core/errors.ts';
import { tableOfStatement } from '../../engine/lab/notebook/subject.ts';
import type { ResultInfo } from '../../engine/results/held.ts';
import { TIME_ZONE } from '../../engine/sql/settings.ts';
import { located, textOf } from '../../engine/sql/syntax/place.ts';
import type { StatementKind } from '../../engine/sql/syntax/tree.ts';
import { type Call, feed, handler, resource } from './handler.ts';
import { checkInLesson } from './lessons.ts';
import {
  address,
  followRenames,
  noteRename,
  readRenames,
  renamesFile,
  withoutRenames,
} from './notebook-renames.ts';
import {
  cellInput,
  endSession,
  moveSession,
  notebookInput,
  notebookRef,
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

/** Each makes a watcher look at its file. */
const watchers = resource(() => new Set<() => Promise<void>>());

/** Other windows hear of the change at once, and not at their next poll. */
async function changeFile<T>({ engine, host }: Call, change: () => Promise<T>): Promise<T> {
  const outcome = await withoutRenames(engine, change);
  for (const look of host.use(watchers)) void look();
  return outcome;
}

export const notebooks = {
  list: handler(z.void(), (_, { host }) => host.use(store).names()),

  /** Reads the notebook where it is now. `renamedTo` is for a name that has no file any more. */
  read: handler(address, async (known, call) => {
    const renames = await readRenames(call.engine);
    const ref = followRenames(renames, known);
    const text = await call.host.use(store).read(ref);
    moveSession(call, known.ref, ref);
    const successor = followRenames(renames, { ref, lastRename: 0 });
    const isRenamed = text === undefined && (await call.host.use(store).names()).includes(successor.name);
    return {
      ref,
      lastRename: renames.at(-1)?.number ?? 0,
      file: call.host.use(store).fileOf(ref),
      text,
      renamedTo: isRenamed && successor.name !== ref.name ? successor.name : undefined,
    };
  }),

  /** Where a notebook's file is now, given where it was as of `lastRename`. */
  locate: handler(
    z.object({ file: z.string(), lastRename: z.int() }),
    async ({ file, lastRename }, { engine, host }) => {
      const renames = await readRenames(engine);
      const fileOf = (name: string) => host.use(store).fileOf({ kind: 'notebook', name });
      const name = renames.find(({ from }) => fileOf(from) === file)?.from;
      return name
        ? fileOf(followRenames(renames, { ref: { kind: 'notebook', name }, lastRename }).name)
        : file;
    },
  ),

  save: handler(address.extend({ text: z.string(), base: z.string() }), (input, call: Call) =>
    changeFile(call, async () =>
      call.host.use(store).save(followRenames(await readRenames(call.engine), input), input.text, input.base),
    ),
  ),

  create: handler(z.object({ stem: z.string(), text: z.string() }), ({ stem, text }, { host }) =>
    host.use(store).create(stem, text),
  ),

  rename: handler(z.object({ name: z.string(), to: z.string() }), ({ name, to }, call: Call) =>
    changeFile(call, async () => {
      await call.host.use(store).rename(name, to);
      await noteRename(call.engine, name, to);
    }),
  ),

  discard: handler(notebookRef, async (ref, call) => {
    await call.host.use(store).discard(ref);
    endSession(call, ref);
  }),

  /** Sends an update at the start, and whenever the file may have changed or been renamed. */
  watch: feed(notebookRef, (ref, { engine, host, update }: Call<null>) => {
    const file = host.use(store).fileOf(ref);
    let seen: string | undefined;
    const look = async () => {
      const stats = [file, renamesFile(engine)].map((one) => engine.storage.stat(one).catch(() => undefined));
      const now = JSON.stringify(await Promise.all(stats));
      if (now !== seen) update(null);
      seen = now;
    };
    const timer = setInterval(() => void look(), POLL_MILLIS);
    const all = host.use(watchers).add(look);
    void look();
    return () => {
      clearInterval(timer);
      all.delete(look);
    };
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
        const { kind, name } = notebook.ref;
        return kind === 'lesson'
          ? checkInLesson(call, name, runner, cell, options)
          : runner.check(cell, options);
      }
      for await (const ran of runner.run(cell, { ...options, rebuild })) {
        const { statement } = ran;
        try {
          const result = ran.relation && (await keepResult(call, ran, ran.relation));
          const table = tableOfStatement(ran, statement);
          call.update({ kind: statement.kind, sql: textOf(cell.text, statement), result, table });
        } catch (error) {
          throw located(asHeadpondError(error).with({ span: statement.span }), cell.text);
        }
      }
      return undefined;
    },
  ),

  /** Where USE and SET have left the session. */
  session: handler(notebookInput, (notebook, call) => {
    const { database, settings } = runnerFor(call, notebook).preview();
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
