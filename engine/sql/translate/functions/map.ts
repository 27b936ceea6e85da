import {
  arrayOf,
  type DataType,
  field,
  mapOf,
  type MapType,
  STRING,
  structOf,
  typeName,
  VOID,
} from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { requireComparable, unify } from '../expression/comparison.ts';
import { mapList, share } from '../share.ts';
import {
  choose,
  fail,
  ifPresent,
  invalid,
  membersOf,
  structValue,
  typed,
  type Value,
  zip,
} from '../value.ts';
import { elementType, matchingType } from './array.ts';
import { type Argument, type Call, scalar } from './define.ts';
import { splitByRegex } from './regex.ts';

export function mapType({ type }: Value): MapType {
  return type.kind === 'map' ? type : mapOf(VOID, VOID);
}

/** DuckDB refuses a null or repeated key, as Spark does. */
export function makeMap(keys: string, values: string, key: DataType, value: DataType): Value {
  requireComparable(key);
  return typed(`map(${keys}, ${values})`, mapOf(key, value));
}

function pairsOf({ name }: Call, args: readonly Argument[]): [Argument, Argument][] {
  if (args.length % 2 === 1) throw invalid(`${name} takes pairs of arguments, and has ${args.length}.`);
  return zip(
    args.filter((_, i) => i % 2 === 0),
    args.filter((_, i) => i % 2 === 1),
  );
}

function map(call: Call, ...args: Argument[]): Value {
  const pairs = pairsOf(call, args);
  const side = (at: 0 | 1) => pairs.map((pair) => pair[at]);
  const keys = unify(side(0), 'The keys of a map', call.timeZone);
  const items = unify(side(1), 'The values of a map', call.timeZone);
  const list = (values: readonly Value[]) => `[${values.map(({ sql }) => sql).join(', ')}]`;
  return makeMap(list(keys.values), list(items.values), keys.type, items.type);
}

function namedStruct(call: Call, ...args: Argument[]): Value {
  return structValue(
    pairsOf(call, args).map(([key, value]) => {
      const name = key.type.kind === 'string' ? key.constant() : null;
      if (name === null) throw invalid('The names in named_struct must be constant text.');
      return [name, value];
    }),
  );
}

function fromEntries(_: Call, entries: Value): Value {
  const parts = (sql: string) => membersOf({ sql, type: elementType(entries) }).map(([, part]) => part);
  const [key, value, extra] = parts('entry');
  if (!key || !value || extra)
    throw invalid(`map_from_entries takes an array of structs of two fields, not ${typeName(entries.type)}.`);
  const column = (at: number) => mapList(entries.sql, (entry) => parts(entry)[at]?.sql ?? '');
  const { sql, type } = makeMap(column(0), column(1), key.type, value.type);
  return { sql: choose(`list_count(${entries.sql}) = len(${entries.sql})`, sql), type };
}

function concatMaps({ timeZone }: Call, ...args: Value[]): Value {
  if (args.length === 0) return makeMap('[]', '[]', STRING, STRING);
  const { type, values } = unify(args, 'The arguments of map_concat', timeZone);
  const maps = values.map(({ sql }) => sql);
  return typed(
    ifPresent(maps, `map_from_entries(flatten([${maps.map((sql) => `map_entries(${sql})`).join(', ')}]))`),
    type,
  );
}

function textToMap(_: Call, { sql }: Value, between: Argument, within: Argument): string {
  const pairs = mapList(
    `CAST(${splitByRegex(sql, between, -1)} AS VARCHAR[])`,
    (pair) => `CAST(${splitByRegex(pair, within, 2)} AS VARCHAR[])`,
  );
  return share(
    [pairs],
    (all) => `map(${mapList(all, (pair) => `${pair}[1]`)}, ${mapList(all, (pair) => `${pair}[2]`)})`,
  );
}

export const maps = [
  scalar('map(...keysAndValues?: any): map', 'A map from keys and values in turn.', map),
  scalar(
    'map_from_arrays(keys: array, values: array): map',
    'A map from an array of keys and one of values.',
    (_, keys, values) => {
      const { sql, type } = makeMap(keys.sql, values.sql, elementType(keys), elementType(values));
      return {
        sql: choose(
          `len(${keys.sql}) <> len(${values.sql})`,
          fail`The keys and the values of a map differ in number.`,
          sql,
        ),
        type,
      };
    },
  ),
  scalar(
    'map_from_entries(entries: array): map',
    'A map from an array of structs of a key and a value.',
    fromEntries,
  ),
  scalar(
    'map_concat(...maps?: map): map',
    'One map with the entries of all. A repeated key is an error.',
    concatMaps,
  ),
  scalar(
    `str_to_map(text: string, between: string = ',', within: string = ':'): map<string,string>`,
    'A map from text, split by two regular expressions.',
    textToMap,
  ),
  scalar('map_keys(map: map): array', 'The keys.', (_, value) =>
    typed(`map_keys(${value.sql})`, arrayOf(mapType(value).key)),
  ),
  scalar('map_values(map: map): array', 'The values.', (_, value) =>
    typed(`map_values(${value.sql})`, arrayOf(mapType(value).value)),
  ),
  scalar('map_entries(map: map): array', 'The entries, as structs of key and value.', (_, value) =>
    typed(
      `map_entries(${value.sql})`,
      arrayOf(structOf([field('key', mapType(value).key), field('value', mapType(value).value)])),
    ),
  ),
  scalar('map_contains_key(map: map, key: any): boolean', 'Whether a map has a key.', (call, value, key) => {
    const type = matchingType(call, mapType(value).key, key.type);
    const keys = cast(
      { sql: `map_keys(${value.sql})`, type: arrayOf(mapType(value).key) },
      arrayOf(type),
      call,
    );
    return `list_contains(${keys.sql}, ${cast(key, type, call).sql})`;
  }),
  scalar(
    'named_struct(...namesAndValues: any): struct',
    'A struct from names and values in turn. struct(a, b AS c) makes one from columns.',
    namedStruct,
  ),
];
