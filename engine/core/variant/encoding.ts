import { HeadpondError, unsupported } from '../errors.ts';

// Parquet's Variant encoding, which Spark and Delta share: a dictionary of keys, and a value that refers to it.

export type ScalarKind =
  | 'null'
  | 'boolean'
  | 'long'
  | 'decimal'
  | 'float'
  | 'double'
  | 'string'
  | 'binary'
  | 'uuid'
  | 'date'
  | 'timestamp'
  | 'timestamp_ntz';

/** A scalar is text, so that no digit is lost. Dates are days and times are microseconds since 1970, and bytes are base64. */
export interface Scalar {
  readonly kind: ScalarKind;
  readonly text: string;
}

export type Variant =
  | Scalar
  | { readonly kind: 'array'; readonly items: readonly Variant[] }
  | { readonly kind: 'object'; readonly members: ReadonlyMap<string, Variant> };

export interface Encoded {
  readonly value: Buffer;
  readonly metadata: Buffer;
}

export const VARIANT_NULL: Scalar = { kind: 'null', text: 'null' };
/** Spark's JSON parser has the same limit. */
export const MAX_DEPTH = 1000;
/** Spark cannot read a larger one. */
const MAX_BYTES = 16 * 2 ** 20;
const VERSION = 1;
const [PRIMITIVE, SHORT_STRING, OBJECT, ARRAY] = [0, 1, 2, 3];
/** The ids of primitive types. Integers and decimals have one for each width, from the one given here. */
const ID = {
  null: 0,
  true: 1,
  false: 2,
  int8: 3,
  double: 7,
  decimal4: 8,
  date: 11,
  timestamp: 12,
  timestamp_ntz: 13,
  float: 14,
  binary: 15,
  string: 16,
  uuid: 20,
};

export function decodeVariant({ value, metadata }: Encoded): Variant {
  try {
    return readValue(value, 0, readKeys(metadata), { left: value.length }, 0);
  } catch (cause) {
    if (cause instanceof HeadpondError) throw cause;
    throw new HeadpondError('corrupt', 'A VARIANT value is damaged.', { cause });
  }
}

function slice(bytes: Buffer, start: number, length: number): Buffer {
  if (length < 0 || start + length > bytes.length) throw new RangeError('It is cut short.');
  return bytes.subarray(start, start + length);
}

function readKeys(metadata: Buffer): (id: number) => string {
  const header = metadata.readUInt8(0);
  if ((header & 15) !== VERSION) throw unsupported(`Version ${header & 15} of the VARIANT encoding`);
  const width = (header >> 6) + 1;
  const number = (place: number) => metadata.readUIntLE(1 + place * width, width);
  const count = number(0);
  return (id) => {
    if (id >= count) throw new RangeError('A key is not in the dictionary.');
    return slice(
      metadata,
      1 + (count + 2) * width + number(id + 1),
      number(id + 2) - number(id + 1),
    ).toString();
  };
}

/** Every value takes a byte of its own, so `budget` runs out only where offsets lead to the same bytes again. */
function readValue(
  bytes: Buffer,
  at: number,
  keyOf: (id: number) => string,
  budget: { left: number },
  depth: number,
): Variant {
  if (depth > MAX_DEPTH || --budget.left < 0) throw new RangeError('Its values overlap, or nest too deep.');
  const [basic, header] = [bytes.readUInt8(at) & 3, bytes.readUInt8(at) >> 2];
  if (basic === PRIMITIVE) return readPrimitive(bytes, at + 1, header);
  if (basic === SHORT_STRING) return { kind: 'string', text: slice(bytes, at + 1, header).toString() };

  const countWidth = header & (basic === OBJECT ? 16 : 4) ? 4 : 1;
  const [idWidth, offsetWidth] = [basic === OBJECT ? ((header >> 2) & 3) + 1 : 0, (header & 3) + 1];
  const count = bytes.readUIntLE(at + 1, countWidth);
  const ids = at + 1 + countWidth;
  const offsets = ids + count * idWidth;
  const values = offsets + slice(bytes, offsets, (count + 1) * offsetWidth).length;
  const items = Array.from({ length: count }, (_, i) =>
    readValue(
      bytes,
      values + bytes.readUIntLE(offsets + i * offsetWidth, offsetWidth),
      keyOf,
      budget,
      depth + 1,
    ),
  );
  if (basic === ARRAY) return { kind: 'array', items };
  return {
    kind: 'object',
    members: new Map(items.map((item, i) => [keyOf(bytes.readUIntLE(ids + i * idWidth, idWidth)), item])),
  };
}

