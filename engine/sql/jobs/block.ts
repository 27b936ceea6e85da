import { asHeadpondError, unsupported } from '../../core/errors.ts';
import { materialized, type Relation } from '../../duck/relation.ts';
import type { Context } from '../../workspace/context.ts';
import { dispatch } from '../dispatch.ts';
import { environmentOf } from '../resolve.ts';
import type { BatchJob, Block, If, Statement, Step } from '../syntax/tree.ts';
import { translateCondition } from '../translate/index.ts';

/** Runs one statement of a job. A caller passes its own to watch, skip or redirect statements. */
export type RunStatement = (context: Context, statement: Statement) => Promise<Relation | undefined>;

/** As on Spark, the temporary views of a block outlast it. Its settings end with it. */
export async function runBlock(outer: Context, block: Block): Promise<Relation | undefined> {
  const { views } = outer.session;
  const session = outer.session.fork();
  try {
    return await runSteps({ ...outer, session }, block.statements, dispatch);
  } finally {
    views.clear();
    for (const [name, view] of session.views) views.set(name, view);
  }
}

/** Runs a job once, and leaves nothing of it in the session. */
export function runJob(outer: Context, job: BatchJob, run: RunStatement = dispatch) {
  return runSteps({ ...outer, session: outer.session.fork() }, [job], run);
}

/** Gives the rows of the last statement that has any. */
async function runSteps(outer: Context, steps: readonly Step[], run: RunStatement) {
  let result: Relation | undefined;
  for await (const { context, statement } of statementsToRun(outer, steps))
    result = (await runStatement(context, statement, run)) ?? result;
  return result;
}

/** Each statement in its turn, with the steps that follow it. `choose` picks the branch of an IF. */
export async function* statementsToRun(outer: Context, steps: readonly Step[], choose = branchTaken) {
  const rest = [...steps];
  for (let step = rest.shift(); step; step = rest.shift()) {
    // Each statement sees the commits and settings of those before it.
    const job = { ...outer.job, settings: new Map(outer.session.settings.values) };
    const context: Context = { ...outer, job, reading: undefined };
    if (step.kind === 'block') rest.unshift(...step.statements);
    else if (step.kind === 'if') rest.unshift(...(await placed(step, choose(context, step))));
    else yield { context, statement: step, rest: [...rest] };
  }
}

export function runStatement(context: Context, statement: Statement, run: RunStatement = dispatch) {
  const { job, session } = context;
  const work = async (): Promise<Relation | undefined> => {
    const rows = await run(context, statement);
    if (session.settings.timeZone !== job.timeZone)
      throw unsupported('Changing the time zone inside a block', { hint: 'Set it before BEGIN.' });
    if (!rows || statement.kind !== 'query') return rows;
    // A query runs in its turn: it may fail on purpose, and later statements may change what it reads.
    return materialized(job.duck, rows);
  };
  return placed(statement, work());
}

function placed<T>({ span }: Step, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(asHeadpondError(error).with({ span })));
}

export async function branchTaken(context: Context, { branches }: If): Promise<readonly Step[]> {
  for (const { condition, statements } of branches) {
    if (!condition) return statements;
    const sql = await translateCondition(condition, [], environmentOf(context));
    if (await context.job.duck.value(`SELECT ${sql}`)) return statements;
  }
  return [];
}
