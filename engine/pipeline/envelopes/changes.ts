import { field, LONG, STRING, structOf } from '../../core/types.ts';
import { duckType } from '../../duck/types.ts';
import type { JsonTyping } from '../../intake/json.ts';
import { pointerTo } from '../../intake/readers.ts';
import { CARRIED, ID, PROBLEM } from '../../intake/records.ts';
import type { Feed } from '../../sql/feed.ts';
import type { Job } from '../../table/job.ts';
import { type Decoded, hidden, LOG_POSITION, OP, POSITION } from '../input.ts';
import { placeEvents } from './arrival.ts';
import { LOG_COLUMNS, orderEvents } from './debezium/order.ts';
import type { Decoding } from './decode.ts';
import { keepsTable, type SavedLogs, savedLogs, tablesIn } from './feed.ts';
import { IMAGE_NAMES, withLeftOut } from './row-images.ts';
import { typeBySchemas } from './schemas.ts';

/*
 * Debezium, Maxwell, Canal and wal2json are each parsed into the same *changes*, in Debezium's terms:
 *
 *   _hp_x_op              c, r, u, d or t
 *   _hp_x_source          the table, and the place in the log: see `sourceOf`
 *   _hp_x_processed       when the producer sent it, in epoch milliseconds
 *   image, exact_image    the row as JSON, and as its `exactDocument`
 *   row_spec              its Connect schema, if it has one
 *   item                  its number within a message that holds several
 *   problem               why it is unusable
 *   mysql_old             for one of MySQL's updates, which may leave out columns, its old values as JSON
 */

const SOURCE = structOf([
  ...['name', 'db', 'schema', 'table', 'file', 'sequence'].map((name) => field(name, STRING)),
  ...['ts_ms', 'txId', 'lsn', 'xmin', 'pos', 'row'].map((name) => field(name, LONG)),
]);

/** `_source`, and what only the order is worked out from. */
const SOURCE_SHAPE = Object.fromEntries([
  ...SOURCE.fields.map(({ name, type }) => [name, duckType(type)] as const),
  ...['connector', 'collection', 'snapshot', 'commit_lsn', 'change_lsn', 'commit_scn', 'scn'].map(
    (name) => [name, 'VARCHAR'] as const,
  ),
  ...['server_id', 'event_serial_no', 'ord'].map((name) => [name, 'BIGINT'] as const),
]);

export const SOURCE_MEMBERS = Object.keys(SOURCE_SHAPE);

/** The struct `_hp_x_source`, from JSON or from SQL for some of its members. */
export function sourceOf(source: string | Readonly<Record<string, string>>): string {
  const json =
    typeof source === 'string'
      ? source
      : `json_object(${Object.entries(source)
          .map(([name, sql]) => `'${name}', ${sql}`)
          .join(', ')})`;
  return `TRY(json_transform(${json}, '${JSON.stringify(SOURCE_SHAPE)}'))`;
}

export const changeColumns = (position = 'NULL') => [
  hidden(POSITION, LOG_POSITION, position),
  hidden(OP, STRING, "CASE WHEN _hp_x_op IN ('c', 'r') THEN 'i' ELSE _hp_x_op END"),
  hidden('_source', SOURCE, `CAST(_hp_x_source AS ${duckType(SOURCE)})`),
  hidden('_debezium_op', STRING, '_hp_x_op'),
  hidden('_debezium_ts_ms', LONG, '_hp_x_processed'),
];

export interface DecodedFeed extends Decoded {
  readonly feed: Feed;
}

/** Runs the changes of the wanted tables into a working table, and gives its name. */
export async function keepChanges(job: Job, changes: string, decoding: Decoding): Promise<string> {
  const kept = `SELECT * EXCLUDE (mysql_old), ${LOG_COLUMNS}, ${IMAGE_NAMES} FROM (${changes}) WHERE ${keepsTable(decoding, '_hp_x_source')}`;
  return (await job.duck.table(kept)).name;
}

/** Orders and types changes that `keepChanges` kept. */
export async function readChanges(
  job: Job,
  changes: string,
  typing: Decoding & JsonTyping,
  saved: SavedLogs,
): Promise<DecodedFeed> {
  const order = await orderEvents(job, changes, saved);
  const { events, position, logs, isByArrival } = await placeEvents(job, changes, order, saved, typing);
  const source = `
    SELECT ${CARRIED}, row_spec AS spec, problem AS ${PROBLEM},
      CASE WHEN problem IS NULL AND _hp_x_op <> 't' THEN image END AS doc, CASE WHEN doc IS NOT NULL THEN exact_image END AS exact
    FROM (${events})`;
  const records = await typeBySchemas(
    job,
    source,
    typing,
    (spec) => spec.fields?.find((own) => own.field === 'after' && own.type === 'struct') ?? spec,
  );
  const { hasRestarted } = order;
  const decoded = {
    ...records,
    hidden: changeColumns(position),
    feed: { ...(await tablesIn(job, changes, typing)), logs, hasRestarted, isByArrival },
  };
  return withLeftOut(job, changes, decoded, typing);
}

/**
 * For producers that send a change of key as an update. `changes` also has `old` and `exact_old`: an update's earlier
 * values, or some of them. Such an update becomes a delete of the old key, and a create.
 */
export async function readUpdates(job: Job, changes: string, decoding: Decoding): Promise<DecodedFeed> {
  const name = await keepChanges(job, changes, decoding);
  const named = await job.duck.rows<{ key: string }>(
    `SELECT DISTINCT unnest(json_keys(old)) AS key FROM ${name} WHERE starts_with(old, '{')`,
  );
  const differs = named
    .filter(({ key }) => decoding.key?.some((own) => own.toLowerCase() === key.toLowerCase()))
    .map(({ key }) => `(exact_old ->> ${pointerTo(key)}) <> (exact_image ->> ${pointerTo(key)})`);
  const saved = await savedLogs(job, decoding);
  if (differs.length === 0) return readChanges(job, `FROM ${name}`, decoding, saved);

  const isMoved = `CASE WHEN problem IS NULL AND _hp_x_op = 'u' THEN ${differs.join(' OR ')} END`;
  const split = await job.duck.table(`
    FROM (
      SELECT * REPLACE (CASE WHEN ${isMoved} THEN 'c' ELSE _hp_x_op END AS _hp_x_op) FROM ${name}
      UNION ALL SELECT * REPLACE ('d' AS _hp_x_op, json_merge_patch(image, old)::VARCHAR AS image,
        json_merge_patch(exact_image, exact_old)::VARCHAR AS exact_image) FROM ${name} WHERE ${isMoved})
    ORDER BY ${ID}, item, _hp_x_op <> 'd'`);
  return readChanges(job, `FROM ${split.name}`, decoding, saved);
}
