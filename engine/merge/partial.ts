import type { Duck } from '../duck/duck.ts';
import { arrivingCandidates, asOfEachBatch, HELD_BATCH, heldColumns, heldDeletes } from './candidates.ts';
import {
  allOf,
  assemble,
  differing,
  has,
  hasAny,
  isWithin,
  maskOf,
  maskOfColumns,
  notNullIn,
  orNone,
  valueIn,
} from './leaves.ts';
import { asEntries, changedMemory, MEMORY, rowHash } from './memory.ts';
import type { Inputs } from './resolution.ts';
import {
  allSame,
  bestFirstOf,
  keyAndSequence,
  keyList,
  orderOf,
  sameKey,
  sameSequence,
  type Shape,
} from './shape.ts';
import { unionOf, withSteps } from './steps.ts';

// Partial updates for SCD type 1. Each leaf takes its value from the best candidate that gives it one, and a delete
// gives null to all. The stored row competes in parts, each at the sequence that its leaves date from, so that a late
// event still finds its place between them.

/** The mask of the leaves that a row gives a value, unless they are in the mask `unchanged`. */
export function givenBy({ leaves, ignoreNulls }: Shape, row: string, unchanged: string): string {
  return `(~${orNone(leaves, unchanged)}${ignoreNulls ? ` & ${notNullIn(leaves, row)}` : ''})`;
}

/** A table of the keys whose row may not be simply their winner's, if there are any. Only they pay for all this. */
export async function partialKeys(duck: Duck, shape: Shape, inputs: Inputs): Promise<string | undefined> {
  const { events, stored, memory, facts } = inputs;
  const key = keyList(shape);
  const absent = shape.leaves.filter((leaf) => isWithin(leaf, shape.absent));
  const reasons = shape.ignoreNulls
    ? unionOf(
        `SELECT ${key} FROM ${stored}`,
        `SELECT ${key} FROM ${memory}`,
        `SELECT ${key} FROM ${events} WHERE k0 IS NOT NULL GROUP BY ALL HAVING count(*) > 1`,
      )
    : unionOf(
        facts.hasPlaceholders && `SELECT ${key} FROM ${events} WHERE unchanged IS NOT NULL`,
        facts.hasRowMemory && `SELECT ${key} FROM ${memory} WHERE kind = ${MEMORY.row}`,
        absent.length > 0 && `SELECT ${key} FROM ${stored} WHERE ${hasAny(notNullIn(absent, 'row'))}`,
      );
  const keys = reasons ? await duck.table(`SELECT DISTINCT ${key} FROM (${reasons})`) : undefined;
  return keys?.count ? keys.name : undefined;
}

/** `edits` and `memory` as in `Resolution`, and by event `id` the mask of the leaves that a late or tied one `changes`. */
export async function combineUpdates(duck: Duck, shape: Shape, inputs: Inputs, keys: string) {
  const { name: ranked } = await duck.table(rankedCandidates(shape, inputs, keys));
  const { name: rows } = await duck.table(combinedRows(shape, inputs, ranked));
  return {
    edits: editsOf(shape, inputs, ranked, rows),
    memory: memoryOf(shape, inputs, { keys, ranked, rows }),
    changes: changedLeaves(shape, inputs, ranked, rows),
  };
}

/** Each candidate's `place` among its key's, from 1, and the mask of the leaves that it `gives` to the row. */
function rankedCandidates(shape: Shape, inputs: Inputs, keys: string): string {
  const { leaves } = shape;
  const key = keyList(shape);
  const ofTheseKeys = (sql: string) => `(FROM (${sql}) SEMI JOIN ${keys} USING (${key}))`;
  const deletes = heldDeletes(shape, inputs);
  const fromUpsert = `${givenBy(shape, 'row', 'unchanged')} & ~${maskOfColumns(leaves, shape.absent)}`;
  const candidates = unionOf(
    `SELECT * EXCLUDE (row, unchanged), CASE WHEN is_delete THEN ${allOf(leaves)} ELSE ${fromUpsert} END AS given
    FROM ${ofTheseKeys(arrivingCandidates(shape, inputs))}`,
    deletes && `SELECT *, ${allOf(leaves)} AS given FROM ${ofTheseKeys(deletes)}`,
    storedRows(shape, ofTheseKeys(`FROM ${inputs.stored}`), inputs.memory),
    olderColumns(shape, inputs),
  );
  const next = orderOf(shape).map((part) => `lead(${part}) OVER contest`);
  const taken = 'bit_or(given) OVER (contest ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)';
  return withSteps(
    { candidates, by_batch: asOfEachBatch(shape, inputs, 'candidates') },
    `SELECT * EXCLUDE (given), row_number() OVER contest AS place, given & ~${orNone(leaves, taken)} AS gives,
      ${allSame(orderOf(shape), next)} AS ties_with_next
    FROM by_batch WINDOW contest AS (PARTITION BY ${key}, as_of ORDER BY ${bestFirstOf(shape)})`,
  );
}

