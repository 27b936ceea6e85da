import * as z from 'zod';
import { required } from '../../engine/core/errors.ts';
import { diskView } from '../../engine/lab/inspect/disk.ts';
import { overviewOf, upkeepTasks } from '../../engine/lab/inspect/overview.ts';
import { diffCommits } from '../../engine/lab/inspect/row-diff.ts';
import type { Context } from '../../engine/workspace/context.ts';
import { dispatch } from '../../engine/sql/dispatch.ts';
import { parseStatement } from '../../engine/sql/syntax/parse.ts';
import { type Table, tableFromText } from '../../engine/sql/tables.ts';
import { tombstonesOf } from '../../engine/table/apply/tombstones.ts';
import { type Call, handler, inContext } from './handler.ts';
import { keepResult } from './results.ts';

const version = z.string();

/** The table is named as SQL spells it. */
const named = z.object({ table: z.string() });

function about<Schema extends z.ZodType<{ table: string }>, Output>(
  schema: Schema,
  work: (input: z.output<Schema>, table: Table, context: Context, call: Call) => Promise<Output>,
) {
  return handler(schema, (input, call: Call) =>
    inContext(call, async (context) => work(input, await tableFromText(context, input.table), context, call)),
  );
}

export const inspect = {
  overview: about(named, (input, table, { job }) => overviewOf(job, table, input.table)),

  rows: about(
    named.extend({ version: version.optional() }),
    async (input, { format, location }, context, call) => {
      const asOf = input.version === undefined ? undefined : { version: input.version };
      const snapshot = await format.open(context.job, location, asOf);
      return keepResult(call, context, await snapshot.scan(context.job));
    },
  ),

  diff: about(
    named.extend({ from: version.optional(), to: version, key: z.array(z.string()).readonly().optional() }),
    async (input, table, context, call) => {
      const { duck } = context.job;
      const { sql, schema, columnChanges } = await diffCommits(context.job, table, input);
      const { name } = await duck.table(sql);
      const counts = await duck.row<Record<'insert' | 'update' | 'delete', number>>(
        `SELECT ${['insert', 'update', 'delete'].map((kind) => `CAST(count(*) FILTER (_change = '${kind}') AS DOUBLE) AS "${kind}"`).join(', ')} FROM ${name}`,
      );
      return { ...(await keepResult(call, context, { sql: `FROM ${name}`, schema })), counts, columnChanges };
    },
  ),

  disk: about(named.extend({ version, previous: version.optional() }), (input, table, { job }) =>
    diskView(job, table, input.version, input.previous),
  ),

  tombstones: about(named, async (_, { format, location }, context, call) =>
    keepResult(call, context, await tombstonesOf(context.job, await format.open(context.job, location))),
  ),

  restore: about(named.extend({ version }), (input, { format, location }, { job }) =>
    format.restore(job, location, { version: input.version }),
  ),

  /** Rejects, with the reason, for a commit that can no longer be restored. */
  requireRestorable: about(named.extend({ version }), (input, { format, location }, { job }) =>
    format.requireRestorable(job, location, { version: input.version }),
  ),

  upkeep: about(named, (input, table, { job }) => upkeepTasks(job, table, input.table)),

  /** Runs one of `upkeep`'s tasks, or its preview. */
  runUpkeep: about(
    named.extend({ title: z.string(), preview: z.boolean() }),
    async (input, table, context, call) => {
      const tasks = await upkeepTasks(context.job, table, input.table);
      const task = tasks.find(({ title }) => title === input.title);
      const text = required(input.preview ? task?.previewSql : task?.sql, `the upkeep task ${input.title}`);
      const relation = await dispatch({ ...context, text }, parseStatement(text));
      return relation && keepResult(call, context, relation);
    },
  ),
};
