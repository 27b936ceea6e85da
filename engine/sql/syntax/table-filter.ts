import type { Column, Expression, Source } from './tree.ts';
import { conjunctsOf, partsOf } from './walk.ts';

/** The members of `_source` that say which table of which database a change came from. */
export const TABLE_PARTS = ['name', 'db', 'schema', 'table'] as const;
export type TablePart = (typeof TABLE_PARTS)[number];

export function tablePartOf({ parts }: Column): TablePart | undefined {
  const [column, member] = parts.slice(-2).map((part) => part.toLowerCase());
  return column === '_source' ? TABLE_PARTS.find((part) => part === member) : undefined;
}

/**
 * Hands a table function the conditions of a WHERE that choose among a change feed's tables. It needs them before it
 * infers a schema, since the other tables' columns must have no say in that. The WHERE itself still applies.
 */
export function withTableFilter(source: Source, where: Expression | undefined): Source {
  const conditions = conjunctsOf(where).filter(choosesTables);
  return conditions.length > 0 ? pushInto(source, conditions) : source;
}

function choosesTables(condition: Expression): boolean {
  const columns = partsOf(condition, 'column');
  return columns.length > 0 && columns.every(tablePartOf) && partsOf(condition, 'query').length === 0;
}

function pushInto(source: Source, conditions: readonly Expression[]): Source {
  if (source.kind === 'lateral-view') return { ...source, source: pushInto(source.source, conditions) };
  if (source.kind === 'join') {
    const left = ['right', 'full'].includes(source.type) ? source.left : pushInto(source.left, conditions);
    const right = ['inner', 'cross'].includes(source.type)
      ? pushInto(source.right, conditions)
      : source.right;
    return { ...source, left, right };
  }
  if (source.kind !== 'function' && source.kind !== 'derived') return source;

  const alias = source.alias?.name.name.toLowerCase();
  const isOwn = ({ parts }: Column) => parts.length === 2 || parts[0]?.toLowerCase() === alias;
  const own = conditions.filter((condition) => partsOf(condition, 'column').every(isOwn));
  return own.length > 0 ? filtered(source, own) : source;
}

function filtered(source: Source, conditions: readonly Expression[]): Source {
  if (source.kind === 'function')
    return { ...source, tableFilter: [...(source.tableFilter ?? []), ...conditions] };
  if (source.kind !== 'derived') return source;
  const { query } = source;
  const { body } = query;
  if (body.kind !== 'select' || !body.from || body.groupBy || body.qualify || query.limit || query.offset)
    return source;
  const passesSource = body.items.some(
    ({ expression, alias }) =>
      !alias && expression.kind === 'column' && expression.parts.at(-1)?.toLowerCase() === '_source',
  );
  const hasWindow = partsOf(body.items, 'call').some(({ over }) => over);
  if (!passesSource || hasWindow) return source;
  return { ...source, query: { ...query, body: { ...body, from: filtered(body.from, conditions) } } };
}
