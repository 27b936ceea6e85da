import { findField, hasName } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { member } from '../../duck/reshape.ts';
import { assemble, isWithin, type Leaf } from '../leaves.ts';
import { MEMORY } from '../memory.ts';
import { laterWins } from '../rank.ts';
import {
  allSame,
  sameKey,
  sequenceOf,
  endOrderOf,
  keyAndSequence,
  keyList,
  oldestFirst,
  orderOf,
  type Shape,
} from '../shape.ts';
import { unionOf } from '../steps.ts';

/** Stored rows of SCD type 2, numbered in order as `version`. One that ends before it starts is left alone. */
export function numberedVersions(shape: Shape, stored: string): string {
  const numbers = `
    SELECT address, row_number() OVER (ORDER BY ${keyList(shape)}, ${oldestFirst(shape)}) AS version
    FROM ${stored} v WHERE ${endsAfter(shape, 'v', 'v')}`;
  return `FROM ${stored} JOIN (${numbers}) USING (address)`;
}

function endsAfter(shape: Shape, version: string, item: string): string {
  return `(${version}.e0 IS NULL OR NOT ${laterWins(orderOf(shape, item), endOrderOf(shape, version))})`;
}

/** SQL over memory: a tombstone that a statement left. It stands for all the versions that went before it. */
export const IS_ERASURE = `(kind = ${MEMORY.tombstone} AND edited IS NOT NULL)`;

/**
 * Places `items`, which have a key and a sequence, in their keys' histories. It adds `latest`, the last version to
 * have started by then, and `version`, the same if it had not ended. `goesFirst` puts an item before a start that it ties with.
 */
export function located(shape: Shape, versions: string, items: string, goesFirst = 'false'): string {
  const turn = `CASE WHEN ${goesFirst} THEN -1 ELSE 1 END`;
  const inOrder = unionOf(
    `SELECT DISTINCT ${keyAndSequence(shape)}, ${turn} AS turn FROM ${items}`,
    `SELECT ${keyAndSequence(shape)}, version AS latest, 0 AS turn FROM ${versions}`,
  );
  const latest = `max(latest) OVER (
    PARTITION BY ${keyList(shape)} ORDER BY ${oldestFirst(shape)}, turn ROWS UNBOUNDED PRECEDING)`;
  return `
    SELECT i.*, p.latest, CASE WHEN ${endsAfter(shape, 'v', 'i')} THEN v.version END AS version
    FROM ${items} i JOIN (SELECT * REPLACE (${latest} AS latest) FROM (${inOrder})) p
      ON ${sameKey(shape, 'i', 'p')} AND ${allSame(sequenceOf(shape, 'i'), sequenceOf(shape, 'p'))} AND p.turn = ${turn}
    LEFT JOIN ${versions} v ON v.version = p.latest`;
}

/** Whether all the events of a version agree on a leaf, so that memory need not hold its value. */
export function isSameInVersion({ key, tracked = [] }: Shape, leaf: Leaf): boolean {
  return isWithin(leaf, [...key.map(({ name }) => name), ...tracked]);
}

/** A row as memory keeps it. */
export function untrackedOnly(shape: Shape, valueOf: (leaf: Leaf) => string): string {
  return assemble(shape.leaves, (leaf) =>
    isSameInVersion(shape, leaf) ? `CASE WHEN false THEN ${valueOf(leaf)} END` : valueOf(leaf),
  );
}

/** Whether two rows differ in a tracked column that the events have. */
export function differInTracked({ columns, tracked = [], absent }: Shape, a: string, b: string): string {
  const ignored = columns.filter(({ name }) => !hasName(tracked, name) || hasName(absent, name));
  const blanked = (row: string) => withColumns(row, ignored, () => '0');
  return `(${blanked(a)} IS DISTINCT FROM ${blanked(b)})`;
}

/** The row of an event that memory keeps, whose other columns are its version's. */
export function withUntracked({ columns, key, tracked = [] }: Shape, version: string, kept: string): string {
  const untracked = columns.filter(({ name }) => !findField(key, name) && !hasName(tracked, name));
  return withColumns(version, untracked, (name) => member(kept, name));
}

/** DuckDB pays for a struct's whole width at each field that is taken from it, so the others stay in place. */
function withColumns(row: string, columns: Schema, valueOf: (name: string) => string): string {
  const values = columns.map(({ name }) => `${ident(name)} := ${valueOf(name)}`);
  return values.length > 0 ? `struct_update(${row}, ${values.join(', ')})` : row;
}
