import { findField, visibleColumns } from '../../core/schema.ts';
import { field, type Schema, STRING } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { withSubstitutes } from '../../sql/jobs/stand-ins.ts';
import { ARRIVAL } from '../../sql/statements/merge/matching.ts';
import { targetOf } from '../../sql/statements/write/target.ts';
import type { BatchJob, Block, Insert, Merge } from '../../sql/syntax/tree.ts';
import { openTable, type Table } from '../../sql/tables.ts';
import type { Context } from '../../workspace/context.ts';
import { scratchCopy } from '../check/search/scratch.ts';
import { blueprintOf } from '../check/search/subject.ts';
import { ROW } from '../preview/experiment.ts';
import { openJobExperiment } from './experiment.ts';
import { runAndJudge } from './judge-write.ts';
import { replay } from './replay.ts';
import { JUDGEMENT, judgeSourceRows, sweptRows } from './source-rows.ts';

const ADDED = ['verdict', 'clause', 'reason'];

/** What a job would do to its table as that is now. Only scratch tables are written. */
export function explainJob(context: Context, job: BatchJob): Promise<Relation> {
  return job.kind === 'block' ? explainBlock(context, job) : explainWrite(context, job);
}

/** A row for each source row. */
async function explainWrite(context: Context, statement: Merge | Insert): Promise<Relation> {
  const { table, snapshot } = await openTable(context, statement.table);
  const target = targetOf(context, table, snapshot);
  // What a format does with record keys shows only once it has written.
  const { name, schema } =
    snapshot.key.length > 0
      ? await runOnCopy(context, statement, table)
      : await judgeSourceRows(target, statement, []);
  const rows = [`FROM ${name}`, ...(statement.kind === 'merge' ? await sweptRows(target, statement) : [])];
  return withVerdicts(
    schema,
    `(${rows.join(' UNION ALL BY NAME ')}) e ORDER BY ${ARRIVAL} NULLS LAST`,
    `e.${JUDGEMENT}`,
  );
}

async function runOnCopy(context: Context, statement: Merge | Insert, table: Table) {
  const copy = await scratchCopy(context.job, await blueprintOf(context, statement.table, table), Infinity);
  return runAndJudge(withSubstitutes(context, { tables: new Map([[table.location, copy]]) }), statement, []);
}

/** A row for each event, since a block's statements each have source rows of their own. */
async function explainBlock(context: Context, block: Block): Promise<Relation> {
  const experiment = await openJobExperiment(context, block);
  const { verdicts, failure } = await replay(experiment, {
    batches: ['true'],
    judges: true,
    fromStored: true,
  });
  if (failure) context.job.warn({ message: `The block fails: ${failure.message}` });
  const from = `(${experiment.source.sql}) e JOIN (${verdicts}) _hp_v ON _hp_v.id = e.${ROW} ORDER BY e.${ROW}`;
  return withVerdicts(visibleColumns(experiment.source), from, '_hp_v');
}

function withVerdicts(own: Schema, from: string, judgement: string): Relation {
  // The rows may have a `reason` of their own.
  const added = ADDED.map((name) => field(findField(own, name) ? `_${name}` : name, STRING));
  const values = added.map(({ name }, i) => `${judgement}.${ADDED[i]} AS ${ident(name)}`);
  return {
    sql: `SELECT ${columnList(own, 'e')}, ${values.join(', ')} FROM ${from}`,
    schema: [...own, ...added],
  };
}
