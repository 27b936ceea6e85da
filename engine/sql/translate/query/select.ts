import { unsupported } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import { field } from '../../../core/types.ts';
import { withCharWidth } from '../../metadata.ts';
import type { Expression, Select, SelectItem, SortKey } from '../../syntax/tree.ts';
import { expandStars } from '../expression/access.ts';
import { hasAggregate } from '../expression/aggregate.ts';
import { requireComparable } from '../expression/comparison.ts';
import { filter, translate } from '../expression/expression.ts';
import { columnName, ownName } from '../expression/names.ts';
import { contains, fingerprint } from '../expression/tree.ts';
import { type Column, located, type Rows, type Scope, withColumns } from '../scope.ts';
import { invalid, type Value } from '../value.ts';
import { narrowScans } from './bounds.ts';
import { generate, isGenerator } from './generate.ts';
import { group } from './group.ts';
import { orderClause } from './order.ts';
import { openRows, Steps } from './rows.ts';
import { type From, fromSource, oneRow } from './source.ts';

interface Output extends Column {
  readonly expression?: Expression;
  /** Its SQL as it stands, which `use` turns into a name. */
  current(): string;
}

export function selectRows(select: Select, orderBy: readonly SortKey[], base: Scope, given?: From): Rows {
  const { context } = base;
  const from = given ?? (select.from ? fromSource(select.from, base) : oneRow(context));
  const input = withColumns(base, from.columns);
  const where = select.where ? ` WHERE ${filter(select.where, input)}` : '';
  if (select.where) narrowScans(select.where, input);

  const items: SelectItem[] = expandStars(select.items, input);
  if (items.length === 0) throw unsupported('A SELECT with no columns');
  const isGrouped =
    select.groupBy || select.having || items.some(({ expression }) => hasAggregate(expression));
  const grouping = isGrouped ? group(select, items, input) : undefined;

  const steps = new Steps(context);
  const generated = new Steps(context);
  const scope: Scope = {
    ...(grouping?.scope ?? input),
    windows: { named: select.windows, add: (sql) => steps.once(sql) },
  };
  const outputs = selectList(items, scope, steps, generated);
  const afterwards: Scope = { ...scope, levels: [outputs, ...scope.levels] };
  const qualify = select.qualify ? ` WHERE ${filter(select.qualify, withAliases(scope, outputs))}` : '';
  const order = select.distinct
    ? ''
    : orderClause(orderBy, outputs, {
        ...afterwards,
        known: scope.known && unlessAliased(outputs, scope.known),
      });

  const rows = from.sql() + where;
  const source = steps.over(generated.over(grouping?.sql(rows) ?? rows)) + qualify;
  const list = outputs.map((output) => `${output.current()} AS ${context.freshName()}`).join(', ');
  const schema = outputs.map(({ name, type, width }) => withCharWidth(field(name, type), width));
  if (!select.distinct) return { sql: `SELECT ${list} FROM ${source}${order}`, schema };
  return sortDistinct(
    { sql: `SELECT DISTINCT ${list} FROM ${source}`, schema },
    outputs,
    orderBy,
    input,
    base,
  );
}

/** An alias is seen after the table's columns, and before those of an enclosing query. */
export function withAliases(scope: Scope, aliases: readonly Column[]): Scope {
  return { ...scope, levels: scope.levels.toSpliced(1, 0, aliases) };
}

function selectList(items: readonly SelectItem[], scope: Scope, steps: Steps, generated: Steps): Output[] {
  const aliases: Column[] = [];
  const itemScope = withAliases(scope, aliases);
  return items.flatMap(({ expression, alias, aliases: names }) =>
    located(expression.span, (): Output[] => {
      if (isGenerator(expression)) {
        // A generator runs before the other items, so that windows see its rows.
        const early = { ...scope, windows: undefined };
        const columns = generate(expression, names ?? (alias ? [alias] : []), false, early, generated);
        if (names ?? alias) aliases.push(...columns);
        return columns.map((column) => ({ ...column, current: () => column.sql }));
      }
      if (names) throw invalid('Only a generator such as explode can have several aliases.');
      const value = translate(expression, itemScope);
      const output = outputOf(value, alias?.name ?? columnName(expression, itemScope), expression, steps);
      if (alias) aliases.push(output);
      return [output];
    }),
  );
}

/** An item that is read again, by a later item or by ORDER BY, is worked out once. */
function outputOf({ sql, type, width }: Value, name: string, expression: Expression, steps: Steps): Output {
  let current = sql;
  return {
    name,
    sql,
    type,
    width,
    qualifier: [],
    expression,
    current: () => current,
    use() {
      if (!/^_hp\d+$/.test(current)) current = steps.add(sql);
      return { sql: current, type };
    },
  };
}

/** In ORDER BY an alias hides a column of the same name, also inside an expression that was worked out before. */
function unlessAliased(outputs: readonly Output[], known: NonNullable<Scope['known']>): Scope['known'] {
  const isBare = (node: Expression) => node.kind === 'column' && node.parts.length === 1;
  const aliases = outputs.filter(
    ({ name, expression }) => !sameName(name, (expression && ownName(expression)) ?? ''),
  );
  const isAlias = (node: Expression) =>
    isBare(node) && aliases.some(({ name }) => sameName(name, ownName(node) ?? ''));
  return (node) =>
    isBare(node) || (!hasAggregate(node) && contains(node, isAlias)) ? undefined : known(node);
}

/** After DISTINCT only the items themselves are left to sort by. */
function sortDistinct(
  rows: Rows,
  outputs: readonly Output[],
  orderBy: readonly SortKey[],
  input: Scope,
  base: Scope,
): Rows {
  for (const { type } of outputs) requireComparable(type);
  if (orderBy.length === 0) return rows;
  const { from, columns } = openRows(rows, base.context);
  const prints = outputs.map(({ expression }) => expression && fingerprint(expression, input));
  const known = unlessAliased(outputs, (node) => columns[prints.indexOf(fingerprint(node, input))]);
  const sources = outputs.flatMap(({ expression }, i) => {
    const column = columns[i];
    return column && expression?.kind === 'column'
      ? [{ ...column, name: expression.parts.at(-1) ?? '' }]
      : [];
  });
  const scope = { ...withAliases(withColumns(base, columns), sources), known };
  return { ...rows, sql: `SELECT * FROM ${from}${orderClause(orderBy, columns, scope)}` };
}
