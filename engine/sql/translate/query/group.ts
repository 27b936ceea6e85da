import { HeadpondError } from '../../../core/errors.ts';
import type { Expression, Grouping, Select, SelectItem } from '../../syntax/tree.ts';
import { hasAggregate } from '../expression/aggregate.ts';

import { filter, translate } from '../expression/expression.ts';
import { fingerprint } from '../expression/tree.ts';
import { type Column, findColumn, type Scope } from '../scope.ts';
import { hasPart, invalid, invalidAt, type Value } from '../value.ts';
import { byPosition } from './order.ts';
import { Steps } from './rows.ts';
import { withAliases } from './select.ts';

const MAX_SETS = 4096;

interface Key extends Value {
  readonly kind: Expression['kind'];
  readonly print: string;
  /** Its SQL before grouping. */
  readonly source: string;
}

/** GROUP BY and HAVING: the scope that the SELECT list sees, and the SQL that gives its rows. */
export function group({ groupBy = [], having }: Select, items: readonly SelectItem[], input: Scope) {
  const { context } = input;
  const [before, aggregates] = [new Steps(context), new Steps(context)];
  const keys: Key[] = [];

  const keyOf = (node: Expression): Key => {
    const print = fingerprint(node, input);
    const found = keys.find((key) => key.print === print);
    if (found) return found;
    const { sql, type } = translate(node, withAliases(input, aliasesIn(input, items)));
    if (hasPart(type, ({ kind }) => kind === 'variant'))
      throw invalidAt(
        node.span,
        'Rows cannot be grouped by a variant.',
        'Group by a part of it, from variant_get.',
      );
    const key = { kind: node.kind, print, source: sql, sql: before.add(sql), type };
    keys.push(key);
    return key;
  };
  const written =
    groupBy === 'all' ? items.map((item) => item.expression).filter((node) => !hasAggregate(node)) : groupBy;
  const resolve = (node: Expression) => keyOf(groupBy === 'all' ? node : itemFor(node, items, input));
  const sets = written.reduce<Key[][]>((done, part) => combine(done, setsOf(part, resolve)), [[]]);
  const hasSets = written.some((part) => 'sets' in part);

  const grouped = (column: Column): Column => ({
    ...column,
    use() {
      const key = keys.find(({ source }) => source === column.sql);
      if (key) return { sql: key.sql, type: key.type };
      throw invalid(
        `The column ${column.name} is neither in GROUP BY nor inside an aggregate function.`,
        `Add it to GROUP BY, or use any_value(${column.name}).`,
      );
    },
  });
  const matching = (within: Scope) => (node: Expression) => {
    const isName = (kind: string) => kind === 'column' || kind === 'member';
    if (
      node.kind === 'literal' ||
      !keys.some(({ kind }) => kind === node.kind || (isName(kind) && isName(node.kind)))
    )
      return undefined;
    const print = fingerprint(node, within);
    const key = keys.find((candidate) => candidate.print === print);
    return key && { sql: key.sql, type: key.type };
  };
  const groupingId = (values: readonly Value[]) => {
    if (!hasSets) throw invalid('grouping and grouping_id need GROUPING SETS, ROLLUP or CUBE.');
    const names = values.map(({ sql }) => {
      const key = keys.find(({ source }) => source === sql);
      if (key) return key.sql;
      throw invalid('grouping and grouping_id take only keys of GROUP BY.');
    });
    return aggregates.once(`GROUPING(${(names.length > 0 ? names : keys.map(({ sql }) => sql)).join(', ')})`);
  };
  const columns = input.columns.map(grouped);
  const scope: Scope = {
    ...input,
    columns,
    levels: input.levels.with(0, columns),
    known: matching(input),
    groups: { input, add: (sql) => aggregates.once(sql), groupingId },
  };

  // In HAVING a grouping column comes before an alias, and an alias before any other column.
  const keyColumns = columns.filter((column) => keys.some(({ source }) => source === column.sql));
  const kept =
    having && filter(having, { ...scope, levels: [keyColumns, aliasesIn(scope, items), ...scope.levels] });

  return {
    scope,

    sql(from: string): string {
      const names = (set: readonly Key[]) => [...new Set(set)].map(({ sql }) => sql).join(', ');
      const list = [...keys.map(({ sql }) => sql), ...aggregates.items, `count(*) AS ${context.freshName()}`];
      // With grouping sets Spark gives no total for no rows.
      const clause = hasSets
        ? ` GROUP BY GROUPING SETS (${sets.map((set) => `(${names(set)})`).join(', ')}) HAVING count(*) > 0`
        : keys.length > 0
          ? ` GROUP BY ${names(keys)}`
          : '';
      return `(SELECT ${list.join(', ')} FROM ${before.over(from)}${clause})${kept ? ` WHERE ${kept}` : ''}`;
    },
  };
}

/** The aliases of a SELECT list, for a clause that runs before it. A mention stands for the whole expression. */
function aliasesIn(scope: Scope, items: readonly SelectItem[]): Column[] {
  return items.flatMap(({ alias, expression }, i): Column[] => {
    if (!alias) return [];
    const use = () => translate(expression, withAliases(scope, aliasesIn(scope, items.slice(0, i))));
    return [{ name: alias.name, qualifier: [], sql: `alias ${i}`, type: { kind: 'void' }, use }];
  });
}

/** A position or an alias in GROUP BY stands for an item of the SELECT list. */
function itemFor(node: Expression, items: readonly SelectItem[], input: Scope): Expression {
  const isFree =
    node.kind === 'column' &&
    node.parts.length === 1 &&
    !findColumn({ ...input, levels: [input.columns] }, node);
  const named = isFree
    ? items.find(({ alias }) => alias?.name.toLowerCase() === node.parts[0]?.toLowerCase())
    : undefined;
  return (named ?? byPosition(node, items))?.expression ?? node;
}

function setsOf(part: Expression | Grouping, resolve: (node: Expression) => Key): Key[][] {
  if (!('sets' in part)) return [[resolve(part)]];
  const sets = part.sets.map((set) => set.map(resolve));
  if (part.kind === 'grouping-sets') return sets;
  if (part.kind === 'cube') return sets.reduce<Key[][]>((done, set) => combine(done, [set, []]), [[]]);
  return [...sets.map((_, i) => sets.slice(0, sets.length - i).flat()), []];
}

function combine(left: readonly Key[][], right: readonly Key[][]): Key[][] {
  if (left.length * right.length > MAX_SETS)
    throw new HeadpondError('limit', `GROUP BY makes more than ${MAX_SETS} grouping sets.`);
  return left.flatMap((a) => right.map((b) => [...a, ...b]));
}
