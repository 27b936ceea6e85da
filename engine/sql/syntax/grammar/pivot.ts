import type { Column, Pivot, Source, Unpivot } from '../tree.ts';
import { alias, type Cursor, identifier, qualifiedName } from './cursor.ts';
import { aliased } from './expression.ts';
import { tableAlias } from './source.ts';

export function pivot(c: Cursor, source: Source): Pivot | undefined {
  if (!c.take('PIVOT (')) return undefined;
  const aggregates = c.list(aliased);
  c.expect('FOR');
  const columns = c.oneOrSeveral(column);
  c.expect('IN');
  const values = c.bracketedList(aliased);
  c.expect(')');
  return { kind: 'pivot', source, aggregates, columns, values, alias: tableAlias(c), span: source.span };
}

export function unpivot(c: Cursor, source: Source): Unpivot | undefined {
  if (!c.take('UNPIVOT')) return undefined;
  const includeNulls = c.choose('INCLUDE NULLS', 'EXCLUDE NULLS') === 'INCLUDE NULLS';
  c.expect('(');
  const valueColumns = c.oneOrSeveral(identifier);
  c.expect('FOR');
  const nameColumn = identifier(c);
  c.expect('IN');
  const groups = c.bracketedList(() => ({ columns: c.oneOrSeveral(column), alias: alias(c) }));
  c.expect(')');
  const { span } = source;
  return {
    kind: 'unpivot',
    source,
    includeNulls,
    valueColumns,
    nameColumn,
    groups,
    alias: tableAlias(c),
    span,
  };
}

function column(c: Cursor): Column {
  return { kind: 'column', ...qualifiedName(c) };
}
