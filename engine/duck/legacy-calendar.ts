import type { DataType } from '../core/types.ts';
import { text } from './quote.ts';

// Spark 2, and later releases whose rebase mode is LEGACY, store old dates in the Julian calendar, and timestamps
// before 1900 with the zone's present offset. The footer says so. This follows Spark's RebaseDateTime.

export const SPARK_VERSION = 'org.apache.spark.version';

/** The first day that both calendars name alike. */
export const GREGORIAN_START = '1582-10-15';
/** From the Julian 0000-03-01 to 1970-01-01. The calendars part by a day at the end of a century's February. */
const JULIAN_EPOCH_DAYS = 719_470;
const JULIAN_CENTURY_DAYS = 36_525;

/** Which of a file's values are in the legacy calendar. */
export interface Rebase {
  readonly dates: boolean;
  readonly timestamps: boolean;
  /** The file has no TIMESTAMP_NTZ column, so one that is read as such was widened from a date. */
  readonly widenedDates: boolean;
  /** The writer's zone. Without one, Spark takes the reader's. */
  readonly zone?: string;
}

/** By local path. A file that needs none is absent. */
export type Rebases = ReadonlyMap<string, Rebase>;

/** SQL for a stored value in today's calendar, or the same SQL if it needs no change. */
export function rebased(sql: string, { kind }: DataType, rebase: Rebase, readerZone: string): string {
  if (kind === 'date' && rebase.dates) return `(${sql} + ${daysGained(sql)})`;
  if (kind === 'timestamp_ntz' && rebase.widenedDates) return inGregorian(sql);
  if (kind !== 'timestamp' || !rebase.timestamps) return sql;
  const zone = rebase.zone ?? readerZone;
  // A fixed offset, as in `GMT+08:00`, has no history. DuckDB would read its sign the other way round.
  const [, sign, hours, minutes = '0'] = /^(?:GMT|UTC|UT)?([+-])(\d\d?):?(\d\d)?/.exec(zone) ?? [];
  const isFixed = sign !== undefined || zone === 'Z';
  const utc = (instant: string) => `make_timestamp(epoch_us(${instant}))`;
  const offsetOn = (day: string) =>
    `epoch(timezone(${text(zone)}, TIMESTAMPTZ '${day} 00:00:00+00')) - epoch(DATE '${day}')`;
  const seconds = isFixed
    ? `${sign ?? ''}${Number(hours ?? 0) * 3600 + Number(minutes) * 60}`
    : `least(${offsetOn('2026-01-15')}, ${offsetOn('2026-07-15')})`;
  const julian = `(${utc(sql)} + to_seconds(${seconds}))`;
  const local = inGregorian(julian);
  const instant = isFixed
    ? `make_timestamptz(epoch_us(${local} - to_seconds(${seconds})))`
    : `timezone(${text(zone)}, ${local})`;
  return `CASE WHEN ${sql} < TIMESTAMPTZ '1900-01-01 00:00:00+00' THEN ${instant} ELSE ${sql} END`;
}

function inGregorian(localTime: string): string {
  return `(${localTime} + to_days(${daysGained(`CAST(${localTime} AS DATE)`)}))`;
}

/** SQL for how many days later the Gregorian date is that has this day's Julian name. */
function daysGained(date: string): string {
  const century = `floor((${date} - DATE '1970-01-01' + ${JULIAN_EPOCH_DAYS}) / ${JULIAN_CENTURY_DAYS})`;
  return `CASE WHEN ${date} < DATE '${GREGORIAN_START}' THEN CAST(2 - ${century} + floor(${century} / 4) AS INTEGER) ELSE 0 END`;
}
