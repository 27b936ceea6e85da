import { findField } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import type { Duck } from '../../duck/duck.ts';
import { ident, text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { ARRIVAL } from '../../sql/statements/merge/matching.ts';
import { fieldOf } from '../../table/apply/events.ts';
import { ROW } from '../preview/experiment.ts';
import { keyChanges, sameKey } from './key-changes.ts';
import { JUDGEMENT, keyColumns, type SourceRows } from './source-rows.ts';

/*
 * A job's SQL may filter, dedupe and reshape its events before a statement sees them, and nothing records which event
 * a source row came from. So each is traced back by its key and by the columns that reached it unchanged.
 */

export const IS_DELETE = '_hp_is_delete';

/** One batch, as a job has just run it. */
export interface Ran {
  /** It also has ROW, IS_DELETE and `keyColumns`. */
  readonly events: Relation;
  readonly key: Schema;
  /** The source rows of each MERGE and INSERT on the table. */
  readonly writes: readonly SourceRows[];
  /** What to call the job in a reason. */
  readonly noun: string;
  readonly before: Relation;
  readonly after: Relation;
}

const CHANGED = "('inserted', 'updated', 'deleted')";

/** SQL for `id`, `verdict`, `clause` and `reason`, with a row for each event. */
export async function eventVerdicts(duck: Duck, ran: Ran): Promise<string> {
  const { events, key, noun, before, after } = ran;
  const hasKey = key.length > 0;
  const byKey = `PARTITION BY ${hasKey ? keyColumns(key, 'e').join(', ') : `e.${ROW}`}`;
  // The event that speaks for its key. If a DELETE or an UPDATE changed the key's row, it gets the credit.
  const speaker = `${byKey} ORDER BY coalesce(p.verdict IN ${CHANGED}, false) DESC, p.id IS NOT NULL DESC,
    e.${IS_DELETE} = (c.verdict = 'deleted') DESC, e.${ROW} DESC`;
  const changes = hasKey
    ? `(${keyChanges(before, after, key)}) c ON ${sameKey(key, 'e', 'c')}`
    : '(SELECT CAST(NULL AS VARCHAR) AS verdict) c ON true';
  const says = (verdict: string, reason: string) => `{'verdict': ${verdict}, 'reason': ${reason}}`;
  return `
    SELECT id, clause, unnest(CASE
      WHEN verdict IN ${CHANGED} AND ${hasKey} AND change IS NULL THEN ${says("'ignored'", "reason || ', but the row stays as it was'")}
      WHEN verdict = 'inserted' AND change = 'updated' AND takers = 1 THEN ${says('change', text(`${noun} replaces the stored row`))}
      WHEN verdict IN ${CHANGED} THEN ${says('verdict', 'reason')}
      WHEN id = speaker AND change IS NOT NULL THEN ${says('change', `${text(`${noun} `)} || change || ' its row'`)}
      WHEN verdict IS NOT NULL THEN ${says('verdict', 'reason')}
      WHEN id <> speaker AND (reaches > 0 OR change IS NOT NULL)
        THEN ${says("'superseded'", `${text(`${noun} takes event `)} || speaker || ' for this key'`)}
      ELSE ${says("'ignored'", text(`${noun} leaves it out`))} END)
    FROM (
      SELECT e.${ROW} AS id, p.verdict, p.clause, p.reason, c.verdict AS change, first_value(e.${ROW}) OVER (${speaker}) AS speaker,
        count(p.id) OVER (${byKey}) AS reaches, count(*) FILTER (p.verdict IN ${CHANGED}) OVER (${byKey}) AS takers
      FROM (${events.sql}) e LEFT JOIN (${await traced(duck, ran)}) p ON p.id = e.${ROW} LEFT JOIN ${changes})`;
}

/** The same for a batch on which the job failed. */
export async function failedVerdicts(duck: Duck, ran: Ran, reason: string): Promise<string> {
  return `
    SELECT e.${ROW} AS id, CAST(NULL AS VARCHAR) AS clause, 'rejected' AS verdict,
      CASE WHEN p.verdict = 'rejected' THEN p.reason ELSE ${text(reason)} END AS reason
    FROM (${ran.events.sql}) e LEFT JOIN (${await traced(duck, ran)}) p ON p.id = e.${ROW}`;
}

/** For each event that became a source row, that row's judgement. Of several, a change or else the last speaks. */
async function traced(duck: Duck, { events, key, writes }: Ran): Promise<string> {
  const pairs = [
    `SELECT 0::BIGINT AS id, 0 AS statement, '' AS verdict, CAST(NULL AS VARCHAR) AS clause, '' AS reason WHERE false`,
  ];
  for (const [statement, rows] of writes.entries()) {
    const source = `FROM ${rows.name}`;
    const columns = await unchangedColumns(duck, { sql: source, schema: rows.schema }, events, key);
    const exact = await duck.table(pairedOff(source, events.sql, key, columns));
    pairs.push(`SELECT ${ROW}, ${statement}, unnest(${JUDGEMENT}) FROM ${exact.name}`);
    if (key.length === 0) continue;
    // A row that mixes several events, as an aggregate does, goes to the latest of its key.
    const mixed = `${source} ANTI JOIN ${exact.name} USING (${ARRIVAL})`;
    const unpaired = `FROM (${events.sql}) ANTI JOIN ${exact.name} USING (${keyColumns(key).join(', ')})`;
    pairs.push(
      `SELECT ${ROW}, ${statement}, unnest(${JUDGEMENT}) FROM (${pairedOff(mixed, unpaired, key, [])})`,
    );
  }
  return `FROM (${pairs.join(' UNION ALL ')})
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY verdict IN ${CHANGED} DESC, statement DESC) = 1`;
}

interface Unchanged {
  readonly name: string;
  /** SQL for it over the events' columns. */
  readonly inEvent: string;
}

/** Events that look alike pair off with as many source rows, the latest first. */
function pairedOff(source: string, events: string, key: Schema, columns: readonly Unchanged[]): string {
  const numbered = (from: string, values: readonly string[], order: string) => {
    const texts = [...keyColumns(key), ...values].map((sql) => `CAST(${sql} AS VARCHAR)`);
    const trait = `CAST([${texts.join(', ')}] AS VARCHAR[])`;
    return `SELECT *, ${trait} AS _hp_trait, row_number() OVER (PARTITION BY ${trait} ORDER BY ${order}) AS _hp_copy FROM (${from})`;
  };
  const rows = numbered(
    source,
    columns.map(({ name }) => ident(name)),
    `${JUDGEMENT}.verdict IN ${CHANGED} DESC, ${ARRIVAL} DESC`,
  );
  const latest = numbered(
    events,
    columns.map(({ inEvent }) => inEvent),
    `${ROW} DESC`,
  );
  return `SELECT ${[`e.${ROW}`, `s.${ARRIVAL}`, `s.${JUDGEMENT}`, ...keyColumns(key, 'e')].join(', ')}
    FROM (${rows}) s JOIN (${latest}) e USING (_hp_trait, _hp_copy)`;
}

/**
 * The columns of `rows`, besides the key, whose every value is one that an event of the same key has under the same name, perhaps inside
 * a struct such as Debezium's `after`. Both relations have `keyColumns`.
 */
export async function unchangedColumns(
  duck: Duck,
  rows: Relation,
  events: Relation,
  key: Schema,
): Promise<Unchanged[]> {
  const candidates = rows.schema.flatMap(({ name }) => {
    if (findField(key, name)) return [];
    const own = findField(events.schema, name);
    const members = events.schema.flatMap((column) => {
      const member = column.type.kind === 'struct' && findField(column.type.fields, name);
      return member ? fieldOf(ident(column.name), member.name) : [];
    });
    return [...members, ...(own ? [ident(own.name)] : [])].map((inEvent) => ({ name, inEvent }));
  });
  if (candidates.length === 0) return [];
  const values = (sql: string, { sql: from }: Relation) =>
    `SELECT ${[...keyColumns(key), `CAST(${sql} AS VARCHAR)`].join(', ')} FROM (${from})`;
  const tests = candidates.map(
    ({ name, inEvent }) => `NOT EXISTS (${values(ident(name), rows)} EXCEPT ${values(inEvent, events)})`,
  );
  const holds = await duck.value<boolean[]>(`SELECT [${tests.join(', ')}]`);
  // Of several places with a name, the last stands: the column itself, or else `after` rather than `before`.
  return [...new Map(candidates.filter((_, i) => holds[i]).map((column) => [column.name, column])).values()];
}
