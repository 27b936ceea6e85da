/** An instant is a TIMESTAMPTZ, and a local time a TIMESTAMP. Nothing here reads the connection's zone. */
import { DAY, SECOND } from '../../../duck/interval.ts';
import { text } from '../../../duck/quote.ts';
import { share } from '../share.ts';
import { choose, invalid, type Value } from '../value.ts';

/** A zone's name, or SQL that gives one for each row. */
export type Zone = string | { readonly sql: string };

const OFFSET = String.raw`^(?:Z|(?:UTC|GMT|UT)?(?:([+-])(0?\d|1[0-8])(?::?([0-5]\d|\d$)(?::?([0-5]\d))?)?)?)$`;

export function zoneOf(value: Value): Zone {
  return value.literal ?? { sql: value.sql };
}

/** Asking Intl is slow, and a long VALUES list asks for each timestamp. */
const knownRegions = new Set<string>();

/** Microseconds east of UTC, or undefined for a region. */
function fixedOffset(zone: string): number | undefined {
  const match = zone === 'Etc/UTC' ? [] : new RegExp(OFFSET).exec(zone);
  if (match && zone !== '') {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
    return (
      (sign === '-' ? -SECOND : SECOND) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
    );
  }
  try {
    if (!knownRegions.has(zone)) new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions();
    knownRegions.add(zone);
  } catch {
    throw invalid(
      `There is no time zone named '${zone}'.`,
      `Use a region such as 'Asia/Kolkata', or an offset such as '+05:30'.`,
    );
  }
  return undefined;
}

/** The names without a slash that Java knows. */
const BARE_NAMES =
  'ACT|AET|AGT|ART|AST|BET|BST|CAT|CET|CNT|CST|CTT|EAT|ECT|EET|EST|HST|IET|IST|JST|MET|MIT|MST|NET|NST|PLT|PNT|PRT|PST|SST|VST|WET|UCT|EST5EDT|CST6CDT|MST7MDT|PST8PDT|Cuba|Egypt|Eire|GB|Greenwich|Hongkong|Iceland|Iran|Israel|Jamaica|Japan|Libya|NZ|Poland|Portugal|PRC|ROK|Singapore|Turkey|Universal|Zulu';

/** The zone that some text ends in: `fallback` if it is empty, and null if it cannot be a zone. `try` does not catch an unknown one. */
export function writtenZone(sql: string, fallback: string): { sql: string } {
  const isZone = (name: string) =>
    `regexp_matches(${name}, '${OFFSET}|^(?:[A-Z][A-Za-z]+/[A-Z].*|${BARE_NAMES})$')`;
  return {
    sql: share(
      [sql],
      (name) => `CASE WHEN ${name} = '' THEN ${text(fallback)} WHEN ${isZone(name)} THEN ${name} END`,
    ),
  };
}

function offsetOfText(zone: string): string {
  return share([`regexp_extract(${zone}, '${OFFSET}', ['sign', 'h', 'm', 's'])`], (parts) => {
    const number = (name: string) => `CAST('0' || struct_extract(${parts}, '${name}') AS BIGINT)`;
    const sign = choose(`struct_extract(${parts}, 'sign') = '-'`, `-${SECOND}`, `${SECOND}`);
    return `(${sign} * (${number('h')} * 3600 + ${number('m')} * 60 + ${number('s')}))`;
  });
}

/** Offsets are plain arithmetic, which is many times faster than a look-up in the zone database. */
function convert(
  time: string,
  zone: Zone,
  byOffset: (time: string, offset: string) => string,
  byRegion: (time: string, region: string) => string,
): string {
  if (typeof zone === 'string') {
    const offset = fixedOffset(zone);
    return offset === undefined
      ? share([time], (t) => byRegion(t, text(zone)))
      : byOffset(time, `(${offset})`);
  }
  return share([time, zone.sql], (t, name) =>
    choose(`regexp_matches(${name}, '${OFFSET}')`, byOffset(t, offsetOfText(name)), byRegion(t, name)),
  );
}

export function toLocal(instant: string, zone: Zone): string {
  return convert(
    instant,
    zone,
    (time, offset) => `make_timestamp(epoch_us(${time}) + ${offset})`,
    (time, region) => `timezone(${region}, ${time})`,
  );
}

export function toInstant(local: string, zone: Zone): string {
  return convert(
    local,
    zone,
    (time, offset) => `make_timestamptz(epoch_us(${time}) - ${offset})`,
    (time, region) => {
      // When clocks go back, Java takes the earlier of the two instants and DuckDB the later.
      const dayBefore = `epoch_us(timezone(${region}, ${time} - INTERVAL 1 DAY))`;
      return share([`make_timestamptz(${dayBefore} + ${DAY})`], (early) =>
        choose(`timezone(${region}, ${early}) = ${time}`, early, `timezone(${region}, ${time})`),
      );
    },
  );
}

/** The wall-clock time of a date or of either kind of timestamp. */
export function localOf({ sql, type }: Value, zone: Zone): string {
  if (type.kind === 'timestamp') return toLocal(sql, zone);
  return type.kind === 'timestamp_ntz' ? sql : `CAST(${sql} AS TIMESTAMP)`;
}

/** Changes the wall-clock time of a timestamp. As in Java, it keeps its offset where the new time allows. */
export function changeLocal(value: Value, zone: string, change: (local: string) => string): Value {
  if (value.type.kind !== 'timestamp') return { sql: change(value.sql), type: value.type };
  if (fixedOffset(zone) !== undefined)
    return { sql: toInstant(change(toLocal(value.sql, zone)), zone), type: value.type };
  const sql = share([value.sql], (instant) =>
    share([change(toLocal(instant, zone))], (local) => {
      const kept = `make_timestamptz(epoch_us(${local}) - ${offsetAt(instant, zone)})`;
      return share([kept], (same) =>
        choose(`${toLocal(same, zone)} = ${local}`, same, toInstant(local, zone)),
      );
    }),
  );
  return { sql, type: value.type };
}

/** Microseconds east of UTC. */
export function offsetAt(instant: string, zone: Zone): string {
  return share([instant], (time) => `(epoch_us(${toLocal(time, zone)}) - epoch_us(${time}))`);
}

/** Division that rounds down, as a time before 1970 needs. */
export function floorDivide(sql: string, divisor: number): string {
  return share([sql], (n) => `(${n} // ${divisor} - CAST(${n} % ${divisor} < 0 AS INTEGER))`);
}

export function epochSeconds(instant: string): string {
  return floorDivide(`epoch_us(${instant})`, SECOND);
}
