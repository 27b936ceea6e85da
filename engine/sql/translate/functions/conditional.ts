import { isNested, typeName, VOID } from '../../../core/types.ts';
import { raise } from '../../../duck/errors.ts';
import { compare, requireComparable, sortable, unify, unpadded } from '../expression/comparison.ts';
import { filterList, mapList, shareValues } from '../share.ts';
import { as, choose, intValue, invalid, nullOf, type Value, zip } from '../value.ts';
import { type Call, conditional, scalar, simple } from './define.ts';

function firstPresent({ name, timeZone }: Call, ...args: Value[]): Value {
  const { type, values } = unify(args, `The arguments of ${name}`, timeZone);
  return { sql: `coalesce(${values.map(({ sql }) => sql).join(', ')})`, type };
}

function either({ name, timeZone }: Call, condition: string, then: Value, otherwise: Value): Value {
  const { type, values } = unify([then, otherwise], `The results of ${name}`, timeZone);
  return { sql: choose(condition, values[0].sql, values[1].sql), type };
}

function nullIf({ timeZone }: Call, value: Value, other: Value): Value {
  return {
    sql: choose(compare('=', unpadded(value), unpadded(other), timeZone).sql, 'NULL', value.sql),
    type: value.type,
  };
}

/** The first or last of a list in Spark's order, leaving out nulls. */
export function extreme(which: 'min' | 'max', list: string, { type }: Pick<Value, 'type'>): Value {
  requireComparable(type);
  if (!isNested(type)) return { sql: `list_${which}(${list})`, type };
  const keyed = mapList(
    filterList(list, (item) => `${item} IS NOT NULL`),
    (sql) => `{'key': ${sortable({ sql, type })}, 'item': ${sql}}`,
  );
  return { sql: `struct_extract(list_${which}(${keyed}), 'item')`, type };
}

function outermost(call: Call, ...args: Value[]): Value {
  const { type, values } = unify(args, `The arguments of ${call.name}`, call.timeZone);
  const other = args.find((arg) => arg.type.kind !== 'string' && arg.type.kind !== 'void');
  if (other && args.some((arg) => arg.type.kind === 'string'))
    throw invalid(`${call.name} cannot compare string with ${typeName(other.type)}.`);
  const list = values.map(({ sql }) => sql).join(', ');
  return isNested(type)
    ? extreme(call.name === 'least' ? 'min' : 'max', `[${list}]`, { type })
    : { sql: `${call.name}(${list})`, type };
}

/** Oracle's decode: pairs of a candidate and a result, and then perhaps a default. */
export function lookUp(call: Call, subject: Value, ...rest: Value[]): Value {
  const results = rest.filter((_, i) => i % 2 === 1);
  const { type, values } = unify(
    [...results, rest[results.length * 2] ?? nullOf({ kind: 'string' })],
    'The results of decode',
    call.timeZone,
  );
  return shareValues([subject], (shared) => {
    const arms = zip(
      rest.filter((_, i) => i % 2 === 0),
      values.slice(0, -1),
    ).map(
      ([candidate, result]) =>
        `WHEN ${compare('<=>', shared, candidate, call.timeZone).sql} THEN ${result.sql}`,
    );
    return { sql: `CASE ${arms.join(' ')} ELSE ${values.at(-1)?.sql} END`, type };
  });
}

export const conditionals = [
  conditional('coalesce(...values: any): any', 'The first value that is not NULL.', firstPresent),
  conditional(
    'nvl|ifnull(value: any, fallback: any): any',
    'The value, or the fallback if it is NULL.',
    firstPresent,
  ),
  conditional(
    'nvl2(value: any, present: any, absent: any): any',
    'The second argument if the first is not NULL, or else the third.',
    (call, value, present, absent) => either(call, `${value.sql} IS NOT NULL`, present, absent),
  ),
  conditional(
    'if(condition: boolean, then: any, otherwise: any): any',
    'The second argument if the condition is true, or else the third.',
    (call, condition, then, otherwise) => either(call, condition.sql, then, otherwise),
    { shownAs: (args) => `(IF(${args.join(', ')}))` },
  ),
  scalar('nullif(value: any, other: any): any', 'NULL if the two are equal, or else the first.', nullIf),
  scalar('nullifzero(value: any): any', 'NULL for zero, or else the value.', (call, value) =>
    nullIf(call, value, intValue(0)),
  ),
  conditional('zeroifnull(value: any): any', 'Zero for NULL, or else the value.', (call, value) =>
    firstPresent(call, value, intValue(0)),
  ),
  scalar(
    'nanvl(value: double|float, fallback: double|float): double|float',
    'The value, or the fallback if it is NaN.',
    (call, value, fallback) => either(call, `isnan(${value.sql})`, fallback, value),
  ),
  simple('isnull(value: any): boolean', 'Whether a value is NULL.', (value) => `${value} IS NULL`, {
    shownAs: ([value]) => `(${value} IS NULL)`,
  }),
  simple(
    'isnotnull(value: any): boolean',
    'Whether a value is not NULL.',
    (value) => `${value} IS NOT NULL`,
    { shownAs: ([value]) => `(${value} IS NOT NULL)` },
  ),
  simple(
    'isnan(value: double|float): boolean',
    'Whether a value is NaN.',
    (value) => `coalesce(isnan(${value}), false)`,
  ),
  scalar(
    'equal_null(a: any, b: any): boolean',
    'Equality in which NULL equals NULL, as <=> has it.',
    ({ timeZone }, a, b) => compare('<=>', a, b, timeZone),
  ),
  scalar('greatest(first: any, ...others: any): any', 'The largest value, leaving out NULLs.', outermost),
  scalar('least(first: any, ...others: any): any', 'The smallest value, leaving out NULLs.', outermost),
  conditional(
    'raise_error(message: string): void',
    'Fails the statement with a message.',
    (_, message) => ({ sql: as(raise('bad-data', `coalesce(${message.sql}, 'null')`), VOID), type: VOID }),
    { volatile: true },
  ),
  conditional(
    'assert_true(condition: boolean, message?: string): void',
    'Fails the statement unless the condition is true.',
    (_, condition, message?: Value) => {
      const error = raise(
        'bad-data',
        `coalesce(${message?.sql ?? 'NULL'}, 'The condition of assert_true is not true.')`,
      );
      return { sql: as(choose(condition.sql, 'NULL', error), VOID), type: VOID };
    },
    { volatile: true },
  ),
];
