import {
  DATE,
  type DataType,
  decimalOf,
  isFloating,
  LONG,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../../core/types.ts';
import { SECOND } from '../../../duck/interval.ts';
import { text } from '../../../duck/quote.ts';
import { cast } from '../cast/cast.ts';
import { microsOfSeconds } from '../cast/numbers.ts';
import { isDatetime } from '../coercion.ts';
import { currentTime, namedTime } from '../expression/literal.ts';
import { share } from '../share.ts';
import { formatTime } from '../time/format.ts';
import { DAY_TO_SECOND, intervalFrom, YEAR_TO_MONTH } from '../time/intervals.ts';
import { parseTime } from '../time/parse.ts';
import { epochSeconds, floorDivide, toInstant, toLocal, zoneOf } from '../time/zones.ts';
import { as, choose, fail, ifPresent, nullOf, orFail, type Value } from '../value.ts';
import { type Argument, type Call, scalar, simple } from './define.ts';

const PLAIN = `'yyyy-MM-dd HH:mm:ss'`;
const TIMELY = 'string|date|timestamp|timestamp_ntz';

const now = ({ context }: Call) => currentTime(context);

/** A function whose name starts with `try_` gives NULL for what it cannot read. */
function read(call: Call, value: Value, format: Argument | undefined, to: DataType): Value {
  const { timeZone } = call;
  const isTry = call.name.startsWith('try_');
  if (!format || isDatetime(value.type))
    return cast(namedTime(value, to, call.context), to, { timeZone, isTry });
  const pattern = format.constant();
  if (pattern === null) return nullOf(to);
  const type = to.kind === 'date' ? TIMESTAMP : to;
  const sql = share([cast(value, STRING, call).sql], (input) => {
    const attempt = parseTime(input, pattern, type, timeZone);
    const error = fail`The text '${input}' is not a time of the form ${text(pattern)}. Use try_to_timestamp to get NULL instead.`;
    return isTry ? attempt : orFail(attempt, input, error);
  });
  return cast({ sql, type }, to, call);
}

function write({ timeZone }: Call, instant: string, format: Argument): string {
  const pattern = format.constant();
  return pattern === null ? 'NULL' : formatTime(instant, pattern, timeZone);
}

function micros(call: Call, seconds: Value): string {
  return microsOfSeconds(cast(seconds, decimalOf(18, 6), call));
}

function makeTimestamp(
  call: Call,
  year: Value,
  month: Value,
  day: Value,
  hour: Value,
  minute: Value,
  second: Value,
  zone?: Value,
): Value {
  const isTry = call.name.startsWith('try_');
  const local = share([micros(call, second)], (fraction) => {
    const isValid = `${hour.sql} BETWEEN 0 AND 23 AND ${minute.sql} BETWEEN 0 AND 59 AND ${fraction} BETWEEN 0 AND ${60 * SECOND}`;
    const clock = `to_microseconds(${as(`${hour.sql} * 60 + ${minute.sql}`, LONG)} * ${60 * SECOND} + ${fraction})`;
    const time = `try(${choose(isValid, `make_date(${year.sql}, ${month.sql}, ${day.sql}) + ${clock}`)})`;
    const parts = [year, month, day, hour, minute, second].map(({ sql }) => sql);
    return isTry
      ? time
      : `coalesce(${time}, ${ifPresent(parts, fail`There is no such time as ${`concat_ws(', ', ${parts.join(', ')})`}.`)})`;
  });
  if (call.name.endsWith('_ntz')) return { sql: local, type: TIMESTAMP_NTZ };
  return { sql: toInstant(local, zone ? zoneOf(zone) : call.timeZone), type: TIMESTAMP };
}

function clockMicros(call: Call, hours: Value, minutes: Value, seconds: Value): string {
  return `(${as(hours.sql, LONG)} * 60 + ${minutes.sql}) * ${60 * SECOND} + ${micros(call, seconds)}`;
}

function fromSeconds(_: Call, seconds: Value): string {
  const exact =
    seconds.type.kind === 'decimal' && seconds.type.scale > 6
      ? `${seconds.sql} = round(${seconds.sql}, 6)`
      : 'true';
  const error = ifPresent([seconds.sql], fail`${seconds.sql} seconds cannot be a timestamp.`);
  const count = isFloating(seconds.type)
    ? microsOfSeconds(seconds)
    : `coalesce(${choose(exact, microsOfSeconds(seconds))}, ${error})`;
  return `make_timestamptz(${count})`;
}

const PARTS = 'year: int, month: int, day: int, hour: int, minute: int, second: numeric';

export const timestamps = [
  scalar('current_timestamp|now(): timestamp', 'When the statement started.', now),
  scalar(
    'current_date|curdate(): date',
    'The date on which the statement started.',
    (call) => cast(now(call), DATE, call),
    { shownAs: () => 'current_date()' },
  ),
  scalar('localtimestamp(): timestamp_ntz', 'When the statement started, on the wall clock.', (call) =>
    cast(now(call), TIMESTAMP_NTZ, call),
  ),
  scalar('current_timezone(): string', 'The time zone of the session.', ({ timeZone }) => text(timeZone)),
  scalar(
    `to_date(value: ${TIMELY}, pattern?: string): date`,
    'Reads a date, by a pattern or as CAST does.',
    (call, value, format?: Argument) => read(call, value, format, DATE),
  ),
  scalar(
    `to_timestamp|to_timestamp_ltz(value: ${TIMELY}|numeric, pattern?: string): timestamp`,
    'Reads a timestamp, by a pattern or as CAST does.',
    (call, value, format?: Argument) => read(call, value, format, TIMESTAMP),
  ),
  scalar(
    `try_to_timestamp(value: ${TIMELY}|numeric, pattern?: string): timestamp`,
    'As to_timestamp, but NULL for text that does not fit.',
    (call, value, format?: Argument) => read(call, value, format, TIMESTAMP),
  ),
  scalar(
    `to_timestamp_ntz(value: ${TIMELY}, pattern?: string): timestamp_ntz`,
    'Reads a timestamp that has no time zone.',
    (call, value, format?: Argument) => read(call, value, format, TIMESTAMP_NTZ),
  ),
  scalar(
    'date_format(time: timestamp, pattern: string): string',
    'Writes a time by a pattern.',
    (call, time, format) => write(call, time.sql, format),
  ),
  scalar('unix_timestamp(): bigint', 'The seconds since 1970 when the statement started.', (call) =>
    epochSeconds(now(call).sql),
  ),
  scalar(
    `unix_timestamp|to_unix_timestamp(value: ${TIMELY}, pattern: string = ${PLAIN}): bigint`,
    'The seconds since 1970 of a time, or of text in a pattern.',
    (call, value, format) =>
      value.type.kind === 'string'
        ? epochSeconds(read(call, value, format, TIMESTAMP).sql)
        : `epoch_us(${value.type.kind === 'date' ? cast(value, TIMESTAMP, call).sql : value.sql}) // ${SECOND}`,
  ),
  scalar(
    `from_unixtime(seconds: bigint, pattern: string = ${PLAIN}): string`,
    'Writes seconds since 1970 by a pattern.',
    (call, seconds, format) => write(call, `make_timestamptz(${seconds.sql} * ${SECOND})`, format),
  ),
  simple('unix_seconds(time: timestamp): bigint', 'The seconds since 1970.', epochSeconds),
  simple('unix_millis(time: timestamp): bigint', 'The milliseconds since 1970.', (time) =>
    floorDivide(`epoch_us(${time})`, 1000),
  ),
  simple(
    'unix_micros(time: timestamp): bigint',
    'The microseconds since 1970.',
    (time) => `epoch_us(${time})`,
  ),
  scalar(
    'timestamp_seconds(seconds: numeric): timestamp',
    'The time that many seconds after 1970 began.',
    fromSeconds,
  ),
  simple(
    'timestamp_millis(millis: integral): timestamp',
    'The time that many milliseconds after 1970 began.',
    (count) => `make_timestamptz(${as(count, LONG)} * 1000)`,
  ),
  simple(
    'timestamp_micros(micros: integral): timestamp',
    'The time that many microseconds after 1970 began.',
    (count) => `make_timestamptz(${as(count, LONG)})`,
  ),
  scalar(
    'from_utc_timestamp(time: timestamp, zone: string): timestamp',
    'Shifts a time from UTC to the clock of a zone.',
    (_, time, zone) => toInstant(toLocal(time.sql, zoneOf(zone)), 'UTC'),
  ),
  scalar(
    'to_utc_timestamp(time: timestamp, zone: string): timestamp',
    'Shifts a time from the clock of a zone to UTC.',
    (_, time, zone) => toInstant(toLocal(time.sql, 'UTC'), zoneOf(zone)),
  ),
  scalar(
    'convert_timezone(to: string, time: timestamp_ntz): timestamp_ntz',
    'A wall-clock time of the session as that of another zone.',
    ({ timeZone }, to, time) => toLocal(toInstant(time.sql, timeZone), zoneOf(to)),
    {
      shownAs: (args) =>
        `convert_timezone(${args.length === 2 ? 'current_timezone(), ' : ''}${args.join(', ')})`,
    },
  ),
  scalar(
    'convert_timezone(from: string, to: string, time: timestamp_ntz): timestamp_ntz',
    'A wall-clock time of one zone as that of another.',
    (_, from, to, time) => toLocal(toInstant(time.sql, zoneOf(from)), zoneOf(to)),
  ),
  scalar(
    `make_timestamp|make_timestamp_ltz(${PARTS}, zone?: string): timestamp`,
    'A timestamp from its parts.',
    makeTimestamp,
  ),
  scalar(
    `make_timestamp_ntz(${PARTS}): timestamp_ntz`,
    'A timestamp with no time zone, from its parts.',
    makeTimestamp,
  ),
  scalar(
    `try_make_timestamp|try_make_timestamp_ltz(${PARTS}, zone?: string): timestamp`,
    'As make_timestamp, but NULL if there is no such time.',
    makeTimestamp,
  ),
  scalar(
    `try_make_timestamp_ntz(${PARTS}): timestamp_ntz`,
    'As make_timestamp_ntz, but NULL if there is no such time.',
    makeTimestamp,
  ),
  scalar(
    'make_dt_interval(days: int = 0, hours: int = 0, minutes: int = 0, seconds: numeric = 0): interval',
    'A day-time interval from its parts.',
    (call, days, hours, minutes, seconds) =>
      intervalFrom(
        `${as(days.sql, LONG)} * ${86_400 * SECOND} + ${clockMicros(call, hours, minutes, seconds)}`,
        DAY_TO_SECOND,
      ),
  ),
  scalar(
    'make_ym_interval(years: int = 0, months: int = 0): interval',
    'A year-month interval from its parts.',
    (_, years, months) => intervalFrom(`${years.sql} * 12 + ${months.sql}`, YEAR_TO_MONTH),
  ),
  scalar(
    'make_interval(years: int = 0, months: int = 0, weeks: int = 0, days: int = 0, hours: int = 0, minutes: int = 0, seconds: numeric = 0): interval',
    'A calendar interval, to add to a date or timestamp.',
    (call, years, months, weeks, days, hours, minutes, seconds) => ({
      sql: `(to_months(${years.sql} * 12 + ${months.sql}) + to_days(${weeks.sql} * 7 + ${days.sql}) + to_microseconds(${clockMicros(call, hours, minutes, seconds)}))`,
      type: { kind: 'interval' },
    }),
  ),
];