function readPrimitive(bytes: Buffer, at: number, id: number): Scalar {
  const integer = (width: number, start = at) =>
    BigInt.asIntN(
      8 * width,
      BigInt(
        `0x${Buffer.from(slice(bytes, start, width))
          .reverse()
          .toString('hex')}`,
      ),
    );
  const sized = () => slice(bytes, at + 4, bytes.readUInt32LE(at));
  const floating = (number: number) => (Object.is(number, -0) ? '-0' : String(number));
  if (id >= ID.int8 && id < ID.double) return { kind: 'long', text: String(integer(2 ** (id - ID.int8))) };
  if (id >= ID.decimal4 && id < ID.date)
    return {
      kind: 'decimal',
      text: decimalText(integer(4 * 2 ** (id - ID.decimal4), at + 1), bytes.readUInt8(at)),
    };
  switch (id) {
    case ID.null:
      return VARIANT_NULL;
    case ID.true:
    case ID.false:
      return { kind: 'boolean', text: String(id === ID.true) };
    case ID.double:
      return { kind: 'double', text: floating(bytes.readDoubleLE(at)) };
    case ID.float:
      return { kind: 'float', text: floating(bytes.readFloatLE(at)) };
    case ID.date:
      return { kind: 'date', text: String(integer(4)) };
    case ID.timestamp:
      return { kind: 'timestamp', text: String(integer(8)) };
    case ID.timestamp_ntz:
      return { kind: 'timestamp_ntz', text: String(integer(8)) };
    case ID.binary:
      return { kind: 'binary', text: sized().toString('base64') };
    case ID.string:
      return { kind: 'string', text: sized().toString() };
    case ID.uuid:
      return {
        kind: 'uuid',
        text: slice(bytes, at, 16)
          .toString('hex')
          .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
      };
    default:
      throw new HeadpondError(
        'unsupported',
        `A VARIANT holds a value of type ${id}, such as a time of day or of nanoseconds, which is not supported.`,
      );
  }
}

/** As Spark reads it, without the zeros at the end of its fraction. */
function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const point = digits.length - scale;
  const fraction = digits.slice(point).replace(/0+$/, '');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

export function encodeVariant(variant: Variant): Encoded {
  const ids = new Map<string, number>();
  const value = writeValue(variant, (key) => ids.get(key) ?? ids.set(key, ids.size).size - 1);
  const keys = Array.from(ids.keys(), (key) => Buffer.from(key));
  const offsets = offsetsOf(keys);
  const width = widthOf(Math.max(keys.length, offsets.at(-1) ?? 0));
  const metadata = Buffer.concat([
    Buffer.of(VERSION | ((width - 1) << 6)),
    unsigned([keys.length, ...offsets], width),
    ...keys,
  ]);
  if (Math.max(value.length, metadata.length) > MAX_BYTES)
    throw new HeadpondError('limit', 'A VARIANT value may take at most 16 MiB.');
  return { value, metadata };
}

