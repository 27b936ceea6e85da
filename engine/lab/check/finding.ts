import { text } from '../../duck/quote.ts';
import { shown, shownTuple } from '../../merge/reasons.ts';
import { type Clauses, sequenceClause } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { brief, tuple, type Value } from './words.ts';

/** The worst first. A cause comes before its symptoms. */
export const FINDING_KINDS = [
  'null-key',
  'null-ordering',
  'key-collision',
  'unapplied-delete',
  'text-ordering',
  'mixed-time-units',
  'summed-ordering',
  'wrong-winner',
  'tie',
  'order-dependent',
  'moving-partition',
] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];

export interface Fix {
  /** For a button. */
  readonly label: string;
  readonly clauses: Clauses;
  /** A statement that changes the table, to run first. */
  readonly statement?: string;
  /** Set when the fix holds only once the table has been dropped and made again. */
  readonly rebuilds?: boolean;
}

/** One kind of problem, with one cause and one fix, wherever it occurs. */
export interface Finding {
  readonly kind: FindingKind;
  /** A table with `key`, `parts` (the key's, as text), `headline`, `detail` and `ids` (the events to blame). */
  readonly cases: string;
  readonly count: number;
  readonly fix: Fix;
  /** Given sets of one key's events, says of each whether it still shows the problem. */
  readonly shows?: (sets: readonly (readonly number[])[]) => Promise<boolean[]>;
}

interface Cases {
  readonly kind: FindingKind;
  /** SQL with a row per case, which has the key's parts. */
  readonly from: string;
  readonly headline: Value;
  readonly detail: Value;
  /** SQL for a list of events' ids. */
  readonly ids: string;
  /** SQL that is false where the case is about no key in particular. */
  readonly hasKey?: string;
  /** It is asked for only if there are cases, since finding one takes queries. */
  readonly fix: () => Fix | Promise<Fix>;
}

/** Undefined when there are no cases. */
export async function findingOf(
  { duck, key, k }: Evidence,
  { kind, from, headline, detail, ids, hasKey = 'true', fix }: Cases,
): Promise<Finding | undefined> {
  const parts = key.map(({ type }, i) => shown(`${k[i]}`, type));
  const { name, count } = await duck.table(`
    SELECT ${text(kind)} AS finding, CASE WHEN ${hasKey} THEN ${shownTuple(k, key)} END AS key,
      CASE WHEN ${hasKey} THEN [${parts.join(', ')}] END AS parts,
      ${headline.sql} AS headline, ${detail.sql} AS detail, list_sort(${ids}) AS ids
    FROM (${from}) ORDER BY ${k.join(', ')}, ids`);
  return count > 0 ? { kind, cases: name, count, fix: await fix() } : undefined;
}

export function orderBy(parts: readonly string[], label?: string): Fix {
  const names = parts.map((part, i) => brief(part, i === 0 ? '…' : 'the weight'));
  return { label: label ?? `Order by ${tuple(names)}`, clauses: { sequenceBy: sequenceClause(parts) } };
}

/** The fix as SQL to read: the statement to run, and the clauses to write. */
export function fixText({ statement, clauses }: Fix): string {
  return [statement, ...Object.values(clauses)].filter(Boolean).join(' ');
}
