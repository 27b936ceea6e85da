/** A year-month interval is held as months alone, and a day-time interval as microseconds alone. */
import type { DataType, IntervalUnit } from '../core/types.ts';

export const SECOND = 1_000_000;
export const DAY = 86_400 * SECOND;

export const UNITS: readonly IntervalUnit[] = ['year', 'month', 'day', 'hour', 'minute', 'second'];

/** In months or in microseconds. */
export const UNIT_SIZES: Record<IntervalUnit, number> = {
  year: 12,
  month: 1,
  day: DAY,
  hour: 3600 * SECOND,
  minute: 60 * SECOND,
  second: SECOND,
};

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

/** An interval's months or microseconds, as a BIGINT. */
export function intervalAmount(sql: string, type: DataType): string {
  return intervalFamily(type) === 'months' ? `(year(${sql}) * 12 + month(${sql}))` : `epoch_us(${sql})`;
}

const SEPARATORS: Partial<Record<IntervalUnit, string>> = { month: '-', hour: ' ', minute: ':', second: ':' };

/** As Spark writes an interval that has units: `INTERVAL '1 02:03' DAY TO MINUTE`. */
export function intervalText(sql: string, type: DataType): string {
  const [amount, units] = [intervalAmount(sql, type), unitsOf(type)];
  const name = [...new Set([units[0], units.at(-1)])].join(' TO ').toUpperCase();
  const parts = units.map((unit, i) => {
    const above = units[i - 1];
    const rest = above ? `abs(${amount}) % ${UNIT_SIZES[above]}` : `abs(${amount})`;
    const width = UNIT_SIZES[unit] >= SECOND && unit !== 'day' ? '02' : '';
    return `printf('${above ? SEPARATORS[unit] : ''}%${width}d', ${rest} // ${UNIT_SIZES[unit]})`;
  });
  if (units.includes('second'))
    parts.push(`rtrim(rtrim(printf('.%06d', abs(${amount}) % ${SECOND}), '0'), '.')`);
  return `('INTERVAL ''' || CASE WHEN ${amount} < 0 THEN '-' ELSE '' END || ${parts.join(' || ')} || ''' ${name}')`;
}
