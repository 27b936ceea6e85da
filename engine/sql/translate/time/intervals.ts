/** A year-month interval is held as months alone, and a day-time interval as microseconds alone. */
import type { DataType, IntervalType, IntervalUnit } from '../../../core/types.ts';
import { share } from '../share.ts';
import { choose, ifPresent, type Value } from '../value.ts';

export const SECOND = 1_000_000;
export const DAY = 86_400 * SECOND;

const UNITS: readonly IntervalUnit[] = ['year', 'month', 'day', 'hour', 'minute', 'second'];

/** In months or in microseconds. */
export const UNIT_SIZES: Record<IntervalUnit, number> = {
  year: 12,
  month: 1,
  day: DAY,
  hour: 3600 * SECOND,
  minute: 60 * SECOND,
  second: SECOND,
};

export function intervalOf(from: IntervalUnit, to = from): IntervalType {
  return { kind: 'interval', units: [from, to] };
}

export const YEAR_TO_MONTH = intervalOf('year', 'month');
export const DAY_TO_SECOND = intervalOf('day', 'second');

export function intervalFamily(type: DataType): 'months' | 'micros' | 'calendar' | undefined {
  if (type.kind !== 'interval') return undefined;
  if (!type.units) return 'calendar';
  return UNITS.indexOf(type.units[0]) < 2 ? 'months' : 'micros';
}

/** From the largest to the smallest. */
export function unitsOf(type: DataType): IntervalUnit[] {
  if (type.kind !== 'interval' || !type.units) return [];
  return UNITS.slice(UNITS.indexOf(type.units[0]), UNITS.indexOf(type.units[1]) + 1);
}

export function smallestUnit(type: DataType): IntervalUnit {
  return unitsOf(type).at(-1) ?? 'second';
}

export function widerInterval(a: IntervalType, b: IntervalType): IntervalType | undefined {
  const used = UNITS.filter((unit) => [...unitsOf(a), ...unitsOf(b)].includes(unit));
  return used[0] && intervalFamily(a) === intervalFamily(b) ? intervalOf(used[0], used.at(-1)) : undefined;
}

/** An interval's months or microseconds, as a BIGINT. */
export function amountOf({ sql, type }: Value): string {
  if (intervalFamily(type) !== 'months') return `epoch_us(${sql})`;
  return share([sql], (span) => `(year(${span}) * 12 + month(${span}))`);
}

export function intervalFrom(amount: string, type: DataType): Value {
  const inMonths = intervalFamily(type) === 'months';
  return {
    sql: inMonths ? `to_months(CAST(${amount} AS INTEGER))` : `to_microseconds(CAST(${amount} AS BIGINT))`,
    type,
  };
}

const SEPARATORS: Partial<Record<IntervalUnit, string>> = { month: '-', hour: ' ', minute: ':', second: ':' };

/** `INTERVAL '1 02:03' DAY TO MINUTE`. */
export function intervalText(value: Value): string {
  const units = unitsOf(value.type);
  const name = [...new Set([units[0], units.at(-1)])].join(' TO ').toUpperCase();
  return share([amountOf(value)], (amount) => {
    const parts = units.map((unit, i) => {
      const above = units[i - 1];
      const rest = above ? `abs(${amount}) % ${UNIT_SIZES[above]}` : `abs(${amount})`;
      const width = UNIT_SIZES[unit] >= SECOND && unit !== 'day' ? '02' : '';
      return `printf('${above ? SEPARATORS[unit] : ''}%${width}d', ${rest} // ${UNIT_SIZES[unit]})`;
    });
    if (units.includes('second')) parts.push(fractionText(`abs(${amount}) % ${SECOND}`));
    const sign = choose(`${amount} < 0`, `'-'`, `''`);
    return ifPresent([amount], `concat('INTERVAL ''', ${sign}, ${parts.join(', ')}, ''' ${name}')`);
  });
}

/** `.25` for 250,000 microseconds, and nothing for none. */
export function fractionText(micros: string): string {
  return `rtrim(rtrim(printf('.%06d', ${micros}), '0'), '.')`;
}
