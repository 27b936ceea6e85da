import { required } from '../../../core/errors.ts';
import type { Exists, InQuery, Subquery } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { queryRows } from '../query/query.ts';
import { openRows } from '../query/rows.ts';
import { type Scope, subqueryScope } from '../scope.ts';
import { OUTER } from '../share.ts';
import { invalid, truth, type Value, zip } from '../value.ts';
import { compare, comparisonType } from './comparison.ts';
import { translate } from './expression.ts';

export function scalarSubquery({ query }: Subquery, scope: Scope): Value {
  const { from, columns } = openRows(queryRows(query, subqueryScope(scope)), scope.context);
  const [column] = columns;
  if (!column || columns.length > 1)
    throw invalid(`A subquery that is used as a value must have one column, and this has ${columns.length}.`);
  return { sql: `(SELECT ${column.sql} FROM ${from})`, type: column.type };
}

export function exists({ query }: Exists, scope: Scope): Value {
  const { from } = openRows(queryRows(query, subqueryScope(scope)), scope.context);
  return truth(`EXISTS (SELECT 1 FROM ${from})`);
}

export function inQuery({ operand, query }: InQuery, scope: Scope): Value {
  const { context } = scope;
  const { from, columns } = openRows(queryRows(query, subqueryScope(scope)), context);
  const parts = operand.kind === 'row' ? operand.items.map((item) => item.expression) : [operand];
  if (parts.length !== columns.length)
    throw invalid(`IN has ${parts.length} on its left, and its subquery has ${columns.length} columns.`);
  const pairs = zip(
    parts.map((part) => translate(part, scope)),
    columns,
  );
  if (pairs.length === 1) {
    const [value, column] = required(pairs[0], 'a column');
    const type = comparisonType([value.type, column.type]);
    return truth(
      `${cast(value, type, context).sql} IN (SELECT ${cast(column, type, context).sql} FROM ${from})`,
    );
  }
  // DuckDB would compare the rows as structs, in which null equals null.
  const equal = pairs
    .map(([{ sql, type }, column]) => compare('=', { sql: sql + OUTER, type }, column, context.timeZone).sql)
    .join(' AND ');
  const some = (test: string) => `EXISTS (SELECT 1 FROM ${from} WHERE ${test})`;
  return truth(
    `CASE WHEN ${some(equal)} THEN true WHEN ${some(`(${equal}) IS NULL`)} THEN NULL ELSE false END`,
  );
}
