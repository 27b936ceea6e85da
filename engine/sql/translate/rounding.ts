import { type DataType, DOUBLE, isFloating, isIntegral, STRING } from '../../core/types.ts';
import { withoutExponent } from './cast/from-text.ts';
import { asDecimal, MAX_PRECISION } from './coercion.ts';
import { bounded, fromUnscaled, tenTo, unscaled } from './decimal.ts';
import { share, shareValues } from './share.ts';
import { as, choose, nullOf, typed, type Value } from './value.ts';

export type Rounding = 'half-up' | 'half-even' | 'floor' | 'ceiling';

/** An integer divided by 10^dropped. */
function dropDigits(digits: string, dropped: number, mode: Rounding): string {
  const unit = tenTo(Math.min(dropped, MAX_PRECISION));
  return share([digits], (n) => {
    const [kept, rest] = [`${n} // ${unit}`, `abs(${n} % ${unit})`];
    const away = {
      'half-up': `${rest} >= ${unit} // 2`,
      'half-even': `${rest} + abs(${kept} % 2) > ${unit} // 2`,
      floor: `${n} < 0 AND ${rest} > 0`,
      ceiling: `${n} > 0 AND ${rest} > 0`,
    }[mode];
    return `(${kept} + ${choose(away, `sign(${n})`, '0')})`;
  });
}

export function roundExact(value: Value, places: number, mode: Rounding, type: DataType): Value {
  const { scale } = asDecimal(value.type);
  if (places >= scale) return typed(value.sql, type);
  if (mode === 'half-up' && places >= 0) return typed(`round(${value.sql}, ${places})`, type);
  const digits = `${dropDigits(unscaled(value), scale - places, mode)} * ${tenTo(Math.min(Math.max(-places, 0), MAX_PRECISION))}`;
  return type.kind === 'decimal' ? fromUnscaled(digits, type) : typed(digits, type);
}

/** A number written without an exponent, times 10^places, rounded to a HUGEINT. */
export function roundedDigits(number: string, places: number, mode: Rounding): string {
  return share([number], (plain) => {
    const kept = Math.max(places + 1, 0);
    const fraction = `split_part(${plain}, '.', 2)`;
    // One more digit stands for all that were cut, so that a tie is still told from just above it.
    const sticky = `CAST(rtrim(substr(${fraction}, ${kept + 1}), '0') <> '' AS INTEGER)`;
    const digits = `CAST(split_part(${plain}, '.', 1) || rpad(${fraction}, ${kept}, '0') || ${sticky} AS HUGEINT)`;
    return dropDigits(digits, kept + 1 - places, mode);
  });
}

/** A double holds the powers of ten exactly up to this one. */
const EXACT_POWERS = 22;

/** Spark rounds the digits that it would print, so 2.675 goes up although the double is a little less. */
function roundFloating({ sql, type }: Value, places: number, mode: Rounding): Value {
  const digits = roundedDigits(withoutExponent(as(as(sql, DOUBLE), STRING)), places, mode);
  const careful = choose(`abs(${sql}) < 1e${17 - places}`, as(`${digits} || 'e${-places}'`, DOUBLE), sql);
  if (places < 0 || places > EXACT_POWERS) return typed(careful, type);
  // Well away from a tie, plain arithmetic gives the same answer. Adding zero loses the sign of -0.0.
  const scaled = `(${as(sql, DOUBLE)} * 1e${places})`;
  const isClear = `abs(${scaled}) < 1e12 AND abs(${scaled} - round(${scaled})) < 0.499`;
  return typed(choose(isClear, `round(${scaled}) / 1e${places} + 0e0`, careful), type);
}

export function roundedType(type: DataType, places: number): DataType {
  const { precision, scale } = asDecimal(type);
  const whole = precision - scale + 1;
  return places < 0
    ? bounded(Math.max(whole, 1 - places), 0)
    : bounded(whole + Math.min(scale, places), Math.min(scale, places));
}

export function round(value: Value, places: number | undefined, mode: Rounding): Value {
  if (places === undefined)
    return nullOf(value.type.kind === 'decimal' ? roundedType(value.type, 0) : value.type);
  if (isFloating(value.type)) return shareValues([value], (shared) => roundFloating(shared, places, mode));
  return roundExact(
    value,
    places,
    mode,
    isIntegral(value.type) ? value.type : roundedType(value.type, places),
  );
}
