import * as z from 'zod';
import { exerciseOf } from '../../engine/lab/notebook/expectation.ts';
import { dropAll, leftovers } from '../../engine/lab/notebook/lessons.ts';
import { parseNotebook } from '../../engine/lab/notebook/markdown.ts';
import type { CellContent } from '../../engine/lab/notebook/notebook.ts';
import type { Runner } from '../../engine/lab/notebook/runner.ts';
import type { ExpectationResult } from '../../engine/lab/notebook/expectation-result.ts';
import type { Engine } from '../../engine/workspace/context.ts';
import type { JobOptions } from '../../engine/workspace/session.ts';
import { type Call, handler } from './handler.ts';
import { endSession, store } from './notebook-session.ts';
import { storedJson } from './stored-json.ts';

/** The prompts of the exercises that have passed, by lesson. */
const progress = storedJson(
  'progress.json',
  z.object({ passed: z.record(z.string(), z.array(z.string())).default({}) }),
);

/** A lesson's exercise is known by its prompt, and judged as it is shipped now, however old the learner's copy. */
export async function checkInLesson(
  { engine, host }: Pick<Call, 'engine' | 'host'>,
  name: string,
  runner: Runner,
  cell: CellContent,
  options: JobOptions,
): Promise<ExpectationResult> {
  const prompt = exerciseOf(cell)?.prompt;
  const { notebook } = await host.use(store).lesson(name);
  const shipped = notebook.cells.map(exerciseOf).find((exercise) => exercise && exercise.prompt === prompt);
  const verdict = await runner.check(cell, options, shipped);
  if (verdict.passed && shipped) await notePassed(engine, name, shipped.prompt);
  return verdict;
}

function notePassed(engine: Engine, lesson: string, prompt: string): Promise<void> {
  return progress.change(engine, ({ passed }) => ({
    passed: { ...passed, [lesson]: [...new Set(passed[lesson]).add(prompt)] },
  }));
}

async function leftoversOf({ engine, host }: Call, name: string) {
  const { notebook } = await host.use(store).lesson(name);
  // Reset must also work on a copy that cannot be read.
  const edited = await host
    .use(store)
    .read({ kind: 'lesson', name })
    .then((text) => parseNotebook(text ?? ''))
    .catch(() => notebook);
  return leftovers(engine, name, [notebook, edited]);
}

export const lessons = {
  list: handler(z.void(), async (_, { engine, host }) => {
    const { passed } = await progress.read(engine);
    return (await host.use(store).lessons()).map(({ name, title, notebook }) => {
      const prompts = notebook.cells.flatMap((cell) => exerciseOf(cell)?.prompt ?? []);
      return {
        name,
        title,
        exercises: prompts.length,
        passed: prompts.filter((p) => passed[name]?.includes(p)),
      };
    });
  }),

  /** What a reset would drop. */
  leftovers: handler(z.object({ name: z.string() }), async ({ name }, call) =>
    (await leftoversOf(call, name)).map(({ label }) => label),
  ),

  /** Drops only the leftovers that the user was shown. */
  reset: handler(z.object({ name: z.string(), drop: z.array(z.string()) }), async ({ name, drop }, call) => {
    const ref = { kind: 'lesson', name } as const;
    await dropAll(
      call.engine,
      (await leftoversOf(call, name)).filter(({ label }) => drop.includes(label)),
    );
    await call.host.use(store).discard(ref);
    await progress.change(call.engine, ({ passed }) => ({ passed: { ...passed, [name]: [] } }));
    endSession(call, ref);
  }),
};
