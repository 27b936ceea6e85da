import { unsupported } from '../core/errors.ts';
import { BINARY, BOOLEAN, type DataType, isNumeric, typeName } from '../core/types.ts';
import { fractional, numberReader } from './numbers.ts';
import type { Typing } from './options.ts';
import { arrayReader, AS_TEXT, mapReader, type Reader, scalarReader, structReader } from './readers.ts';
import { formatReader, timeReader } from './times.ts';

/**
 * A type that was inferred is held to strictly, so that a later `007` or a longer fraction is refused. A type
 * that the user declared takes whatever means a value of it.
 */
export interface Strictness {
  readonly strict: boolean;
}

export const BASE64 = scalarReader(BINARY, (sql) => `TRY(from_base64(${sql}))`);

export function booleanReader({ strict }: Strictness): Reader {
  return scalarReader(BOOLEAN, (sql) =>
    strict
      ? `CASE lower(${sql}) WHEN 'true' THEN true WHEN 'false' THEN false END`
      : `TRY_CAST(${sql} AS BOOLEAN)`,
  );
}

/** The reader for a type. Nested values are JSON, and bytes are base64, as Spark writes them. */
export function readerFor(type: DataType, typing: Typing, strictness: Strictness): Reader {
  if (isNumeric(type)) return numberReader(type, fractional(typing.decimal ?? '.', strictness), strictness);
  const inner = (child: DataType) => readerFor(child, typing, strictness);
  switch (type.kind) {
    case 'string':
      return AS_TEXT;
    case 'boolean':
      return booleanReader(strictness);
    case 'binary':
      return BASE64;
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz': {
      const format = type.kind === 'date' ? typing.dateFormat : typing.timestampFormat;
      return format ? formatReader(type, format) : timeReader(type, typing.dateOrder, strictness);
    }
    case 'array':
      return arrayReader(inner(type.element));
    case 'struct':
      return structReader(type.fields.map((f) => ({ name: f.name, keys: [f.name], reader: inner(f.type) })));
    default:
      if (type.kind === 'map' && type.key.kind === 'string') return mapReader(inner(type.value));
      throw unsupported(`Reading ${typeName(type)} from text`);
  }
}
