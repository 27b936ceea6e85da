import { BINARY, isNested, STRING } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { joined } from '../cast/to-text.ts';
import { unify } from '../expression/comparison.ts';
import { mapList, share } from '../share.ts';
import { choose, fail, ifPresent, invalid, textValue, type Value } from '../value.ts';
import { type Call, conditional, scalar, simple } from './define.ts';

/** Java's upper case can be longer than the letter, and DuckDB's cannot. */
const EXPANSIONS = ['ß', 'ŉ', 'ǰ', 'ΐ', 'ΰ', 'և', 'ﬀ', 'ﬁ', 'ﬂ', 'ﬃ', 'ﬄ', 'ﬅ', 'ﬆ'];

function upper(sql: string): string {
  const expanded = EXPANSIONS.reduce(
    (done, letter) => `replace(${done}, '${letter}', '${letter.toUpperCase()}')`,
    sql,
  );
  return `upper(${choose(`strlen(${sql}) = length(${sql})`, sql, expanded)})`;
}

/** A sigma that ends a word has its own lower case, and a dotted capital I keeps its dot. */
function lower(sql: string): string {
  const special = String.raw`replace(regexp_replace(${sql}, '(\pL)Σ(\PL|$)', '\1ς\2', 'g'), 'İ', 'i' || chr(775))`;
  return `lower(${choose(`strlen(${sql}) = length(${sql})`, sql, special)})`;
}

function concat({ timeZone }: Call, ...args: Value[]): Value {
  if (args.length === 0) return textValue('');
  const all = (values: readonly Value[]) => values.map(({ sql }) => sql);
  if (args.some(({ type }) => type.kind === 'array')) {
    const { type, values } = unify(args, 'The arguments of concat', timeZone);
    return { sql: ifPresent(all(values), `list_concat(${all(values).join(', ')})`), type };
  }
  if (args.some(({ type }) => isNested(type))) throw invalid('concat takes text, binary values or arrays.');
  const type = args.every((arg) => arg.type.kind === 'binary') ? BINARY : STRING;
  return { sql: `(${all(args.map((arg) => cast(arg, type, { timeZone }))).join(' || ')})`, type };
}

/** By code point. DuckDB's own reverse keeps accents with their letters. */
export function backwards(sql: string): string {
  return `list_aggregate(list_reverse(string_split(${sql}, '')), 'string_agg', '')`;
}

function mask(sql: string, upperCase: string, lowerCase: string, digit: string, other: string): string {
  const masked = mapList(`regexp_extract_all(${sql}, '(?s).')`, (letter) => {
    const is = (category: string) => `regexp_matches(${letter}, '\\p{${category}}')`;
    return `coalesce(CASE WHEN ${is('Lu')} THEN ${upperCase} WHEN ${is('Ll')} THEN ${lowerCase} WHEN ${is('Nd')} THEN ${digit} ELSE CAST(${other} AS VARCHAR) END, ${letter})`;
  });
  return joined(masked, `''`);
}

export const strings = [
  simple('upper|ucase(text: string): string', 'Text in upper case.', upper),
  simple('lower|lcase(text: string): string', 'Text in lower case.', lower),
  simple('initcap(text: string): string', 'Lower case, with a capital after each space.', (sql) =>
    joined(
      mapList(`string_split(${lower(sql)}, ' ')`, (word) => `upper(left(${word}, 1)) || substr(${word}, 2)`),
      `' '`,
    ),
  ),
  scalar(
    'length|len|char_length|character_length(value: string|binary): int',
    'The number of characters, or of bytes for binary.',
    (_, { sql, type }) => `${type.kind === 'binary' ? 'octet_length' : 'length'}(${sql})`,
  ),
  scalar(
    'octet_length(value: string|binary): int',
    'The number of bytes.',
    (_, { sql, type }) => `${type.kind === 'binary' ? 'octet_length' : 'strlen'}(${sql})`,
  ),
  scalar(
    'bit_length(value: string|binary): int',
    'The number of bits.',
    (_, { sql, type }) => `8 * ${type.kind === 'binary' ? 'octet_length' : 'strlen'}(${sql})`,
  ),
  scalar(
    'concat(...values?: any): string|binary|array',
    'Joins texts, binary values or arrays. NULL if any is.',
    concat,
  ),
  scalar(
    'concat_ws(separator: string, ...values?: string|array<string>): string',
    'Joins texts and arrays of text with a separator, leaving out NULLs.',
    (_, separator, ...values) => {
      if (values.length > 0 && values.every(({ type }) => type.kind === 'string'))
        return `concat_ws(${separator.sql}, ${values.map(({ sql }) => sql).join(', ')})`;
      const lists = values.map(({ sql, type }) => (type.kind === 'array' ? sql : `[${sql}]`));
      return joined(`flatten(CAST([${lists.join(', ')}] AS VARCHAR[][]))`, separator.sql);
    },
  ),
  simple(
    'repeat(text: string, times: int): string',
    'Text, several times over.',
    (sql, times) => `repeat(${sql}, ${times})`,
  ),
  simple('space(count: int): string', 'That many spaces.', (count) => `repeat(' ', ${count})`),
  simple(
    `replace(text: string, search: string, replacement: string = ''): string`,
    'Replaces every occurrence.',
    (sql, search, by) => `replace(${sql}, ${search}, ${by})`,
  ),
  simple(
    'translate(text: string, from: string, to: string): string',
    'Replaces each character of from with the one at its place in to, or drops it.',
    (sql, from, to) => `translate(${sql}, ${from}, ${to})`,
  ),
  conditional(
    'elt(index: int, ...values: string): string',
    'The value at an index, from 1.',
    (_, index, ...values) =>
      share(
        [index.sql],
        (at) =>
          `CASE ${at} ${values.map(({ sql }, i) => `WHEN ${i + 1} THEN ${sql}`).join(' ')} ELSE ${ifPresent([at], fail`elt has no value at index ${at}.`)} END`,
      ),
  ),
  simple('ascii(text: string): int', 'The code point of the first character.', (sql) => `ascii(${sql})`),
  simple('char|chr(code: bigint): string', 'The character with this code, modulo 256.', (code) =>
    choose(`${code} < 0`, `''`, `chr(CAST(${code} % 256 AS INTEGER))`),
  ),
  simple(
    `mask(text: string, upper: string = 'X', lower: string = 'x', digit: string = 'n', other: string = NULL): string`,
    'Hides each kind of character behind another. NULL keeps that kind.',
    mask,
  ),
];
