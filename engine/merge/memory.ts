import { isWithin, valueIn } from './leaves.ts';
import { keyAndSequence, keyList, sameKey, sameSequence, type Shape } from './shape.ts';
import { unionOf, withSteps } from './steps.ts';

/**
 * What a rule remembers of a key beside its rows, as SQL for each `kind` of entry. An entry has the key, a
 * sequence and these columns, any of which may be null:
 *
 * - `columns`: a mask, which each kind explains.
 * - `edited`: the mask of the leaves that a statement such as UPDATE has set. The entry then wins ties, so that an
 *   event that is delivered again does not undo the statement.
 * - `row_hash`: the `rowHash` of the stored row that the entry is about. If another engine changes it, the row wins.
 * - `row`: values that the table does not hold. Only SCD type 2 has any.
 */
export const MEMORY = {
  /** A delete. With `edited`, a statement removed the row, and the sequence is the last that the row had. */
  tombstone: "'tombstone'",
  /** Type 1. The stored row as Headpond left it. A live key's other entries hold only while this one matches. */
  row: "'row'",
  /** Type 1. The stored row's `columns` date from this sequence, or if it is null, no event has given them. */
  olderColumns: "'older-columns'",
  /**
   * Type 2. An upsert that cannot be read back from the version that it falls in. It left `columns` unchanged, and
   * `row` has the untracked columns as they then were, if they differ from the version's.
   */
  event: "'event'",
  /** Type 2. The same, for an event that opens a version even though no tracked column changes. */
  version: "'version'",
  /** Replaces the entries of a key that no longer needs any. */
  nothing: "'nothing'",
} as const;

/** DuckDB's hash may differ in another version, so the high half says which one made it. */
const HASHER = 'CAST(hash(version()) % 65536 AS BIGINT)';

export function rowHash(shape: Shape, row: string): string {
  const { leaves, columns, computed } = shape;
  // A struct hashes as its fields do in turn, and taking each from a wide one is slow.
  const isFlat = leaves.length === columns.length && computed.length === 0;
  const values = isFlat
    ? [row]
    : leaves.flatMap((leaf) => (isWithin(leaf, computed) ? [] : valueIn(row, leaf)));
  return `((${HASHER} << 32) + CAST(hash(${['0', ...values].join(', ')}) >> 32 AS BIGINT))`;
}

/** Whether a stored row, whose hash is `current`, is as it was when `hash` was taken, as far as that can be told. */
export function matchesHash(hash: string, current: string): string {
  return `CASE WHEN ${hash} >> 32 = ${HASHER} THEN ${hash} = ${current} ELSE true END`;
}

/** For type 1: the entries that still hold. A row that was written without them overrides them. */
export function validMemory(shape: Shape, memory: string, stored: string): string {
  const key = keyList(shape);
  return withSteps(
    {
      hashes: `
        SELECT ${keyAndSequence(shape)}, ${rowHash(shape, 'row')} AS row_hash FROM ${stored}
        SEMI JOIN (FROM ${memory} WHERE kind = ${MEMORY.row}) USING (${key})`,
      unchanged_rows: `
        SELECT ${keyList(shape, 'm')} FROM ${memory} m JOIN hashes s ON ${sameKey(shape, 'm', 's')}
        WHERE m.kind = ${MEMORY.row} AND ${sameSequence(shape, 'm', 's')} AND ${matchesHash('m.row_hash', 's.row_hash')}`,
    },
    unionOf(
      `FROM ${memory} SEMI JOIN unchanged_rows USING (${key})`,
      `FROM ${memory} ANTI JOIN ${stored} USING (${key}) WHERE kind = ${MEMORY.tombstone}`,
    ),
  );
}

/** These entries with every column of `memory`, in its types. */
export function asEntries(memory: string, ...entries: readonly (string | false)[]): string {
  return unionOf(`FROM ${memory} WHERE false`, ...entries);
}

/** All of `next` for the keys where it differs from `current`, so that a replay has nothing to write. */
export function changedMemory(shape: Shape, next: string, current: string): string {
  const key = keyList(shape);
  const entries = (from: string) =>
    `SELECT ${keyAndSequence(shape)}, kind, columns, edited, row_hash, row FROM ${from}`;
  const changedKeys = unionOf(
    `${entries(next)} EXCEPT ${entries(current)}`,
    `${entries(current)} EXCEPT ${entries(next)}`,
  );
  return unionOf(
    `${entries(next)} SEMI JOIN (${changedKeys}) USING (${key})`,
    `SELECT DISTINCT ${key}, ${MEMORY.nothing} AS kind FROM ${current} ANTI JOIN ${next} USING (${key})`,
  );
}
