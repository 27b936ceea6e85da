import { gzipSync } from 'node:zlib';
import { sum } from '../../core/collections.ts';
import { required } from '../../core/errors.ts';
import { CODEC, COLUMN, columnsOf, FILE, leavesOf, STATISTICS } from './footer.ts';
import { DATA_PAGE, DICTIONARY_PAGE, PAGE, pageHeader, PLAIN, RLE, RLE_DICTIONARY } from './page.ts';
import { type Filling, lengthOf } from './recode.ts';
import { snappyHead, unsnappy } from './snappy.ts';
import { Struct, varint, writeStruct } from './thrift.ts';

// Chunks of an optional text column whose values follow from a rule, made without encoding each row.

/** A frame's magic number, and flags that say that its length follows in four bytes. */
const ZSTD_START = Buffer.from('28b52ffda0', 'hex');
const ZSTD_BLOCK = 2 ** 17;

interface Page {
  readonly header: Struct;
  readonly content: Buffer;
}

/** The same text, or null, in every row. */
export function repeatedText(text: string | null): Filling {
  return {
    fill(column) {
      const [rows, codec] = [column.number(COLUMN.values) ?? 0, column.number(COLUMN.codec)];
      if (text === null) {
        const levels = withLength(runOf(rows, 0));
        return chunkOf(
          column,
          [page(DATA_PAGE, [rows, PLAIN, RLE, RLE], levels.length, compressed(levels, codec))],
          [],
        );
      }
      const value = plainText(text);
      const indexes = Buffer.concat([noNulls(rows), Buffer.of(1), runOf(rows, 0)]);
      const pages = [
        page(DICTIONARY_PAGE, [1, PLAIN], value.length, compressed(value, codec)),
        page(DATA_PAGE, [rows, RLE_DICTIONARY, RLE, RLE], indexes.length, compressed(indexes, codec)),
      ];
      return chunkOf(column, pages, [text]);
    },
  };
}

/** A prefix of at most 40 bytes and a number, which counts from 0 through all the chunks that this fills. Not for zstd. */
export function numberedText(prefix: string): Filling {
  let end = 0;
  return {
    fill(column) {
      const [rows, codec] = [column.number(COLUMN.values) ?? 0, column.number(COLUMN.codec)];
      const first = end;
      end += rows;
      const { snappy, length } = snappyNumbers(prefix, first, end);
      const content = codec === CODEC.snappy ? snappy : compressed(unsnappy(snappy, length), codec);
      // As text, the least and the greatest are at the ends or beside a power of ten.
      const turns = Array.from(String(end), (_, digits) => [10 ** digits - 1, 10 ** digits]).flat();
      const extremes = [first, end - 1, ...turns.filter((number) => number >= first && number < end)];
      const pages = [page(DATA_PAGE, [rows, PLAIN, RLE, RLE], length, content)];
      return chunkOf(column, pages, extremes.map((number) => prefix + number).sort());
    },
  };
}

/** Points the column `to` at the chunks of `from`, so that a copy of the file has the same values in both. */
export function repeatColumn(footer: Struct, from: string, to: string): void {
  const names = leavesOf(footer).map(({ path }) => path.join('.'));
  for (const columns of footer.structs(FILE.rowGroups).map(columnsOf)) {
    const named = (name: string) => required(columns[names.indexOf(name)], 'a column');
    const target = named(to);
    target.fields.clear();
    for (const [id, field] of named(from).fields) target.fields.set(id, field);
    target.setTexts(COLUMN.path, [to]);
  }
}

