import { BOOLEAN, field, LONG, type Schema, STRING } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { emptyRelation, type Relation } from '../../duck/relation.ts';
import { shownTuple } from '../../merge/reasons.ts';
import { ACTION, ADDRESS } from '../change-set.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import { readSidecar } from '../sidecar.ts';
import { type Changes, fieldOf, type LoadedEvents } from './events.ts';
import { judge, type Judgement } from './judge.ts';
import { fitted } from './layout.ts';

/** What `Explanation.verdicts` has after the events' own columns. */
export const VERDICT_COLUMNS: Schema = [
  /** The event's place in the order of arrival, from 0. */
  field('_event', LONG),
  /** `upsert`, `delete` or `truncate`. */
  field('_kind', STRING),
  field('_verdict', STRING),
  field('_reason', STRING),
  field('_sequence_text', STRING),
  /** The event that it was judged against; null for none, or for a stored row or tombstone. */
  field('_rival', LONG),
  field('_rival_sequence_text', STRING),
  /** The part of the sequence that decided, or `arrival`. */
  field('_decided_by', STRING),
  /** Whether it is its key's last word once every batch is in. For SCD type 2: whether it bounds a version. */
  field('_wins', BOOLEAN),
];

export interface Explanation {
  /** A row per event, in order of arrival. */
  readonly verdicts: Relation;
  /** The table as it would be afterwards. */
  rows(): Promise<Relation>;
}

/** What applying these events would do, with nothing written. Without a snapshot, to an empty table. */
export async function explainChanges(
  job: Job,
  snapshot: Snapshot | undefined,
  changes: Changes,
): Promise<Explanation> {
  const state = snapshot && (await readSidecar(job, snapshot)).rule;
  const judgement = await judge(job, snapshot, state, changes, 'all');
  const { events, layout } = judgement;
  const sequence = shownTuple(
    layout.shape.sequence.map((_, i) => `e.q${i}`),
    layout.shape.sequence,
  );
  const values = [
    'e.id',
    'e.kind',
    `CASE WHEN e.problem IS NULL THEN v.verdict ELSE 'rejected' END`,
    'coalesce(e.problem, v.reason)',
    sequence,
    'v.rival',
    'v.rival_sequence',
    'v.decided_by',
    'coalesce(v.wins, false)',
  ];
  const added = VERDICT_COLUMNS.map(({ name }, i) => `${values[i]} AS ${name}`);
  return {
    verdicts: {
      sql: `SELECT ${ownColumns(events)}, ${added.join(', ')}
        FROM (${events.all}) e LEFT JOIN (${judgement.verdicts}) v ON v.id = e.id ORDER BY e.id`,
      schema: [...events.schema, ...VERDICT_COLUMNS],
    },
    rows: () => rowsAfter(job, snapshot, changes, judgement),
  };
}

export function rejectedEvents({ events, rejected }: Judgement): Relation {
  const schema = [...events.schema, field('_problem', STRING)];
  // The events may have been freed by now.
  if (!rejected) return emptyRelation(schema);
  return {
    sql: `SELECT ${ownColumns(events)}, e.problem AS _problem FROM (${events.all}) e WHERE e.problem IS NOT NULL`,
    schema,
  };
}

function ownColumns({ schema }: LoadedEvents): string {
  return schema.map(({ name }) => `${fieldOf('e.event', name)} AS ${ident(name)}`).join(', ');
}

async function rowsAfter(
  job: Job,
  snapshot: Snapshot | undefined,
  { fitting }: Changes,
  { layout: { schema }, tableEdits }: Judgement,
): Promise<Relation> {
  const written = `SELECT ${columnList(schema)} FROM (${tableEdits}) WHERE ${ACTION} <> 'delete'`;
  if (!snapshot?.schema.length) return { sql: written, schema };
  const scan = await snapshot.scan(job, { addresses: true });
  const kept = schema.map((to) => fitted(fitting, snapshot.schema, to));
  return {
    sql: `${written} UNION ALL SELECT ${kept.join(', ')} FROM (${scan.sql}) ANTI JOIN (${tableEdits}) USING (${ADDRESS})`,
    schema,
  };
}
