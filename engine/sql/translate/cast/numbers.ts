import {
  type DataType,
  decimalOf,
  DOUBLE,
  isFloating,
  isIntegral,
  LONG,
  STRING,
} from '../../../core/types.ts';
import { SECOND, UNIT_SIZES } from '../../../duck/interval.ts';
import { duckType } from '../../../duck/types.ts';
import { asDecimal } from '../coercion.ts';
import { fromUnscaled, roundedQuotient, tenTo, tryRescale, unscaled } from '../decimal.ts';
import { share } from '../share.ts';
import { amountOf, intervalFrom, smallestUnit } from '../time/intervals.ts';
import { epochSeconds } from '../time/zones.ts';
import { as, choose, type Value } from '../value.ts';
import type { Conversion } from './cast.ts';
import { decimalFromText } from './from-text.ts';

/** A double holds every decimal of this many digits, so one division converts it exactly. */
const EXACT_DIGITS = 15;

export function toNumber(value: Value, to: DataType): Conversion {
  const { sql, type: from } = value;
  if (from.kind === 'boolean')
    return toNumber({ sql: `CAST(${sql} AS TINYINT)`, type: { kind: 'byte' } }, to);
  if (from.kind === 'timestamp') {
    if (isIntegral(to)) return toNumber({ sql: epochSeconds(sql), type: LONG }, to);
    return toNumber({ sql: `(epoch_us(${sql}) / ${SECOND})`, type: DOUBLE }, to);
  }
  if (from.kind === 'interval') {
    const unit = smallestUnit(from);
    if (unit === 'second') return toNumber(fromUnscaled(amountOf(value), decimalOf(19, 6)), to);
    return toNumber({ sql: `(${amountOf(value)} // ${UNIT_SIZES[unit]})`, type: LONG }, to);
  }
  if (isFloating(to)) return { sure: toFloating(value, to) };
  if (isFloating(from)) {
    if (to.kind !== 'decimal') return { attempt: truncated(sql, to) };
    // Spark rounds the digits that it would print.
    return { attempt: decimalFromText(as(as(sql, DOUBLE), STRING), to) };
  }
  const [source, target] = [asDecimal(from), asDecimal(to)];
  const room = target.precision - target.scale - (source.precision - source.scale);
  if (isIntegral(to)) {
    if (isIntegral(from) && room >= 0) return { sure: as(sql, to) };
    return { attempt: `TRY_CAST(${source.scale > 0 ? `trunc(${sql})` : sql} AS ${duckType(to)})` };
  }
  return room >= 0 && target.scale >= source.scale
    ? { sure: as(sql, to) }
    : { attempt: tryRescale(sql, source, target) };
}

function toFloating({ sql, type: from }: Value, to: DataType): string {
  if (from.kind === 'decimal' && (from.precision > EXACT_DIGITS || to.kind === 'float'))
    return as(as(sql, STRING), to);
  if (from.kind !== 'double' || to.kind === 'double') return as(sql, to);
  return `coalesce(TRY_CAST(${sql} AS FLOAT), CAST(${sql} * CAST('inf' AS DOUBLE) AS FLOAT))`;
}

function truncated(sql: string, to: DataType): string {
  const attempt = `TRY_CAST(trunc(${sql}) AS ${duckType(to)})`;
  // The largest long has no double of its own, and Java takes the next one up for it.
  return to.kind === 'long'
    ? choose(`${sql} = 9223372036854775808e0`, '9223372036854775807', attempt)
    : attempt;
}

export function fromNumber(value: Value, to: DataType): Conversion {
  if (to.kind === 'boolean') return { sure: `(${value.sql} <> 0)` };
  if (to.kind === 'timestamp') return { attempt: `make_timestamptz(${microsOfSeconds(value)})` };
  const unit = smallestUnit(to);
  const scaled = (size: number) =>
    roundedQuotient(`(${unscaled(value)} * ${size})`, tenTo(asDecimal(value.type).scale));
  return {
    sure: intervalFrom(unit === 'second' ? scaled(SECOND) : `${scaled(1)} * ${UNIT_SIZES[unit]}`, to).sql,
  };
}

/** Null where it does not fit a BIGINT. */
export function microsOfSeconds(value: Value): string {
  if (isFloating(value.type)) return `TRY_CAST(trunc(${as(value.sql, DOUBLE)} * ${SECOND}) AS BIGINT)`;
  const { scale } = asDecimal(value.type);
  const shift = scale > 6 ? `// ${tenTo(scale - 6)}` : `* ${tenTo(6 - scale)}`;
  return share([unscaled(value)], (digits) => `TRY_CAST(${digits} ${shift} AS BIGINT)`);
}
