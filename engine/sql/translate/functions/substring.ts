import { share } from '../share.ts';
import { choose, ifPresent } from '../value.ts';
import { simple } from './define.ts';

/** Where Spark's substring starts, from 0. It may be before the text. */
function slice(
  size: string,
  start: string,
  length: string,
  take: (from: string, count: string) => string,
): string {
  if (/^[1-9]\d*$/.test(start)) return take(start, `CASE WHEN ${length} < 0 THEN 0 ELSE ${length} END`);
  const offset = `CAST(CASE WHEN ${start} > 0 THEN ${start} - 1 WHEN ${start} < 0 THEN ${size} + ${start} ELSE 0 END AS BIGINT)`;
  return share([offset], (from) =>
    ifPresent(
      [start, length],
      take(`greatest(${from}, 0) + 1`, `greatest(least(${from}, 0) + ${length}, 0)`),
    ),
  );
}

function substring(sql: string, start: string, length: string): string {
  return slice(`length(${sql})`, start, length, (from, count) => `substr(${sql}, ${from}, ${count})`);
}

function subbytes(sql: string, start: string, length: string): string {
  const take = (from: string, count: string) =>
    `unhex(substr(hex(${sql}), 2 * (${from}) - 1, 2 * CAST(${count} AS BIGINT)))`;
  return slice(`octet_length(${sql})`, start, length, take);
}

function pad(side: 'lpad' | 'rpad') {
  return (sql: string, length: string, filler: string) =>
    ifPresent(
      [length],
      choose(
        `${filler} = ''`,
        `left(${sql}, greatest(${length}, 0))`,
        `${side}(${sql}, ${length}, ${filler})`,
      ),
    );
}

function padBytes(side: 'lpad' | 'rpad') {
  return (sql: string, length: string, filler = `unhex('00')`) =>
    `unhex(${pad(side)(`hex(${sql})`, `2 * ${length}`, `hex(${filler})`)})`;
}

const trimName = (side: string) => (args: readonly string[], name: string) =>
  args.length > 1 ? `TRIM(${side} ${args.join(' FROM ')})` : `${name}(${args.join()})`;
/** DuckDB's one-argument trim takes off every kind of space, and Spark's only the plain one. */
const trim = (name: string) => (first: string, second?: string) =>
  `${name}(${second ?? first}, ${second ? first : `' '`})`;

export const substrings = [
  simple(
    'substring|substr(text: string, start: int, length: int = 2147483647): string',
    'Part of text, from 1. A negative start counts from the end.',
    substring,
  ),
  simple(
    'substring|substr(bytes: binary, start: int, length: int = 2147483647): binary',
    'Part of a binary value.',
    subbytes,
  ),
  simple(
    'left(text: string, length: int): string',
    'The first characters.',
    (sql, length) => `left(${sql}, ${choose(`${length} < 0`, '0', length)})`,
  ),
  simple(
    'right(text: string, length: int): string',
    'The last characters.',
    (sql, length) => `right(${sql}, ${choose(`${length} < 0`, '0', length)})`,
  ),
  simple('left(bytes: binary, length: int): binary', 'The first bytes.', (sql, length) =>
    subbytes(sql, '1', length),
  ),
  simple(
    'trim(characters: string, text?: string): string',
    'trim(text) takes spaces off both ends, and trim(characters, text) those characters.',
    trim('trim'),
    { shownAs: trimName('BOTH') },
  ),
  simple('ltrim(characters: string, text?: string): string', 'As trim, at the start only.', trim('ltrim'), {
    shownAs: trimName('LEADING'),
  }),
  simple('rtrim(characters: string, text?: string): string', 'As trim, at the end only.', trim('rtrim'), {
    shownAs: trimName('TRAILING'),
  }),
  simple(
    'btrim(text: string, characters?: string): string',
    'Takes spaces, or these characters, off both ends.',
    (sql, characters = `' '`) => `trim(${sql}, ${characters})`,
  ),
  simple(
    `lpad(text: string, length: int, pad: string = ' '): string`,
    'Text padded on the left, or cut, to a length.',
    pad('lpad'),
  ),
  simple(
    `rpad(text: string, length: int, pad: string = ' '): string`,
    'Text padded on the right, or cut, to a length.',
    pad('rpad'),
  ),
  simple(
    'lpad(bytes: binary, length: int, pad?: binary): binary',
    'Bytes padded on the left, or cut, to a length.',
    padBytes('lpad'),
  ),
  simple(
    'rpad(bytes: binary, length: int, pad?: binary): binary',
    'Bytes padded on the right, or cut, to a length.',
    padBytes('rpad'),
  ),
  simple(
    'overlay(text: string, replacement: string, start: int, length: int = -1): string',
    'Puts a replacement over part of text.',
    (sql, by, start, length) =>
      `${substring(sql, '1', `(${start} - 1)`)} || ${by} || ${substring(sql, `(${start} + ${choose(`${length} < 0`, `length(${by})`, length)})`, '2147483647')}`,
  ),
  simple(
    'overlay(bytes: binary, replacement: binary, start: int, length: int = -1): binary',
    'Puts a replacement over some bytes.',
    (sql, by, start, length) =>
      `${subbytes(sql, '1', `(${start} - 1)`)} || ${by} || ${subbytes(sql, `(${start} + ${choose(`${length} < 0`, `octet_length(${by})`, length)})`, '2147483647')}`,
  ),
];
