import { arrayOf, type DataType } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { requireComparable } from '../expression/comparison.ts';
import { filterList, share } from '../share.ts';
import { choose, fail, ifPresent, invalid, typed, type Value } from '../value.ts';
import { elementType, hasNull, matchingType } from './array.ts';
import { type Call, scalar } from './define.ts';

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

export const arraySearches = [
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
    withElement((list, item, type) =>
      typed(
        ifPresent(
          [item],
          filterList(list, (other) => `${other} IS DISTINCT FROM ${item}`),
        ),
        type,
      ),
    ),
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
    withArray((a, b, type) =>
      typed(
        ifPresent(
          [b],
          filterList(distinct(a), (item) => holds(b, item)),
        ),
        type,
      ),
    ),
  ),
  scalar(
    'array_except(a: array, b: array): array',
    'The distinct elements of a that are not in b.',
    withArray((a, b, type) =>
      typed(
        ifPresent(
          [b],
          filterList(distinct(a), (item) => `NOT ${holds(b, item)}`),
        ),
        type,
      ),
    ),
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
