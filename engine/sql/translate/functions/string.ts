import { BINARY, isNested, STRING } from '../../../core/types.ts';
import { text } from '../../../duck/quote.ts';
import { cast } from '../cast/cast.ts';
import { joinEach, joined } from '../cast/to-text.ts';
import { unify } from '../expression/comparison.ts';
import { filterList, mapList, share } from '../share.ts';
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
  return joinEach(`regexp_extract_all(${sql}, '(?s).')`, `''`, (letter) => {
    const is = (category: string) => `regexp_matches(${letter}, '\\p{${category}}')`;
    return `coalesce(CASE WHEN ${is('Lu')} THEN ${upperCase} WHEN ${is('Ll')} THEN ${lowerCase} WHEN ${is('Nd')} THEN ${digit} ELSE CAST(${other} AS VARCHAR) END, ${letter})`;
  });
}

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

/** Bytes are searched as hex, with a space after each so that no match starts in the middle of one. */
function search(name: string) {
  return (call: Call, whole: Value, part: Value) => {
    const isBinary = whole.type.kind === 'binary' && part.type.kind === 'binary';
    const searchable = (value: Value) =>
      isBinary
        ? String.raw`regexp_replace(hex(${value.sql}), '..', '\0 ', 'g')`
        : cast(value, STRING, call).sql;
    return `${name}(${searchable(whole)}, ${searchable(part)})`;
  };
}

function locate(part: string, sql: string, start: string): string {
  const found = share([`instr(substr(${sql}, ${start}), ${part})`], (at) =>
    choose(`${at} > 0`, `${at} + ${start} - 1`, at),
  );
  return `CASE WHEN ${start} IS NULL THEN 0 WHEN ${sql} IS NULL OR ${part} IS NULL THEN NULL WHEN ${start} < 1 THEN 0 WHEN ${part} = '' THEN 1 ELSE ${found} END`;
}

function splitPart(sql: string, delimiter: string, part: string): string {
  const pieces = choose(`${delimiter} = ''`, `[${sql}]`, `string_split(${sql}, ${delimiter})`);
  return ifPresent(
    [sql, delimiter, part],
    choose(
      `${part} = 0`,
      fail`The parts of split_part count from 1.`,
      `coalesce(list_extract(${pieces}, ${part}), '')`,
    ),
  );
}

function substringIndex(sql: string, delimiter: string, count: string): string {
  const head = (givenWhole: string, givenBy: string) =>
    share([givenWhole, givenBy, `abs(${count})`], (whole, by, nth) => {
      // Spark also counts delimiters that overlap, as the two of `::` in `:::` do. Splitting is faster, and would not.
      const starts = filterList(
        `range(1, length(${whole}) + 1)`,
        (at) => `substr(${whole}, ${at}, length(${by})) = ${by}`,
      );
      return choose(
        `${nth} > 0 AND contains(${by}[2:], ${by}[1])`,
        `coalesce(left(${whole}, ${starts}[${nth}] - 1), ${whole})`,
        joined(`list_slice(string_split(${whole}, ${by}), 1, ${nth})`, by),
      );
    });
  const tail = backwards(head(backwards(sql), backwards(delimiter)));
  return ifPresent(
    [sql, delimiter, count],
    `CASE WHEN ${delimiter} = '' THEN '' WHEN ${count} >= 0 THEN ${head(sql, delimiter)} ELSE ${tail} END`,
  );
}

function levenshtein(a: string, b: string): string {
  // DuckDB counts bytes, so each distinct character is first given a one-byte stand-in.
  const alphabet = `list_distinct(string_split(${a} || ${b}, ''))`;
  const recoded = share([alphabet], (letters) => {
    const narrow = (sql: string) =>
      `translate(${sql}, ${joined(letters, `''`)}, ${text(String.fromCharCode(...Array.from({ length: 127 }, (_, i) => i + 1)))})`;
    return choose(
      `len(${letters}) > 127`,
      fail`levenshtein takes at most 127 distinct characters.`,
      `levenshtein(${narrow(a)}, ${narrow(b)})`,
    );
  });
  return choose(`strlen(${a} || ${b}) = length(${a} || ${b})`, `levenshtein(${a}, ${b})`, recoded);
}

