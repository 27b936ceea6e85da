import { unsupported } from '../../../core/errors.ts';
import { arrayOf, decimalOf, DOUBLE, isIntegral, isNested, LONG, STRING } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { bounded, divideDecimals } from '../decimal.ts';
import { requireComparable, sortable } from '../expression/comparison.ts';
import { sortKey } from '../expression/window.ts';
import { timeArithmetic } from '../time/arithmetic.ts';
import { amountOf, intervalFrom } from '../time/intervals.ts';
import { as, typed, type Value } from '../value.ts';
import { aggregate, type AggregateCall, type Argument } from './define.ts';

function sum(call: AggregateCall, value: Value): Value {
  const { sql, type } = value;
  if (type.kind === 'interval') return intervalFrom(call.collect('sum', amountOf(value)), type);
  const result =
    type.kind === 'decimal' ? bounded(type.precision + 10, type.scale) : isIntegral(type) ? LONG : DOUBLE;
  const total = call.collect('sum', sql);
  // DuckDB's sum of decimals can run a little past 38 digits, and only a detour notices.
  const exact = result.kind === 'decimal' && result.precision === 38 ? as(total, STRING) : total;
  return { sql: (call.name.startsWith('try_') ? 'TRY_' : '') + as(exact, result), type: result };
}

function average(call: AggregateCall, value: Value): Value {
  const { type } = value;
  if (type.kind !== 'decimal' && type.kind !== 'interval')
    return typed(call.collect('avg', as(value.sql, DOUBLE)), DOUBLE);
  const total = sum(call, value);
  const count = { sql: `nullif(${call.collect('count', value.sql)}, 0)`, type: LONG };
  if (type.kind === 'interval') return timeArithmetic('/', total, count, call.timeZone) ?? total;
  return divideDecimals(
    total,
    { ...count, type: decimalOf(20, 0) },
    bounded(type.precision + 4, type.scale + 4),
  );
}

function extreme(call: AggregateCall, value: Value): Value {
  requireComparable(value.type);
  if (isNested(value.type))
    return { sql: call.collect(`arg_${call.name}`, `${value.sql}, ${sortable(value)}`), type: value.type };
  return { sql: call.collect(call.name, value.sql), type: value.type };
}

/** `first` or `last`. */
function endOf(end: string) {
  return (call: AggregateCall, { sql, type }: Value, skipsNulls?: Argument): Value => {
    const skips = call.ignoresNulls || skipsNulls?.constant() === 'true';
    if (call.isWindow)
      return { sql: call.collect(`${end}_value`, sql + (skips ? ' IGNORE NULLS' : '')), type };
    return { sql: call.collect(end, sql, skips ? `${sql} IS NOT NULL` : undefined), type };
  };
}

function gather(call: AggregateCall, { sql, type }: Value): Value {
  return typed(`coalesce(${call.collect('list', sql, `${sql} IS NOT NULL`)}, [])`, arrayOf(type));
}

function listagg(call: AggregateCall, value: Value, delimiter?: Argument): Value | string {
  if (value.type.kind === 'binary') throw unsupported('listagg of binary values');
  const keys = call.order.map((key) => sortKey(key.value, key)).join(', ');
  const order = keys && ` ORDER BY ${keys}`;
  return call.collect('string_agg', `${value.sql}, ${text(delimiter?.constant() ?? '')}${order}`);
}

function count(call: AggregateCall, ...values: Value[]): string {
  const [only] = values;
  if (only && values.length === 1) return call.collect('count', only.sql);
  const present = values.map(({ sql }) => `${sql} IS NOT NULL`).join(' AND ');
  return call.collect('count', `row(${values.map(({ sql }) => sql).join(', ')})`, present);
}

const ENDS = {
  takes: ['nulls'],
  shownAs: ([value]: readonly string[], name: string) => `${name}(${value})`,
} as const;

export const aggregates = [
  aggregate(
    'count(...values: any): bigint',
    'How many rows have no NULL among the values. count(*) counts every row.',
    count,
  ),
  aggregate('count_if(condition: boolean): bigint', 'How many rows meet a condition.', (call, { sql }) =>
    call.collect('count', `nullif(${sql}, false)`),
  ),
  aggregate(
    'approx_count_distinct(value: any, error?: double): bigint',
    'How many distinct values there are. Exact here, where Spark estimates.',
    (call, { sql }) => call.collect('count', `DISTINCT ${sql}`),
    { shownAs: ENDS.shownAs },
  ),
  aggregate('sum(x: numeric|interval): numeric|interval', 'The total.', sum),
  aggregate('try_sum(x: numeric|interval): numeric|interval', 'The total, or NULL on overflow.', sum),
  aggregate('avg|mean(x: numeric|interval): numeric|interval', 'The mean.', average),
  aggregate(
    'try_avg(x: numeric|interval): numeric|interval',
    'The mean, or NULL if the total overflows.',
    average,
  ),
  aggregate('min(value: any): any', 'The smallest value.', extreme),
  aggregate('max(value: any): any', 'The largest value.', extreme),
  aggregate(
    'min_by(value: any, key: any): any',
    'The value in the row with the smallest key.',
    (call, { sql, type }, key) => ({ sql: call.collect('arg_min_null', `${sql}, ${sortable(key)}`), type }),
  ),
  aggregate(
    'max_by(value: any, key: any): any',
    'The value in the row with the largest key.',
    (call, { sql, type }, key) => ({ sql: call.collect('arg_max_null', `${sql}, ${sortable(key)}`), type }),
  ),
  aggregate(
    'first|first_value(value: any, ignoreNulls?: boolean): any',
    'The value in the first row.',
    endOf('first'),
    ENDS,
  ),
  aggregate(
    'last|last_value(value: any, ignoreNulls?: boolean): any',
    'The value in the last row.',
    endOf('last'),
    ENDS,
  ),
  aggregate(
    'any_value(value: any, ignoreNulls?: boolean): any',
    'The value in some row.',
    endOf('first'),
    ENDS,
  ),
  aggregate('collect_list|array_agg(value: any): array', 'The values that are not NULL.', gather, {
    shownAs: ([value]) => `collect_list(${value})`,
  }),
  aggregate(
    'collect_set(value: any): array',
    'The distinct values that are not NULL, in no set order.',
    (call, value) => {
      requireComparable(value.type);
      const { sql, type } = gather(call, value);
      return { sql: `list_sort(list_distinct(${sql}))`, type };
    },
  ),
  aggregate(
    'listagg|string_agg(text: string|binary, delimiter: string = NULL): string',
    'Joins texts, in the order of WITHIN GROUP (ORDER BY …).',
    listagg,
    { takes: ['order'] },
  ),
  aggregate('bool_and|every(condition: boolean): boolean', 'Whether every value is true.', (call, { sql }) =>
    call.collect('bool_and', sql),
  ),
  aggregate('bool_or|any|some(condition: boolean): boolean', 'Whether any value is true.', (call, { sql }) =>
    call.collect('bool_or', sql),
  ),
  ...['and', 'or', 'xor'].map((operator) =>
    aggregate(
      `bit_${operator}(x: integral): integral`,
      `The bitwise ${operator.toUpperCase()} of the values.`,
      (call, { sql, type }) => typed(call.collect(call.name, sql), type),
    ),
  ),
  aggregate(
    'grouping(key: any): tinyint',
    '1 where a grouping set leaves the key out, or else 0.',
    (call, key) => call.groupingId([key]),
  ),
  aggregate(
    'grouping_id(...keys?: any): bigint',
    'The bits of grouping for all keys, as one number.',
    (call, ...keys) => call.groupingId(keys),
  ),
];