/** A stored row gives the leaves that date from its own sequence. What a statement set counts even if it is null. */
function storedRows(shape: Shape, stored: string, memory: string): string {
  const remembered = `
    SELECT ${keyList(shape)}, bit_or(columns) AS older, any_value(edited) FILTER (kind = ${MEMORY.row}) AS edited
    FROM ${memory} GROUP BY ALL`;
  return `
    SELECT ${heldColumns('row', 'm.edited IS NOT NULL')}, ${keyAndSequence(shape, 's')}, m.edited,
      ${givenBy(shape, 's.row', 'm.older')} | ${orNone(shape.leaves, 'm.edited')} AS given
    FROM ${stored} s LEFT JOIN (${remembered}) m ON ${sameKey(shape, 's', 'm')}`;
}

/** A field that was added since dates from its struct's sequence, but its null may not count as a value. */
function olderColumns(shape: Shape, { memory, stored }: Inputs): string {
  return `
    SELECT ${heldColumns('older-columns', 'm.edited IS NOT NULL')}, ${keyAndSequence(shape, 'm')}, m.edited,
      m.columns & (${givenBy(shape, 's.row', 'NULL')} | ${orNone(shape.leaves, 'm.edited')}) AS given
    FROM ${memory} m JOIN ${stored} s ON ${sameKey(shape, 'm', 's')}
    WHERE m.kind = ${MEMORY.olderColumns} AND m.s0 IS NOT NULL`;
}

/** The key, `as_of`, `row` and its `row_hash`, unless the key is deleted. No two candidates give the same leaf. */
function combinedRows(shape: Shape, { events, stored }: Inputs, ranked: string): string {
  const key = keyList(shape);
  const row = assemble(
    shape.leaves,
    (leaf) => `any_value(CASE WHEN ${has('gives', leaf)} THEN v${leaf.index} END)`,
  );
  // Under a CASE, DuckDB would copy the whole struct for each leaf.
  const values = shape.leaves.map((leaf) => `${valueIn('row', leaf)} AS v${leaf.index}`);
  const upserts = `(FROM ${ranked} WHERE NOT is_delete AND ${hasAny('gives')})`;
  const givers = unionOf(
    `SELECT ${keyList(shape, 'c')}, as_of, gives, row FROM ${events} JOIN ${upserts} c USING (id)`,
    `SELECT ${key}, as_of, gives, row FROM ${stored}
    JOIN (SELECT ${key}, as_of, bit_or(gives) AS gives FROM ${upserts} WHERE id < 0 GROUP BY ALL) USING (${key})`,
  );
  const spread = `SELECT ${key}, as_of, gives, ${values.join(', ')} FROM (${givers})`;
  return `
    SELECT *, ${rowHash(shape, 'row')} AS row_hash
    FROM (SELECT ${key}, as_of, ${row} AS row FROM (${spread}) GROUP BY ${key}, as_of)`;
}

function editsOf(shape: Shape, { stored }: Inputs, ranked: string, rows: string): string {
  const rowOf = (winner: string) => `${sameKey(shape, 'r', winner)} AND r.as_of = ${winner}.as_of`;
  return withSteps(
    {
      winners: `
        SELECT w.*, s.address, ${sameSequence(shape, 'w', 's')} AS keeps_sequence
        FROM (FROM ${ranked} WHERE is_final AND place = 1) w LEFT JOIN ${stored} s ON ${sameKey(shape, 'w', 's')}`,
      unchanged: `
        SELECT w.address FROM (FROM winners WHERE keeps_sequence) w JOIN ${rows} r ON ${rowOf('w')}
        JOIN (FROM ${stored} SEMI JOIN (FROM winners WHERE keeps_sequence) USING (address)) s USING (address)
        WHERE r.row IS NOT DISTINCT FROM s.row`,
      changing: `
        FROM winners ANTI JOIN unchanged USING (address) WHERE NOT is_delete OR address IS NOT NULL`,
    },
    unionOf(
      `SELECT CASE WHEN w.address IS NULL THEN 'insert' ELSE 'update' END AS action, w.address, r.row, ${keyAndSequence(shape, 'w')}
      FROM ${rows} r JOIN changing w ON ${rowOf('w')}`,
      `SELECT 'delete' AS action, address, ${keyAndSequence(shape)} FROM changing WHERE is_delete`,
    ),
  );
}

