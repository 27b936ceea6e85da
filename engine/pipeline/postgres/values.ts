import { type DataType, type Field, typeName } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import { text } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';

// SQL that turns PostgreSQL's text for a value into the value.

/** An element of an array: quoted, or up to the next comma. */
const ELEMENT = String.raw`(?s)"(?:[^"\\]|\\.)*"|[^,]+`;
/** Elements that every comma separates, as in most arrays. Splitting those is ten times as fast. */
const SIMPLE_ELEMENTS = String.raw`(?:[^"]|"[^",\\]*")+`;

/** SQL that stops the query at a value which its column's type cannot hold. `table` names its table. */
export function refusal(value: string, { name, type }: Field, table: string): string {
  return raise(
    'bad-data',
    `concat(${text(`The column ${name} of ${table} holds `)}, left(${value}, 80), ${text(
      `, which ${typeName(type)} cannot hold. To read the column as text, set asText => '${name}', or --as-text ${name}.`,
    )})`,
  );
}

export function valueOf(cell: string, column: Field, table: string): string {
  const { type } = column;
  const refuse = (value: string) => refusal(value, column, table);
  if (type.kind !== 'array') return scalar(cell, type, refuse);

  const inner = `${cell}[2:-2]`;
  const items = `CASE WHEN regexp_full_match(${inner}, ${text(SIMPLE_ELEMENTS)}) THEN string_split(${inner}, ',')
    ELSE regexp_extract_all(${inner}, ${text(ELEMENT)}) END`;
  const elements = `list_transform(${items}, lambda _hp_item: CASE
    WHEN contains(_hp_item, '\\') THEN regexp_replace(_hp_item[2:-2], '(?s)\\\\(.)', '\\1', 'g')
    WHEN starts_with(_hp_item, '"') THEN _hp_item[2:-2] ELSE nullif(_hp_item, 'NULL') END)`;
  // The first has several dimensions, and the second does not count from 1.
  return `CASE WHEN starts_with(${cell}, '{{') OR starts_with(${cell}, '[') THEN ${refuse(cell)}
    ELSE list_transform(${elements}, lambda _hp_element: ${scalar('_hp_element', type.element, refuse)}) END`;
}

function scalar(sql: string, type: DataType, refuse: (value: string) => string): string {
  if (type.kind === 'string') return sql;
  // Its text is \x and hex digits.
  if (type.kind === 'binary') return `from_hex(substring(${sql}, 3))`;
  return `coalesce(${tried(sql, type)}, CASE WHEN ${sql} IS NOT NULL THEN ${refuse(sql)} END)`;
}

function tried(sql: string, type: DataType): string {
  const cast = (from: string) => `TRY_CAST(${from} AS ${duckType(type)})`;
  if (type.kind !== 'date' && type.kind !== 'timestamp' && type.kind !== 'timestamp_ntz') return cast(sql);
  // PostgreSQL writes the era last, and DuckDB wants it after the day.
  return `CASE WHEN ends_with(${sql}, ' BC') THEN ${cast(`regexp_replace(${sql}[:-4], '^\\S+', '\\0 (BC)')`)} ELSE ${cast(sql)} END`;
}
