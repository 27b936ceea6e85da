/** DuckDB's own casts take text that Spark refuses, such as `1.5` for an int, so a pattern checks it first. */
import { type DataType, decimalOf, type DecimalType, isFloating, isIntegral } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { MAX_PRECISION } from '../coercion.ts';
import { share } from '../share.ts';
import { toInstant, writtenZone } from '../time/zones.ts';
import { as, choose, ifPresent, type Value } from '../value.ts';
import type { Conversion } from './cast.ts';

const BLANKS = String.raw`[\x00-\x20\x7f]*`;
const DIGITS = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)`;
const NUMBER = String.raw`${DIGITS}(?:[eE][+-]?\d+)?`;
const PLAIN_TIME = String.raw`\d{4}-\d\d-\d\d(?:[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?)?`;

/** The first group of `pattern`, if that is all of the text but for blanks. Otherwise empty. */
function trimmedMatch(sql: string, pattern: string, groups = '1'): string {
  return `regexp_extract(${sql}, '^${BLANKS}${pattern}${BLANKS}$', ${groups})`;
}

export function fromText(sql: string, to: DataType, timeZone: string): Conversion {
  if (to.kind === 'binary') return { sure: `encode(${sql})` };
  if (isIntegral(to))
    return { attempt: `TRY_CAST(${trimmedMatch(sql, String.raw`([+-]?\d+)`)} AS ${duckType(to)})` };
  if (to.kind === 'decimal') return { attempt: decimalFromText(trimmedMatch(sql, `(${NUMBER})`), to) };
  if (isFloating(to)) {
    const number = trimmedMatch(
      sql,
      `(?:(${NUMBER})[dDfF]?|((?i:[+-]?inf(?:inity)?|nan)|[+-]NaN))`,
      `['n', 'word']`,
    );
    return {
      attempt: share(
        [number],
        (m) => `TRY_CAST(struct_extract(${m}, 'n') || struct_extract(${m}, 'word') AS ${duckType(to)})`,
      ),
    };
  }
  if (to.kind === 'boolean') {
    const is = (words: string) => `regexp_full_match(${sql}, '(?i)${BLANKS}(?:${words})${BLANKS}')`;
    return {
      attempt: `CASE WHEN ${is('t|true|y|yes|1')} THEN true WHEN ${is('f|false|n|no|0')} THEN false END`,
    };
  }
  const plain = fromPlainTime(`TRY_CAST(${sql} AS TIMESTAMP)`, to, timeZone);
  const other = to.kind === 'date' ? dateFromText(sql) : timestampFromText(sql, to, timeZone);
  return { attempt: choose(`regexp_full_match(${sql}, '${PLAIN_TIME}')`, plain, other) };
}

function fromPlainTime(local: string, to: DataType, timeZone: string): string {
  return to.kind === 'timestamp' ? toInstant(local, timeZone) : as(local, to);
}

/** Short SQL for a date or timestamp written the usual way, as a long VALUES list has thousands of them. */
export function plainLiteral({ literal, type }: Value, to: DataType, timeZone: string): string | undefined {
  if (type.kind !== 'string' || !literal || !['date', 'timestamp', 'timestamp_ntz'].includes(to.kind))
    return undefined;
  if (!new RegExp(`^${PLAIN_TIME}$`).test(literal)) return undefined;
  const day = literal.slice(0, 10);
  if (new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  return fromPlainTime(`CAST(${text(literal)} AS TIMESTAMP)`, to, timeZone);
}

/** `number` is a well-formed number or empty. Null where it does not fit. */
export function decimalFromText(number: string, to: DecimalType): string {
  // One digit of room, because DuckDB does not check the range again after it rounds.
  const roomy = duckType(decimalOf(Math.min(to.precision + 1, MAX_PRECISION), to.scale));
  return `TRY_CAST(TRY_CAST(${withoutExponent(number)} AS ${roomy}) AS ${duckType(to)})`;
}

/** `5e-3` as `0.005`. DuckDB rounds wrongly when it reads a small number with an exponent. */
export function withoutExponent(number: string): string {
  return share([number], (n) => {
    const parts = String.raw`regexp_extract(${n}, '^([+-]?)(\d*)\.?(\d*)[eE]([+-]?\d+)$', ['sign', 'whole', 'fraction', 'power'])`;
    const moved = share([parts], (p) => {
      const part = (name: string) => `struct_extract(${p}, '${name}')`;
      const power = `greatest(-400, least(400, TRY_CAST(${part('power')} AS HUGEINT)))`;
      return share([`CAST(length(${part('whole')}) + ${power} AS INTEGER)`], (point) => {
        const digits = `repeat('0', 1 - ${point}) || ${part('whole')} || ${part('fraction')} || repeat('0', ${point})`;
        const at = `greatest(${point}, 1)`;
        return share(
          [`(${digits})`],
          (all) => `(${part('sign')} || left(${all}, ${at}) || '.' || rtrim(substr(${all}, ${at} + 1), '0'))`,
        );
      });
    });
    return choose(String.raw`regexp_matches(${n}, '[\d.][eE]')`, moved, n);
  });
}

/** A group's number, or `fallback` where it matched nothing. */
export function groupNumber(match: string, name: string, fallback: number): string {
  return `coalesce(TRY_CAST(struct_extract(${match}, '${name}') AS INTEGER), ${fallback})`;
}

/** Null where the pattern did not match or there is no such day. */
function dateOfMatch(match: string): string {
  const year = `TRY_CAST(struct_extract(${match}, 'year') AS INTEGER)`;
  return `try(make_date(${year}, ${groupNumber(match, 'month', 1)}, ${groupNumber(match, 'day', 1)}))`;
}

function dateFromText(sql: string): string {
  const pattern = String.raw`([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](?s:.*))?)?)?`;
  return share([trimmedMatch(sql, pattern, `['year', 'month', 'day']`)], dateOfMatch);
}

function timestampFromText(sql: string, to: DataType, timeZone: string): string {
  const time = String.raw`([01]?\d|2[0-3])(?::([0-5]?\d)(?::([0-5]?\d)(?:\.(\d*))?\s*([A-Za-z+-]\S*)?)?)?`;
  const pattern = String.raw`([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]${time})?)?)?`;
  const groups = `['year', 'month', 'day', 'hour', 'minute', 'second', 'fraction', 'zone']`;
  return share([trimmedMatch(sql, pattern, groups)], (match) => {
    const part = (name: string) => groupNumber(match, name, 0);
    const seconds = `CAST((${part('hour')} * 60 + ${part('minute')}) * 60 + ${part('second')} AS BIGINT)`;
    const micros = `${seconds} * 1000000 + CAST(rpad(struct_extract(${match}, 'fraction'), 6, '0') AS BIGINT)`;
    const local = `(${dateOfMatch(match)} + to_microseconds(${micros}))`;
    const zone = writtenZone(`struct_extract(${match}, 'zone')`, timeZone);
    if (to.kind === 'timestamp_ntz') return ifPresent([zone.sql], local);
    return `try(${toInstant(local, zone)})`;
  });
}
