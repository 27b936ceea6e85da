import { crc32 } from 'node:zlib';
import { HeadpondError } from '../../core/errors.ts';
import { branchTaken, runStatement, statementsToRun } from '../../sql/jobs/block.ts';
import { requireOpSeen } from '../../sql/statements/apply/unseen-deletes.ts';
import { isWrite, statementsOf, writesOf } from '../../sql/syntax/jobs.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { targetNameOf } from '../../sql/syntax/rule-body.ts';
import type { Block, If, Merge, Statement } from '../../sql/syntax/tree.ts';
import { findTable } from '../../sql/tables.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Plan } from '../../table/write.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import type { SinkPlan, Writer } from '../flow.ts';
import { OP } from '../input.ts';
import { streaming } from '../streaming.ts';
import { checkJob } from './refusals.ts';
import { changedMidway } from './unfinished.ts';

/** Runs a MERGE or a block on each batch, as Spark's `foreachBatch` does. */
export function jobSink(body: Merge | Block): Writer {
  const name = targetNameOf(body);
  const planNext: Writer['planNext'] = (...args) => nextCommit(body, ...args);
  return {
    find: async (context) => name && findTable(context, name),
    createEmpty: (context) => checkJob(context, body),
    planNext,
    async prepare(context, batch) {
      const hint = `Delete the rows whose ${OP} is 'd', or leave those events out.`;
      if (batch.deletes > 0) requireOpSeen(body, 'deletes', hint);
      const onlyInserts = writesOf(body).every(({ kind }) => kind === 'insert');
      return {
        // The file may have been edited since the pipeline was created.
        table: await checkJob(context, body),
        undo: () => Promise.resolve(),
        plan(snapshot) {
          if (snapshot.schema.length === 0) throw lacksColumns();
          if (onlyInserts && batch.table?.hasUpdates && snapshot.key.length === 0)
            requireOpSeen(body, 'updates', 'Use MERGE or APPLY CHANGES to carry them.');
          return planNext(context, batch.rows, snapshot, []);
        },
      };
    },
  };
}

/** Types taken from one batch could be too narrow for the next, and a MERGE cuts values down to fit. */
function lacksColumns(): HeadpondError {
  return new HeadpondError(
    'invalid',
    'The target has no columns, and a job’s pipeline does not infer them.',
    {
      hint: 'Create it with its columns, or use APPLY CHANGES, which makes its table from the stream.',
    },
  );
}

/** Tells a statement from the others in its job, and from what it becomes if it is edited. */
export function statementId(text: string, job: Statement, statement: Statement): string {
  return `${statementsOf(job).indexOf(statement)}:${crc32(textOf(text, statement))}`;
}

/**
 * Runs the job up to its next write that changes anything, and gives that write's changes without committing them.
 * Of the statements that ran before, only the views and settings are run again.
 */
async function nextCommit(
  body: Merge | Block,
  outer: Context,
  rows: Rows,
  snapshot: Snapshot,
  earlier: readonly string[],
): Promise<SinkPlan> {
  const idOf = (statement: Statement) => statementId(outer.text, body, statement);
  const ran: string[] = [];
  let planned: Plan | undefined;
  const write: Context['write'] = async (_job, _table, plan) => {
    planned = await plan(snapshot);
    return { committed: false, version: snapshot.version, counts: { inserted: 0, updated: 0, deleted: 0 } };
  };
  // A condition may read the table, which has changed since it was first decided.
  const choose = async (context: Context, step: If) => {
    const next = earlier[ran.length];
    if (next === undefined) return branchTaken(context, step);
    const taken = step.branches.find(({ statements }) =>
      statements.flatMap(statementsOf).map(idOf).includes(next),
    );
    return taken?.statements ?? [];
  };

  const batch = { ...streaming(outer, rows), session: outer.session.fork(), write };
  for await (const { context, statement, rest } of statementsToRun(batch, [body], choose)) {
    const before = earlier[ran.length];
    if (before !== undefined && before !== idOf(statement)) throw changedMidway();
    ran.push(idOf(statement));
    if (before === undefined || !hasEffect(statement)) await runStatement(context, statement);
    if (!planned) continue;
    const hasMore = rest.flatMap(statementsOf).some(hasEffect);
    return { changes: planned.changes, settings: context.job.settings, ...(hasMore && { ran }) };
  }
  if (ran.length < earlier.length) throw changedMidway();
  return { changes: { operation: 'insert', semantics: 'exact', schema: snapshot.schema } };
}

/** A query's effect is that it may fail, as `assert_true` does. */
export function hasEffect(statement: Statement): boolean {
  return isWrite(statement) || statement.kind === 'query';
}
