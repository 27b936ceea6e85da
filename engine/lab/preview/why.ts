import { findField, requireField, visibleColumns } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { capitalized } from '../../core/words.ts';
import { ident } from '../../duck/quote.ts';
import type { Verdict } from '../../merge/rule.ts';
import { asText } from '../../results/as-text.ts';
import { explainChanges } from '../../table/apply/explain.ts';
import { nounOf } from '../check/evidence.ts';
import { BATCH, type Experiment, narrowed, ROW } from './experiment.ts';
import { isKeyPart } from './keys.ts';
import { operationColumn } from './operations.ts';
import type { Texts } from './table.ts';

export interface KeyEvent {
  /** Its place in the source, from 1. */
  readonly id: number;
  /** Null for a source that has no batches. */
  readonly batch: number | null;
  /** Where the source's own log has it, if the source says. */
  readonly position: string | null;
  /** `insert`, `update`, `upsert`, `delete` or `truncate`. */
  readonly op: string;
  readonly values: Texts;
  readonly sequence: string;
  readonly verdict: Verdict;
  readonly wins: boolean;
  /** What became of it, and why. */
  readonly story: string;
}

export interface KeyStory {
  readonly columns: Schema;
  readonly count: number;
  /** In order of arrival. Of a long history, the winner and the latest. */
  readonly events: readonly KeyEvent[];
}

interface Judged extends Omit<KeyEvent, 'story'> {
  readonly reason: string;
  readonly rival: number | null;
  readonly decidedBy: string | null;
  /** The next event to change the row. */
  readonly next: number | null;
}

export const MOST_EVENTS = 200;

/** One key's events, and the truncates that reach it. No other event can change its verdicts. */
export function forKey(experiment: Experiment, key: readonly string[]): Experiment {
  const { rule, events } = experiment.changes;
  const parts = rule.key.map((name, i) =>
    isKeyPart(ident(name), requireField(events.schema, name).type, key[i] ?? ''),
  );
  return narrowed(experiment, `(${parts.join(' AND ')}) OR ${rule.truncateWhen ?? false}`);
}

/** `experiment` is from `forKey`. */
export async function keyStory(experiment: Experiment): Promise<KeyStory> {
  const { job } = experiment.context;
  const { verdicts } = await explainChanges(job, undefined, experiment.changes);
  const columns = visibleColumns(experiment.source);
  const operation = operationColumn(experiment.source.schema);
  const position = experiment.staged ? undefined : findField(experiment.source.schema, '_position');
  const changed = `_verdict IN ('inserted', 'updated', 'deleted')`;
  const all = await job.duck.table(`
    SELECT CAST(${ROW} AS INTEGER) AS id, CAST(${experiment.staged ? BATCH : 'NULL'} AS DOUBLE) AS batch, _event,
      ${position ? asText(ident(position.name), position.type, 'shown') : 'CAST(NULL AS VARCHAR)'} AS position,
      ${nounOf('_kind', operation && ident(operation.name))} AS op,
      [${columns.map((f) => asText(ident(f.name), f.type, 'shown')).join(', ')}] AS "values",
      _sequence_text AS sequence, _verdict AS verdict, _wins AS wins, _reason AS reason, _rival, _decided_by AS "decidedBy",
      CAST(first_value(CASE WHEN ${changed} THEN ${ROW} END IGNORE NULLS)
        OVER (ORDER BY ${BATCH}, _event ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS INTEGER) AS next
    FROM (${verdicts.sql})`);
  const judged = await job.duck.rows<Judged>(`
    FROM (SELECT e.* EXCLUDE (_event, _rival), r.id AS rival FROM ${all.name} e LEFT JOIN ${all.name} r ON r._event = e._rival
      ORDER BY e.wins DESC, e.id DESC LIMIT ${MOST_EVENTS}) ORDER BY batch, id`);
  const keepsHistory = experiment.changes.rule.trackHistoryOn !== undefined;
  const events = judged.map((event) => {
    const { id, batch, position: place, op, values, sequence, verdict, wins } = event;
    const story = keepsHistory ? sentence(event.reason) : storyOf(event, judged);
    return { id, batch, position: place, op, values, sequence, verdict, wins, story };
  });
  return { columns, count: all.count, events };
}

function storyOf(event: Judged, all: readonly Judged[]): string {
  const { verdict, reason, rival, next } = event;
  const named = (id: number | null) => {
    const other = all.find((candidate) => candidate.id === id);
    return other ? `the ${other.op} (event ${id})` : id === null ? 'the stored row' : `event ${id}`;
  };
  if (verdict === 'rejected') return `Rejected: ${reason}.`;
  if (event.wins) {
    const rivals = all.filter((other) => other !== event && other.verdict !== 'rejected');
    const ties = rivals.filter(({ sequence }) => sequence === event.sequence);
    if (rivals.length === 0) return 'It is the only event for this key.';
    if (ties.every((other) => other.values.every((value, i) => value === event.values[i])))
      return 'It has the highest sequence.';
    return `It ties with ${named(ties.at(-1)?.id ?? null)} for the highest sequence, and arrived later.`;
  }
  if (verdict === 'stale' || verdict === 'superseded') {
    if (reason.startsWith('repeated')) return `It is repeated by event ${rival}.`;
    if (event.decidedBy === 'arrival') return `It ties with ${named(rival)}, which arrived later.`;
    const compared = reason.replace(
      /(,? (same batch|stored|tombstone|truncated)|, truncate in the same batch)$/,
      '',
    );
    return `Lost to ${named(rival)}: ${compared}.`;
  }
  if (verdict === 'ignored') return `Changed nothing: ${reason}.`;
  if (reason.includes(', but ')) return `It is older, ${reason.slice(reason.indexOf('but '))}.`;
  if (next === null) return verdict === 'deleted' ? 'Deleted the row.' : 'Stored.';
  if (verdict === 'deleted') return `Deleted the row, until event ${next}.`;
  const isRemoved = all.find(({ id }) => id === next)?.verdict === 'deleted';
  return `Stored, then ${isRemoved ? 'deleted' : 'replaced'} by event ${next}.`;
}

export function sentence(words: string): string {
  return `${capitalized(words)}.`;
}
