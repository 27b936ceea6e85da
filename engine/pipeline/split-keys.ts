import { findField, requireField } from '../core/schema.ts';
import { columnList } from '../duck/quote.ts';
import { shownKey } from '../merge/reasons.ts';
import type { Changes } from '../table/apply/events.ts';
import { SEQUENCE } from '../table/apply/layout.ts';
import type { Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import { POSITION } from './input.ts';
import { PARTITIONS_IN_POSITION } from './sources/topic.ts';

/** Offsets order nothing across partitions. Warns of a key that has been in two, in this batch or an earlier one. */
export async function warnOfSplitKeys(
  job: Job,
  snapshot: Snapshot,
  { rule, events }: Changes,
): Promise<boolean> {
  const [only, other] = rule.sequence;
  if (other || only?.name !== POSITION || only.type.kind !== 'long') return false;
  const key = rule.key.map((name) => requireField(events.schema, name));
  const names = columnList(key);
  const keys = { sql: `SELECT ${names} FROM (${events.sql})`, schema: key };
  const kept = [SEQUENCE, POSITION].find((name) => findField(snapshot.schema, name)?.type.kind === 'long');
  const isComparable = key.every(
    ({ name, type }) => findField(snapshot.schema, name)?.type.kind === type.kind,
  );
  const stored =
    kept &&
    isComparable &&
    `UNION ALL SELECT ${names}, ${kept} FROM (${(await snapshot.scan(job, { keys })).sql}) SEMI JOIN (${keys.sql}) USING (${names})`;
  const [split] = await job.duck.rows<{ _hp_key: string; _hp_low: bigint; _hp_high: bigint }>(`
    SELECT ${shownKey(
      key.map((part) => columnList([part])),
      key,
    )} AS _hp_key,
      min(${POSITION} % ${PARTITIONS_IN_POSITION}) AS _hp_low, max(${POSITION} % ${PARTITIONS_IN_POSITION}) AS _hp_high
    FROM (SELECT ${names}, ${POSITION} FROM (${events.sql}) ${stored || ''})
    WHERE (${names}) IS NOT NULL GROUP BY ${names} HAVING _hp_low <> _hp_high LIMIT 1`);
  if (!split) return false;
  job.warn({
    message: `The key ${split._hp_key} turned up in partitions ${split._hp_low} and ${split._hp_high}, and offsets order nothing across partitions.`,
    hint: 'The message that was read last wins. Produce with this key as the message key, or use SEQUENCE BY a column of the message.',
  });
  return true;
}
