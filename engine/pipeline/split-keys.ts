import { findField, requireField } from '../core/schema.ts';
import type { Schema } from '../core/types.ts';
import { columnList } from '../duck/quote.ts';
import type { VerdictCounts } from '../merge/rule.ts';
import type { Changes } from '../table/apply/events.ts';
import { END_AT, SEQUENCE, START_AT } from '../table/apply/layout.ts';
import { tombstonesOf } from '../table/apply/tombstones.ts';
import type { Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Sidecar } from '../table/sidecar.ts';
import { keyLabel, OFFSET, requireOrderAcrossPartitions, splitKey } from './envelopes/partitions.ts';
import { type Loaded, POSITION } from './input.ts';
import type { Progress } from './progress.ts';
import { PARTITIONS_IN_POSITION } from './sources/topic.ts';

/** Stops where a key's messages are in two partitions, counting those that earlier batches left in the target. */
export async function checkSplitKeys(
  job: Job,
  snapshot: Snapshot,
  sidecar: Sidecar,
  { rule, events }: Changes,
  { keepsLayouts: isReplay }: Loaded,
): Promise<void> {
  const [only, other] = rule.sequence;
  if (other || !only || ![POSITION, OFFSET].includes(only.name) || only.type.kind !== 'long') return;
  const key = rule.key.map((name) => requireField(events.schema, name));
  const names = columnList(key);
  const sent =
    findField(events.schema, '_timestamp')?.type.kind === 'timestamp' ? 'epoch_ms(_timestamp)' : 'NULL';
  const arriving = `SELECT ${names}, ${only.name} AS _hp_order, ${sent}::BIGINT AS _hp_sent FROM (${events.sql})`;
  const stored = await storedOrders(job, snapshot, key, only.name, arriving);
  const streams = streamsOf(sidecar);

  if (only.name === POSITION) {
    const earlier = stored ? `UNION ALL SELECT *, ${lastRead(streams) - 1} FROM (${stored})` : '';
    const messages = `SELECT *, _hp_order % ${PARTITIONS_IN_POSITION} AS _hp_partition FROM (${arriving} ${earlier})`;
    return requireOrderAcrossPartitions(job, messages, key);
  }
  if (!stored || isReplay || streams.length === 0) return;
  // A stored offset does not say its partition. But within one, a message that has not been read before has a higher offset.
  const deleted = await tombstonesOf(job, snapshot);
  const all = deleted.schema.length === key.length + 1 ? `${stored} UNION ALL (${deleted.sql})` : stored;
  const [moved] = await job.duck.rows<{ label: string }>(`
    SELECT ${keyLabel(key)} AS label FROM (${arriving}) a JOIN (${all}) s USING (${names})
    WHERE a._hp_order < s._hp_order AND ${mayRepeat(streams) ? `_hp_sent >= ${lastRead(streams)}` : true} LIMIT 1`);
  if (moved) {
    throw splitKey(
      `The key ${moved.label} has moved to a partition with lower offsets, and offsets order nothing across partitions.`,
    );
  }
}

/** For offsets under another name, or with other parts. Within one partition, a new message is never stale. */
export function requireNoneStale(
  sidecar: Sidecar,
  { stale }: VerdictCounts,
  { keepsLayouts: isReplay }: Loaded,
) {
  const streams = streamsOf(sidecar);
  if (stale === 0 || isReplay || streams.length === 0 || mayRepeat(streams)) return;
  throw splitKey('A key has moved to another partition, and offsets order nothing across partitions.');
}

const streamsOf = ({ streams = {} }: Sidecar) => Object.values(streams) as Progress[];

const mayRepeat = (streams: readonly Progress[]) =>
  streams.some(({ resets, isShared }) => resets > 0 || isShared);

/** The key and `_hp_order` of the target's rows for the arriving keys. */
async function storedOrders(job: Job, snapshot: Snapshot, key: Schema, sequence: string, arriving: string) {
  const homes = [SEQUENCE, sequence, ...(sequence === OFFSET ? [START_AT, END_AT] : [])];
  const kept = homes.filter((name) => findField(snapshot.schema, name)?.type.kind === 'long');
  const isComparable = key.every(
    ({ name, type }) => findField(snapshot.schema, name)?.type.kind === type.kind,
  );
  if (kept.length === 0 || !isComparable) return undefined;
  const names = columnList(key);
  const keys = { sql: `SELECT ${names} FROM (${arriving})`, schema: key };
  return `SELECT ${names}, greatest(${kept.join(', ')}) AS _hp_order
    FROM (${(await snapshot.scan(job, { keys })).sql}) SEMI JOIN (${keys.sql}) USING (${names})`;
}

/** When the last batch began. What the table holds was in the topic by then. */
function lastRead(streams: readonly Progress[]): number {
  return Math.max(0, ...streams.flatMap(({ last }) => (last ? [last.time - last.millis] : [])));
}
