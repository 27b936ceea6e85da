import { HeadpondError } from '../../core/errors.ts';
import { findField, sameName } from '../../core/schema.ts';
import { INT, LONG, type Schema, STRING, TIMESTAMP } from '../../core/types.ts';
import { columnList } from '../../duck/quote.ts';
import { PROBLEM } from '../../intake/records.ts';
import { shownKey } from '../../merge/reasons.ts';
import type { Job } from '../../table/job.ts';
import { type Decoded, hidden, POSITION } from '../input.ts';
import type { FeedOptions } from './feed.ts';

export const OFFSET = '_offset';

/** What a topic, or a dump of one, says about each message. */
export const MESSAGE_COLUMNS = [
  hidden('_key', STRING, 'TRY(decode(_hp_x_key))'),
  hidden('_partition', INT, '_hp_x_partition'),
  hidden(OFFSET, LONG, '_hp_x_offset'),
  hidden('_timestamp', TIMESTAMP, '_hp_x_timestamp'),
];

export const isPlaceInTopic = (column = '') => [OFFSET, '_partition'].includes(column.toLowerCase());

/** For a rule that orders messages by their offsets, or by a `_position` that is no more than their order of reading. */
export async function requireOrderedKeys(
  job: Job,
  { sql, schema, hidden: extra, feed }: Decoded,
  { key = [], sequence = '' }: FeedOptions,
): Promise<void> {
  const column = extra.find(({ name }) => sameName(name, sequence));
  const isOffset = column?.sql === '_hp_x_offset' || column?.sql === '_hp_x_partition';
  if (
    !column ||
    findField(schema, sequence) ||
    !(isOffset || (sameName(sequence, POSITION) && feed?.isByArrival))
  )
    return;
  const parts = key.flatMap((name) => findField(schema, name) ?? []);
  if (parts.length === 0 || parts.length < key.length) return;
  const messages = `SELECT ${columnList(parts)}, ${column.sql} AS _hp_order, _hp_x_partition AS _hp_partition, epoch_ms(_hp_x_timestamp) AS _hp_sent
    FROM (${sql}) WHERE ${PROBLEM} IS NULL AND _hp_x_partition IS NOT NULL`;
  await requireOrderAcrossPartitions(job, messages, parts);
}

/**
 * Offsets order nothing across partitions. Where a key has been in two, `_hp_order` stands only if the messages'
 * timestamps agree with it. `messages` has the key, `_hp_order`, `_hp_partition` and `_hp_sent`.
 */
export async function requireOrderAcrossPartitions(job: Job, messages: string, key: Schema): Promise<void> {
  const names = columnList(key);
  const [split] = await job.duck.rows<{
    _hp_key: string;
    _hp_from: bigint;
    _hp_partition: bigint;
    _hp_agrees: boolean;
  }>(`
    WITH _hp_messages AS MATERIALIZED (FROM (${messages}) WHERE (${names}) IS NOT NULL),
      _hp_split AS (SELECT ${names} FROM _hp_messages GROUP BY ALL HAVING min(_hp_partition) <> max(_hp_partition))
    SELECT ${keyLabel(key)} AS _hp_key, _hp_partition,
      lag(_hp_partition) OVER by_key AS _hp_from, coalesce(lag(_hp_sent) OVER by_key < _hp_sent, false) AS _hp_agrees
    FROM _hp_messages SEMI JOIN _hp_split USING (${names}) WINDOW by_key AS (PARTITION BY ${names} ORDER BY _hp_order, _hp_partition, _hp_sent)
    QUALIFY _hp_from <> _hp_partition ORDER BY _hp_agrees LIMIT 1`);
  if (!split) return;
  const message = `The key ${split._hp_key} turned up in partitions ${split._hp_from} and ${split._hp_partition}, and offsets order nothing across partitions.`;
  if (split._hp_agrees)
    return job.warn({ message, hint: 'The message that was read last is also the newest, and wins.' });
  throw splitKey(message);
}

export function keyLabel(key: Schema): string {
  return shownKey(
    key.map((part) => columnList([part])),
    key,
  );
}

export function splitKey(message: string): HeadpondError {
  return new HeadpondError('bad-data', message, {
    hint: 'Nothing of its batch was written. Rebuild the table with SEQUENCE BY a column of the message, or _timestamp, _position. To avoid this, produce with this key as the message key.',
  });
}
