import { HeadpondError } from '../../core/errors.ts';
import { INT, LONG, STRING } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import { columnList } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import type { Rows } from '../../workspace/context.ts';
import type { Feed } from '../../sql/feed.ts';
import { requireOneTable } from '../../sql/statements/apply/source-tables.ts';
import type { Changes } from '../../table/apply/events.ts';
import { explainChanges } from '../../table/apply/explain.ts';
import { withPreviousKeys } from '../../table/apply/key-changes.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { type Sidecar, withFeed } from '../../table/sidecar.ts';
import type { Log } from '../envelopes/debezium/log.ts';
import { POSITIONS_IN_TIMELINE } from '../envelopes/debezium/order.ts';
import { LSNS_IN_POSITION } from '../envelopes/debezium/postgres.ts';
import { highestOf } from '../envelopes/feed.ts';
import { hidden, withHidden } from '../input.ts';
import { selectedColumns } from './transformers.ts';

export const DEBEZIUM_OP = '_change_operation_type';

const TRUNCATED =
  "'The source table was truncated, which a Debezium source cannot apply. Use a pipeline, which can.'";

/** A change as Hudi's Debezium sources lay it out: their own columns, and then the row's. */
export function debeziumColumns(database: 'Postgres' | 'MySql', rows: Rows): Rows {
  if (rows.feed?.hasRestarted) {
    throw new HeadpondError(
      'bad-data',
      "The database's log has restarted, or another server has taken over, so its positions have gone back.",
      {
        hint: "Hudi's Debezium payloads would take the new changes for old ones. Use a pipeline, which orders them, or start a new table from a new snapshot.",
      },
    );
  }
  const common = [
    hidden(
      DEBEZIUM_OP,
      STRING,
      `CASE WHEN _op = 't' THEN ${raise('unsupported', TRUNCATED)} ELSE _debezium_op END`,
    ),
    hidden('_upstream_event_processed_ts_ms', LONG, '_debezium_ts_ms'),
    hidden('db_shard_source_partition', STRING, '_source.name'),
  ];
  const own = {
    Postgres: [
      hidden('db_schema_source_partition', STRING, '_source.schema'),
      hidden('_event_origin_ts_ms', LONG, '_source.ts_ms'),
      hidden('_event_tx_id', LONG, '_source.txId'),
      hidden('_event_lsn', LONG, eventLsn(rows.feed)),
      hidden('_event_xmin', LONG, '_source.xmin'),
    ],
    MySql: [
      hidden('_event_origin_ts_ms', LONG, '_source.ts_ms'),
      hidden('_event_bin_file', STRING, '_source.file'),
      hidden('_event_pos', LONG, '_source.pos'),
      hidden('_event_row', INT, '_source.row::INTEGER'),
      hidden('_event_seq', STRING, "regexp_extract(_source.file, '[0-9]+$') || '.' || _source.pos"),
    ],
  }[database];
  return withHidden(rows.sql, [...common, ...own, ...selectedColumns(rows)], []);
}

/**
 * The payload orders by this alone. It is the event's LSN, except where that is missing or below a snapshot's: then its
 * place in commit order stands in, so that a transaction which was open across the snapshot does not lose to it.
 */
function eventLsn(feed: Feed | undefined): string {
  const lastRead = highestOf(...Object.values(feed?.logs ?? {}).map((log) => (log as Log).lastRead));
  const position = `(_position::HUGEINT % ${POSITIONS_IN_TIMELINE})`;
  const point = `CASE WHEN ${position} < ${LSNS_IN_POSITION} THEN ${position} ELSE ${position} // ${LSNS_IN_POSITION} END`;
  return `CASE WHEN _source.lsn >= ${lastRead} THEN _source.lsn ELSE least(${point}, nullif(${lastRead}, 0))::BIGINT END`;
}

/** Stops at the events of a second table, unless the record key has Hudi's column that tells the two apart. */
export function withSourceTables(sidecar: Sidecar, feed: Feed | undefined, key: readonly string[]): Sidecar {
  if (!feed) return sidecar;
  const parts = [
    ...(key.includes('db_shard_source_partition') ? (['name'] as const) : []),
    ...(key.includes('db_schema_source_partition') ? (['schema'] as const) : []),
  ];
  const hint = () =>
    'Give each table a topic of its own, put db_shard_source_partition or db_schema_source_partition in the record key, or use a pipeline, which can filter by table.';
  return withFeed(sidecar, { tables: requireOneTable(sidecar.feed?.tables ?? [], feed.tables, parts, hint) });
}

/** Tells the rule where a row that changed its key finds its TOAST values. */
export async function withKeyChanges(job: Job, snapshot: Snapshot, changes: Changes): Promise<Changes> {
  const { rule, events } = changes;
  const linked = await withPreviousKeys(job, rule, events, {
    isCreate: `${DEBEZIUM_OP} = 'c'`,
    isCertain: true,
    position: rule.sequence.map(({ sql }) => sql),
    unfiltered: events.sql,
    target: () => Promise.resolve(snapshot),
  });
  return { ...changes, ...linked };
}

/**
 * Hudi's payload knows the placeholder only as text, and only against the stored row of the same key. So a batch that
 * holds one is merged here, and Hudi is given the whole rows and the deletes.
 */
export async function withToastValues(job: Job, snapshot: Snapshot, changes: Changes): Promise<Relation> {
  const { rule, events } = changes;
  const isPartial = Object.values(rule.unchangedWhen ?? {}).join(' OR ') || 'false';
  if ((await job.duck.rows(`SELECT 1 FROM (${events.sql}) WHERE ${isPartial} LIMIT 1`)).length === 0)
    return events;
  const merged = await (
    await explainChanges(job, snapshot, await withKeyChanges(job, snapshot, changes))
  ).rows();
  const key = columnList(events.schema.filter(({ name }) => rule.key.includes(name)));
  const columns = columnList(events.schema);
  const { name } = await job.duck.table(
    `SELECT ${columns} FROM (${merged.sql}) SEMI JOIN (${events.sql}) USING (${key})`,
  );
  return {
    schema: events.schema.map(
      (column) => merged.schema.find(({ name: own }) => own === column.name) ?? column,
    ),
    sql: `FROM ${name} UNION ALL SELECT ${columns} FROM (${events.sql}) ANTI JOIN ${name} USING (${key}) WHERE ${rule.deleteWhen}`,
  };
}
