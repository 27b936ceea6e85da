import { DATE, type DataType, STRING, structOf, TIMESTAMP } from '../../core/types.ts';
import { typeText } from '../../sql/metadata.ts';
import { quoteString } from '../../sql/syntax/names.ts';
import { isFunction } from '../parsing.ts';
import { type Args, asBoolean, byName, each, own, refuse, type Value } from '../python/values.ts';
import { column, Column, constant, directed, DIRECTIONS, expression, when } from './column.ts';
import { asSchema, SparkType } from './types.ts';

/**
 * PySpark takes text for a column's name, except in the places marked `v` here, where it is a value. The last
 * letter goes for any further arguments. A function that is in neither table is understood only without text after its first argument.
 */
const PLACES: Readonly<Record<string, string>> = {
  ...each(
    'concat coalesce greatest least struct array hash xxhash64 datediff date_diff months_between nvl nvl2 ifnull nullif nanvl',
    'c',
  ),
  ...each(
    'max_by min_by create_map map_from_arrays map_concat array_union array_except array_intersect named_struct pow power pmod',
    'c',
  ),
  ...each(
    'date_add date_sub add_months make_date try_to_timestamp try_divide equal_null contains startswith endswith replace split_part',
    'c',
  ),
  ...each(
    'to_date to_timestamp date_format unix_timestamp from_unixtime from_utc_timestamp to_utc_timestamp trunc next_day',
    'cv',
  ),
  ...each(
    'regexp_replace regexp_extract split lpad rpad instr translate substring_index get_json_object json_tuple decode encode',
    'cv',
  ),
  ...each('array_contains array_join array_remove array_position element_at lag lead', 'cv'),
  ...each('concat_ws date_trunc format_string locate', 'vc'),
  ...each('raise_error', 'v'),
};

/** Names that SQL spells otherwise. */
const SPELLINGS: Readonly<Record<string, string>> = { create_map: 'map', mean: 'avg' };

/** The keywords that a function's later arguments may have. */
const KEYWORDS: Readonly<Record<string, readonly string[]>> = {
  ...each('to_date to_timestamp date_format unix_timestamp from_unixtime', ['format']),
  ...each('lag lead', ['offset', 'default']),
  ...each('round bround', ['scale']),
  sort_array: ['asc'],
};

const RESULTS: Readonly<Record<string, DataType>> = {
  ...each('current_timestamp to_timestamp', TIMESTAMP),
  ...each('current_date to_date', DATE),
  ...each('concat_ws date_format lower upper md5 sha2', STRING),
};

const listed = (args: Args) => args.flat.map((value) => column(value).sql).join(', ');

const picking = (name: string) => (args: Args) =>
  new Column(
    `${name}(${column(args.get(0, 'col')).sql}${asBoolean(args.get(1, 'ignorenulls')) ? ', true' : ''})`,
  );

const SPECIAL: Readonly<Record<string, (args: Args) => Value>> = {
  ...each('col column', (args: Args) =>
    args.get(0) instanceof Column ? args.get(0) : Column.named(args.text(0, 'col')),
  ),
  lit: (args) => constant(args.get(0, 'col')),
  expr: (args) => expression(args.get(0, 'str')),
  when: (args) => when('', args),
  broadcast: (args) => args.get(0),
  ...byName(DIRECTIONS, (direction) => (args: Args) => directed(column(args.get(0)), direction)),
  ...each('countDistinct count_distinct', (args: Args) => new Column(`count(DISTINCT ${listed(args)})`)),
  ...each('sumDistinct sum_distinct', (args: Args) => new Column(`sum(DISTINCT ${listed(args)})`)),
  first: picking('first'),
  last: picking('last'),
  struct(args) {
    const members = args.flat.map(column);
    const isNamed = members.every(({ outputName }) => outputName !== undefined && outputName !== '*');
    const fields = isNamed ? members.map(({ outputName = '' }) => ({ name: outputName })) : undefined;
    return new Column(`struct(${members.map(({ selected }) => selected).join(', ')})`, { fields });
  },
  from_json(args) {
    const schema = args.only('schema').get(1, 'schema');
    if (args.positional.length > 2) refuse('from_json with options');
    const type = schema instanceof SparkType ? schema.type : structOf(asSchema(schema));
    return new Column(`from_json(${column(args.get(0)).sql}, ${quoteString(typeText(type))})`, { type });
  },
  ...each('udf pandas_udf', () => refuse('A Python UDF')),
};

/** One of `pyspark.sql.functions`, if Headpond has it. */
export function sparkFunction(name: string): ((args: Args) => Value) | undefined {
  const spelling = own(SPELLINGS, name) ?? name;
  return (
    own(SPECIAL, name) ?? (isFunction(spelling) ? (args) => callFunction(name, spelling, args) : undefined)
  );
}

function callFunction(name: string, spelling: string, args: Args): Column {
  const keywords = own(KEYWORDS, name) ?? [];
  const places = own(PLACES, name);
  const given = args.only(...keywords).positional.length === 1 ? args.flat : [...args.positional];
  keywords.forEach((keyword, i) => {
    if (!args.named.has(keyword)) return;
    if (given.length !== i + 1) refuse(`${name} with only ${keyword}`);
    given.push(args.named.get(keyword) ?? null);
  });
  const operands = given.map((value, i) => {
    if (!places && i > 0 && typeof value === 'string') refuse(`Text as a later argument of ${name}`);
    return (places?.[i] ?? places?.at(-1)) === 'v' ? constant(value) : column(value);
  });
  // The largest of some structs has their fields, which `latest.*` then selects.
  const fields = /^(max|min)$/.test(name) ? operands[0]?.traits.fields : undefined;
  return new Column(`${spelling}(${operands.map(({ sql }) => sql).join(', ')})`, {
    type: own(RESULTS, name),
    fields,
  });
}
