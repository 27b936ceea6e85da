import { asHeadpondError, HeadpondError, unsupported } from '../../core/errors.ts';
import { findField, requireField } from '../../core/schema.ts';
import { BOOLEAN, field, LONG, type Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { type ContenderName, CONTENDERS } from '../../formats/descriptions.ts';
import { winners } from '../../merge/rank.ts';
import type { Session } from '../../workspace/session.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import type { TableRef } from '../../table/format.ts';
import { BATCH, type Experiment, ROW } from '../preview/experiment.ts';
import { sortKeysOver } from '../preview/order.ts';
import { type Scratch, scratchTable } from './scratch.ts';

const DELETED = field('_hoodie_is_deleted', BOOLEAN);
const ORDERING = '_ordering';
const VIEW = 'batch_of_events';

/** Applies the events batch by batch with the format's own statements, as a job on Spark would. */
export async function runNative(
  experiment: Experiment,
  name: ContenderName,
  { batches, partitionBy }: Scratch,
): Promise<Relation> {
  const { columns, key, trackHistoryOn, truncateWhen } = experiment.changes.rule;
  if (trackHistoryOn) throw unsupported('SCD type 2 with native statements');
  if (truncateWhen) throw unsupported('APPLY AS TRUNCATE with native statements');
  const contender = CONTENDERS[name];
  const { format, statement, setup } = contender;
  const session = experiment.context.session.fork();
  const { events, ordering } = await eventsOf(experiment);
  const table = await scratchTable(experiment, format, {
    schema: statement === 'insert' ? events.schema : columns,
    partitionBy,
    properties: contender.properties?.(key, ordering) ?? {},
  });
  const stored = (await table.open()).schema.map((column) => quoteName(column.name)).join(', ');
  const write =
    statement === 'insert'
      ? `INSERT INTO ${table.name} SELECT ${stored} FROM ${VIEW}`
      : mergeInto(table.name, key);
  const afterBatch = contender.afterBatch?.(quoteString(table.location));

  if (setup) await run(experiment, session, table, setup);
  for (const batch of batches) {
    const all = `FROM (${events.sql}) WHERE ${batch}`;
    const newest = winners(all, { key: key.map(ident), sequence: [ident(ordering)], arrival: ROW });
    session.bindView(VIEW, inBatch(events, statement === 'merge-newest' ? newest : all));
    await run(experiment, session, table, write);
    if (afterBatch) await run(experiment, session, table, afterBatch);
  }
  return table.rows();
}

function mergeInto(table: string, key: readonly string[]): string {
  return `MERGE INTO ${table} t USING ${VIEW} s
    ON ${key.map((name) => `t.${quoteName(name)} = s.${quoteName(name)}`).join(' AND ')}
    WHEN MATCHED AND s.${DELETED.name} THEN DELETE
    WHEN MATCHED THEN UPDATE SET *
    WHEN NOT MATCHED AND NOT s.${DELETED.name} THEN INSERT *`;
}

/** The stored columns, a flag for deletes and one ordering column. Its SQL also has ROW and BATCH. */
async function eventsOf({ changes: { rule, events }, context }: Experiment) {
  const [first, second] = rule.sequence;
  const stored = first?.isColumn && !second ? findField(rule.columns, first.name) : undefined;
  // Hudi orders by one field, so a sequence of several parts goes in as its rank.
  const single = first && !second ? first : undefined;
  const value =
    single?.sql ??
    `dense_rank() OVER (ORDER BY ${(await sortKeysOver(context.job, rule.sequence, events.sql)).join(', ')})`;
  const added: Schema = stored ? [DELETED] : [field(ORDERING, single?.type ?? LONG), DELETED];
  const { name } = await context.job.duck.table(`
    SELECT ${columnList(rule.columns)}, ${stored ? '' : `${value} AS ${ORDERING},`}
      coalesce(${rule.deleteWhen ?? false}, false) AS ${DELETED.name}, ${ROW}, ${BATCH} FROM (${events.sql})`);
  const schema = [...rule.columns, ...added];
  return {
    events: { sql: `FROM ${name}`, schema },
    ordering: requireField(schema, stored?.name ?? ORDERING).name,
  };
}

function inBatch({ schema }: Relation, rows: string): Relation {
  return { sql: `SELECT ${columnList(schema)} FROM (${rows}) ORDER BY ${ROW}`, schema };
}

async function run({ context }: Experiment, session: Session, table: TableRef, sql: string): Promise<void> {
  try {
    await session.runAll(sql, { signal: context.job.signal });
  } catch (cause) {
    // The scratch table's path means nothing to the user.
    const { code, message } = asHeadpondError(cause);
    throw new HeadpondError(code, message.replaceAll(table.location, 'the table'), { cause });
  }
}
