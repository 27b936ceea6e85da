import { unsupported } from '../../../core/errors.ts';
import { decimalOf, isFloating, isIntegral, isNumeric, LONG } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { isDatetime } from '../coercion.ts';
import {
  arithmetic,
  divide,
  numericOperands,
  type Operator,
  shift,
  signed,
  widthOf,
} from '../expression/arithmetic.ts';
import { round, roundedType, roundExact } from '../rounding.ts';
import { share, shareValues } from '../share.ts';
import { amountOf, intervalFrom } from '../time/intervals.ts';
import { as, choose, fail, ifPresent, invalid, NAN, typed, type Value } from '../value.ts';
import { type Argument, type Call, scalar, simple } from './define.ts';

function placesOf(places: Argument): number | undefined {
  const written = places.constant();
  return written === null ? undefined : Math.max(-300, Math.min(300, Number(written)));
}

function toward(mode: 'floor' | 'ceiling') {
  return ({ timeZone }: Call, value: Value, scale?: Argument): Value => {
    const { sql, type } = value;
    if (scale) {
      const places = placesOf(scale);
      if (places === undefined) throw invalid('The scale must not be NULL.');
      const exact = isFloating(type)
        ? cast(value, type.kind === 'float' ? decimalOf(14, 7) : decimalOf(30, 15), { timeZone })
        : value;
      return roundExact(exact, places, mode, roundedType(exact.type, places));
    }
    if (type.kind === 'decimal')
      return typed(`${mode}(${sql})`, type.scale === 0 ? type : roundedType(type, 0));
    if (isIntegral(type)) return typed(sql, LONG);
    const clamped = `CASE WHEN isnan(${sql}) THEN 0 WHEN ${sql} > 0 THEN 9223372036854775807 WHEN ${sql} < 0 THEN -9223372036854775808 END`;
    return typed(`coalesce(TRY_CAST(${mode}(${sql}) AS BIGINT), ${clamped})`, LONG);
  };
}

function attempt(operator: Operator) {
  return ({ timeZone }: Call, left: Value, right: Value): Value => {
    const isTimely = [left, right].some(({ type }) => isDatetime(type) || type.kind === 'interval');
    const divides = operator === '/' || operator === '%';
    const [a, b] = isTimely ? [left, right] : numericOperands(operator, left, right, timeZone);
    return shareValues(
      [a, divides && isNumeric(b.type) ? { ...b, sql: `nullif(${b.sql}, 0)` } : b],
      (x, y) => {
        const { sql, type } =
          divides && !isTimely ? divide(operator, x, y) : arithmetic(operator, x, y, timeZone);
        // DuckDB allows no error of ours inside try. Those that are left here do not concern overflow.
        return { sql: sql.includes('error(') ? sql : `try(${sql})`, type };
      },
    );
  };
}

function widthBucket(value: string, low: string, high: string, count: string): string {
  const isValid = `${count} > 0 AND NOT isnan(${value}) AND isfinite(${low}) AND isfinite(${high}) AND ${low} <> ${high}`;
  const inside = `CAST(trunc(${count} * (${value} - ${low}) / (${high} - ${low})) AS BIGINT) + 1`;
  const direction = `sign(${high} - ${low})`;
  return choose(
    isValid,
    `CASE WHEN (${value} - ${low}) * ${direction} < 0 THEN 0 WHEN (${value} - ${high}) * ${direction} >= 0 THEN ${count} + 1 ELSE ${inside} END`,
  );
}

function absolute(_: Call, value: Value): Value {
  return value.type.kind === 'interval'
    ? intervalFrom(`abs(${amountOf(value)})`, value.type)
    : { sql: `abs(${value.sql})`, type: value.type };
}

function unseeded(sql: string) {
  return (seed?: string) => {
    if (seed)
      throw unsupported('A seed for random numbers', {
        hint: 'Leave it out, or use hash or xxhash64 of a key for numbers that repeat.',
      });
    return sql;
  };
}

const infix = (symbol: string) => ({ shownAs: (args: readonly string[]) => `(${args.join(` ${symbol} `)})` });

const INFINITY = `CAST('inf' AS DOUBLE)`;
const capitals = {
  shownAs: (args: readonly string[], name: string) => `${name.toUpperCase()}(${args.join(', ')})`,
};

/** A function of one double. */
function real(name: string, summary: string, body = (x: string) => `${name}(${x})`) {
  return simple(`${name}(x: double): double`, summary, body, capitals);
}

/** Where DuckDB fails outside a function's domain, Java gives NaN. */
function partial(name: string, summary: string, outside: (x: string) => string) {
  return real(name, summary, (x) => choose(outside(x), NAN, `${name}(${x})`));
}

const unbounded = (x: string) => `NOT isfinite(${x})`;
const beyondOne = (x: string) => `abs(${x}) > 1`;
const periodic = (x: string, sql: string) => choose(unbounded(x), NAN, sql);
const javaLog = (sql: string) =>
  share(
    [sql],
    (x) => `CASE WHEN ${x} > 0 THEN ln(${x}) WHEN ${x} = 0 THEN -${INFINITY} WHEN ${x} < 0 THEN ${NAN} END`,
  );
