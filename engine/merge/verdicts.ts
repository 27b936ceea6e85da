import { comparison, decidedBy, shownSequence } from './reasons.ts';
import { type Candidates, identityOf, sameKey, sameSequence, sequenceOf, type Shape } from './shape.ts';

/**
 * `Resolution.verdicts`, read from the resolver's rounds. Each event `c` has one rival `r`: its batch's leader,
 * or if it is that leader, the holder. `standings` says which columns a partial update changed.
 */
export function verdictsOf(shape: Shape, given: Candidates, rounds: string, standings?: string): string {
  const tie = sameSequence(shape, 'c', 'r');
  const fills = standings ? 'len(f.changes) > 0' : 'false';
  const foldedVerdict = `CASE WHEN NOT c.leads THEN CASE WHEN ${fills} THEN 'updated' ELSE c.outcome END
    WHEN c.gone OR coalesce(r.gone, true) THEN c.outcome
    WHEN ${tie} AND NOT ${fills} THEN 'ignored' ELSE 'updated' END`;
  const sign = `CASE WHEN c.leads THEN '>' ELSE '<' END`;
  const where = `CASE WHEN NOT c.is_leader AND r.origin = 'truncate' THEN ', truncate in the same batch'
    WHEN NOT c.is_leader THEN ', same batch' WHEN r.origin = 'truncate' OR c.k0 IS NULL THEN ' truncated'
    WHEN r.gone THEN ' tombstone' ELSE ' stored' END`;

  const judged = `
    SELECT c.id, c.wins, CASE WHEN r.id >= 0 THEN r.id END AS rival,
      CASE WHEN r.id IS NOT NULL THEN ${shownSequence(shape, 'r')} END AS rival_sequence,
      CASE WHEN r.id IS NOT NULL THEN ${decidedBy(shape, 'c', 'r')} END AS decided_by,
      ${standings ? foldedVerdict : 'c.outcome'} AS verdict,
      concat(
        CASE WHEN r.id IS NULL THEN CASE WHEN c.gone THEN 'no row to delete' ELSE 'new key' END
          WHEN c.repeats OR (${tie} AND verdict = 'ignored') THEN
            CASE WHEN c.is_leader THEN 'a repeat of what is stored' ELSE 'repeated later in the batch' END
          WHEN ${tie} THEN concat('tie at ', ${shownSequence(shape, 'c')}, ': ',
            CASE WHEN c.leads THEN 'this one' ELSE 'the other' END, ' arrived later')
          WHEN verdict = 'ignored' THEN 'already deleted'
          ELSE concat(${comparison(shape, 'c', 'r', sign)}, ${where}) END
        ${standings ? `, CASE WHEN ${fills} AND NOT c.leads THEN ${FILLED} END` : ''}) AS reason
      ${given.truncates ? ', c.k0 IS NULL AS is_truncate' : ''}
    FROM (${rivalries(shape, given, rounds)}) c
    ${standings ? `JOIN ${standings} f ON f.id = c.id AND f.origin = 'event'` : ''}`;
  return given.truncates ? withTruncates(judged, rounds) : judged;
}

function rivalries(shape: Shape, { events }: Candidates, rounds: string): string {
  const rival = (from: string) =>
    `{${['id', 'origin', 'gone', ...sequenceOf(shape)].map((part) => `'${part}': ${from}.${part}`).join(', ')}}`;
  return `
    SELECT id, gone, ${identityOf(shape)}, ${rival('r')} AS r, true AS is_leader, leads, repeats, wins,
      verdict AS outcome
    FROM ${rounds} WHERE origin = 'event'
    UNION ALL
    SELECT e.id, e.kind <> 'upsert', ${identityOf(shape, 'e')}, ${rival('w')}, false, false,
      ${sameSequence(shape, 'e', 'w')} AND e.row IS NOT DISTINCT FROM leader.row, false, 'superseded'
    FROM (${events}) e
    JOIN ${rounds} w ON ${sameKey(shape, 'e', 'w', { nullsMatch: true })} AND e.batch = w.batch AND e.id <> w.id
    JOIN (${events}) leader ON leader.id = w.id`;
}

const FILLED = `concat(', but ', CASE WHEN c.gone THEN 'clears ' ELSE 'fills in ' END, array_to_string(f.changes, ', '))`;

/** A truncate that removed a row changed the table, whatever it did among truncates. */
function withTruncates(judged: string, rounds: string): string {
  return `
    SELECT id, CASE WHEN removed > 0 THEN 'deleted' ELSE verdict END AS verdict,
      CASE WHEN removed > 0 THEN concat('truncates ', removed, ' older row', CASE WHEN removed > 1 THEN 's' END)
        WHEN is_truncate AND verdict = 'ignored' THEN 'no older row to truncate' ELSE reason END AS reason,
      rival, rival_sequence, decided_by, wins
    FROM (${judged}) LEFT JOIN (
      SELECT id, count(*) AS removed FROM ${rounds} WHERE origin = 'truncate' AND verdict = 'deleted' GROUP BY id
    ) USING (id)`;
}
