import { required } from '../../core/errors.ts';
import {
  arrayOf,
  BINARY,
  BOOLEAN,
  type DataType,
  DATE,
  decimalOf,
  DOUBLE,
  FLOAT,
  INT,
  LONG,
  SHORT,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../core/types.ts';
import type { Connection } from './server.ts';

/** By the ids in PostgreSQL's pg_type.dat. Any other type is the text that PostgreSQL prints for it. */
const BUILT_IN: Readonly<Record<number, DataType>> = {
  16: BOOLEAN,
  17: BINARY,
  20: LONG,
  21: SHORT,
  23: INT,
  26: LONG,
  700: FLOAT,
  701: DOUBLE,
  1082: DATE,
  1114: TIMESTAMP_NTZ,
  1184: TIMESTAMP,
};
const [TEXT, VARCHAR] = [25, 1043];
export const NUMERIC = 1700;
/** Some common types whose cast to text is what they print: text, json, uuid, jsonb and numeric. Not all are. */
export const CAST_AS_PRINTED: readonly number[] = [TEXT, 114, 2950, 3802, NUMERIC];
const MOST_DIGITS = 38;

interface TypeRow {
  readonly id: number;
  /** What a domain stands for, or 0. */
  readonly base: number;
  readonly modifier: number;
  /** 0 unless it is an array that is printed with commas between braces. */
  readonly element: number;
  /** The types that its values are made of. */
  readonly parts: readonly number[];
  readonly fields: readonly string[];
  readonly labels: readonly string[];
}

export interface ColumnType {
  readonly type: DataType;
  /** The type that prints its values, which for a domain or an array is the one inside. */
  readonly printedAs: number;
  /** The labels of the enums in it, each after its id. Renaming one changes rows without a trace in the log. */
  readonly labels: readonly string[];
  /** The attributes of the composite types in it. Adding or dropping one does so too. */
  readonly fields: string;
}

const ATTRIBUTES = 'FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped';
const PARTS = `array_remove(ARRAY[typbasetype, typelem] || ARRAY(SELECT atttypid ${ATTRIBUTES} ORDER BY attnum)
  || ARRAY(SELECT rngsubtype FROM pg_range r WHERE t.oid::text IN (rngtypid::text, to_jsonb(r)->>'rngmultitypid')), 0::oid)`;

/** Looks these types up, and gives a function from one of them and its modifier to a column's type. */
export async function loadTypes(connection: Connection, ids: readonly number[], signal?: AbortSignal) {
  const rows = await connection.rows<TypeRow>(
    `WITH RECURSIVE used(oid) AS (
      SELECT unnest('{${[...new Set(ids)].join()}}'::oid[])
      UNION SELECT part FROM used JOIN pg_type t USING (oid), unnest(${PARTS}) part)
    SELECT oid AS id, typbasetype AS base, typtypmod AS modifier,
      CASE WHEN typoutput = 'array_out'::regproc AND typdelim = ',' THEN typelem ELSE 0::oid END AS element,
      to_json(${PARTS}::int8[]) AS parts, ARRAY(SELECT t.oid || ':' || attnum ${ATTRIBUTES} ORDER BY attnum) AS fields,
      ARRAY(SELECT e.oid || ':' || enumlabel FROM pg_enum e WHERE enumtypid = t.oid ORDER BY e.oid) AS labels
    FROM used JOIN pg_type t USING (oid)`,
    signal,
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  const rowOf = (id: number) => required(byId.get(id), `the type ${id}`);
  const withParts = (id: number): TypeRow[] => [rowOf(id), ...rowOf(id).parts.flatMap(withParts)];
  return function typeOf(id: number, modifier: number): ColumnType {
    const { base, element, ...own } = rowOf(id);
    if (base) return typeOf(base, own.modifier);
    if (element) {
      const inner = typeOf(element, modifier);
      return { ...inner, type: inner.type.kind === 'array' ? STRING : arrayOf(inner.type) };
    }
    const type = id === NUMERIC ? numericType(modifier) : (BUILT_IN[id] ?? STRING);
    const all = withParts(id);
    return {
      type,
      printedAs: id === VARCHAR ? TEXT : id,
      labels: all.flatMap(({ labels }) => labels),
      fields: all.flatMap(({ fields }) => fields).join(),
    };
  };
}

/** No decimal holds every value of a numeric without a precision, or with more than 38 digits, so it stays text. */
function numericType(modifier: number): DataType {
  if (modifier < 0) return STRING;
  const precision = (modifier - 4) >> 16;
  // The scale is 11 bits with a sign. It may be negative, or exceed the precision.
  const scale = (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;
  const digits = Math.max(precision, scale, precision - scale);
  return digits > MOST_DIGITS ? STRING : decimalOf(digits, Math.max(scale, 0));
}
