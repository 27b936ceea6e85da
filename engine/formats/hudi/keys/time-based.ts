import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { raise } from '../../../duck/errors.ts';
import { text } from '../../../duck/quote.ts';
import type { Properties } from '../../../table/format.ts';
import type { Value } from '../columns.ts';

const JODA: Properties = {
  yyyy: '%Y',
  YYYY: '%Y',
  yy: '%y',
  MMMM: '%B',
  MMM: '%b',
  MM: '%m',
  M: '%-m',
  dd: '%d',
  d: '%-d',
  DDD: '%j',
  HH: '%H',
  H: '%-H',
  hh: '%I',
  a: '%p',
  mm: '%M',
  ss: '%S',
  SSS: '%g',
  Z: '%z',
  ZZ: '%z',
};

const MICROS_PER: Readonly<Record<string, number>> = {
  EPOCHMICROSECONDS: 1,
  EPOCHMILLISECONDS: 1e3,
  UNIX_TIMESTAMP: 1e6,
  MIXED: 1e6,
  MICROSECONDS: 1,
  MILLISECONDS: 1e3,
  SECONDS: 1e6,
  MINUTES: 6e7,
  HOURS: 3.6e9,
  DAYS: 8.64e10,
};

/** SQL for the folder that Hudi's timestamp-based key generator gives a value. */
export function timeBasedFolder(properties: Properties, value: Value): string {
  const option = (name: string) =>
    properties[`hoodie.keygen.timebased.${name}`] ??
    properties[`hoodie.deltastreamer.keygen.timebased.${name}`];
  const need = (name: string) => {
    const found = option(name);
    if (found) return found;
    throw new HeadpondError('invalid', `The table's key generator needs hoodie.keygen.timebased.${name}.`, {
      hint: 'Set it with ALTER TABLE … SET TBLPROPERTIES, to what the table was written with.',
    });
  };
  const zone = (side: string) => option('timezone') || option(`${side}.timezone`) || 'UTC';

  const instant = (): string => {
    const { sql, type } = value;
    if (type.kind === 'date') return fromLocal(`CAST(${sql} AS TIMESTAMP)`, zone('output'));
    if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz')
      return `make_timestamptz(epoch_us(${sql}))`;
    const kind = need('timestamp.type').toUpperCase();
    if (type.kind === 'string' && (kind === 'DATE_STRING' || kind === 'MIXED')) {
      const formats = need('input.dateformat').split(
        new RegExp(option('input.dateformat.list.delimiter.regex') || ','),
      );
      const attempts = formats.map((format) => parsed(sql, format.trim(), zone('input')));
      const message = `${text(`${value.name} is not a time in the table's input format: `)} || ${sql}`;
      return `coalesce(${attempts.join(', ')}, CASE WHEN ${sql} IS NOT NULL THEN ${raise('bad-data', message)} END)`;
    }
    const unit = kind === 'SCALAR' ? (option('timestamp.scalar.time.unit') ?? 'SECONDS').toUpperCase() : kind;
    if (!MICROS_PER[unit]) throw unsupported(`The key generator's time unit ${unit} for ${value.name}`);
    return `make_timestamptz(CAST(${sql} AS BIGINT) * ${MICROS_PER[unit]})`;
  };
  const local = toLocal(`coalesce(${instant()}, make_timestamptz(1000))`, zone('output'));
  return `strftime(${local}, ${text(strftimeFormat(need('output.dateformat')))})`;
}

function parsed(sql: string, joda: string, zone: string): string {
  const format = strftimeFormat(joda);
  if (!format.includes('%z')) return fromLocal(`try_strptime(${sql}, ${text(format)})`, zone);
  return `try_strptime(regexp_replace(${sql}, 'Z$', '+00'), ${text(format)})`;
}

function strftimeFormat(joda: string): string {
  return joda.replace(/'([^']*)'|([A-Za-z])\2*|%/g, (token, quoted?: string) => {
    if (quoted !== undefined || token === '%') return (quoted ?? token).replaceAll('%', '%%');
    const known = JODA[token];
    if (!known) throw unsupported(`The pattern ${token} in the key generator's date format ${joda}`);
    return known;
  });
}

/** Java reads `GMT+8:00` as east of Greenwich, where POSIX reads it as west. */
function fixedOffset(zone: string): string | undefined {
  const [, sign, hours, minutes = '0'] = /^(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  return sign && `to_minutes(${sign}${Number(hours) * 60 + Number(minutes)})`;
}

function toLocal(instant: string, zone: string): string {
  const offset = fixedOffset(zone);
  return offset ? `timezone('UTC', ${instant}) + ${offset}` : `timezone(${text(zone)}, ${instant})`;
}

function fromLocal(local: string, zone: string): string {
  const offset = fixedOffset(zone);
  return offset ? `timezone('UTC', ${local} - ${offset})` : `timezone(${text(zone)}, ${local})`;
}
