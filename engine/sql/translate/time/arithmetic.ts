import {
  type DataType,
  DATE,
  DOUBLE,
  INT,
  isIntegral,
  isNumeric,
  LONG,
  STRING,
  TIMESTAMP,
} from '../../../core/types.ts';
import { DAY, intervalFamily } from '../../../duck/interval.ts';
import { cast } from '../cast/cast.ts';
import { asDecimal, commonType, isDatetime, widerType } from '../coercion.ts';
import { roundedQuotient, tenTo, unscaled } from '../decimal.ts';
import { share, shareValues } from '../share.ts';
import { as, choose, fail, nullOf, typed, type Value } from '../value.ts';
import {
  amountOf,
  DAY_TO_SECOND,
  intervalFrom,
  intervalOf,
  smallestUnit,
  YEAR_TO_MONTH,
} from './intervals.ts';
import { changeLocal, localOf } from './zones.ts';

const isInterval = ({ type }: Value) => type.kind === 'interval';

/** Arithmetic on dates, timestamps and intervals. Undefined where Spark has none. */
export function timeArithmetic(
  operator: string,
  left: Value,
  right: Value,
  timeZone: string,
): Value | undefined {
  if (operator === '+') return add(left, right, timeZone) ?? add(right, left, timeZone);
  if (operator === '-') return subtract(left, right, timeZone);
  if (operator === '*' && isInterval(right) && !isInterval(left)) return scale('*', right, left, timeZone);
  if (!isInterval(left) || intervalFamily(left.type) === 'calendar') return undefined;
  if (!isInterval(right))
    return operator === '*' || operator === '/' ? scale(operator, left, right, timeZone) : undefined;
  if (intervalFamily(left.type) !== intervalFamily(right.type)) return undefined;

  return operator === 'div' ? typed(`${amountOf(left)} // ${nonZero(amountOf(right))}`, LONG) : undefined;
}

function nonZero(sql: string): string {
  return share([sql], (n) => choose(`${n} = 0`, fail`An interval was divided by zero.`, n));
}

function add(left: Value, right: Value, timeZone: string): Value | undefined {
  const { kind } = left.type;
  if (
    kind === 'date' &&
    right.type.kind !== 'long' &&
    (isIntegral(right.type) || right.type.kind === 'void')
  ) {
    return { sql: `(${left.sql} + ${as(right.sql, INT)})`, type: DATE };
  }
  if (kind === 'date' && right.type.kind === 'string')
    return add(left, cast(right, INT, { timeZone }), timeZone);
  if (right.type.kind === 'void' && (isDatetime(left.type) || isInterval(left))) return nullOf(left.type);
  if (!isInterval(right)) return undefined;
  if (isInterval(left)) {
    const type = widerType(left.type, right.type);
    return type && { sql: `(${left.sql} + ${right.sql})`, type };
  }
  if (kind === 'string' && intervalFamily(right.type) !== 'months') {
    return cast(addInterval(cast(left, TIMESTAMP, { timeZone }), right, timeZone), STRING, { timeZone });
  }
  return isDatetime(left.type) ? addInterval(left, right, timeZone) : undefined;
}

/** Months and days move the calendar. What is left of the interval moves the clock. */
export function addInterval(time: Value, interval: Value, timeZone: string): Value {
  const family = intervalFamily(interval.type);
  if (time.type.kind === 'date') {
    if (family === 'calendar') {
      const whole = (span: string) =>
        choose(`${clockPart(span)} <> 0`, fail`Only whole days can be added to a date.`, span);
      return { sql: as(`${time.sql} + ${share([interval.sql], whole)}`, DATE), type: DATE };
    }
    if (family === 'months' || smallestUnit(interval.type) === 'day')
      return { sql: as(`${time.sql} + ${interval.sql}`, DATE), type: DATE };
    return addInterval(cast(time, TIMESTAMP, { timeZone }), interval, timeZone);
  }
  if (time.type.kind === 'timestamp_ntz' || family === 'months')
    return changeLocal(time, timeZone, (local) => `(${local} + ${interval.sql})`);
  return shareValues([time, interval], (start, { sql: span }) => {
    const rest = family === 'calendar' ? clockPart(span) : `epoch_us(${span}) % ${DAY}`;
    const moved = changeLocal(
      start,
      timeZone,
      (local) => `(${local} + (${span} - to_microseconds(${rest})))`,
    );
    return { sql: `make_timestamptz(epoch_us(${moved.sql}) + ${rest})`, type: TIMESTAMP };
  });
}

function clockPart(span: string): string {
  return `((hour(${span}) * 60 + minute(${span})) * 60000000 + microsecond(${span}))`;
}

function subtract(left: Value, right: Value, timeZone: string): Value | undefined {
  if (isInterval(right) || isIntegral(right.type))
    return add(left, { sql: `(- ${right.sql})`, type: right.type }, timeZone);
  if (isInterval(left)) return right.type.kind === 'void' ? nullOf(left.type) : undefined;
  if (left.type.kind === 'date' && right.type.kind === 'void') return nullOf(DATE);
  const isTimely = ({ type }: Value) => isDatetime(type) || type.kind === 'string' || type.kind === 'void';
  if (!isTimely(left) || !isTimely(right)) return undefined;
  const type = commonType([left.type, right.type], 'The operands of -');
  const micros = (value: Value) => `epoch_us(${localOf(cast(value, type, { timeZone }), timeZone)})`;
  return intervalFrom(
    `${micros(left)} - ${micros(right)}`,
    type.kind === 'date' ? intervalOf('day') : DAY_TO_SECOND,
  );
}

function scale(operator: '*' | '/', interval: Value, by: Value, timeZone: string): Value | undefined {
  const factor = by.type.kind === 'string' || by.type.kind === 'void' ? cast(by, DOUBLE, { timeZone }) : by;
  const family = intervalFamily(interval.type);
  if (!isNumeric(factor.type) || family === 'calendar') return undefined;
  const type: DataType = family === 'months' ? YEAR_TO_MONTH : DAY_TO_SECOND;
  const amount = amountOf(interval);
  if (factor.type.kind === 'float' || factor.type.kind === 'double') {
    const number = as(factor.sql, DOUBLE);
    return intervalFrom(`round(${amount} ${operator} ${operator === '/' ? nonZero(number) : number})`, type);
  }
  const [digits, one] = [unscaled(factor), tenTo(asDecimal(factor.type).scale)];
  const [above, below] = operator === '*' ? [digits, one] : [one, nonZero(digits)];
  return intervalFrom(roundedQuotient(`(${amount} * ${above})`, below), type);
}
