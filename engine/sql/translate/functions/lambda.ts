import { arrayOf, BOOLEAN, type DataType, INT, sameType, typeName } from '../../../core/types.ts';
import { duckType } from '../../../duck/types.ts';
import { cast } from '../cast/cast.ts';
import { widerType } from '../coercion.ts';
import { filterList, foldList, mapList, share } from '../share.ts';
import { as, choose, fail, ifPresent, invalid, typed, type Value } from '../value.ts';
import { elementType, matchingType, sorted } from './array.ts';
import { type Argument, type Call, scalar } from './define.ts';
import { makeMap, mapType } from './map.ts';

/** Maps a list, and tells the type that `body` gave. */
function mapValues(
  list: string,
  body: (item: string, position: string) => Value,
): { sql: string; element: DataType } {
  let element: DataType = BOOLEAN;
  const sql = mapList(list, (item, position) => {
    const value = body(item, position);
    element = value.type;
    return value.sql;
  });
  return { sql, element };
}

/** A lambda over an element, and over its index too if it has two parameters. */
function onElement(array: Value, body: Argument) {
  return (sql: string, position: string) =>
    body.apply({ sql, type: elementType(array) }, ...(body.arity > 1 ? [typed(`${position} - 1`, INT)] : []));
}

function onEntry(map: Value, body: Argument) {
  const { key, value } = mapType(map);
  return (entry: string) =>
    body.apply({ sql: `${entry}.key`, type: key }, { sql: `${entry}.value`, type: value });
}

function test({ name }: Call, { sql, type }: Value): string {
  if (type.kind === 'boolean' || type.kind === 'void') return as(sql, BOOLEAN);
  throw invalid(`The lambda of ${name} must give a boolean, not ${typeName(type)}.`);
}

/** `exists` and `forall`, in three-valued logic. */
function quantify(call: Call, array: Value, body: Argument): string {
  const decisive = call.name === 'exists';
  const answers = mapList(array.sql, (sql) => test(call, body.apply({ sql, type: elementType(array) })));
  return share(
    [answers],
    (all) =>
      `CASE WHEN list_contains(${all}, ${decisive}) THEN ${decisive} WHEN list_count(${all}) = len(${all}) THEN ${!decisive} END`,
  );
}

function reduce(call: Call, array: Value, start: Value, merge: Argument, finish?: Argument): Value {
  const { type } = start;
  const folded = foldList(array.sql, start.sql, duckType(type), (state, item) => {
    const next = merge.apply({ sql: state, type }, { sql: item, type: elementType(array) });
    if (sameType(widerType(next.type, type) ?? next.type, type)) return cast(next, type, call).sql;
    throw invalid(
      `The lambda of ${call.name} gives ${typeName(next.type)}, and its start is ${typeName(type)}.`,
      'Cast the start to that type.',
    );
  });
  const { sql, element } = mapValues(
    `[${folded}]`,
    (state) => finish?.apply({ sql: state, type }) ?? { sql: state, type },
  );
  return { sql: ifPresent([array.sql], `${sql}[1]`), type: element };
}

/** A stable sort: each element's place is the number of elements that go before it. */
function sortBy(call: Call, array: Value, comparator?: Argument): Value {
  if (!comparator) return sorted(array, false, 'LAST');
  const type = elementType(array);
  const places = mapList(array.sql, (item, position) => {
    const earlier = filterList(array.sql, (other, at) => {
      const order = comparator.apply({ sql: other, type }, { sql: item, type });
      if (order.type.kind !== 'integer')
        throw invalid(`The lambda of ${call.name} must give an int, not ${typeName(order.type)}.`);
      return `${at} <> ${position} AND coalesce(${order.sql}, ${choose(`${at} <> ${position}`, fail`The lambda of array_sort gave NULL.`)}) < CAST(${at} < ${position} AS INTEGER)`;
    });
    return `len(${earlier})`;
  });
  return { sql: `list_select(${array.sql}, list_grade_up(${places}))`, type: array.type };
}

