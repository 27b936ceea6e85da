import { unsupported } from '../../../core/errors.ts';
import { BINARY, STRING } from '../../../core/types.ts';
import { cast } from '../cast/cast.ts';
import { joinEach } from '../cast/to-text.ts';
import { hashAll, murmur3, xxHash64 } from '../hashing.ts';
import { sha2 } from '../sha2.ts';
import { foldList, mapList, share, shareValues } from '../share.ts';
import { choose, fail, ifPresent, orFail, invalid, type Value } from '../value.ts';
import { lookUp } from './conditional.ts';
import { type Argument, type Call, conditional, scalar, simple } from './define.ts';

const bytesOf = (blob: string) =>
  mapList(`regexp_extract_all(hex(${blob}), '..')`, (digits) => `CAST('0x' || ${digits} AS BIGINT)`);
function crc32(blob: string): string {
  const entry = (byte: number) =>
    Array.from({ length: 8 }).reduce<number>(
      (crc) => (crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1),
      byte,
    ) >>> 0;
  const table = `[${Array.from({ length: 256 }, (_, byte) => entry(byte)).join(',')}]`;
  return `xor(${foldList(bytesOf(blob), '4294967295', 'BIGINT', (crc, byte) => `xor(${table}[(xor(${crc}, ${byte}) & 255) + 1], ${crc} >> 8)`)}, 4294967295)`;
}

function digest(_: Call, { sql }: Value, length: Argument): string {
  const bits = Number(length.constant() ?? NaN);
  if (bits === 224 || bits === 384 || bits === 512) return sha2(sql, bits);
  return bits === 256 || bits === 0 ? `sha256(${sql})` : 'NULL';
}

/** Java's MIME encoder ends a line after 76 characters. */
export function base64(blob: string): string {
  return String.raw`rtrim(regexp_replace(to_base64(${blob}), '(.{76})', '\1' || chr(13) || chr(10), 'g'), chr(13) || chr(10))`;
}

/** Null where the text cannot be decoded. Characters outside the alphabet are skipped, and padding is optional. */
function fromBase64(sql: string): string {
  return share(
    [`regexp_replace(${sql}, '[^A-Za-z0-9+/]', '', 'g')`],
    (bare) => `try(from_base64(${bare} || repeat('=', (4 - length(${bare}) % 4) % 4)))`,
  );
}

const fromHex = (sql: string) => choose(`regexp_full_match(${sql}, '[0-9a-fA-F]*')`, `unhex(${sql})`);

function toBinary({ name }: Call, { sql }: Value, format?: Argument): string {
  const kind = format ? format.constant()?.toLowerCase() : 'hex';
  const isBase64 = String.raw`regexp_full_match(regexp_replace(${sql}, '\s', '', 'g'), '(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?')`;
  const attempt = new Map([
    ['hex', fromHex(sql)],
    ['base64', choose(isBase64, fromBase64(sql))],
    ['utf-8', `encode(${sql})`],
    ['utf8', `encode(${sql})`],
  ]).get(kind ?? '');
  if (kind === undefined || name === 'try_to_binary') return attempt ?? 'NULL';
  if (!attempt) throw invalid('The format of to_binary must be hex, base64 or utf-8.');
  return orFail(
    attempt,
    sql,
    fail`The text '${sql}' is not in the format of to_binary. Use try_to_binary to get NULL instead.`,
  );
}

/** The highest code of a one-byte character set, or undefined for UTF-8. */
function highestCode(charset: string): number | undefined {
  const name = charset.toUpperCase();
  if (name === 'US-ASCII' || name === 'ISO-8859-1') return name === 'US-ASCII' ? 127 : 255;
  if (name === 'UTF-8') return undefined;
  throw unsupported(`The character set ${charset}`, { hint: 'Use UTF-8, ISO-8859-1 or US-ASCII.' });
}

function encode(_: Call, { sql }: Value, charset: Argument): string {
  const name = charset.constant();
  if (name === null) return 'NULL';
  const highest = highestCode(name);
  if (!highest) return `encode(${sql})`;
  const byte = (letter: string) =>
    choose(
      `unicode(${letter}) > ${highest}`,
      fail`The character ${letter} is not in ${charset.sql}.`,
      `printf('%02X', unicode(${letter}))`,
    );
  return `unhex(${joinEach(`regexp_extract_all(${sql}, '(?s).')`, `''`, byte)})`;
}

export function decodeBytes(blob: string, charset: string | null): string {
  if (charset === null) return 'NULL';
  const highest = highestCode(charset);
  const error = fail`The bytes are not text in this character set.`;
  if (!highest) return orFail(`try(decode(${blob}))`, blob, error);
  return joinEach(bytesOf(blob), `''`, (byte) =>
    choose(`${byte} > ${highest}`, error, `chr(CAST(${byte} AS INTEGER))`),
  );
}

