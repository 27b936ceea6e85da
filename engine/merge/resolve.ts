import type { Duck } from '../duck/duck.ts';
import { foldColumns, foldMemory, storedFragments, validMemory } from './fold.ts';
import { laterWins } from './rank.ts';
import { comparison, decidedBy, shownSequence } from './reasons.ts';
import {
  bestFirstOf,
  type Candidates,
  identityOf,
  keyOf,
  type Resolution,
  sameKey,
  sameSequence,
  sequenceOf,
  type Shape,
} from './shape.ts';

/**
 * The resolver. One query gives every candidate a `place` (lower is better) and three places to compare it
 * with: the `leader` of its batch, the `holder` of its key before that batch, and the final `winner`. The
 * verdicts and the edits are both read from that result, so an explanation cannot differ from the write.
 *
 * What the table already has counts as batch -1 and has a negative id, so it loses ties. A truncate competes
 * as a delete of every key, and with other truncates under the null key.
 */
export async function resolve(
  duck: Duck,
  shape: Shape,
  given: Candidates,
  fold: boolean,
): Promise<Resolution> {
  const inputs = `events AS NOT MATERIALIZED (${given.events}), stored AS NOT MATERIALIZED (${given.stored}),
    memory AS NOT MATERIALIZED (${given.memory}), valid AS (${fold ? validMemory(shape) : tombstones(shape)})`;
  const key = keyOf(shape).join(', ');
  const byBatch = `PARTITION BY ${key} ORDER BY batch RANGE BETWEEN`;
  const standings = await duck.table(`
    WITH ${inputs}, candidates AS (${candidates(shape, given, fold)})
    SELECT place, id, origin, batch, gone, ${identityOf(shape)},
      min(place) OVER (${byBatch} CURRENT ROW AND CURRENT ROW) AS leader,
      min(place) OVER earlier AS holder,
      min(place) OVER whole AS winner
      ${fold ? `, ${foldColumns(shape)}` : ''}
    FROM (SELECT *, row_number() OVER (ORDER BY ${key}, ${bestFirstOf(shape)}) AS place FROM candidates)
    WINDOW earlier AS (${byBatch} UNBOUNDED PRECEDING AND 1 PRECEDING),
      so_far AS (${byBatch} UNBOUNDED PRECEDING AND CURRENT ROW),
      whole AS (${byBatch} UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)`);

  const context = `WITH ${inputs}, standings AS NOT MATERIALIZED (FROM ${standings.name})`;
  return {
    contenders: `FROM ${standings.name}`,
    verdicts: `${context}, ${verdicts(shape, given, fold)}`,
    edits: `${context} ${edits(shape, fold)}`,
    memory: fold ? `${context}, ${foldMemory(shape)}` : `${context} ${newTombstones(shape)}`,
    truncate: given.truncates ? `${context} ${newTruncate(shape)}` : undefined,
  };
}

/** A live row overrides its key's tombstone. */
function tombstones(shape: Shape): string {
  return `FROM memory ANTI JOIN stored USING (${keyOf(shape).join(', ')}) WHERE kind = 'tombstone'`;
}

function candidates(shape: Shape, given: Candidates, fold: boolean): string {
  const identity = identityOf(shape);
  const rows = `SELECT -1 AS id, 'row' AS origin, false AS gone, ${identity} FROM stored`;
  const parts = [
    `SELECT id, batch, 'event' AS origin, kind <> 'upsert' AS gone, ${identity}${fold ? ', row' : ''} FROM events`,
    `SELECT *, -1 AS batch FROM (${fold ? storedFragments(shape) : rows})`,
    `SELECT -3 AS id, -1 AS batch, 'tombstone' AS origin, true AS gone, ${identity} FROM valid
     WHERE kind = 'tombstone'`,
  ];

  const key = keyOf(shape).join(', ');
  const keys = `(SELECT ${key} FROM events UNION SELECT ${key} FROM stored)`;
  const forEveryKey = `'truncate' AS origin, true AS gone, k.*, ${sequenceOf(shape, 't').join(', ')}`;
  if (given.truncates) {
    parts.push(`SELECT id, batch, ${forEveryKey} FROM ${keys} k, (
      FROM events WHERE kind = 'truncate'
      QUALIFY row_number() OVER (PARTITION BY batch ORDER BY ${bestFirstOf(shape)}) = 1) t
      WHERE k.k0 IS NOT NULL`);
  }
  if (given.truncate) {
    parts.push(`SELECT -4 AS id, -1 AS batch, ${forEveryKey} FROM ${keys} k CROSS JOIN (${given.truncate}) t
      LEFT JOIN stored s ON ${sameKey(shape, 'k', 's')}
      WHERE s.address IS NULL OR ${laterWins(sequenceOf(shape, 's'), sequenceOf(shape, 't'))}`);
  }
  return parts.map((part) => `(${part})`).join(' UNION ALL BY NAME ');
}