const logarithm = (name: string) => (x: string) => choose(`${x} > 0`, `${name}(${x})`);

export const math = [
  scalar('abs(x: numeric|interval): numeric|interval', 'The size of a number, without its sign.', absolute),
  scalar(
    'negative(x: numeric|interval): numeric|interval',
    'The number with its sign turned.',
    ({ timeZone }, x) => signed('-', x, timeZone),
  ),
  scalar('positive(x: numeric|interval): numeric|interval', 'The number itself.', (_, x) => x, {
    shownAs: ([x]) => `(+ ${x})`,
  }),
  simple(
    'sign|signum(x: double): double',
    '-1, 0 or 1.',
    (x) => choose(`isnan(${x}) OR ${x} = 0`, x, `sign(${x})`),
    { shownAs: ([x], name) => `${name === 'sign' ? name : 'SIGNUM'}(${x})` },
  ),
  scalar(
    'sign|signum(span: interval): double',
    '-1, 0 or 1 for an interval.',
    (_, span) => `sign(${amountOf(span)})`,
  ),
  scalar(
    'round(x: numeric, places: int = 0): numeric',
    'Rounds, with halves away from zero.',
    (_, x, places) => round(x, placesOf(places), 'half-up'),
  ),
  scalar(
    'bround(x: numeric, places: int = 0): numeric',
    'Rounds, with halves to the even neighbour.',
    (_, x, places) => round(x, placesOf(places), 'half-even'),
  ),
  scalar('floor(x: numeric, places?: int): numeric', 'Rounds down.', toward('floor'), {
    shownAs: (args) => `${args[1] ? 'floor' : 'FLOOR'}(${args.join(', ')})`,
  }),
  scalar('ceil|ceiling(x: numeric, places?: int): numeric', 'Rounds up.', toward('ceiling'), {
    shownAs: (args, name) => `${args[1] || name !== 'ceil' ? name : 'CEIL'}(${args.join(', ')})`,
  }),
  simple('rint(x: double): double', 'The nearest whole number, with halves to the even one.', (x) =>
    choose(`abs(${x} - trunc(${x})) = 0.5`, `2 * round(${x} / 2)`, `round(${x})`),
  ),
  scalar('mod(a: any, b: any): numeric', 'The remainder, with the sign of a.', ({ timeZone }, a, b) =>
    arithmetic('%', a, b, timeZone),
  ),
  scalar('pmod(a: any, b: any): numeric', 'The remainder, made positive.', ({ timeZone }, a, b) =>
    arithmetic('pmod', a, b, timeZone),
  ),
  scalar(
    'div(a: any, b: any): bigint',
    'The whole part of a quotient.',
    ({ timeZone }, a, b) => arithmetic('div', a, b, timeZone),
    infix('div'),
  ),
  scalar('try_add(a: any, b: any): any', 'The sum, or NULL on overflow.', attempt('+')),
  scalar('try_subtract(a: any, b: any): any', 'The difference, or NULL on overflow.', attempt('-')),
  scalar('try_multiply(a: any, b: any): any', 'The product, or NULL on overflow.', attempt('*')),
  scalar('try_divide(a: any, b: any): any', 'The quotient, or NULL for a divisor of zero.', attempt('/')),
  scalar('try_mod(a: any, b: any): numeric', 'The remainder, or NULL for a divisor of zero.', attempt('%')),
  simple('factorial(n: int): bigint', 'n! for n from 0 to 20, or else NULL.', (n) =>
    choose(`${n} BETWEEN 0 AND 20`, `factorial(${n})`),
  ),
  simple(
    'width_bucket(x: double, low: double, high: double, buckets: bigint): bigint',
    'Which of several equal buckets a number falls in.',
    widthBucket,
  ),
  simple(
    'rand|random(seed?: bigint): double',
    'A random number from 0 up to 1. A seed is refused.',
    unseeded('random()'),
    { volatile: true },
  ),
  simple(
    'randn(seed?: bigint): double',
    'A random number from the standard normal distribution.',
    unseeded('sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())'),
    { volatile: true },
  ),
  simple(
    'pow|power(x: double, y: double): double',
    'x to the power y.',
    (x, y) => choose(`abs(${x}) = 1 AND NOT isfinite(${y})`, NAN, `pow(${x}, ${y})`),
    { shownAs: (args, name) => `${name === 'pow' ? name : 'POWER'}(${args.join(', ')})` },
  ),
  partial('sqrt', 'The square root.', (x) => `${x} < 0`),
  real('cbrt', 'The cube root.'),
  real('exp', 'e to the power x.'),
  real('expm1', 'exp(x) - 1, precise near zero.', (x) =>
    choose(`abs(${x}) < 1`, `2 * tanh(${x} / 2) / (1 - tanh(${x} / 2))`, `exp(${x}) - 1`),
  ),
  simple('ln(x: double): double', 'The natural logarithm, or NULL unless x is positive.', logarithm('ln')),
  simple(
    'log(base: double, x?: double): double',
    'The logarithm to a base. With one argument, the natural one.',
    (base, x?: string) => (x ? `${logarithm('ln')(x)} / ${logarithm('ln')(base)}` : logarithm('ln')(base)),
    { shownAs: (args) => `LOG(${args[1] ? '' : 'E(), '}${args.join(', ')})` },
  ),
  real('log10', 'The logarithm to base 10.', logarithm('log10')),
  real('log2', 'The logarithm to base 2.', (x) => `${logarithm('ln')(x)} / ln(2)`),
  real(
    'log1p',
    'ln(1 + x), precise near zero.',
    (x) => `CASE WHEN abs(${x}) < 0.5 THEN 2 * atanh(${x} / (2 + ${x})) WHEN ${x} > -1 THEN ln(1 + ${x}) END`,
  ),
  simple(
    'hypot(x: double, y: double): double',
    'The length of the hypotenuse.',
    (x, y) =>
      share(
        [
          `pow(2, CASE WHEN greatest(abs(${x}), abs(${y})) > 1e150 THEN -600 WHEN greatest(abs(${x}), abs(${y})) < 1e-150 THEN 600 ELSE 0 END)`,
        ],
        (k) =>
          ifPresent(
            [x, y],
            choose(
              `isinf(${x}) OR isinf(${y})`,
              INFINITY,
              `sqrt(pow(${x} * ${k}, 2) + pow(${y} * ${k}, 2)) / ${k}`,
            ),
          ),
      ),
    capitals,
  ),
  partial('sin', 'The sine of an angle in radians.', unbounded),
  partial('cos', 'The cosine.', unbounded),
  partial('tan', 'The tangent.', unbounded),
  real('cot', 'The cotangent.', (x) => periodic(x, `1 / tan(${x})`)),
  real('sec', 'The secant.', (x) => periodic(x, `1 / cos(${x})`)),
  real('csc', 'The cosecant.', (x) => periodic(x, `1 / sin(${x})`)),
  partial('asin', 'The angle whose sine is x.', beyondOne),
  partial('acos', 'The angle whose cosine is x.', beyondOne),
  real('atan', 'The angle whose tangent is x.'),
  simple(
    'atan2(y: double, x: double): double',
    'The angle of the point (x, y).',
    (y, x) => `atan2(${choose(`${y} = 0`, '0', y)}, ${choose(`${x} = 0`, '0', x)})`,
    capitals,
  ),
  real('sinh', 'The hyperbolic sine.'),
  real('cosh', 'The hyperbolic cosine.'),
  real('tanh', 'The hyperbolic tangent.'),
  real('asinh', 'The inverse hyperbolic sine.', (x) =>
    choose(`isinf(${x})`, x, javaLog(`(${x} + sqrt(${x} * ${x} + 1))`)),
  ),
  real('acosh', 'The inverse hyperbolic cosine.', (x) =>
    choose(`abs(${x}) < 1`, NAN, javaLog(`(${x} + sqrt(${x} * ${x} - 1))`)),
  ),
  real(
    'atanh',
    'The inverse hyperbolic tangent.',
    (x) =>
      `CASE WHEN abs(${x}) < 1 THEN atanh(${x}) WHEN abs(${x}) = 1 THEN ${x} * ${INFINITY} WHEN abs(${x}) > 1 THEN ${NAN} END`,
  ),
  real('degrees', 'Radians as degrees.'),
  real('radians', 'Degrees as radians.'),
  simple('pi(): double', 'The number π.', () => 'pi()', capitals),
  simple('e(): double', 'The base of natural logarithms.', () => `'${Math.E}'`, capitals),
  scalar('shiftleft(x: int|bigint, bits: int): int|bigint', 'Shifts bits to the left.', (_, x, bits) =>
    shift('<<', x, bits.sql),
  ),
  scalar(
    'shiftright(x: int|bigint, bits: int): int|bigint',
    'Shifts bits to the right, keeping the sign.',
    (_, x, bits) => shift('>>', x, bits.sql),
  ),
  scalar(
    'shiftrightunsigned(x: int|bigint, bits: int): int|bigint',
    'Shifts bits to the right, filling with zeros.',
    (_, x, bits) => shift('>>>', x, bits.sql),
  ),
  simple(
    'bit_count(x: integral|boolean): int',
    'How many bits are set, out of 64.',
    (x) => `bit_count(${as(x, LONG)})`,
  ),
  scalar(
    'bit_get|getbit(x: integral, position: int): tinyint',
    'The bit at a position, from 0 on the right.',
    (_, x, { sql: at }) => {
      const width = widthOf(x.type);
      return choose(
        `${at} < 0 OR ${at} >= ${width}`,
        ifPresent([x.sql], fail`There is no bit at position ${at}.`),
        `(${as(x.sql, LONG)} >> ${at}) & 1`,
      );
    },
  ),
];