function soundex(sql: string): string {
  const letters = `translate(${sql}, 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ')`;
  return share([letters], (word) => {
    const digits = `translate(regexp_replace(${word}, '[^A-Z]', 'A', 'g'), 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '01230127022455012623017202')`;
    const single = ['1', '2', '3', '4', '5', '6'].reduce(
      (done, digit) => `regexp_replace(${done}, '${digit}+', '${digit}', 'g')`,
      String.raw`regexp_replace(${digits}, '\B7', '', 'g')`,
    );
    return choose(
      `regexp_matches(${word}, '^[A-Z]')`,
      `rpad(left(${word}, 1) || replace(substr(${single}, 2), '0', ''), 4, '0')`,
      sql,
    );
  });
}

export const strings = [
  simple('upper|ucase(text: string): string', 'Text in upper case.', upper),
  simple('lower|lcase(text: string): string', 'Text in lower case.', lower),
  simple('initcap(text: string): string', 'Lower case, with a capital after each space.', (sql) =>
    joinEach(
      `string_split(${lower(sql)}, ' ')`,
      `' '`,
      (word) => `upper(left(${word}, 1)) || substr(${word}, 2)`,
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
  simple(
    'instr(text: string, part: string): int',
    'Where a part first occurs, from 1, or 0.',
    (sql, part) => `instr(${sql}, ${part})`,
  ),
  simple(
    'locate|position(part: string, text: string, start: int = 1): int',
    'Where a part first occurs from a position on, or 0.',
    locate,
  ),
  scalar(
    'contains(text: string|binary, part: string|binary): boolean',
    'Whether text holds a part.',
    search('contains'),
  ),
  scalar(
    'startswith(text: string|binary, prefix: string|binary): boolean',
    'Whether text starts with a prefix.',
    search('starts_with'),
  ),
  scalar(
    'endswith(text: string|binary, suffix: string|binary): boolean',
    'Whether text ends with a suffix.',
    search('ends_with'),
  ),
  simple(
    'split_part(text: string, delimiter: string, part: int): string',
    'One piece of delimited text, from 1. A negative part counts from the end.',
    splitPart,
  ),
  simple(
    'substring_index(text: string, delimiter: string, count: int): string',
    'What comes before that many delimiters, or after them from the end if count is negative.',
    substringIndex,
  ),
  simple(
    'find_in_set(item: string, list: string): int',
    'The place of an item in a comma-separated list, from 1, or 0.',
    (item, list) =>
      ifPresent([item, list], `coalesce(list_position(string_split(${list}, ','), ${item}), 0)`),
  ),
  simple(
    'levenshtein(a: string, b: string, limit?: int): int',
    'The edit distance, or -1 if it is over the limit.',
    (a, b, limit?: string) =>
      limit
        ? share(
            [levenshtein(a, b)],
            (edits) => `CASE WHEN ${edits} > ${limit} THEN -1 WHEN ${edits} <= ${limit} THEN ${edits} END`,
          )
        : levenshtein(a, b),
  ),
  simple('soundex(text: string): string', 'The Soundex code of a name.', soundex),
  simple('luhn_check(digits: string): boolean', 'Whether a card number has a valid check digit.', (sql) => {
    const weighted = mapList(
      `string_split(reverse(${sql}), '')`,
      (digit, at) =>
        `CAST(${choose(`${at} % 2 = 0`, `translate(${digit}, '123456789', '246813579')`, digit)} AS INTEGER)`,
    );
    return choose(
      `regexp_full_match(${sql}, '[0-9]+')`,
      `list_sum(${weighted}) % 10 = 0`,
      ifPresent([sql], 'false'),
    );
  }),
];
