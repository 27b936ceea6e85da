import {
  decimalOf,
  DOUBLE,
  INT,
  isFloating,
  isIntegral,
  isNumeric,
  LONG,
  typeName,
  type DataType,
} from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { asDecimal, isDatetime, widerType } from '../coercion.ts';
import { addDecimals, aligned, divideDecimals, fromUnscaled, multiplyDecimals } from '../decimal.ts';
import { share, shareValues } from '../share.ts';
import { timeArithmetic } from '../time/arithmetic.ts';
import { as, choose, fail, ifPresent, invalid, typed, type Value } from '../value.ts';

export type Operator = '+' | '-' | '*' | '/' | '%' | 'div' | 'pmod';

function mismatch(operator: string, ...operands: Value[]) {
  const types = operands.map(({ type }) => typeName(type)).join(' and ');
  return invalid(
    `The operator ${operator.toUpperCase()} does not apply to ${types}.`,
    'Cast to a type that it takes.',
  );
}

export function arithmetic(operator: Operator, left: Value, right: Value, timeZone: string): Value {
  if ([left, right].some(({ type }) => isDatetime(type) || type.kind === 'interval')) {
    const result = timeArithmetic(operator, left, right, timeZone);
    if (!result) throw mismatch(operator, left, right);
    return result;
  }
  const [a, b] = numericOperands(operator, left, right, timeZone);
  if (operator === '+' || operator === '-' || operator === '*') {
    if (a.type.kind !== 'decimal') return { sql: `(${a.sql} ${operator} ${b.sql})`, type: a.type };
    return operator === '*' ? multiplyDecimals(a, b) : addDecimals(operator, a, b);
  }
  if (right.literal != null && isNumeric(right.type) && Number(right.literal) !== 0)
    return divide(operator, a, b);
  return shareValues([a, b], (x, y) => {
    const { sql, type } = divide(operator, x, y);
    const error = fail`Division by zero. Use try_divide or try_mod to get NULL instead.`;
    return { sql: choose(`${y.sql} = 0`, ifPresent([x.sql], error), sql), type };
  });
}

/** Two decimals, or two values of one other numeric type. */
export function numericOperands(
  operator: Operator,
  left: Value,
  right: Value,
  timeZone: string,
): [Value, Value] {
  let type = widerType(left.type, right.type);
  if (type?.kind === 'void') type = operator === 'div' ? LONG : DOUBLE;
  if (!type || !isNumeric(type) || (operator === 'div' && isFloating(type)))
    throw mismatch(operator, left, right);
  if (type.kind !== 'decimal' && operator === '/') type = DOUBLE;
  if (type.kind !== 'decimal' && operator === 'div') type = LONG;
  const wider = type;
  const operand = (value: Value) =>
    cast(value, wider.kind === 'decimal' ? decimalOperand(value, wider) : wider, { timeZone });
  return [operand(left), operand(right)];
}

/** An integer literal counts only the digits that it has. */
function decimalOperand({ type, literal }: Value, other: DataType): DataType {
  if (!isIntegral(type)) return type.kind === 'void' ? other : type;
  if (literal != null && type.kind !== 'byte')
    return decimalOf(String(BigInt(literal)).replace('-', '').length, 0);
  return asDecimal(type);
}

/** For a divisor that is not zero. */
export function divide(operator: '/' | '%' | 'div' | 'pmod', left: Value, right: Value): Value {
  const { type } = left;
  const isDecimal = type.kind === 'decimal';
  if (operator === '/')
    return isDecimal ? divideDecimals(left, right) : { sql: `(${left.sql} / ${right.sql})`, type };
  const [a, b, decimal] = isDecimal ? aligned(left, right) : [left.sql, right.sql];
  if (operator === 'div') return typed(`${a} // ${b}`, LONG);
  // DuckDB overflows on the smallest integer modulo -1.
  const remainder = (x: string, y: string) =>
    isIntegral(type) && !/^\d+$/.test(y) ? choose(`${y} = -1`, `${x} * 0`, `${x} % ${y}`) : `(${x} % ${y})`;
  const sql = share([a, b], (x, y) =>
    operator === '%'
      ? remainder(x, y)
      : share([remainder(x, y)], (r) => choose(`${r} < 0`, remainder(`(${r} + ${y})`, y), r)),
  );
  return decimal ? fromUnscaled(sql, decimal) : typed(sql, type);
}

export function signed(operator: '+' | '-', value: Value, timeZone: string): Value {
  const { sql, type } =
    value.type.kind === 'string' || value.type.kind === 'void' ? cast(value, DOUBLE, { timeZone }) : value;
  if (!isNumeric(type) && type.kind !== 'interval') throw mismatch(operator, value);
  return typed(operator === '-' ? `- ${sql}` : sql, type);
}

export function bitwise(operator: '&' | '|' | '^', left: Value, right: Value, timeZone: string): Value {
  const wider = widerType(left.type, right.type);
  const type = wider?.kind === 'void' ? INT : wider;
  if (!type || !isIntegral(type)) throw mismatch(operator, left, right);
  const [a, b] = [cast(left, type, { timeZone }).sql, cast(right, type, { timeZone }).sql];
  return { sql: operator === '^' ? `xor(${a}, ${b})` : `(${a} ${operator} ${b})`, type };
}

export function complement(value: Value): Value {
  if (!isIntegral(value.type) && value.type.kind !== 'void') throw mismatch('~', value);
  return { sql: `(~ ${value.sql})`, type: value.type.kind === 'void' ? INT : value.type };
}

/** An integer type's number of bits. */
export function widthOf({ kind }: DataType): number {
  return kind === 'byte' ? 8 : kind === 'short' ? 16 : kind === 'long' ? 64 : 32;
}

/** The low bits of a HUGEINT, as a signed integer. */
export function wrapped(sql: string, type: DataType): string {
  const half = 1n << BigInt(widthOf(type) - 1);
  return as(`((${sql} + ${half}) & ${2n * half - 1n}) - ${half}`, type);
}

/** As in Java, the distance is taken modulo the width, and bits fall off the end. */
export function shift(operator: '<<' | '>>' | '>>>', { sql, type }: Value, by: string): Value {
  const width = widthOf(type);
  const distance = `(${by} & ${width - 1})`;
  if (operator === '>>') return typed(`${sql} >> ${distance}`, type);
  const unsigned = `(CAST(${sql} AS HUGEINT) & ${(1n << BigInt(width)) - 1n})`;
  const moved =
    operator === '>>>'
      ? `(${unsigned} >> ${distance})`
      : `(CAST(${sql} AS HUGEINT) * (CAST(1 AS HUGEINT) << ${distance}))`;
  return { sql: wrapped(moved, type), type };
}
