import type { Span } from '../../../core/errors.ts';
import {
  BINARY,
  BOOLEAN,
  BYTE,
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
  typeName,
  VOID,
} from '../../../core/types.ts';
import type { IntervalLiteral, Literal } from '../tree.ts';
import { type Cursor, string, syntaxError } from './cursor.ts';
import { atInterval, interval } from './interval.ts';

type Value = Pick<Literal, 'type' | 'text'>;

const PREFIXES: Readonly<Record<string, DataType>> = {
  DATE,
  TIMESTAMP,
  TIMESTAMP_LTZ: TIMESTAMP,
  TIMESTAMP_NTZ,
};
const INTEGRAL: Readonly<Record<string, readonly [DataType, bits: number]>> = {
  Y: [BYTE, 8],
  S: [SHORT, 16],
  L: [LONG, 64],
};

export function literal(c: Cursor): Literal | IntervalLiteral | undefined {
  if (atInterval(c)) return interval(c);
  const { start } = c;
  const found = value(c);
  return found && { kind: 'literal', ...found, span: c.since(start) };
}

export function atNegativeNumber(c: Cursor): boolean {
  return c.at('-') && c.peek(1)?.kind === 'number';
}

function value(c: Cursor): Value | undefined {
  const { start } = c;
  if (c.atString()) return { type: STRING, text: string(c) };
  if (c.peek()?.kind === 'number' || atNegativeNumber(c)) {
    return number((c.choose('-') ?? '') + c.next().text, c.since(start));
  }
  const word = c.choose('NULL', 'TRUE', 'FALSE');
  if (word) return { type: word === 'NULL' ? VOID : BOOLEAN, text: word.toLowerCase() };
  if (!c.atString(1)) return undefined;
  if (c.take('X')) {
    const digits = string(c);
    if (!/^[\da-f]*$/i.test(digits)) throw syntaxError('A binary literal takes hex digits.', c.since(start));
    return { type: BINARY, text: digits.length % 2 === 0 ? digits : `0${digits}` };
  }
  const type = PREFIXES[c.spelling()];
  if (!type) return undefined;
  c.next();
  return { type, text: string(c) };
}

function number(typed: string, span: Span): Value {
  const suffix = /(?:BD|[LSYDF])$/.exec(typed.toUpperCase())?.[0] ?? '';
  const text = typed.slice(0, typed.length - suffix.length);
  const isWhole = /^-?\d+$/.test(text) && text.length < 100;
  const fits = (bits: number) => isWhole && BigInt.asIntN(bits, BigInt(text)) === BigInt(text);
  const outOfRange = (type: DataType) =>
    syntaxError(`${text.slice(0, 50)} does not fit in ${typeName(type)}.`, span);

  const [type, bits] = INTEGRAL[suffix] ?? [];
  if (type && bits) {
    if (!fits(bits)) throw outOfRange(type);
    return { type, text: BigInt(text).toString() };
  }
  if (suffix === 'F' || suffix === 'D' || (suffix === '' && /e/i.test(text))) {
    const [floating, rounded] = suffix === 'F' ? [FLOAT, Math.fround(Number(text))] : [DOUBLE, Number(text)];
    if (!Number.isFinite(rounded)) throw outOfRange(floating);
    return { type: floating, text };
  }
  if (suffix === '' && fits(64)) return { type: fits(32) ? INT : LONG, text: BigInt(text).toString() };
  return decimal(text, span);
}

function decimal(text: string, span: Span): Value {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] =
    /^(-?)(\d*)\.?(\d*)(?:e(.+))?$/i.exec(text) ?? [];
  const shift = fraction.length - Number(exponent);
  const scale = Math.max(shift, 0);
  const digits = (whole + fraction + '0'.repeat(Math.min(scale - shift || 0, 39))).replace(/^0+/, '');
  const precision = Math.max(digits.length, scale, 1);
  if (precision > 38)
    throw syntaxError('A decimal has at most 38 digits.', span, 'End it with D for a double.');
  const padded = digits.padStart(scale + 1, '0');
  const plain = scale === 0 ? padded : `${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  return { type: decimalOf(precision, scale), text: sign + plain };
}
