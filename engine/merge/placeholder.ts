import { findField } from '../core/schema.ts';
import { type DataType, digitsOf, isNumeric, type Schema } from '../core/types.ts';
import { ident, text } from '../duck/quote.ts';
import { duckType } from '../duck/types.ts';
import type { Rule } from './rule.ts';

// PostgreSQL does not log a large (TOAST) value that an update left alone. Debezium sends a placeholder for it, in a
// form that suits the column's type: see its class UnchangedToastedPlaceholder.

export const PLACEHOLDER = '__debezium_unavailable_value';
const BYTES = [...Buffer.from(PLACEHOLDER)];
/** Without schemas, bytes stay in base64. */
const BASE64 = Buffer.from(PLACEHOLDER).toString('base64');
/** Java's UUID.nameUUIDFromBytes of the text. */
const UUID = 'b68a35a7-17ad-35b3-af2a-ae46edb4545a';

const ELEMENTS = [PLACEHOLDER, BASE64, UUID];
/** An hstore comes as JSON text by default, and so does an array that is read as text. */
const TEXTS = [
  PLACEHOLDER,
  BASE64,
  ...[{ [PLACEHOLDER]: PLACEHOLDER }, BYTES, ...ELEMENTS.map((one) => [one])].map((one) =>
    JSON.stringify(one),
  ),
];

/** `Rule.unchangedWhen` for Debezium's events, unwrapped or flattened. */
export function debeziumPlaceholders(columns: Schema): Rule['unchangedWhen'] {
  return Object.fromEntries(
    columns.flatMap(({ name, type }) => {
      const test = isPlaceholder(ident(name), type);
      return test ? [[name, test]] : [];
    }),
  );
}

/** SQL for a value that `debeziumPlaceholders` knows. Undefined for a type that cannot hold one. */
export function placeholderOf(type: DataType): string | undefined {
  if (type.kind === 'string') return text(PLACEHOLDER);
  if (type.kind === 'binary') return `encode(${text(PLACEHOLDER)})`;
  if (type.kind !== 'array') return undefined;
  const { element } = type;
  const fromBytes = (value: (byte: number) => string) => `[${BYTES.map(value).join()}]::${duckType(type)}`;
  if (element.kind === 'date') return fromBytes((byte) => `DATE '1970-01-01' + ${byte}`);
  if (element.kind === 'timestamp') return fromBytes((byte) => `make_timestamptz(${byte})`);
  if (element.kind === 'timestamp_ntz') return fromBytes((byte) => `make_timestamp(${byte})`);
  if (isNumeric(element)) return (digitsOf(element)?.whole ?? Infinity) >= 3 ? fromBytes(String) : undefined;
  return element.kind === 'string' || element.kind === 'binary' ? `[${placeholderOf(element)}]` : undefined;
}

function isPlaceholder(sql: string, type: DataType): string | undefined {
  switch (type.kind) {
    case 'string':
      return `list_contains([${TEXTS.map(text).join()}], ${sql})`;
    case 'binary':
      return `${sql} = encode('${PLACEHOLDER}')`;
    case 'map':
      return type.key.kind === 'string' ? `map_keys(${sql}) = ['${PLACEHOLDER}']` : undefined;
    case 'struct':
      // Without schemas, an hstore that comes as a map is inferred as a struct.
      return findField(type.fields, PLACEHOLDER) && `struct_extract(${sql}, '${PLACEHOLDER}') IS NOT NULL`;
    case 'array':
      return isPlaceholderArray(sql, type.element);
    default:
      return undefined;
  }
}

/** Text and bytes hold it as one element. Numbers, and the dates and times written as numbers, hold a byte each. */
function isPlaceholderArray(sql: string, element: DataType): string | undefined {
  const holdsBytes = (number: string) =>
    `(len(${sql}) = ${BYTES.length} AND list_transform(${sql}, lambda _hp_element: ${number}) = [${BYTES.join()}])`;
  if (isNumeric(element)) return holdsBytes('_hp_element::DOUBLE');
  switch (element.kind) {
    case 'string':
      return `(len(${sql}) = 1 AND ${sql}[1] IN (${ELEMENTS.map(text).join()}))`;
    case 'binary':
      return `${sql} = [encode('${PLACEHOLDER}')]`;
    case 'date':
      return holdsBytes("_hp_element - DATE '1970-01-01'");
    case 'timestamp':
    case 'timestamp_ntz':
      return `(${holdsBytes('epoch_us(_hp_element)')} OR ${holdsBytes('epoch_ms(_hp_element)')})`;
    default:
      return undefined;
  }
}
