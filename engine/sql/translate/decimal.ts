/**
 * Spark computes decimals exactly and rounds half up. DuckDB divides in floating point, and overflows where
 * Spark gives up scale, so those cases work on the unscaled digits, as 128-bit integers.
 */
import { decimalOf, type DecimalType } from '../../core/types.ts';
import { duckType } from '../../duck/types.ts';
import { asDecimal, MAX_PRECISION } from './coercion.ts';
import { bind, foldList, share } from './share.ts';
import { as, choose, typed, type Value } from './value.ts';

const MIN_SCALE = 6;
/** Up to here DuckDB holds a decimal in 64 bits, and will not widen it by itself. */
const NARROW = 18;

/** A result type that keeps whole digits at the cost of scale. */
function adjusted(precision: number, scale: number): DecimalType {
  if (precision <= MAX_PRECISION) return decimalOf(precision, scale);
  return decimalOf(MAX_PRECISION, Math.max(MAX_PRECISION - (precision - scale), Math.min(scale, MIN_SCALE)));
}

export function bounded(precision: number, scale: number): DecimalType {
  return decimalOf(Math.min(precision, MAX_PRECISION), Math.min(scale, MAX_PRECISION));
}

export function tenTo(power: number, type = 'HUGEINT'): string {
  return `CAST('1${'0'.repeat(power)}' AS ${type})`;
}

/** A decimal's digits without its point. */
export function unscaled({ sql, type }: Value): string {
  const { precision, scale } = asDecimal(type);
  if (scale === 0) return `CAST(${sql} AS HUGEINT)`;
  if (precision + scale > NARROW - 1) return `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') AS HUGEINT)`;
  return `CAST(CAST(${as(sql, decimalOf(NARROW, scale))} * ${10 ** scale} AS BIGINT) AS HUGEINT)`;
}

export function fromUnscaled(digits: string, type: DecimalType): Value {
  const whole = as(digits, decimalOf(MAX_PRECISION, 0));
  if (type.scale === 0) return typed(whole, type);
  const unit = as(`'0.${'1'.padStart(type.scale, '0')}'`, decimalOf(type.scale, type.scale));
  return typed(`${whole} * ${unit}`, type);
}

/** Division of HUGEINTs that rounds half away from zero. Dividing 128 bits is slow, so 64 are used where they do. */
export function roundedQuotient(dividend: string, divisor: string): string {
  return share([dividend, divisor], (a, b) => {
    const raised = `abs(${a}) + (abs(${b}) >> 1)`;
    const narrow = `TRY_CAST(${raised} AS BIGINT) // TRY_CAST(abs(${b}) AS BIGINT)`;
    return `(sign(${a}) * sign(${b}) * coalesce(${narrow}, (${raised}) // abs(${b})))`;
  });
}

export function addDecimals(operator: '+' | '-', left: Value, right: Value): Value {
  const [a, b] = [asDecimal(left.type), asDecimal(right.type)];
  const scale = Math.max(a.scale, b.scale);
  const precision = Math.max(a.precision - a.scale, b.precision - b.scale) + scale + 1;
  const [exact, type] = [bounded(precision, scale), adjusted(precision, scale)];
  if (precision <= MAX_PRECISION + 1 && type.scale === scale) {
    return typed(`${as(left.sql, exact)} ${operator} ${as(right.sql, exact)}`, type);
  }
  // The operands may not fit one type, so their whole parts and their fractions are added apart.
  const sql = share([left.sql, right.sql], (x, y) => {
    const part = (n: string) => `CAST(trunc(${n}) AS HUGEINT)`;
    const fraction = (n: string, of: DecimalType) =>
      `${unscaled({ sql: n, type: of })} % ${tenTo(of.scale)} * ${tenTo(scale - of.scale)}`;
    const fractions = `(${fraction(x, a)} ${operator} ${fraction(y, b)})`;
    const wholes = `(${part(x)} ${operator} ${part(y)}) * ${tenTo(type.scale)}`;
    const dropped = tenTo(scale - type.scale);
    return share([fractions], (f) =>
      share([`(${wholes} + ${f} // ${dropped})`, `(${f} % ${dropped} * 2)`], (kept, rest) => {
        const up = `${rest} > ${dropped} OR (${rest} = ${dropped} AND ${kept} >= 0)`;
        const down = `${rest} < -${dropped} OR (${rest} = -${dropped} AND ${kept} <= 0)`;
        return `(${kept} + CASE WHEN ${up} THEN 1 WHEN ${down} THEN -1 ELSE 0 END)`;
      }),
    );
  });
  return fromUnscaled(sql, type);
}

export function multiplyDecimals(left: Value, right: Value): Value {
  const [a, b] = [asDecimal(left.type), asDecimal(right.type)];
  const [precision, scale] = [a.precision + b.precision + 1, a.scale + b.scale];
  const type = adjusted(precision, scale);
  if (type.scale === scale) {
    const widened = decimalOf(precision > NARROW ? MAX_PRECISION : a.precision, a.scale);
    return typed(`${as(left.sql, widened)} * ${as(right.sql, b)}`, type);
  }
  const product = share([unscaled(left), unscaled(right)], (x, y) => {
    const size = (n: string) => `CAST(abs(${n}) AS UHUGEINT)`;
    return `(sign(${x}) * sign(${y}) * CAST(${wideProduct(size(x), size(y), scale - type.scale)} AS HUGEINT))`;
  });
  return fromUnscaled(product, type);
}

