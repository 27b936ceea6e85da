import { required, unsupported } from '../../../core/errors.ts';
import { INT } from '../../../core/types.ts';
import type { Call, Expression } from '../../syntax/tree.ts';
import { type AggregateCall, type Argument, run } from '../functions/define.ts';
import { findFunction } from '../functions/table.ts';
import type { Scope } from '../scope.ts';
import { OUTER } from '../share.ts';
import { choose, invalid, type Value } from '../value.ts';
import { requireFunction, resolveCall } from './call.ts';
import { condition, translate } from './expression.ts';
import { contains } from './tree.ts';
import { windowClause } from './window.ts';

/** Whether an expression sums up a group of rows, which makes its SELECT a grouped one. */
export function hasAggregate(expression: Expression): boolean {
  return contains(
    expression,
    (node) => node.kind === 'call' && !node.over && findFunction(node.name)[0]?.kind === 'aggregate',
  );
}

/** A call of an aggregate function, over a group or a window, or of a window function. */
export function aggregateValue(call: Call, scope: Scope): Value {
  const node =
    call.name === 'monotonically_increasing_id'
      ? { ...call, over: { partitionBy: [], orderBy: [], span: call.span } }
      : countingRows(call);
  const [first] = requireFunction(node.name);
  if (first.kind === 'window' && !node.over) throw invalid(`${node.name} needs an OVER clause.`);
  const target = node.over ? scope.windows : scope.groups;
  if (!target) {
    if (node.over)
      throw invalid(
        'A window function cannot be used here.',
        'Work it out in a subquery, and use its column.',
      );
    throw invalid(
      `The aggregate function ${node.name} cannot be used here.`,
      'Filter groups with HAVING, or work it out in a subquery.',
    );
  }
  if (node.over && (node.distinct || node.filter))
    throw invalid('A window function takes no DISTINCT or FILTER.');
  const input = node.over ? scope : (scope.groups?.input ?? scope);
  const { definition, args } = resolveCall(node, input);
  if (node.nulls && !definition.takes?.includes('nulls'))
    throw invalid(`${node.name} takes no IGNORE NULLS or RESPECT NULLS.`);
  if (node.withinGroup && !definition.takes?.includes('order'))
    throw invalid(`${node.name} takes no WITHIN GROUP.`);

  const over =
    node.over &&
    ` OVER (${windowClause(node, node.over, first.kind === 'window' && node.over === call.over, scope)})`;
  const kept = node.filter && condition(node.filter, input);
  const aggregate: AggregateCall = {
    name: node.name,
    context: scope.context,
    timeZone: scope.context.timeZone,
    isWindow: over !== undefined,
    isDistinct: node.distinct ?? false,
    ignoresNulls: node.nulls === 'ignore',
    order: (node.withinGroup ?? []).map((key) => ({ ...key, value: translate(key.expression, input) })),
    groupingId: (keys) => required(scope.groups, 'groups').groupingId(keys),
    collect(name, inputs, where) {
      const conditions = [kept, where].filter((sql) => sql !== undefined);
      const filter = conditions.length > 0 ? ` FILTER (WHERE ${conditions.join(' AND ')})` : '';
      const sql = `${name}(${node.distinct ? 'DISTINCT ' : ''}${inputs})${filter}${over ?? ''}`;
      if (!over && sql.includes(OUTER) && !sql.includes('(SELECT '))
        throw unsupported('An aggregate of a column of an enclosing query');
      return target.add(sql);
    },
  };
  // DuckDB works out the arguments for every row, also where FILTER is there to keep them from failing.
  const guarded = (arg: Argument) =>
    kept && !arg.isConstant() ? { ...arg, sql: choose(kept, arg.sql) } : arg;
  return run(definition, aggregate, args.map(guarded));
}

/** `count(*)` is `count(1)`. */
export function countingRows(node: Call): Call {
  const [only] = node.args;
  if (
    node.name !== 'count' ||
    node.distinct ||
    node.args.length !== 1 ||
    only?.kind !== 'star' ||
    only.qualifier.length > 0
  )
    return node;
  return { ...node, args: [{ kind: 'literal', type: INT, text: '1', span: only.span }] };
}