function changedLeaves(shape: Shape, { stored }: Inputs, ranked: string, rows: string): string {
  const states = unionOf(
    `FROM ${rows}`,
    `SELECT ${keyList(shape)}, ${HELD_BATCH} AS as_of, row FROM ${stored}`,
  );
  return `
    SELECT c.id, c.gives & ${differing(shape.leaves, 'earlier.row', 'later.row')} AS changes
    FROM (FROM ${ranked} WHERE origin = 'event' AND batch = as_of AND (place > 1 OR ties_with_next)
      AND (place = 1 OR ${hasAny('gives')})) c
    LEFT JOIN (${states}) earlier ON ${sameKey(shape, 'c', 'earlier')} AND earlier.as_of = c.previous_batch
    LEFT JOIN ${rows} later ON ${sameKey(shape, 'c', 'later')} AND later.as_of = c.as_of`;
}

/** Only sequences are remembered, since the values are in the table. A row that one event gave whole needs nothing. */
function memoryOf(
  shape: Shape,
  { memory }: Inputs,
  tables: Record<'keys' | 'ranked' | 'rows', string>,
): string {
  const key = keyList(shape);
  // Otherwise every row would need an entry for a column that no event ever has.
  const worthRemembering = maskOf(
    shape.leaves,
    (leaf) => !isWithin(leaf, shape.absent) || `${valueIn('r.row', leaf)} IS NOT NULL`,
  );
  return withSteps(
    {
      winners: `
        SELECT w.*, ${worthRemembering} AS remembered, r.row_hash
        FROM ${tables.rows} r RIGHT JOIN (FROM ${tables.ranked} WHERE is_final AND place = 1) w
          ON ${sameKey(shape, 'r', 'w')} AND r.as_of = w.as_of`,
      contributions: `
        SELECT c.* REPLACE (c.gives & w.remembered AS gives), w.remembered, w.is_delete AS key_is_deleted,
          ${sameSequence(shape, 'c', 'w')} AS is_newest
        FROM ${tables.ranked} c JOIN winners w ON ${sameKey(shape, 'c', 'w')} WHERE c.is_final`,
      older: unionOf(newestDelete(shape), lateColumns(shape), !shape.ignoreNulls && neverGiven(shape)),
      next: asEntries(memory, 'FROM older', rowEntries(shape)),
      current: `FROM ${memory} SEMI JOIN ${tables.keys} USING (${key})`,
    },
    changedMemory(shape, 'next', 'current'),
  );
}

/** Under a newer row it still keeps older events from filling in what is null, in columns yet to be added too. */
function newestDelete(shape: Shape): string {
  return `
    SELECT ${keyAndSequence(shape)}, ${MEMORY.tombstone} AS kind, edited FROM contributions WHERE is_delete
    QUALIFY place = min(place) OVER (PARTITION BY ${keyList(shape)})
      AND origin <> 'truncate' AND (${shape.ignoreNulls} OR ${hasAny('gives')})`;
}

function lateColumns(shape: Shape): string {
  return `
    SELECT ${keyAndSequence(shape)}, ${MEMORY.olderColumns} AS kind, bit_or(gives) AS columns, bit_or(edited) AS edited
    FROM contributions WHERE NOT is_delete AND NOT is_newest AND ${hasAny('gives')} GROUP BY ALL`;
}

/** With IGNORE NULL UPDATES these are simply the nulls. */
function neverGiven(shape: Shape): string {
  return `
    SELECT ${keyList(shape)}, ${MEMORY.olderColumns} AS kind, any_value(remembered) & ~bit_or(gives) AS columns
    FROM contributions WHERE NOT is_delete AND NOT key_is_deleted GROUP BY ${keyList(shape)} HAVING ${hasAny('columns')}`;
}

function rowEntries(shape: Shape): string {
  return `
    SELECT ${keyAndSequence(shape)}, ${MEMORY.row} AS kind, edited, row_hash FROM winners w
    WHERE NOT is_delete AND (edited IS NOT NULL OR EXISTS (FROM older o WHERE ${sameKey(shape, 'o', 'w')}))`;
}
