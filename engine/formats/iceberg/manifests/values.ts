import { dateValue, decimalValue, timestampValue } from '@duckdb/node-api';
import { signedInteger, twosComplement } from '../../../core/bytes.ts';
import { familyOf } from '../metadata/schema.ts';

/**
 * A partition value or a bound. Integers, dates (in days), times (in microseconds) and decimals (unscaled) are
 * bigints. Binary values and UUIDs are hex digits.
 */
export type Value = bigint | number | string | boolean;
export type Partition = readonly (Value | null)[];

const IN_HEX = ['binary', 'fixed', 'uuid'];

/** The same text for equal partitions. It is also what `partitionKey` gives in SQL, but for floating point. */
export function keyOf(partition: Partition): string {
  return JSON.stringify(partition.map((value) => (value === null ? null : String(value))));
}

/** From the text that `transformSql` gives. */
export function parseValue(type: string, digits: string): Value {
  if (type === 'boolean') return digits === 'true';
  if (type === 'string' || IN_HEX.includes(familyOf(type))) return digits;
  if (type !== 'float' && type !== 'double') return BigInt(digits);
  const number = Number(digits.replace(/inf$/, 'Infinity'));
  return type === 'float' ? Math.fround(number) : number;
}

/** Appendix D's binary form. A column may have been widened since, so the length decides. */
export function fromBytes(type: string, bytes: Buffer): Value | undefined {
  const [isNarrow, isWide] = [bytes.length === 4, bytes.length === 8];
  switch (familyOf(type)) {
    case 'string':
      return bytes.toString();
    case 'decimal':
      return signedInteger(bytes);
    case 'float':
    case 'double':
      return isNarrow ? bytes.readFloatLE() : isWide ? bytes.readDoubleLE() : undefined;
    case 'int':
    case 'long':
    case 'date':
      return isNarrow ? BigInt(bytes.readInt32LE()) : isWide ? bytes.readBigInt64LE() : undefined;
    case 'timestamp':
    case 'timestamptz':
      return isWide ? bytes.readBigInt64LE() : undefined;
    default:
      return undefined;
  }
}

export function toBytes(type: string, value: Value): Buffer {
  if (typeof value === 'boolean') return Buffer.of(Number(value));
  if (typeof value === 'string') return Buffer.from(value, type === 'string' ? 'utf8' : 'hex');
  if (typeof value === 'bigint' && familyOf(type) === 'decimal') {
    const magnitude = value < 0n ? -value - 1n : value;
    return twosComplement(value, magnitude === 0n ? 1 : (magnitude.toString(2).length >> 3) + 1);
  }
  const bytes = Buffer.alloc(type === 'int' || type === 'date' || type === 'float' ? 4 : 8);
  if (type === 'float') bytes.writeFloatLE(Number(value));
  else if (type === 'double') bytes.writeDoubleLE(Number(value));
  else if (bytes.length === 4) bytes.writeInt32LE(Number(value));
  else bytes.writeBigInt64LE(BigInt(value));
  return bytes;
}

/** Texts compare by code point, as their UTF-8 does. */
export function compareValues(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return Number(a > b) - Number(a < b);
}

/** Text that DuckDB casts to the value's column. */
export function asText(type: string, value: Value): string {
  const family = familyOf(type);
  if (typeof value === 'string' && family === 'uuid')
    return value.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  if (typeof value === 'string' && IN_HEX.includes(family)) return value.replace(/../g, '\\x$&');
  if (typeof value !== 'bigint') return String(value);
  if (family === 'decimal') return String(decimalValue(value, 38, Number(/(\d+)\s*\)$/.exec(type)?.[1])));
  if (family === 'date') return String(dateValue(Number(value)));
  if (family === 'time') return String(timestampValue(value)).slice('1970-01-01 '.length);
  if (family === 'timestamp') return String(timestampValue(value));
  return family === 'timestamptz' ? `${String(timestampValue(value))}+00` : String(value);
}
