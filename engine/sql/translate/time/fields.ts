/** The parts of dates, timestamps and intervals: reading them, cutting at them, and counting in them. */
import { unsupported } from '../../../core/errors.ts';
import { BYTE, decimalOf, INT, type IntervalUnit, LONG, typeName } from '../../../core/types.ts';
import { DAY, intervalFamily, SECOND, UNIT_SIZES, unitsOf } from '../../../duck/interval.ts';
import { fromUnscaled } from '../decimal.ts';
import { share } from '../share.ts';
import { invalid, typed, type Value } from '../value.ts';
import { amountOf } from './intervals.ts';
import { changeLocal, floorDivide, localOf, toInstant, toLocal } from './zones.ts';

function spellings<T>(table: Record<string, T>): (name: string) => T | undefined {
  return (name) =>
    Object.entries(table).find(([names]) => names.split(' ').includes(name.toLowerCase()))?.[1];
}

/** A `$` stands for a local date or time. */
const extracted = spellings({
  'year y years yr yrs': 'year($)',
  yearofweek: 'isoyear($)',
  'quarter qtr': 'quarter($)',
  'month mon mons months': 'month($)',
  'week w weeks': 'week($)',
  'day d days': 'day($)',
  'dayofweek dow': 'dayofweek($) + 1',
  'dayofweek_iso dow_iso': 'isodow($)',
  doy: 'dayofyear($)',
  'hour h hours hr hrs': 'hour($)',
  'minute m min mins minutes': 'minute($)',
  'second s sec seconds secs': 'second($)',
});

export function extract(name: string, value: Value, timeZone: string): Value {
  if (intervalFamily(value.type) === 'calendar')
    throw unsupported('Extracting a field of a calendar interval');
  const template = extracted(name);
  const unit = template?.slice(0, template.indexOf('('));
  const units = unitsOf(value.type);
  if (!template || (value.type.kind === 'interval' && !units.includes(unit as IntervalUnit))) {
    throw invalid(`A value of type ${typeName(value.type)} has no field named ${name}.`);
  }
  if (value.type.kind === 'interval') return intervalField(unit as IntervalUnit, amountOf(value));
  const local = localOf(value, timeZone);
  if (unit === 'second') return fromUnscaled(`microsecond(${local})`, decimalOf(8, 6));
  return typed(
    template.replace('$', () => local),
    INT,
  );
}

function intervalField(unit: IntervalUnit, amount: string): Value {
  if (unit === 'second') return fromUnscaled(`${amount} % ${60 * SECOND}`, decimalOf(8, 6));
  const count = `${amount} // ${UNIT_SIZES[unit]}`;
  return unit === 'year' || unit === 'day'
    ? typed(count, INT)
    : typed(`${count} % ${{ month: 12, hour: 24, minute: 60 }[unit]}`, BYTE);
}

export const dateUnit = spellings({
  'year yyyy yy': 'year',
  quarter: 'quarter',
  'month mon mm': 'month',
  week: 'week',
});

const clockUnit = spellings({
  'day dd': DAY,
  hour: 3600 * SECOND,
  minute: 60 * SECOND,
  second: SECOND,
  millisecond: 1000,
  microsecond: 1,
});

/** NULL for a unit that Spark does not know. */
export function truncate(name: string, instant: Value, timeZone: string): string {
  const [unit, size] = [dateUnit(name), clockUnit(name)];
  if (unit)
    return toInstant(`CAST(date_trunc('${unit}', ${toLocal(instant.sql, timeZone)}) AS TIMESTAMP)`, timeZone);
  return size
    ? changeLocal(
        instant,
        timeZone,
        (local) => `make_timestamp(${floorDivide(`epoch_us(${local})`, size)} * ${size})`,
      ).sql
    : 'NULL';
}

const countedUnit = spellings<{ months?: number; micros?: number }>({
  year: { months: 12 },
  quarter: { months: 3 },
  month: { months: 1 },
  week: { micros: 7 * DAY },
  'day dayofyear': { micros: DAY },
  hour: { micros: 3600 * SECOND },
  minute: { micros: 60 * SECOND },
  second: { micros: SECOND },
  millisecond: { micros: 1000 },
  microsecond: { micros: 1 },
});

export function unitSize(name: string | null) {
  const size = countedUnit(name ?? '');
  if (size) return size;
  throw invalid(
    `${name} is not a unit of time.`,
    'Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND.',
  );
}

export function monthNumber(local: string): string {
  return `(year(${local}) * 12 + month(${local}))`;
}

/** Whole units between two local times. */
export function unitsBetween(name: string | null, start: string, end: string): Value {
  const { months, micros } = unitSize(name);
  if (!months) return typed(`(epoch_us(${end}) - epoch_us(${start})) // ${micros}`, LONG);
  const position = (time: string) =>
    `(${monthNumber(time)} * ${32 * DAY} + epoch_us(${time}) - epoch_us(date_trunc('month', ${time})))`;
  return typed(
    share([start, end], (a, b) => `((${position(b)} - ${position(a)}) // ${32 * DAY * months})`),
    LONG,
  );
}
