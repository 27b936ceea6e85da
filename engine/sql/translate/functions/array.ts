import {
  arrayOf,
  type DataType,
  INT,
  isIntegral,
  isNested,
  isNumeric,
  LONG,
  sameType,
  STRING,
  typeName,
  VOID,
} from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { joinEach, joined } from '../cast/to-text.ts';
import { commonType } from '../coercion.ts';
import { elementOf } from '../expression/access.ts';
import { requireComparable, sortable, unify } from '../expression/comparison.ts';
import { filterList, mapList, share } from '../share.ts';
import { as, choose, fail, ifPresent, invalid, nullOf, structValue, typed, type Value } from '../value.ts';
import { extreme } from './conditional.ts';
import { type Argument, type Call, scalar, simple } from './define.ts';
import { backwards } from './string.ts';

export function elementType({ type }: Value): DataType {
  return type.kind === 'array' ? type.element : VOID;
}

/** Spark widens numbers and dates to match an array's elements, but never reads text as either. */
export function matchingType({ name }: Call, a: DataType, b: DataType): DataType {
  const isOne = (kind: string) => (a.kind === kind) !== (b.kind === kind);
  const isLoose = [
    'array_contains',
    'array_position',
    'array_remove',
    'map_contains_key',
    'map_zip_with',
  ].includes(name);
  const isMixed = (isOne('string') || (isOne('decimal') && !isLoose)) && !isOne('void');
  if (isMixed)
    throw invalid(
      `${name} cannot match ${typeName(a)} with ${typeName(b)}.`,
      'Cast one to the type of the other.',
    );
  return commonType([a, b], `The arguments of ${name}`);
}

const hasNull = (list: string) => `list_count(${list}) < len(${list})`;

export function sorted(array: Value, descending: boolean, nulls: 'FIRST' | 'LAST'): Value {
  const [type, order] = [elementType(array), `'${descending ? 'DESC' : 'ASC'}', 'NULLS ${nulls}'`];
  requireComparable(type);
  if (!isNested(type)) return { sql: `list_sort(${array.sql}, ${order})`, type: array.type };
  return {
    sql: `list_select(${array.sql}, list_grade_up(${mapList(array.sql, (sql) => sortable({ sql, type }))}, ${order}))`,
    type: array.type,
  };
}

function elementAt(call: Call, container: Value, index: Value): Value {
  const { type } = container;
  if (type.kind === 'map') {
    // Unlike map[key], it widens the keys, so 1.9 does not find 1.
    const key =
      isNumeric(type.key) && isNumeric(index.type)
        ? commonType([type.key, index.type], 'The keys')
        : type.key;
    return elementOf(cast(container, { ...type, key }, call), index, call.timeZone);
  }
  if (!isIntegral(index.type) && index.type.kind !== 'void' && index.type.kind !== 'string')
    throw invalid(`The index of an array must be an int, not ${typeName(index.type)}.`);
  const [list, at] = [container.sql, cast(index, INT, call).sql];
  const outside = fail`The index ${at} is outside an array of ${`len(${list})`} elements. Use try_element_at to get NULL instead.`;
  const check = call.name === 'element_at' ? `WHEN abs(${at}) > len(${list}) THEN ${outside}` : '';
  const sql = `CASE WHEN ${at} = 0 THEN ${ifPresent([list], fail`The elements of an array count from 1.`)} ${check} ELSE list_extract(${list}, ${at}) END`;
  return { sql, type: elementType(container) };
}

function slice(_: Call, { sql: list, type }: Value, { sql: start }: Value, { sql: length }: Value): Value {
  const part = share([choose(`${start} < 0`, `len(${list}) + ${start} + 1`, as(start, LONG))], (from) =>
    choose(`${from} < 1`, '[]', `list_slice(${list}, ${from}, ${from} + ${length} - 1)`),
  );
  const error = fail`slice takes a start that is not 0, and a length that is not negative.`;
  return typed(ifPresent([list, start, length], choose(`${start} = 0 OR ${length} < 0`, error, part)), type);
}

function zipArrays(_: Call, ...arrays: Argument[]): Value {
  const row = (at: string) =>
    structValue(
      arrays.map((array, i) => [
        array.name ?? String(i),
        { sql: `list_extract(${array.sql}, ${at})`, type: elementType(array) },
      ]),
    );
  const lists = arrays.map(({ sql }) => sql);
  const rows = mapList(
    `generate_series(1, greatest(${lists.map((list) => `len(${list})`).join(', ')}))`,
    (at) => row(at).sql,
  );
  return { sql: ifPresent(lists, rows), type: arrayOf(row('at').type) };
}