/** Each candidate `c` is judged against one rival `r`: its batch's leader, or if it leads, the holder. */
function verdicts(shape: Shape, given: Candidates, fold: boolean): string {
  const tie = sameSequence(shape, 'c', 'r');
  const leads = 'c.place = c.leader AND (r.place IS NULL OR c.place < r.place)';
  const fills = fold ? 'len(c.changes) > 0' : 'false';
  const sign = `CASE WHEN c.place < r.place THEN '>' ELSE '<' END`;
  const where = `CASE WHEN r.batch = c.batch AND r.origin = 'truncate' THEN ', truncate in the same batch'
    WHEN r.batch = c.batch THEN ', same batch' WHEN r.origin = 'truncate' OR c.k0 IS NULL THEN ' truncated'
    WHEN r.gone THEN ' tombstone' ELSE ' stored' END`;

  return `
    rivalries AS NOT MATERIALIZED (
      SELECT *, CASE WHEN place = leader THEN holder ELSE leader END AS rival FROM standings WHERE id >= 0),
    ties AS (
      SELECT c.place, c.id, r.id AS rival_id, c.gone, r.gone AS rival_gone, ${keyOf(shape, 'c').join(', ')}
      FROM rivalries c JOIN standings r ON r.place = c.rival WHERE ${tie}),
    repeats AS (
      SELECT t.place FROM ties t JOIN events e USING (id) LEFT JOIN events r ON r.id = t.rival_id
      LEFT JOIN stored s ON ${sameKey(shape, 't', 's')}
      WHERE t.gone = t.rival_gone AND (t.gone OR e.row IS NOT DISTINCT FROM coalesce(r.row, s.row))),
    judged AS (
      SELECT c.id, c.origin, c.k0 IS NULL AS is_truncate, c.place = c.winner AS wins,
        CASE WHEN r.id >= 0 THEN r.id END AS rival,
        CASE WHEN r.place IS NOT NULL THEN ${shownSequence(shape, 'r')} END AS rival_sequence,
        CASE WHEN r.place IS NOT NULL THEN ${decidedBy(shape, 'c', 'r')} END AS decided_by,
        CASE WHEN NOT (${leads}) THEN
            CASE WHEN ${fills} THEN 'updated' WHEN c.place = c.leader THEN 'stale' ELSE 'superseded' END
          WHEN r.place IS NULL OR r.gone THEN CASE WHEN c.gone THEN 'ignored' ELSE 'inserted' END
          WHEN c.gone THEN 'deleted'
          WHEN ${fold ? `${tie} AND NOT ${fills}` : 'p.place IS NOT NULL'} THEN 'ignored'
          ELSE 'updated' END AS verdict,
        concat(
          CASE WHEN r.place IS NULL THEN CASE WHEN c.gone THEN 'no row to delete' ELSE 'new key' END
            WHEN p.place IS NOT NULL OR (${tie} AND verdict = 'ignored') THEN
              CASE WHEN c.place = c.leader THEN 'a repeat of what is stored' ELSE 'repeated later in the batch' END
            WHEN ${tie} THEN concat('tie at ', ${shownSequence(shape, 'c')}, ': ',
              CASE WHEN c.place < r.place THEN 'this one' ELSE 'the other' END, ' arrived later')
            WHEN verdict = 'ignored' THEN 'already deleted'
            ELSE concat(${comparison(shape, 'c', 'r', sign)}, ${where}) END
          ${fold ? `, CASE WHEN ${fills} AND NOT (${leads}) THEN ${filled} END` : ''}) AS reason
      FROM rivalries c LEFT JOIN standings r ON r.place = c.rival LEFT JOIN repeats p ON p.place = c.place)
    ${given.truncates ? WITH_TRUNCATES : 'SELECT id, verdict, reason, rival, rival_sequence, decided_by, wins FROM judged'}`;
}

const filled = `concat(', but ', CASE WHEN c.gone THEN 'clears ' ELSE 'fills in ' END, array_to_string(c.changes, ', '))`;

/** A truncate that removed a row changed the table, whatever it did among truncates. */
const WITH_TRUNCATES = `
  SELECT id, CASE WHEN removed > 0 THEN 'deleted' ELSE verdict END AS verdict,
    CASE WHEN removed > 0 THEN concat('truncates ', removed, ' older row', CASE WHEN removed > 1 THEN 's' END)
      WHEN is_truncate AND verdict = 'ignored' THEN 'no older row to truncate' ELSE reason END AS reason,
    rival, rival_sequence, decided_by, wins
  FROM judged LEFT JOIN (
    SELECT id, count(*) AS removed FROM judged WHERE origin = 'truncate' AND verdict = 'deleted' GROUP BY id
  ) USING (id) WHERE origin = 'event'`;

function edits(shape: Shape, fold: boolean): string {
  const row = fold ? 'w.folded' : 'e.row';
  return `
    SELECT CASE WHEN w.gone THEN 'delete' WHEN s.address IS NULL THEN 'insert' ELSE 'update' END AS action,
      s.address, CASE WHEN NOT w.gone THEN ${row} END AS row, s.rest, ${identityOf(shape, 'w')}
    FROM standings w ${fold ? '' : 'JOIN events e USING (id)'} LEFT JOIN stored s ON ${sameKey(shape, 'w', 's')}
    WHERE w.place = w.winner
      AND CASE WHEN w.gone THEN s.address IS NOT NULL
        ELSE s.row IS DISTINCT FROM ${row} OR NOT ${sameSequence(shape, 'w', 's')} END`;
}

function newTombstones(shape: Shape): string {
  return `
    SELECT ${identityOf(shape, 'w')}, 'tombstone' AS kind FROM standings w
    ANTI JOIN valid m ON ${sameKey(shape, 'w', 'm')} AND ${sameSequence(shape, 'w', 'm')}
    WHERE w.place = w.winner AND w.gone AND w.origin = 'event' AND w.k0 IS NOT NULL
    UNION ALL BY NAME FROM memory WHERE false`;
}

function newTruncate(shape: Shape): string {
  return `
    SELECT ${sequenceOf(shape, 'w').join(', ')} FROM standings w
    ANTI JOIN (FROM standings WHERE id = -4) t ON ${sameSequence(shape, 'w', 't')}
    WHERE w.k0 IS NULL AND w.place = w.winner AND w.id >= 0`;
}