function convertBase(number: string, from: string, to: string): string {
  const DIGITS = `'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ'`;
  const WRAP = '18446744073709551616';
  return share([`upper(trim(${number}, ' '))`], (written) => {
    // Reading stops at the first character that is no digit of the base.
    const digits = `regexp_extract_all(regexp_extract(${written}, '^-?([' || left(${DIGITS}, ${from}) || ']*)', 1), '.')`;
    const size = foldList(
      digits,
      '0',
      'HUGEINT',
      (sum, digit) => `CAST(${sum} * ${from} + instr(${DIGITS}, ${digit}) - 1 AS UBIGINT)`,
    );
    const shown = share([size], (n) => {
      const isNegative = `starts_with(${written}, '-')`;
      const unsigned = `CASE WHEN NOT ${isNegative} THEN ${n} WHEN ${n} >= ${WRAP} // 2 THEN ${WRAP} - 1 ELSE (${WRAP} - ${n}) % ${WRAP} END`;
      const value = choose(`${to} > 0`, unsigned, `least(${n}, ${WRAP} - ${n})`);
      const sign = choose(`${to} < 0 AND (${isNegative} OR ${n} >= ${WRAP} // 2)`, `'-'`, `''`);
      return share(
        [value],
        (v) =>
          `(${sign} || ${choose(`${v} < abs(${to})`, `''`, `to_base(CAST(${v} // abs(${to}) AS BIGINT), abs(${to}))`)} || to_base(CAST(${v} % abs(${to}) AS BIGINT), abs(${to})))`,
      );
    });
    return choose(`${written} <> '' AND ${from} BETWEEN 2 AND 36 AND abs(${to}) BETWEEN 2 AND 36`, shown);
  });
}

export const encodings = [
  simple('md5(bytes: binary): string', 'The MD5 digest, in hex.', (blob) => `md5(${blob})`),
  simple('sha1|sha(bytes: binary): string', 'The SHA-1 digest, in hex.', (blob) => `sha1(${blob})`),
  scalar(
    'sha2(bytes: binary, bits: int): string',
    'The SHA-2 digest of 224, 256, 384 or 512 bits, in hex. 256 is by far the fastest.',
    digest,
  ),
  simple('crc32(bytes: binary): bigint', 'The CRC-32 checksum.', crc32),
  conditional('hash(...values: any): int', 'The Murmur3 hash of the values.', (_, ...values) =>
    hashAll(murmur3(), values),
  ),
  conditional('xxhash64(...values: any): bigint', 'The 64-bit xxHash of the values.', (_, ...values) =>
    hashAll(xxHash64(), values),
  ),
  simple(
    'hex(value: bigint|binary|string): string',
    'A number, or the bytes of a value, in hex.',
    (value) => `hex(${value})`,
  ),
  simple('unhex(digits: string): binary', 'The bytes that hex digits stand for, or NULL.', fromHex),
  simple('bin(n: bigint): string', 'A number in binary.', (n) => `bin(${n})`),
  simple(
    'conv(number: string, from: int, to: int): string',
    'A number in another base. It is unsigned unless that base is negative.',
    convertBase,
  ),
  simple('base64(bytes: binary): string', 'Bytes as Base64, in lines of 76 characters.', base64),
  simple('unbase64(text: string): binary', 'The bytes that Base64 text stands for.', (sql) =>
    orFail(fromBase64(sql), sql, fail`The text '${sql}' is not Base64.`),
  ),
  scalar(
    'to_binary(text: string, format?: string): binary',
    'Reads bytes from hex, base64 or utf-8.',
    toBinary,
  ),
  scalar(
    'try_to_binary(text: string, format?: string): binary',
    'As to_binary, but NULL for text that does not fit.',
    toBinary,
  ),
  scalar(
    'encode(text: string, charset: string): binary',
    'The bytes of text in UTF-8, ISO-8859-1 or US-ASCII.',
    encode,
  ),
  conditional(
    'decode(bytes: any, charset: any): string',
    'The text that bytes stand for in a character set.',
    (call, bytes, charset) =>
      shareValues([cast(bytes, BINARY, call)], ({ sql }) => ({
        sql: `CAST(${decodeBytes(sql, charset.constant())} AS VARCHAR)`,
        type: STRING,
      })),
  ),
  conditional(
    'decode(value: any, candidate: any, ...results: any): any',
    'The result after the first candidate that equals the value, or a last default.',
    lookUp,
  ),
  scalar(
    'is_valid_utf8(value: string|binary): boolean',
    'Whether bytes are valid UTF-8.',
    (_, { sql, type }) =>
      ifPresent([sql], type.kind === 'binary' ? `try(decode(${sql})) IS NOT NULL` : 'true'),
  ),
];
