import { unsupported } from '../../../core/errors.ts';
import {
  arrayOf,
  type AtomicKind,
  type DataType,
  decimalOf,
  type Field,
  mapOf,
  structOf,
} from '../../../core/types.ts';
import { commentText, type Cursor, identifier, syntaxError, wholeNumber } from './cursor.ts';
import { unitRange } from './interval.ts';

const ATOMIC: Readonly<Record<string, AtomicKind>> = {
  BOOLEAN: 'boolean',
  TINYINT: 'byte',
  BYTE: 'byte',
  SMALLINT: 'short',
  SHORT: 'short',
  INT: 'integer',
  INTEGER: 'integer',
  BIGINT: 'long',
  LONG: 'long',
  FLOAT: 'float',
  REAL: 'float',
  DOUBLE: 'double',
  STRING: 'string',
  BINARY: 'binary',
  DATE: 'date',
  TIMESTAMP: 'timestamp',
  TIMESTAMP_LTZ: 'timestamp',
  TIMESTAMP_NTZ: 'timestamp_ntz',
  VARIANT: 'variant',
  VOID: 'void',
};

export function dataType(c: Cursor): DataType {
  const kind = ATOMIC[c.spelling()];
  if (kind) {
    c.next();
    c.refuse('COLLATE');
    return { kind };
  }
  if (boundedText(c)) return { kind: 'string' };
  if (c.take('INTERVAL')) {
    const units = unitRange(c);
    return { kind: 'interval', ...(units && { units }) };
  }
  if (c.at('TIME')) throw unsupported(`The type ${c.spelling()}`, { span: c.here });
  if (c.take('DECIMAL', 'DEC', 'NUMERIC')) return decimal(c);
  if (c.at('STRUCT <>')) throw unsupported('A struct with no fields', { span: c.here });
  const container = c.choose('ARRAY', 'MAP', 'STRUCT');
  if (!container)
    c.fail('a type', 'Types include STRING, INT, BIGINT, DOUBLE, DECIMAL(10,2), DATE and TIMESTAMP.');
  c.expect('<');
  const type = c.nested(CONTENTS[container]);
  c.expect('>');
  return type;
}

const CONTENTS = {
  ARRAY: (c: Cursor): DataType => arrayOf(dataType(c)),
  STRUCT: (c: Cursor): DataType => structOf(c.list(structField)),
  MAP(c: Cursor): DataType {
    const key = dataType(c);
    c.expect(',');
    return mapOf(key, dataType(c));
  },
};

/** `CHAR(n)` or `VARCHAR(n)`, spelled as Spark records it. */
export function boundedText(c: Cursor): string | undefined {
  const word = c.choose('CHAR', 'CHARACTER', 'VARCHAR');
  if (!word) return undefined;
  if (!c.at('(')) c.fail(`a length, as in ${word}(20)`, 'STRING needs no length.');
  return `${word === 'VARCHAR' ? 'varchar' : 'char'}(${c.bracketed(wholeNumber)})`;
}

function decimal(c: Cursor): DataType {
  const { start } = c;
  const [precision = 10, scale = 0, extra] = c.at('(') ? c.bracketedList(wholeNumber) : [];
  if (precision >= 1 && precision <= 38 && scale <= precision && extra === undefined)
    return decimalOf(precision, scale);
  throw syntaxError(
    'A decimal has a precision of 1 to 38, and a scale no greater than that.',
    c.since(start),
  );
}

export function structField(c: Cursor): Field {
  const { name } = identifier(c);
  c.take(':');
  const type = dataType(c);
  const nullable = !c.take('NOT NULL');
  const comment = c.after('COMMENT', commentText);
  return { name, type, nullable, ...(comment !== undefined && { metadata: { comment } }) };
}
