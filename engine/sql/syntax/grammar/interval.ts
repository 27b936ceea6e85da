import type { Span } from '../../../core/errors.ts';
import type { IntervalUnit } from '../../../core/types.ts';
import type { IntervalLiteral } from '../tree.ts';
import { type Cursor, string, syntaxError } from './cursor.ts';

type Units = IntervalLiteral['units'];
type Amount = readonly [amount: string, unit: string];

const FIELDS: readonly IntervalUnit[] = ['year', 'month', 'day', 'hour', 'minute', 'second'];
/** Each unit's field, and its size in months or microseconds. */
const SIZES = new Map<string, readonly [IntervalUnit, bigint]>([
  ['year', ['year', 12n]],
  ['month', ['month', 1n]],
  ['week', ['day', 604_800_000_000n]],
  ['day', ['day', 86_400_000_000n]],
  ['hour', ['hour', 3_600_000_000n]],
  ['minute', ['minute', 60_000_000n]],
  ['second', ['second', 1_000_000n]],
  ['millisecond', ['second', 1000n]],
  ['microsecond', ['second', 1n]],
]);
/** What comes before each field when it is not the first, and the value that it stays below. */
const LATER_FIELDS: Partial<Record<IntervalUnit, readonly [separator: string, limit: number]>> = {
  month: ['-', 12],
  hour: [' ', 24],
  minute: [':', 60],
  second: [':', 60],
};

const sizeOf = (unit: string) => SIZES.get(unit.toLowerCase().replace(/s$/, ''));
const inMonths = (unit: IntervalUnit) => unit === 'year' || unit === 'month';

/** Whether INTERVAL starts a literal here, rather than naming a column. */
export function atInterval(c: Cursor): boolean {
  return c.at('INTERVAL') && (c.atString(1) || atAmount(c, 1));
}

function atAmount(c: Cursor, ahead = 0): boolean {
  const value = c.at('-', ahead) || c.at('+', ahead) ? ahead + 1 : ahead;
  if (!c.atString(value) && c.peek(value)?.kind !== 'number') return false;
  return sizeOf(c.spelling(value + 1)) !== undefined;
}

export function interval(c: Cursor): IntervalLiteral {
  const { start } = c;
  c.expect('INTERVAL');
  const amounts: Amount[] = [];
  while (atAmount(c)) {
    const negated = c.choose('-', '+') === '-';
    const typed = c.atString() ? string(c).trim() : c.next().text;
    const sign = negated === typed.startsWith('-') ? '' : '-';
    const value = typed.replace(/^[-+]/, '');
    const units = amounts.length === 0 && c.at('TO', 1) ? unitRange(c) : undefined;
    if (units) return total(splitFields(sign, value, units, c.since(start)), c.since(start));
    amounts.push([sign + value, c.next().text]);
  }
  if (amounts.length > 0) return total(amounts, c.since(start));

  const words = string(c)
    .trim()
    .replace(/^interval\s+/i, '')
    .replace(/([-+])\s+/g, '$1')
    .split(/\s+/);
  for (let i = 0; i < words.length; i += 2) amounts.push([words[i] ?? '', words[i + 1] ?? '']);
  return total(amounts, c.since(start));
}

/** `DAY` or `DAY TO SECOND`. */
export function unitRange(c: Cursor): Units | undefined {
  const { start } = c;
  const field = () => FIELDS.find((unit) => c.take(unit.toUpperCase()));
  const from = field();
  if (!from || !c.take('TO')) return from && [from, from];
  const to = field() ?? c.fail('a unit such as SECOND');
  if (FIELDS.indexOf(from) < FIELDS.indexOf(to) && inMonths(from) === inMonths(to)) return [from, to];
  throw syntaxError(`An interval cannot run from ${from} to ${to}.`, c.since(start));
}

function splitFields(sign: string, value: string, [from, to]: Units, span: Span): Amount[] {
  const fields = FIELDS.slice(FIELDS.indexOf(from), FIELDS.indexOf(to) + 1);
  const later = (unit: IntervalUnit, i: number) => (i === 0 ? undefined : LATER_FIELDS[unit]);
  const layout = (each: (unit: string) => string) =>
    fields.map((unit, i) => (later(unit, i)?.[0] ?? '') + each(unit)).join('');
  const found = new RegExp(`^${layout(() => '([\\d.]+)')}$`).exec(value)?.slice(1);
  if (!found || fields.some((unit, i) => Number(found[i]) >= (later(unit, i)?.[1] ?? Infinity))) {
    throw syntaxError(
      `This interval must have the form '${layout((unit) => unit)}', each part in its range.`,
      span,
    );
  }
  return fields.map((unit, i) => [`${sign}${found[i]}`, unit]);
}

function total(amounts: readonly Amount[], span: Span): IntervalLiteral {
  let sum = 0n;
  const used = new Set<IntervalUnit>();
  for (const [amount, unit] of amounts) {
    const [field, size] = sizeOf(unit) ?? [];
    const [, sign, whole = '', fraction] = /^([-+]?)(\d{0,19})(?:\.(\d{0,9}))?$/.exec(amount) ?? [];
    if (!field || !size || !(whole || fraction) || (fraction !== undefined && size !== 1_000_000n)) {
      const hint =
        "Write it as INTERVAL 90 MINUTES or INTERVAL '1 day 2 hours'. Only seconds take a fraction.";
      throw syntaxError(`"${`${amount} ${unit}`.trim()}" is not an interval.`, span, hint);
    }
    const magnitude = BigInt(whole) * size + BigInt((fraction ?? '').padEnd(6, '0').slice(0, 6));
    sum += sign === '-' ? -magnitude : magnitude;
    used.add(field);
  }
  const fields = FIELDS.filter((unit) => used.has(unit));
  const [from = 'day', to = 'day'] = [fields[0], fields.at(-1)];
  if (inMonths(from) !== inMonths(to)) {
    throw syntaxError(
      'An interval cannot mix years or months with smaller units.',
      span,
      'Add two intervals.',
    );
  }
  if (BigInt.asIntN(inMonths(from) ? 32 : 64, sum) !== sum)
    throw syntaxError('This interval is too long.', span);
  const [months, microseconds] = inMonths(from) ? [Number(sum), 0n] : [0, sum];
  return { kind: 'interval', units: [from, to], months, microseconds, span };
}
