import { INT, LONG, STRING } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import type { Rows } from '../../sql/context.ts';
import { hidden, withHidden } from '../input.ts';
import { visibleColumns } from './transformers.ts';

export const DEBEZIUM_OP = '_change_operation_type';

const TRUNCATED =
  "'The source table was truncated, which a Debezium source cannot apply. Use a pipeline, which can.'";

/** A change as Hudi's Debezium sources lay it out: their own columns, and then the row's. */
export function debeziumColumns(database: 'Postgres' | 'MySql', rows: Rows): Rows {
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
      hidden('_event_lsn', LONG, '_source.lsn'),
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
  return withHidden(rows.sql, [...common, ...own, ...visibleColumns(rows)], []);
}