function zipWith(_: Call, a: Value, b: Value, body: Argument): Value {
  const at = (array: Value, position: string) => ({
    sql: `list_extract(${array.sql}, ${position})`,
    type: elementType(array),
  });
  const { sql, element } = mapValues(
    `generate_series(1, greatest(len(${a.sql}), len(${b.sql})))`,
    (position) => body.apply(at(a, position), at(b, position)),
  );
  return { sql: ifPresent([a.sql, b.sql], sql), type: arrayOf(element) };
}

function zipMaps(call: Call, a: Value, b: Value, body: Argument): Value {
  const key = matchingType(call, mapType(a).key, mapType(b).key);
  const widened = (map: Value) => cast(map, { ...mapType(map), key }, call).sql;
  const [left, right] = [widened(a), widened(b)];
  const keys = `list_concat(map_keys(${left}), ${filterList(`map_keys(${right})`, (item) => `NOT map_contains(${left}, ${item})`)})`;
  const values = mapValues(keys, (sql) => {
    const of = (map: string, original: Value) => ({
      sql: `map_extract_value(${map}, ${sql})`,
      type: mapType(original).value,
    });
    return body.apply({ sql, type: key }, of(left, a), of(right, b));
  });
  const { sql, type } = makeMap(keys, values.sql, key, values.element);
  return { sql: ifPresent([left, right], sql), type };
}

export const lambdas = [
  scalar(
    'transform(array: array, change: lambda): array',
    'Changes each element: x -> …, or (x, index) -> ….',
    (_, array, body) => {
      const { sql, element } = mapValues(array.sql, onElement(array, body));
      return typed(sql, arrayOf(element));
    },
  ),
  scalar(
    'filter(array: array, keep: lambda): array',
    'The elements that pass a test.',
    (call, array, body) => ({
      sql: filterList(array.sql, (item, position) => test(call, onElement(array, body)(item, position))),
      type: array.type,
    }),
  ),
  scalar('exists(array: array, test: lambda): boolean', 'Whether any element passes a test.', quantify),
  scalar('forall(array: array, test: lambda): boolean', 'Whether every element passes a test.', quantify),
  scalar(
    'aggregate|reduce(array: array, start: any, merge: lambda, finish?: lambda): any',
    'Folds an array into one value: (total, x) -> ….',
    reduce,
  ),
  scalar(
    'array_sort(array: array, compare?: lambda): array',
    'The array in order with NULLs last, or by (a, b) -> a negative, zero or positive int.',
    sortBy,
  ),
  scalar(
    'zip_with(a: array, b: array, merge: lambda): array',
    'Merges two arrays, element by element.',
    zipWith,
  ),
  scalar(
    'transform_keys(map: map, change: lambda): map',
    'Changes each key: (key, value) -> ….',
    (_, map, body) => {
      const keys = mapValues(`map_entries(${map.sql})`, onEntry(map, body));
      return makeMap(keys.sql, `map_values(${map.sql})`, keys.element, mapType(map).value);
    },
  ),
  scalar(
    'transform_values(map: map, change: lambda): map',
    'Changes each value: (key, value) -> ….',
    (_, map, body) => {
      const values = mapValues(`map_entries(${map.sql})`, onEntry(map, body));
      return makeMap(`map_keys(${map.sql})`, values.sql, mapType(map).key, values.element);
    },
  ),
  scalar(
    'map_filter(map: map, keep: lambda): map',
    'The entries that pass a test: (key, value) -> ….',
    (call, map, body) =>
      typed(
        `map_from_entries(${filterList(`map_entries(${map.sql})`, (entry) => test(call, onEntry(map, body)(entry)))})`,
        map.type,
      ),
  ),
  scalar(
    'map_zip_with(a: map, b: map, merge: lambda): map',
    'Merges two maps by key: (key, a, b) -> ….',
    zipMaps,
  ),
];
