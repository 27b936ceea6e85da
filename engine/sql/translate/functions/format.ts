import { unsupported } from '../../../core/errors.ts';
import {
  DOUBLE,
  isFloating,
  isIntegral,
  isNumeric,
  STRING,
  TIMESTAMP,
  typeName,
} from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { cast } from '../cast/cast.ts';
import { withoutExponent } from '../cast/from-text.ts';
import { toText } from '../cast/to-text.ts';
import { isDatetime } from '../coercion.ts';
import { widthOf } from '../expression/arithmetic.ts';
import { roundedDigits, type Rounding } from '../rounding.ts';
import { share } from '../share.ts';
import { formatTime } from '../time/format.ts';
import { as, choose, invalid, type Value } from '../value.ts';
import { type Argument, type Call, scalar } from './define.ts';
import { base64, decodeBytes } from './encoding.ts';

function withCommas(digits: string): string {
  return String.raw`ltrim(reverse(regexp_replace(reverse(${digits}), '(\d{3})', '\1,', 'g')), ',')`;
}

/** A number's size, without its sign, to a fixed number of places. `plain` has no exponent. */
function fixed(plain: string, places: number, mode: Rounding, isGrouped: boolean): string {
  return share([`CAST(abs(${roundedDigits(plain, places, mode)}) AS VARCHAR)`], (digits) => {
    const whole = choose(
      `length(${digits}) <= ${places}`,
      `'0'`,
      `left(${digits}, length(${digits}) - ${places})`,
    );
    const fraction = places > 0 ? ` || '.' || right(repeat('0', ${places}) || ${digits}, ${places})` : '';
    return `(${isGrouped ? withCommas(whole) : whole}${fraction})`;
  });
}

const plainText = ({ sql, type }: Value) =>
  isFloating(type) ? withoutExponent(as(as(sql, DOUBLE), STRING)) : as(sql, STRING);
const isNegative = ({ sql, type }: Value) => (isFloating(type) ? `signbit(${sql})` : `${sql} < 0`);