/** An array and a value, cast so that the value could be an element. */
function withElement(body: (list: string, item: string, type: DataType) => Value | string) {
  return (call: Call, array: Value, value: Value) => {
    if (
      value.type.kind === 'void' &&
      ['array_contains', 'array_position', 'array_remove'].includes(call.name)
    )
      throw invalid(
        `${call.name} cannot look for NULL.`,
        'Use exists(array, x -> x IS NULL), or array_compact.',
      );
    const element = matchingType(call, elementType(array), value.type);
    const type = arrayOf(element);
    return body(cast(array, type, call).sql, cast(value, element, call).sql, type);
  };
}

function withArray(body: (a: string, b: string, type: DataType) => Value | string) {
  return (call: Call, a: Value, b: Value) => {
    const type = arrayOf(matchingType(call, elementType(a), elementType(b)));
    requireComparable(type);
    return body(cast(a, type, call).sql, cast(b, type, call).sql, type);
  };
}

const holds = (list: string, item: string) => `list_position(${list}, ${item}) IS NOT NULL`;

/** Keeps the first of each value, in order. DuckDB's list_distinct does neither that nor keep a null. */
function distinct(list: string): string {
  return share([list], (all) =>
    filterList(all, (item, position) => `list_position(${all}, ${item}) = ${position}`),
  );
}

/** The distinct elements of one array that pass a test against another. */
function distinctWhere(test: (other: string, item: string) => string) {
  return withArray((a, b, type) => {
    const kept = filterList(distinct(a), (item) => test(b, item));
    return typed(ifPresent([b], kept), type);
  });
}

function insert(call: Call, array: Value, { sql: position }: Value, value: Value): Value | string {
  return withElement((list, item, type) => {
    const result = share(
      [choose(`${position} < 0`, `len(${list}) + ${position} + 1`, `${position} - 1`)],
      (before) => {
        const early = `list_resize([${item}], 1 - ${before}) || ${list}`;
        const later = `list_resize(${list}, ${before}) || [${item}] || list_slice(${list}, ${before} + 1, len(${list}))`;
        return choose(`${before} < 0`, early, later);
      },
    );
    return typed(
      ifPresent(
        [list, position],
        choose(`${position} = 0`, fail`The elements of an array count from 1.`, result),
      ),
      type,
    );
  })(call, array, value);
}

