import type { DataType, IntervalType, IntervalUnit } from '../../../core/types.ts';
import { intervalAmount, intervalFamily, UNITS, unitsOf } from '../../../duck/interval.ts';
import { share } from '../share.ts';
import type { Value } from '../value.ts';

export function intervalOf(from: IntervalUnit, to = from): IntervalType {
  return { kind: 'interval', units: [from, to] };
}

export const YEAR_TO_MONTH = intervalOf('year', 'month');
export const DAY_TO_SECOND = intervalOf('day', 'second');

export function smallestUnit(type: DataType): IntervalUnit {
  return unitsOf(type).at(-1) ?? 'second';
}

export function widerInterval(a: IntervalType, b: IntervalType): IntervalType | undefined {
  const used = UNITS.filter((unit) => [...unitsOf(a), ...unitsOf(b)].includes(unit));
  return used[0] && intervalFamily(a) === intervalFamily(b) ? intervalOf(used[0], used.at(-1)) : undefined;
}

export function intervalFrom(amount: string, type: DataType): Value {
  const inMonths = intervalFamily(type) === 'months';
  return {
    sql: inMonths ? `to_months(CAST(${amount} AS INTEGER))` : `to_microseconds(CAST(${amount} AS BIGINT))`,
    type,
  };
}

export function amountOf({ sql, type }: Value): string {
  return share([sql], (span) => intervalAmount(span, type));
}