/** A plain page as Snappy, in which each value is a copy of the one before it, but for the digits that change. */
function snappyNumbers(prefix: string, first: number, end: number): { snappy: Buffer; length: number } {
  const body = Buffer.allocUnsafe(6 * (end - first) + 2048);
  let [at, length, width] = [0, 0, 0];
  const literal = (bytes: Buffer) => {
    body[at++] = (bytes.length - 1) << 2;
    at += bytes.copy(body, at);
    length += bytes.length;
    return bytes.length;
  };
  literal(noNulls(end - first));
  for (let number = first; number < end; number++) {
    let [leading, zeros] = [number, 0];
    for (; leading > 0 && leading % 10 === 0; zeros++) leading /= 10;
    if (number === first || leading === 1) {
      width = literal(plainText(prefix + number));
      continue;
    }
    body[at++] = ((width - zeros - 2) << 2) | 2;
    body[at++] = width;
    body[at++] = 0;
    body[at++] = zeros << 2;
    body[at++] = 48 + (leading % 10);
    for (; zeros > 0; zeros--) body[at++] = 48;
    length += width;
  }
  return { snappy: Buffer.concat([Buffer.from(varint(length)), body.subarray(0, at)]), length };
}

/** Changes the column's metadata to describe these pages. `sorted` has its least and its greatest value, unless all are null. */
function chunkOf(column: Struct, pages: readonly Page[], sorted: readonly string[]) {
  const hasDictionary = pages.length > 1;
  const pieces = pages.flatMap(({ header, content }) => [writeStruct(header), content]);
  const saved = sum(pages, ({ header, content }) => (header.number(PAGE.plainSize) ?? 0) - content.length);
  const statistics = new Struct();
  const [min, max] = [sorted[0], sorted.at(-1)];
  statistics.setLong(STATISTICS.nulls, min === undefined ? (column.number(COLUMN.values) ?? 0) : 0);
  if (min !== undefined) statistics.setBytes(STATISTICS.min, Buffer.from(min));
  if (max !== undefined) statistics.setBytes(STATISTICS.max, Buffer.from(max));
  column.setStruct(COLUMN.statistics, statistics);
  column.setInts(COLUMN.encodings, hasDictionary ? [PLAIN, RLE, RLE_DICTIONARY] : [PLAIN, RLE]);
  column.setLong(COLUMN.size, lengthOf(pieces));
  column.setLong(COLUMN.plainSize, lengthOf(pieces) + saved);
  if (hasDictionary) column.setLong(COLUMN.dictionaryOffset, 0);
  else column.fields.delete(COLUMN.dictionaryOffset);
  return { pieces, dataStart: lengthOf(pieces.slice(0, -2)) };
}

function page(kind: typeof DATA_PAGE, facts: readonly number[], plainSize: number, content: Buffer): Page {
  return { header: pageHeader(kind, facts, plainSize, content.length), content };
}

function compressed(plain: Buffer, codec: number | undefined): Buffer {
  if (codec === CODEC.snappy) return Buffer.concat([snappyHead(plain.length), plain]);
  if (codec === CODEC.gzip) return gzipSync(plain, { level: 1 });
  if (codec === CODEC.uncompressed) return plain;
  if (codec === CODEC.zstd && plain.length <= ZSTD_BLOCK) return zstdFrame(plain);
  throw new RangeError(`A page of ${plain.length} bytes cannot be made for the Parquet codec ${codec}.`);
}

/** One block that is stored as it is, since Node 20 has no zstd. */
function zstdFrame(plain: Buffer): Buffer {
  const head = Buffer.concat([ZSTD_START], 12);
  head.writeUInt32LE(plain.length, 5);
  head.writeUIntLE((plain.length << 3) | 1, 9, 3);
  return Buffer.concat([head, plain]);
}

/** The definition levels of so many values. */
function noNulls(rows: number): Buffer {
  return withLength(runOf(rows, 1));
}

function runOf(count: number, bit: 0 | 1): Buffer {
  return Buffer.from([...varint(2 * count), bit]);
}

function plainText(text: string): Buffer {
  return withLength(Buffer.from(text));
}

function withLength(bytes: Buffer): Buffer {
  const whole = Buffer.allocUnsafe(4 + bytes.length);
  bytes.copy(whole, whole.writeUInt32LE(bytes.length));
  return whole;
}
