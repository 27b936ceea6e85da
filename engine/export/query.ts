import { hasName, sameName } from '../core/schema.ts';
import type { Streamed } from '../pipeline/sources/open.ts';
import type { Edit } from '../sql/syntax/edits.ts';
import { INPUT_FILE_NAME, quoteName } from '../sql/syntax/names.ts';
import type { Query, Select, Source } from '../sql/syntax/tree.ts';
import { type Part, partsOf } from '../sql/syntax/walk.ts';
import { hasAggregate } from '../sql/translate/expression/aggregate.ts';
import { refused } from './draft.ts';

/* The user's SQL goes to Spark as it was written, but for edits to what it reads. */

/** The hidden column that breaks ties. */
export const ARRIVAL = '_arrival';

/** The tables and table functions that a statement reads, leaving out its common tables. */
export function sourcesIn(node: unknown, common: readonly string[] = []): Streamed[] {
  if (typeof node !== 'object' || node === null) return [];
  const part = node as Part;
  if (part.kind === 'function') return [part, ...sourcesIn(part.args, common)];
  if (part.kind === 'table') {
    const [name = '', more] = part.name.parts;
    return !part.stream && !more && hasName(common, name) ? [] : [part];
  }
  if (part.kind !== 'query') return Object.values(node).flatMap((child) => sourcesIn(child, common));
  const names = part.with.map(({ name }) => name.name);
  return [
    ...part.with.flatMap(({ query }, i) => sourcesIn(query, [...common, ...names.slice(0, i)])),
    ...sourcesIn({ ...part, kind: undefined, with: [] }, [...common, ...names]),
  ];
}

export function requireSparkSql(node: unknown): void {
  for (const part of partsOf(node)) {
    if (part.kind === 'select' && part.qualify) {
      throw refused('QUALIFY', {
        hint: 'Select the window function in a subquery, and filter that with WHERE.',
        span: part.qualify.span,
      });
    }
    if (part.kind === 'query' && part.recursive) throw refused('WITH RECURSIVE', { span: part.span });
    if (part.kind === 'json-path')
      throw refused('The path operator :', { hint: 'Use get_json_object.', span: part.span });
    if (part.kind === 'call' && part.name === INPUT_FILE_NAME)
      throw refused(INPUT_FILE_NAME, { hint: 'Use _metadata.file_path.', span: part.span });
    if (part.kind === 'table' && part.asOf) throw refused('Time travel', { span: part.asOf.span });
  }
}

/** What a FROM clause's own columns come from. */
function itemsOf(source: Source | undefined): Source[] {
  if (source?.kind === 'join') return [...itemsOf(source.left), ...itemsOf(source.right)];
  if (source?.kind === 'lateral-view') return itemsOf(source.source);
  return source ? [source] : [];
}

/** The selects that lead from `feed` up to `source`, if each of their rows comes from one of its records. */
export function pathTo(feed: Streamed, source: Source): Select[] | undefined {
  if (source.kind === 'join') {
    const kept = {
      right: [source.right],
      full: [],
      inner: [source.left, source.right],
      cross: [source.left, source.right],
    };
    const sides: Source[] = source.type in kept ? kept[source.type as keyof typeof kept] : [source.left];
    return sides.map((side) => pathTo(feed, side)).find((path) => path !== undefined);
  }
  if (source.kind === 'lateral-view') return pathTo(feed, source.source);
  if (source.alias?.columns.length) return undefined;
  if (source.kind !== 'derived') return source === feed ? [] : undefined;
  const select = plainSelect(source.query);
  const below = select?.from && pathTo(feed, select.from);
  return select && below && [...below, select];
}

function plainSelect({ body, orderBy, limit, offset }: Query): Select | undefined {
  if (orderBy.length > 0 || limit || offset) return undefined;
  if (body.kind !== 'select') return body.kind === 'query' ? plainSelect(body) : undefined;
  const merges =
    body.distinct || body.groupBy || body.items.some(({ expression }) => hasAggregate(expression));
  return merges ? undefined : body;
}

/** Spark has no hidden columns in a view, so each `*` over them is told to leave them out. */
export function hidingEdits(
  text: string,
  statement: unknown,
  feed: Streamed,
  extras: readonly string[],
  path: readonly Select[],
): Edit[] {
  if (extras.length === 0) return [];
  if (feed.alias?.columns.length)
    throw refused(`Renaming the columns of a source whose ${extras[0]} is read`, { span: feed.span });
  const selects = partsOf(statement, 'select');
  requireNoInnerStar(statement, selects);
  return selects.flatMap((select) => {
    const isDirect = itemsOf(select.from).includes(feed);
    const carries = path.includes(select);
    if (!isDirect && !carries) return [];
    const holder = itemsOf(select.from).find((item) => partsOf(item).includes(feed));
    const alias = holder && 'alias' in holder ? holder.alias?.name.name : undefined;
    const names = (isDirect ? extras : [ARRIVAL]).map(quoteName).join(', ');
    const stars = select.items.flatMap(({ expression: star }): Edit[] => {
      if (star.kind !== 'star' || !star.qualifier.every((name) => sameName(name, alias ?? ''))) return [];
      const { start, end } = star.span;
      if (star.except.length === 0) return [{ start: end, end, text: ` EXCEPT (${names})` }];
      const close = start + text.slice(start, end).lastIndexOf(')');
      return [{ start: close, end: close, text: `, ${names}` }];
    });
    const first = select.items[0]?.expression.span.start ?? 0;
    return carries ? [{ start: first, end: first, text: `${ARRIVAL}, ` }, ...stars] : stars;
  });
}

function requireNoInnerStar(statement: unknown, selects: readonly Select[]): void {
  const harmless = new Set<Part>([
    ...selects.flatMap(({ items }) => items.map(({ expression }) => expression)),
    ...partsOf(statement, 'call').flatMap(({ name, args }) => (name === 'count' ? args : [])),
  ]);
  const star = partsOf(statement, 'star').find((part) => !harmless.has(part));
  if (star) throw refused('A * inside an expression', { hint: 'List the columns.', span: star.span });
}
