import { share } from '../share.ts';
import { choose, ifPresent, NAN } from '../value.ts';
import { simple } from './define.ts';

const INFINITY = `CAST('inf' AS DOUBLE)`;
const capitals = {
  shownAs: (args: readonly string[], name: string) => `${name.toUpperCase()}(${args.join(', ')})`,
};

/** Where DuckDB fails outside a function's domain, Java gives NaN. */
function real(name: string, summary: string, outside?: (x: string) => string) {
  const body = (x: string) => (outside ? choose(outside(x), NAN, `${name}(${x})`) : `${name}(${x})`);
  return simple(`${name}(x: double): double`, summary, body, capitals);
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

export const reals = [
  simple(
    'pow|power(x: double, y: double): double',
    'x to the power y.',
    (x, y) => choose(`abs(${x}) = 1 AND NOT isfinite(${y})`, NAN, `pow(${x}, ${y})`),
    { shownAs: (args, name) => `${name === 'pow' ? name : 'POWER'}(${args.join(', ')})` },
  ),
  real('sqrt', 'The square root.', (x) => `${x} < 0`),
  real('cbrt', 'The cube root.'),
  real('exp', 'e to the power x.'),
  simple(
    'expm1(x: double): double',
    'exp(x) - 1, precise near zero.',
    (x) => choose(`abs(${x}) < 1`, `2 * tanh(${x} / 2) / (1 - tanh(${x} / 2))`, `exp(${x}) - 1`),
    capitals,
  ),
  simple('ln(x: double): double', 'The natural logarithm, or NULL unless x is positive.', logarithm('ln')),
  simple(
    'log(base: double, x?: double): double',
    'The logarithm to a base. With one argument, the natural one.',
    (base, x?: string) => (x ? `${logarithm('ln')(x)} / ${logarithm('ln')(base)}` : logarithm('ln')(base)),
    { shownAs: (args) => `LOG(${args[1] ? '' : 'E(), '}${args.join(', ')})` },
  ),
  simple('log10(x: double): double', 'The logarithm to base 10.', logarithm('log10'), capitals),
  simple(
    'log2(x: double): double',
    'The logarithm to base 2.',
    (x) => `${logarithm('ln')(x)} / ln(2)`,
    capitals,
  ),
  simple(
    'log1p(x: double): double',
    'ln(1 + x), precise near zero.',
    (x) => `CASE WHEN abs(${x}) < 0.5 THEN 2 * atanh(${x} / (2 + ${x})) WHEN ${x} > -1 THEN ln(1 + ${x}) END`,
    capitals,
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
  real('sin', 'The sine of an angle in radians.', unbounded),
  real('cos', 'The cosine.', unbounded),
  real('tan', 'The tangent.', unbounded),
  simple('cot(x: double): double', 'The cotangent.', (x) => periodic(x, `1 / tan(${x})`), capitals),
  simple('sec(x: double): double', 'The secant.', (x) => periodic(x, `1 / cos(${x})`), capitals),
  simple('csc(x: double): double', 'The cosecant.', (x) => periodic(x, `1 / sin(${x})`), capitals),
  real('asin', 'The angle whose sine is x.', beyondOne),
  real('acos', 'The angle whose cosine is x.', beyondOne),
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
  simple(
    'asinh(x: double): double',
    'The inverse hyperbolic sine.',
    (x) => choose(`isinf(${x})`, x, javaLog(`(${x} + sqrt(${x} * ${x} + 1))`)),
    capitals,
  ),
  simple(
    'acosh(x: double): double',
    'The inverse hyperbolic cosine.',
    (x) => choose(`abs(${x}) < 1`, NAN, javaLog(`(${x} + sqrt(${x} * ${x} - 1))`)),
    capitals,
  ),
  simple(
    'atanh(x: double): double',
    'The inverse hyperbolic tangent.',
    (x) =>
      `CASE WHEN abs(${x}) < 1 THEN atanh(${x}) WHEN abs(${x}) = 1 THEN ${x} * ${INFINITY} WHEN abs(${x}) > 1 THEN ${NAN} END`,
    capitals,
  ),
  real('degrees', 'Radians as degrees.'),
  real('radians', 'Degrees as radians.'),
  simple('pi(): double', 'The number π.', () => 'pi()', capitals),
  simple('e(): double', 'The base of natural logarithms.', () => `'${Math.E}'`, capitals),
];