function writeValue(variant: Variant, idOf: (key: string) => number): Buffer {
  if (variant.kind !== 'array' && variant.kind !== 'object') return writeScalar(variant);
  // Readers search an object's keys by halving, and Spark compares them as UTF-16.
  const members = variant.kind === 'object' ? [...variant.members].sort(([a], [b]) => (a < b ? -1 : 1)) : [];
  const ids = members.map(([key]) => idOf(key));
  const items = variant.kind === 'object' ? members.map(([, item]) => item) : variant.items;
  const values = items.map((item) => writeValue(item, idOf));
  const offsets = offsetsOf(values);
  const isLarge = Number(values.length > 255);
  const [idWidth, offsetWidth] = [
    widthOf(ids.reduce((a, b) => Math.max(a, b), 0)),
    widthOf(offsets.at(-1) ?? 0),
  ];
  const [basic, header] =
    variant.kind === 'object' ? [OBJECT, (isLarge << 4) | ((idWidth - 1) << 2)] : [ARRAY, isLarge << 2];
  return Buffer.concat([
    Buffer.of(((header | (offsetWidth - 1)) << 2) | basic),
    unsigned([values.length], isLarge ? 4 : 1),
    unsigned(ids, idWidth),
    unsigned(offsets, offsetWidth),
    ...values,
  ]);
}

function writeScalar({ kind, text }: Scalar): Buffer {
  const primitive = (id: number, ...parts: Buffer[]) =>
    Buffer.concat([Buffer.of((id << 2) | PRIMITIVE), ...parts]);
  const sized = (id: number, bytes: Buffer) => primitive(id, unsigned([bytes.length], 4), bytes);
  switch (kind) {
    case 'null':
      return primitive(ID.null);
    case 'boolean':
      return primitive(text === 'true' ? ID.true : ID.false);
    case 'long': {
      const number = BigInt(text);
      const step = [8, 16, 32, 64].findIndex((bits) => BigInt.asIntN(bits, number) === number);
      return primitive(ID.int8 + step, signed(number, 2 ** step));
    }
    case 'decimal': {
      const { unscaled, precision, scale } = decimalParts(text);
      const step = precision <= 9 ? 0 : precision <= 18 ? 1 : 2;
      return primitive(ID.decimal4 + step, Buffer.of(scale), signed(unscaled, 4 * 2 ** step));
    }
    case 'float':
    case 'double': {
      const bytes = Buffer.alloc(kind === 'float' ? 4 : 8);
      bytes[kind === 'float' ? 'writeFloatLE' : 'writeDoubleLE'](Number(text));
      return primitive(ID[kind], bytes);
    }
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return primitive(ID[kind], signed(BigInt(text), kind === 'date' ? 4 : 8));
    case 'binary':
      return sized(ID.binary, Buffer.from(text, 'base64'));
    case 'uuid':
      return primitive(ID.uuid, Buffer.from(text.replaceAll('-', ''), 'hex'));
    case 'string': {
      const bytes = Buffer.from(text);
      return bytes.length < 64
        ? Buffer.concat([Buffer.of((bytes.length << 2) | SHORT_STRING), bytes])
        : sized(ID.string, bytes);
    }
  }
}

/** Of a number that is written without an exponent. */
export function decimalParts(text: string): { unscaled: bigint; precision: number; scale: number } {
  const [whole = '', fraction = ''] = text.split('.');
  const unscaled = BigInt(whole + fraction);
  const digits = String(unscaled).replace('-', '').length;
  return { unscaled, precision: Math.max(digits, fraction.length), scale: fraction.length };
}

function offsetsOf(parts: readonly Buffer[]): number[] {
  let end = 0;
  return [0, ...parts.map(({ length }) => (end += length))];
}

function widthOf(largest: number): number {
  return [1, 2, 3].find((width) => largest < 256 ** width) ?? 4;
}

function unsigned(numbers: readonly number[], width: number): Buffer {
  const bytes = Buffer.allocUnsafe(numbers.length * width);
  numbers.forEach((number, i) => bytes.writeUIntLE(number, i * width, width));
  return bytes;
}

function signed(number: bigint, width: number): Buffer {
  return Buffer.from(
    BigInt.asUintN(8 * width, number)
      .toString(16)
      .padStart(2 * width, '0'),
    'hex',
  ).reverse();
}
