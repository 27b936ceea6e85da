import { unsupported } from '../../../core/errors.ts';
import { field, type Schema } from '../../../core/types.ts';
import type { Expression, Identifier, Query, QueryBody, SetOperation, SortKey } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { commonType } from '../coercion.ts';
import { requireComparable } from '../expression/comparison.ts';
import { constantText, isConstant } from '../expression/constant.ts';
import { translate } from '../expression/expression.ts';
import { located, type Rows, type Scope, withColumns } from '../scope.ts';
import { invalid, invalidAt, zip } from '../value.ts';
import { withTimeWindow } from './generate.ts';
import { orderClause } from './order.ts';
import { openRows } from './rows.ts';
import { selectRows } from './select.ts';
import { valuesRows } from './values.ts';

export function queryRows(query: Query, base: Scope): Rows {
  if (query.recursive) throw unsupported('WITH RECURSIVE', { span: query.span });
  let scope = base;
  const definitions = query.with.map(({ name, columns, query: definition }, i) => {
    const key = name.name.toLowerCase();
    if (query.with.slice(0, i).some((earlier) => earlier.name.name.toLowerCase() === key)) {
      throw invalidAt(name.span, `WITH defines ${name.name} twice.`);
    }
    const { sql, schema } = queryRows(definition, scope);
    const table = { sql: base.context.freshName(), schema: renamed(schema, name, columns) };
    scope = { ...scope, commonTables: new Map(scope.commonTables).set(key, table) };
    return `${table.sql} AS (${sql})`;
  });
  const { sql, schema } = bodyRows(query.body, query.orderBy, scope);
  const cut = rowCount('LIMIT', query.limit, scope) + rowCount('OFFSET', query.offset, scope);
  if (definitions.length === 0 && !cut) return { sql, schema };
  return {
    sql: `${definitions.length > 0 ? `WITH ${definitions.join(', ')} ` : ''}SELECT * FROM (${sql})${cut}`,
    schema,
  };
}

export function renamed<Item extends Schema[number] | { name: string }>(
  items: readonly Item[],
  owner: Identifier,
  names: readonly Identifier[],
): readonly Item[] {
  if (names.length === 0) return items;
  if (names.length === items.length) return zip(items, names).map(([item, { name }]) => ({ ...item, name }));
  throw invalidAt(
    owner.span,
    `${owner.name} has ${items.length} columns, and is given ${names.length} names for them.`,
  );
}

function rowCount(clause: string, node: Expression | undefined, scope: Scope): string {
  if (!node) return '';
  const value = isConstant(node, scope) ? translate(node, scope) : undefined;
  const count = value?.type.kind === 'integer' ? constantText(value, scope.context) : null;
  if (count !== null && Number(count) >= 0) return ` ${clause} ${count}`;
  throw invalidAt(node.span, `${clause} takes a constant int that is not negative.`);
}

function bodyRows(body: QueryBody, orderBy: readonly SortKey[], scope: Scope): Rows {
  return located(body.span, () => {
    if (body.kind === 'select') return selectRows(withTimeWindow(body), orderBy, scope);
    const rows =
      body.kind === 'query'
        ? queryRows(body, scope)
        : body.kind === 'values'
          ? valuesRows(body, scope)
          : setRows(body, scope);
    if (orderBy.length === 0) return rows;
    const { from, columns } = openRows(rows, scope.context);
    return {
      ...rows,
      sql: `SELECT * FROM ${from}${orderClause(orderBy, columns, withColumns(scope, columns))}`,
    };
  });
}

function setRows(node: SetOperation, scope: Scope): Rows {
  const operator = node.operator.toUpperCase() + (node.all ? ' ALL' : '');
  // A long chain of one operator is kept flat, as DuckDB limits nesting.
  const bodies = [node.right];
  let left = node.left;
  for (
    ;
    left.kind === 'set-operation' && left.operator === node.operator && left.all && node.all;
    left = left.left
  )
    bodies.unshift(left.right);
  const sides = [left, ...bodies].map((body) => openRows(bodyRows(body, [], scope), scope.context));
  const first = sides[0]?.columns ?? [];
  const uneven = sides.find(({ columns }) => columns.length !== first.length);
  if (uneven)
    throw invalid(`The sides of ${operator} have ${first.length} and ${uneven.columns.length} columns.`);
  const schema = first.map(({ name }, i) =>
    field(
      name,
      commonType(
        sides.flatMap(({ columns }) => columns[i]?.type ?? []),
        `The values of ${name} in ${operator}`,
      ),
    ),
  );
  if (operator !== 'UNION ALL') for (const { type } of schema) requireComparable(type);
  const selects = sides.map(({ from, columns }) => {
    const items = zip(columns, schema).map(
      ([column, { type }]) => `${cast(column, type, scope.context).sql} AS ${scope.context.freshName()}`,
    );
    return `SELECT ${items.join(', ')} FROM ${from}`;
  });
  return { sql: selects.join(` ${operator} `), schema };
}
