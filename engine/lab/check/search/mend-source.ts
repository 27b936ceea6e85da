import { findField, hasName, sameName } from '../../../core/schema.ts';
import { type Edit, replacing } from '../../../sql/syntax/edits.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { Expression } from '../../../sql/syntax/tree.ts';
import { conjunctsOf, partsOf } from '../../../sql/syntax/walk.ts';
import type { KeyPart } from './meaning.ts';
import type { Goal } from './mends.ts';
import type { Plan } from './plan.ts';
import { aliasFor, batchMentions, type Subject } from './subject.ts';

/* Changes to how a job reads its batch. */

/** As Spark SQL over the events. */
export function keyText({ leaves }: KeyPart): string {
  const texts = leaves.map(({ text }) => text).join(', ');
  return leaves.length > 1 ? `coalesce(${texts})` : texts;
}

/** The batch as the job names it, with STREAM if it has that. */
export function batchText({ text, batch, batchName }: Subject): string {
  return batch.stream ? text.slice(batch.stream.start, batch.stream.end) : batchName;
}

function newestFirst({ meaning }: Plan, { order }: Goal): string {
  const sorts = order.map(({ text, descending }) => (descending ? text : `${text} DESC`));
  return `row_number() OVER (PARTITION BY ${meaning.key.map(keyText).join(', ')} ORDER BY ${sorts.join(', ')})`;
}

/** Corrects the window with which the job already ranks its batch. Undefined unless it has exactly one. */
export function mendedWindow(subject: Subject, plan: Plan, goal: Goal): Edit[] | undefined {
  const mentions: unknown[] = batchMentions(subject);
  const [call, another] = partsOf(subject.body, 'select')
    .filter(({ from }) => mentions.includes(from))
    .flatMap(({ items, qualify }) => partsOf([items, qualify], 'call'))
    .filter(({ name, over }) => over && /^(row_number|(dense_)?rank)$/.test(name));
  if (!call || another) return undefined;
  const right = newestFirst(plan, goal);
  return sameName(textOf(subject.text, call), right) ? [] : [replacing(call, right)];
}

/** Each mention of the batch, as a query that leaves out unusable events, and with `dedupes` all but each key's newest. */
export function filteredBatch(subject: Subject, plan: Plan, goal: Goal, dedupes: boolean): Edit[] {
  const { filters } = goal;
  if (!dedupes && filters.length === 0) return [];
  const { rows, body } = subject;
  const mentioned = partsOf(body, 'column').flatMap(({ parts }) => parts);
  const hidden = (rows.hidden ?? []).filter((name) => hasName(mentioned, name)).map(quoteName);
  const where = filters.length > 0 ? ` WHERE ${filters.join(' AND ')}` : '';
  const all = ['*', ...hidden].join(', ');
  const rank = findField(rows.schema, 'newest') ? '_newest' : 'newest';
  const query = dedupes
    ? `(
  SELECT * EXCEPT (${rank}) FROM (
    SELECT ${all}, ${newestFirst(plan, goal)} AS ${rank}
    FROM ${batchText(subject)}${where})
  WHERE ${rank} = 1
)`
    : `(SELECT ${all} FROM ${batchText(subject)}${where})`;
  return batchMentions(subject).map((mention) => replacing(mention, query + aliasFor(mention)));
}

/** Whether a condition compares when an event happened with a value that a subquery gives for all keys. */
export function isWatermark({ meaning }: Plan, condition: Expression): boolean {
  if (condition.kind !== 'binary' || !/^[<>]=?$/.test(condition.operator)) return false;
  const hasSubquery = partsOf(condition, 'subquery').length > 0;
  return hasSubquery && meaning.lineage.origins(condition).some((leaf) => meaning.sortedBy.includes(leaf));
}

export function withoutWatermarks({ text, body }: Subject, plan: Plan): Edit[] {
  const marks = (condition: Expression) =>
    partsOf(condition, 'binary').some((part) => isWatermark(plan, part));
  return partsOf(body, 'select').flatMap(({ where }) => {
    if (!where) return [];
    const kept = conjunctsOf(where).filter((condition) => !marks(condition));
    if (kept.length === conjunctsOf(where).length) return [];
    if (kept.length > 0)
      return [replacing(where, kept.map((condition) => textOf(text, condition)).join(' AND '))];
    const keyword = /\s*WHERE\s*$/i.exec(text.slice(0, where.span.start));
    return [keyword ? { start: keyword.index, end: where.span.end, text: '' } : replacing(where, 'true')];
  });
}