/** A product of up to 76 digits, rounded to lose the last `dropped`. It is long multiplication in base 10^19. */
function wideProduct(left: string, right: string, dropped: number): string {
  const ten = (power: number) => tenTo(power, 'UHUGEINT');
  const half = (power: number) => `${ten(power)} // CAST(2 AS UHUGEINT)`;
  const base = ten(19);
  const split = (whole: string, body: (high: string, low: string) => string) =>
    share([whole], (n) => bind(`(${n} // ${base})`, (high) => body(high, `(${n} - ${high} * ${base})`)));
  return split(left, (a1, a0) =>
    split(right, (b1, b0) =>
      split(`(${a0} * ${b0})`, (carry, lowest) =>
        split(`(${a1} * ${b0} + ${a0} * ${b1} + ${carry})`, (overflow, middle) => {
          const high = `(${a1} * ${b1} + ${overflow})`;
          if (dropped > 38) return `((${high} + ${half(dropped - 38)}) // ${ten(dropped - 38)})`;
          return `(${high} * ${ten(38 - dropped)} + (${middle} * ${base} + ${lowest} + ${half(dropped)}) // ${ten(dropped)})`;
        }),
      ),
    ),
  );
}

function quotientType(a: DecimalType, b: DecimalType): DecimalType {
  const scale = Math.max(MIN_SCALE, a.scale + b.precision + 1);
  return adjusted(a.precision - a.scale + b.scale + scale, scale);
}

/** The divisor is not zero. */
export function divideDecimals(left: Value, right: Value, to?: DecimalType): Value {
  const [a, b] = [asDecimal(left.type), asDecimal(right.type)];
  const type = to ?? quotientType(a, b);
  const shift = type.scale - a.scale + b.scale;
  const digits = share([unscaled(left), unscaled(right)], (x, y) => {
    if (shift >= MAX_PRECISION) return longDivision(x, y, shift);
    const direct = roundedQuotient(`(${x} * ${tenTo(shift)})`, y);
    if (a.precision + shift <= MAX_PRECISION) return direct;
    return choose(`abs(${x}) < ${tenTo(MAX_PRECISION - shift)}`, direct, longDivision(x, y, shift));
  });
  return fromUnscaled(digits, type);
}

/** `x * 10^shift / y`, a digit at a time. Ten times a remainder may not fit, so it is taken as twice five times. */
function longDivision(x: string, y: string, shift: number): string {
  const size = (n: string) => `CAST(abs(${n}) AS UHUGEINT)`;
  const n = (value: number) => `CAST(${value} AS UHUGEINT)`;
  return share([size(x), size(y)], (a, b) => {
    const times = (state: string, factor: string) =>
      // Five times is twice, twice more, and once.
      share([`(${state}.r * ${n(2)})`], (twice) => {
        const rest = `(${twice} % ${b} * ${n(2)} + ${state}.r)`;
        const double = `{'q': ${state}.q * ${n(2)} + ${twice} // ${b}, 'r': ${twice} % ${b}}`;
        const fivefold = `{'q': ${state}.q * ${n(5)} + ${twice} // ${b} * ${n(2)} + ${rest} // ${b}, 'r': ${rest} % ${b}}`;
        return choose(`${factor} % 2 = 0`, double, fivefold);
      });
    const start = `{'q': ${a} // ${b}, 'r': ${a} % ${b}}`;
    const end = foldList(`range(${shift * 2})`, start, 'STRUCT(q UHUGEINT, r UHUGEINT)', times);
    const rounded = share([end], (last) => {
      const roundsUp = `struct_extract(${last}, 'r') * ${n(2)} >= ${b}`;
      return `(CAST(struct_extract(${last}, 'q') AS HUGEINT) + CAST(${roundsUp} AS INTEGER))`;
    });
    return `(sign(${x}) * sign(${y}) * ${rounded})`;
  });
}

/** Both operands at one scale, for `%` and DIV. */
export function aligned(left: Value, right: Value): [left: string, right: string, remainder: DecimalType] {
  const [a, b] = [asDecimal(left.type), asDecimal(right.type)];
  const scale = Math.max(a.scale, b.scale);
  const type = adjusted(Math.min(a.precision - a.scale, b.precision - b.scale) + scale, scale);
  return [
    `(${unscaled(left)} * ${tenTo(scale - a.scale)})`,
    `(${unscaled(right)} * ${tenTo(scale - b.scale)})`,
    type,
  ];
}

/** A decimal as another, or null where it does not fit. */
export function tryRescale(sql: string, from: DecimalType, to: DecimalType): string {
  // Rounding comes first, because DuckDB's cast lets 9.995 through as a DECIMAL(3,2).
  return `TRY_CAST(${to.scale < from.scale ? `round(${sql}, ${to.scale})` : sql} AS ${duckType(to)})`;
}