function formatNumber(_: Call, value: Value, format: Argument): string {
  const written = format.constant();
  const simple = format.type.kind === 'string' ? /^(#+,)?#*0(?:\.(0+))?$/.exec(written ?? '') : undefined;
  if (written === null || Number(written) < 0) return 'NULL';
  if (simple === null || (simple?.[1] && !/,##0/.test(written)))
    throw unsupported(`The number format ${written}`, {
      hint: `Use a number of places, or a format like '#,##0.00'.`,
    });
  const places = simple ? (simple[2]?.length ?? 0) : Number(written);
  const isGrouped = !simple || simple[1] !== undefined;
  const size = fixed(plainText(value), places, 'half-even', isGrouped);
  const sign = choose(isNegative(value), `'-'`, `''`);
  if (!isFloating(value.type)) return `${sign} || ${size}`;
  // Java looks at the double itself to settle what its digits show as a tie.
  const exact = fixed(`format('{:.${places}f}', ${as(value.sql, DOUBLE)})`, places, 'half-even', isGrouped);
  const { sql } = value;
  return `CASE WHEN isnan(${sql}) THEN 'NaN' WHEN isinf(${sql}) THEN ${sign} || '∞' WHEN abs(${sql}) < 1e${14 - places} THEN ${sign} || ${exact} ELSE ${sign} || ${size} END`;
}

interface Specifier {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly conversion: string;
}

function formatNumeric(value: Value, { flags, width, precision = 6, conversion }: Specifier): string {
  const { sql, type } = value;
  const fits = conversion === 'f' ? isFloating(type) : isIntegral(type);
  if (!fits) throw invalid(`%${conversion} cannot format ${typeName(type)}.`, 'Cast the value, or use %s.');
  const bits = `CAST(CAST(${sql} AS HUGEINT) & ${(1n << BigInt(widthOf(type))) - 1n} AS UBIGINT)`;
  const isUnsigned = conversion === 'x' || conversion === 'o';
  const size = isUnsigned
    ? `printf('%${conversion}', ${bits})`
    : fixed(plainText(value), conversion === 'f' ? precision : 0, 'half-up', flags.includes(','));
  const sign = isUnsigned ? `''` : choose(isNegative(value), `'-'`, text(/[+ ]/.exec(flags)?.[0] ?? ''));
  const zeros = (digits: string) =>
    `(${sign} || repeat('0', ${width} - length(${sign} || ${digits})) || ${digits})`;
  const shown = flags.includes('0') ? share([size], zeros) : `${sign} || ${size}`;
  return isFloating(type)
    ? `CASE WHEN isnan(${sql}) THEN 'NaN' WHEN isinf(${sql}) THEN ${sign} || 'Infinity' ELSE ${shown} END`
    : shown;
}

function formatOne(value: Value, specifier: Specifier): string {
  const { conversion, precision } = specifier;
  const cut = (sql: string) => (precision === undefined ? sql : `left(${sql}, ${precision})`);
  if (conversion === 'b')
    return cut(
      as(
        value.type.kind === 'boolean' ? `coalesce(${value.sql}, false)` : `${value.sql} IS NOT NULL`,
        STRING,
      ),
    );
  if (value.type.kind === 'void') return cut(`'null'`);
  if (conversion !== 's') return `coalesce(${formatNumeric(value, specifier)}, ${cut(`'null'`)})`;
  if (isNumeric(value.type) || value.type.kind === 'string' || value.type.kind === 'boolean')
    return cut(`coalesce(${toText(value, 'UTC')}, 'null')`);
  throw unsupported(`%s for ${typeName(value.type)}, which Spark prints as its inner form,`, {
    hint: 'Cast the value to a string.',
  });
}

function formatString(_: Call, format: Argument, ...values: Value[]): string {
  const written = format.constant();
  if (written === null) return 'NULL';
  let next = 0;
  const parts = [...written.matchAll(/%(?:(\d+)\$)?([-+ 0,]*)(\d*)(?:\.(\d+))?([^]?)|[^%]+/g)].map(
    ([part, index, flags = '', width, precision, letter]) => {
      if (letter === undefined) return text(part);
      if (part === '%%' || part === '%n') return text(letter === 'n' ? '\n' : '%');
      if (!/[sSbBdxXof]/.test(letter))
        throw unsupported(`The format ${part}`, { hint: 'Use %s, %d, %f, %x, %o or %b.' });
      const value = values[index ? Number(index) - 1 : next++];
      if (!value) throw invalid(`There is no argument for ${part}.`);
      const conversion = letter.toLowerCase();
      const shown = formatOne(value, {
        flags,
        width: Number(width),
        precision: precision ? Number(precision) : undefined,
        conversion,
      });
      const cased = letter === conversion ? `(${shown})` : `upper(${shown})`;
      return width
        ? share(
            [cased],
            (sql) =>
              `${flags.includes('-') ? 'rpad' : 'lpad'}(${sql}, CAST(greatest(length(${sql}), ${width}) AS INTEGER), ' ')`,
          )
        : cased;
    },
  );
  return [`''`, ...parts].join(' || ');
}

function toChar(call: Call, value: Value, format: Argument): string {
  const written = format.constant();
  if (written === null) return 'NULL';
  if (isDatetime(value.type)) return formatTime(cast(value, TIMESTAMP, call).sql, written, call.timeZone);
  if (value.type.kind !== 'binary')
    throw unsupported(`${call.name} of a number`, { hint: 'Use format_number or format_string.' });
  const kind = written.toLowerCase();
  return kind === 'hex'
    ? `hex(${value.sql})`
    : kind === 'base64'
      ? base64(value.sql)
      : decodeBytes(value.sql, kind);
}

export const formats = [
  scalar(
    'format_number(x: numeric, places: int|string): string',
    'A number with commas between thousands, and halves rounded to even.',
    formatNumber,
  ),
  scalar(
    'format_string|printf(format: string, ...values?: any): string',
    'Fills in %s, %d, %f, %x, %o and %b, as Java does.',
    formatString,
  ),
  scalar(
    'to_char|to_varchar(value: any, format: string): string',
    'A date or timestamp by a pattern, or bytes as hex, base64 or utf-8.',
    toChar,
  ),
];
