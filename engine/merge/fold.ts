import type { Duck } from '../duck/duck.ts';
import { text } from '../duck/quote.ts';
import { entrants, oldTruncates, tombstones } from './entrants.ts';
import { leavesOf } from './leaves.ts';
import {
  allSame,
  bestFirstOf,
  type Candidates,
  changedMemory,
  identityOf,
  keyOf,
  sameKey,
  sameSequence,
  sequenceOf,
  type Shape,
} from './shape.ts';

/**
 * Partial updates, for the resolver. Each leaf of a row is its own contest among the candidates that give it
 * a value, and a delete gives null to all. A stored row competes as fragments, each at the sequence that its
 * leaves date from, so a late event still finds its place between them.
 *
 * In `standings`, every candidate has a `place` (lower is better) and its key's `winner`. What the table already
 * has counts as batch -1 and has a negative id, so it loses ties.
 */
export async function foldRows(duck: Duck, shape: Shape, given: Candidates) {
  const inputs = `stored AS NOT MATERIALIZED (${given.stored}), memory AS NOT MATERIALIZED (${given.memory}),
    valid AS (${validMemory(shape)})`;
  const held = [storedFragments(shape), tombstones(shape, 'FROM valid'), oldTruncates(shape, given)].filter(
    Boolean,
  );
  const key = keyOf(shape).join(', ');
  const byBatch = `PARTITION BY ${key} ORDER BY batch RANGE BETWEEN UNBOUNDED PRECEDING AND`;
  const { name: standings } = await duck.table(`
    WITH ${inputs}, candidates AS (${entrants(shape, given, true)}
      UNION ALL BY NAME SELECT *, -1 AS batch FROM (${held.join(' UNION ALL BY NAME ')}))
    SELECT place, id, origin, gone, ${identityOf(shape)}, min(place) OVER whole AS winner, ${foldColumns(shape)}
    FROM (SELECT *, row_number() OVER (ORDER BY ${key}, ${bestFirstOf(shape)}) AS place FROM candidates)
    WINDOW earlier AS (${byBatch} 1 PRECEDING), so_far AS (${byBatch} CURRENT ROW),
      whole AS (${byBatch} UNBOUNDED FOLLOWING)`);

  const edits = `
    SELECT CASE WHEN w.gone THEN 'delete' WHEN s.address IS NULL THEN 'insert' ELSE 'update' END AS action,
      s.address, CASE WHEN NOT w.gone THEN w.folded END AS row, s.rest, ${identityOf(shape, 'w')}
    FROM ${standings} w LEFT JOIN (${given.stored}) s ON ${sameKey(shape, 'w', 's')}
    WHERE w.place = w.winner
      AND CASE WHEN w.gone THEN s.address IS NOT NULL
        ELSE s.row IS DISTINCT FROM w.folded OR NOT ${sameSequence(shape, 'w', 's')} END`;
  const memory = `WITH ${inputs}, standings AS NOT MATERIALIZED (FROM ${standings}), ${foldMemory(shape)}`;
  return { standings, edits, memory };
}

/** The stored rows and their fragments. `columns` is what a fragment gives, and what its row does not. */
function storedFragments(shape: Shape): string {
  return `
    SELECT -1 AS id, 'row' AS origin, false AS gone, ${identityOf(shape, 's')}, s.row,
      (SELECT flatten(list(m.columns)) FROM valid m WHERE ${sameKey(shape, 'm', 's')}) AS columns
    FROM stored s
    UNION ALL BY NAME
    SELECT -2 AS id, 'fragment' AS origin, false AS gone, ${identityOf(shape, 'm')}, s.row, m.columns
    FROM valid m JOIN stored s ON ${sameKey(shape, 'm', 's')} WHERE m.kind = 'fragment' AND len(m.columns) > 0`;
}

/**
 * Memory holds for a live row only if it has a fragment at that row's sequence. Otherwise a native statement
 * has written the row since, and the row overrides it.
 */
function validMemory(shape: Shape): string {
  return `
    SELECT m.* FROM memory m LEFT JOIN stored s ON ${sameKey(shape, 'm', 's')}
    QUALIFY CASE WHEN s.address IS NULL THEN m.kind = 'tombstone'
      ELSE bool_or(m.kind = 'fragment' AND ${sameSequence(shape, 'm', 's')})
        OVER (PARTITION BY ${keyOf(shape, 'm').join(', ')}) END`;
}

/**
 * Columns over `standings`' windows: the leaves that a candidate `changes` in its batch, those it `gives`
 * to the final row, those that are `unknown` because no upsert has given them since the last delete, and the final row.
 */
function foldColumns(shape: Shape): string {
  const leaves = leavesOf(shape);
  const contests = leaves.all.map(({ name, value, given }) => {
    const listed = `coalesce(list_contains(columns, ${text(name)}), false)`;
    const competes = `CASE WHEN gone THEN true WHEN origin = 'fragment' THEN ${listed} AND s0 IS NOT NULL
      ELSE (${given}) AND NOT ${listed} END`;
    return {
      name,
      value: `CASE WHEN NOT gone THEN ${value} END`,
      place: `CASE WHEN ${competes} THEN place END`,
    };
  });
  const namesWhere = (test: (contest: (typeof contests)[number]) => string) =>
    `list_filter([${contests.map((c) => `CASE WHEN ${test(c)} THEN ${text(c.name)} END`).join(', ')}],
      lambda name: name IS NOT NULL)`;
  const best = (i: number) => `arg_min_null(${contests[i]?.value}, ${contests[i]?.place}) OVER whole`;

  return `
    ${namesWhere(
      (c) => `min(${c.place}) OVER so_far = place
        AND arg_min_null(${c.value}, ${c.place}) OVER earlier IS DISTINCT FROM ${c.value}`,
    )} AS changes,
    ${namesWhere((c) => `min(${c.place}) OVER whole = place`)} AS gives,
    ${shape.ignoreNulls ? '[]' : namesWhere((c) => `coalesce(arg_min(gone, ${c.place}) OVER whole, true)`)} AS unknown,
    ${leaves.assemble((_, i) => best(i))} AS folded`;
}

/** CTEs over `standings` that end in the memory to write. A row that one event gave whole needs none. */
function foldMemory(shape: Shape): string {
  const key = keyOf(shape).join(', ');
  const nulls = sequenceOf(shape).map((part) => `NULL AS ${part}`);
  return `
    notes AS (
      SELECT ${identityOf(shape)}, 'tombstone' AS kind FROM standings
      WHERE gone AND len(gives) > 0 AND origin <> 'truncate'
      UNION ALL BY NAME
      SELECT ${identityOf(shape)}, 'fragment' AS kind, gives AS columns FROM standings
      WHERE NOT gone AND place <> winner AND len(gives) > 0
      UNION ALL BY NAME
      SELECT ${key}, ${nulls.join(', ')}, 'fragment' AS kind, unknown AS columns FROM standings
      WHERE place = winner AND NOT gone AND len(unknown) > 0),
    noted AS (SELECT ${key} FROM notes UNION SELECT ${key} FROM valid),
    next AS (
      FROM notes
      UNION ALL BY NAME
      SELECT ${identityOf(shape, 'w')}, 'fragment' AS kind, [] AS columns FROM standings w
      SEMI JOIN noted n ON ${allSame(keyOf(shape, 'w'), keyOf(shape, 'n'))} WHERE place = winner AND NOT gone
      UNION ALL BY NAME FROM memory WHERE false)
    ${changedMemory(shape, 'next', 'valid')}`;
}
