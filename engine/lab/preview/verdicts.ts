import type { Duck } from '../../duck/duck.ts';
import { ident } from '../../duck/quote.ts';
import { shown } from '../../merge/reasons.ts';
import { type Verdict, type VerdictCounts, VERDICTS } from '../../merge/rule.ts';
import { requireField } from '../../core/schema.ts';
import { explainChanges } from '../../table/apply/explain.ts';
import { type Experiment, ROW } from './experiment.ts';

/** What the rule made of one event. */
export interface EventVerdict {
  /** Its place in the source, from 1. */
  readonly id: number;
  readonly key: readonly string[];
  readonly sequence: string;
  readonly verdict: Verdict;
  readonly reason: string;
}

export interface Verdicts {
  readonly counts: VerdictCounts;
  readonly events: readonly EventVerdict[];
}

/** SQL for a list of the key's parts as text, over the source's columns. The app names keys this way. */
function keyTexts({ changes: { rule, events } }: Experiment): string {
  return `[${rule.key.map((name) => shown(ident(name), requireField(events.schema, name).type)).join(', ')}]`;
}

/** The verdicts of the first `limit` events, batch by batch into an empty table, and the counts of all. */
export async function verdictsOf(experiment: Experiment, limit: number): Promise<Verdicts> {
  const { job } = experiment.context;
  const { verdicts } = await explainChanges(job, undefined, experiment.changes);
  return readVerdicts(job.duck, verdicts.sql, keyTexts(experiment), limit);
}

/** `events` has ROW, `_event`, `_sequence_text`, `_verdict` and `_reason`. `key` is SQL for a list of texts. */
export async function readVerdicts(
  duck: Duck,
  events: string,
  key: string,
  limit: number,
): Promise<Verdicts> {
  const counts = VERDICTS.map((verdict) => `'${verdict}': count(*) FILTER (_verdict = '${verdict}')`);
  // One JSON text crosses into JavaScript several times faster than as many rows.
  const json = await duck.value<string>(`
    SELECT CAST(to_json({'counts': {${counts.join(', ')}}, 'events': coalesce(list(
      {'id': ${ROW}, 'key': ${key}, 'sequence': _sequence_text, 'verdict': _verdict, 'reason': _reason}
      ORDER BY _event) FILTER (_event < ${limit}), [])}) AS VARCHAR) FROM (${events})`);
  return JSON.parse(json) as Verdicts;
}