export const arrays = [
  scalar('array(...values?: any): array', 'An array of the values.', ({ timeZone }, ...args) => {
    const { type, values } = unify(args, 'The elements of an array', timeZone);
    return values.length > 0
      ? { sql: `[${values.map(({ sql }) => sql).join(', ')}]`, type: arrayOf(type) }
      : typed('[]', arrayOf(VOID));
  }),
  scalar(
    'size|cardinality(items: array|map): int',
    'The number of elements or entries.',
    (_, { sql, type }) => `${type.kind === 'map' ? 'cardinality' : 'len'}(${sql})`,
  ),
  simple('array_size(array: array): int', 'The number of elements.', (list) => `len(${list})`),
  scalar(
    'element_at(items: array|map, index: any): any',
    'An element, from 1 or from the end if negative, or the value for a key.',
    elementAt,
  ),
  scalar(
    'try_element_at(items: array|map, index: any): any',
    'As element_at, but NULL outside the array.',
    elementAt,
  ),
  scalar(
    'get(array: array, index: int): any',
    'An element, from 0, or NULL outside the array.',
    (_, array, { sql: at }) => ({
      sql: choose(`${at} >= 0`, `list_extract(${array.sql}, ${as(at, LONG)} + 1)`),
      type: elementType(array),
    }),
  ),
  scalar('array_compact(array: array): array', 'The array without its NULLs.', (_, { sql, type }) => ({
    sql: filterList(sql, (item) => `${item} IS NOT NULL`),
    type,
  })),
  scalar('array_max(array: array): any', 'The largest element.', (_, array) =>
    extreme('max', array.sql, { type: elementType(array) }),
  ),
  scalar('array_min(array: array): any', 'The smallest element.', (_, array) =>
    extreme('min', array.sql, { type: elementType(array) }),
  ),
  simple(
    'array_join(array: array<string>, separator: string, forNull?: string): string',
    'The elements as one text. NULLs are left out unless given a stand-in.',
    (list, separator, filler?: string) =>
      filler
        ? ifPresent(
            [filler],
            joinEach(list, separator, (item) => `coalesce(${item}, ${filler})`),
          )
        : joined(list, separator),
  ),
  scalar(
    'array_repeat(value: any, count: int): array',
    'An array of one value, repeated.',
    (_, value, count) =>
      typed(
        mapList(`range(${count.sql})`, () => value.sql),
        arrayOf(value.type),
      ),
  ),
  scalar(
    'sort_array(array: array, ascending: boolean = true): array',
    'The array in order, with NULLs as the smallest.',
    (_, array, ascending) => {
      const order = ascending.constant();
      if (order === null) return nullOf(array.type);
      return order === 'true' ? sorted(array, false, 'FIRST') : sorted(array, true, 'LAST');
    },
  ),
  scalar('reverse(value: string|array): string|array', 'Text or an array, backwards.', (_, { sql, type }) =>
    sameType(type, STRING)
      ? { sql: backwards(sql), type }
      : typed(ifPresent([sql], `list_reverse(${sql})`), type),
  ),
  scalar(
    'shuffle(array: array): array',
    'The array in a random order.',
    (_, { sql, type }) => ({
      sql: `list_select(${sql}, list_grade_up(${mapList(sql, () => 'random()')}))`,
      type,
    }),
    { volatile: true },
  ),
  scalar(
    'slice(array: array, start: int, length: int): array',
    'Part of an array, from 1. A negative start counts from the end.',
    slice,
  ),
  scalar('flatten(arrays: array): array', 'One array from an array of arrays.', (_, array) => {
    if (elementType(array).kind !== 'array')
      throw invalid(`flatten takes an array of arrays, not ${typeName(array.type)}.`);
    return { sql: choose(`NOT ${hasNull(array.sql)}`, `flatten(${array.sql})`), type: elementType(array) };
  }),
  scalar(
    'arrays_zip(...arrays: array): array',
    'An array of structs, with the nth elements of the arrays in the nth.',
    zipArrays,
  ),
  scalar(
    'array_contains(array: array, value: any): boolean',
    'Whether an array holds a value.',
    withElement((list, item) =>
      ifPresent(
        [list, item],
        `CASE WHEN ${holds(list, item)} THEN true WHEN NOT ${hasNull(list)} THEN false END`,
      ),
    ),
  ),
  scalar(
    'array_position(array: array, value: any): bigint',
    'Where a value first is, from 1, or 0.',
    withElement((list, item) => ifPresent([list, item], `coalesce(list_position(${list}, ${item}), 0)`)),
  ),
  scalar(
    'array_remove(array: array, value: any): array',
    'The array without a value.',
    withElement((list, item, type) => {
      const others = filterList(list, (other) => `${other} IS DISTINCT FROM ${item}`);
      return typed(ifPresent([item], others), type);
    }),
  ),
  scalar(
    'array_append(array: array, value: any): array',
    'The array with a value at its end.',
    withElement((list, item, type) => typed(ifPresent([list], `list_append(${list}, ${item})`), type)),
  ),
  scalar(
    'array_prepend(array: array, value: any): array',
    'The array with a value at its start.',
    withElement((list, item, type) => typed(ifPresent([list], `list_prepend(${item}, ${list})`), type)),
  ),
  scalar(
    'array_insert(array: array, position: int, value: any): array',
    'The array with a value put in at a position, from 1.',
    insert,
  ),
  scalar('array_distinct(array: array): array', 'The first of each value.', (_, { sql, type }) => ({
    sql: distinct(sql),
    type,
  })),
  scalar(
    'array_union(a: array, b: array): array',
    'The distinct elements of both.',
    withArray((a, b, type) => typed(ifPresent([a, b], distinct(`list_concat(${a}, ${b})`)), type)),
  ),
  scalar(
    'array_intersect(a: array, b: array): array',
    'The distinct elements that are in both.',
    distinctWhere(holds),
  ),
  scalar(
    'array_except(a: array, b: array): array',
    'The distinct elements of a that are not in b.',
    distinctWhere((b, item) => `NOT ${holds(b, item)}`),
  ),
  scalar(
    'arrays_overlap(a: array, b: array): boolean',
    'Whether two arrays share an element.',
    withArray((a, b) =>
      ifPresent(
        [a, b],
        `CASE WHEN list_has_any(${a}, ${b}) THEN true WHEN len(${a}) * len(${b}) = 0 OR NOT (${hasNull(a)} OR ${hasNull(b)}) THEN false END`,
      ),
    ),
  ),
];
