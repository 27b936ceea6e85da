import { isNumeric, STRING } from '../../../core/types.ts';
import type { Expression, Pivot, Select, SelectItem, Unpivot } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { commonType } from '../coercion.ts';
import { hasAggregate } from '../expression/aggregate.ts';
import { constantText, isConstant } from '../expression/constant.ts';
import { translate } from '../expression/expression.ts';
import { columnName } from '../expression/names.ts';
import { contains, rewrite } from '../expression/tree.ts';
import { type Column, findColumn, pin, type Rows, type Scope, withColumns } from '../scope.ts';
import { invalidAt, membersOf, structValue, textValue, zip } from '../value.ts';
import { Steps } from './rows.ts';
import { selectRows } from './select.ts';
import { type From, fromSource } from './source.ts';

/** The columns that none of `expressions` reads. */
function untouched(expressions: readonly Expression[], scope: Scope): Column[] {
  const reads = (column: Column) => (node: Expression) =>
    node.kind === 'column' && findColumn(scope, node)?.column === column;
  return scope.columns.filter(
    (column) => !column.reach && !expressions.some((node) => contains(node, reads(column))),
  );
}

/** A PIVOT is a grouped SELECT, with a filtered copy of each aggregate for each value. */
export function pivotRows({ source, aggregates, columns, values, span }: Pivot, base: Scope): Rows {
  const from = fromSource(source, base);
  const scope = withColumns(base, from.columns);
  const plain = aggregates.find(({ expression }) => !hasAggregate(expression));
  if (plain) throw invalidAt(plain.expression.span, 'PIVOT takes aggregates, such as sum(amount).');
  const keys = untouched([...columns, ...aggregates.map(({ expression }) => expression)], scope).map(
    (column) => pin(column, span),
  );

  // Where all the aggregates are numbers, Spark takes a short cut that gives null, not 0, for no rows.
  const whole = selectRows(
    { kind: 'select', distinct: false, items: aggregates, windows: [], span },
    [],
    base,
    from,
  );
  const emptyIsNull = whole.schema.every(({ type }) => isNumeric(type) || type.kind === 'boolean');

  const cells = values.flatMap(({ expression: value, alias }): SelectItem[] => {
    const parts =
      value.kind === 'row' && columns.length > 1 ? value.items.map((item) => item.expression) : [value];
    if (parts.length !== columns.length || !isConstant(value, scope)) {
      throw invalidAt(value.span, 'Each value of PIVOT must be a constant for each of its columns.');
    }
    const operands = zip(columns, parts).map(([left, operand]): Expression => {
      const right: Expression = {
        kind: 'cast',
        operand,
        type: translate(left, scope).type,
        isTry: false,
        span: operand.span,
      };
      return { kind: 'binary', operator: '<=>', left, right, span };
    });
    const test: Expression = { kind: 'logical', operator: 'and', operands, span };
    const label = alias?.name ?? constantText(translate(value, scope), base.context) ?? 'null';
    const rows: Expression = { kind: 'call', name: 'count_if', args: [test], named: [], span };
    const when: Expression = { kind: 'cast', operand: rows, type: { kind: 'boolean' }, isTry: false, span };
    return aggregates.map(({ expression, alias: own }) => ({
      expression: emptyIsNull
        ? { kind: 'case', branches: [{ when, result: filtered(expression, test) }], span }
        : filtered(expression, test),
      alias: {
        name: aggregates.length === 1 ? label : `${label}_${own?.name ?? columnName(expression, scope)}`,
        span,
      },
    }));
  });
  const items = [...keys.map((expression) => ({ expression })), ...cells];
  const select: Select = { kind: 'select', distinct: false, items, groupBy: keys, windows: [], span };
  return selectRows(select, [], base, from);
}

/** The same expression, with each aggregate seeing only the rows that pass `test`. */
function filtered(expression: Expression, test: Expression): Expression {
  return rewrite(expression, (node) => {
    if (node.kind !== 'call' || !hasAggregate({ ...node, args: [] })) return undefined;
    return {
      ...node,
      filter: node.filter
        ? { kind: 'logical', operator: 'and', operands: [test, node.filter], span: node.span }
        : test,
    };
  });
}

export function unpivotFrom(
  { source, includeNulls, valueColumns, nameColumn, groups }: Unpivot,
  base: Scope,
): From {
  const from = fromSource(source, base);
  const scope = withColumns(base, from.columns);
  const uneven = groups.find(({ columns }) => columns.length !== valueColumns.length);
  if (uneven)
    throw invalidAt(
      uneven.columns[0]?.span,
      `Each entry of UNPIVOT must have ${valueColumns.length} columns.`,
    );
  const cells = groups.map(({ columns }) => columns.map((column) => translate(column, scope)));
  const targets = valueColumns.map(({ name }, i) => ({
    name,
    type: commonType(
      cells.flatMap((row) => row[i]?.type ?? []),
      `The values of ${name}`,
    ),
  }));
  const rows = zip(groups, cells).map(([{ alias, columns }, row]) => {
    const label = textValue(alias?.name ?? columns.map((column) => columnName(column, scope)).join('_'));
    const members = zip(targets, row).map(
      ([{ name, type }, value]) => [name, cast(value, type, base.context)] as const,
    );
    return structValue([[nameColumn.name, label], ...members]);
  });
  const steps = new Steps(base.context);
  const row = {
    sql: steps.add(`unnest([${rows.map(({ sql }) => sql).join(', ')}])`),
    type: rows[0]?.type ?? STRING,
  };
  const added = membersOf(row).map(([name, value]) => ({ ...value, name, qualifier: [] }));
  const where = includeNulls
    ? ''
    : ` WHERE ${added
        .slice(1)
        .map(({ sql }) => `${sql} IS NOT NULL`)
        .join(' OR ')}`;
  return {
    columns: [
      ...untouched(
        groups.flatMap(({ columns }) => columns),
        scope,
      ),
      ...added,
    ],
    sql: () => `(SELECT * FROM ${steps.over(from.sql())}${where})`,
  };
}
