import { gunzipSync, gzipSync } from 'node:zlib';
import { sum } from '../../core/collections.ts';
import { CODEC, COLUMN, ELEMENT, leavesOf, STATISTICS } from './footer.ts';
import { snappyHead, unsnappy } from './snappy.ts';
import { readStruct, type Struct, writeStruct } from './thrift.ts';

/** Field ids and enum values of parquet.thrift. */
const PAGE = { plainSize: 2, size: 3, data: 5, dataEncoding: 2 };
const BOUNDS = [STATISTICS.oldMin, STATISTICS.oldMax, STATISTICS.min, STATISTICS.max];
const PLAIN = 0;

/** Changes plainly encoded values, or one bound. */
export type Recode = (values: Buffer) => Buffer;

/** Makes a chunk in place of the stored one, and updates its metadata. */
export interface Filling {
  fill(column: Struct): { pieces: Buffer[]; dataStart: number };
}

/** Picks the leaves to recode, by their elements in the schema, whose type it may change. */
export type Recoder = (element: Struct, path: readonly string[]) => Recode | Filling | undefined;

export type Recoding = PageRecoding | Filling;

interface PageRecoding {
  readonly recode: Recode;
  readonly type: number;
  readonly isRepeated: boolean;
}

/** Gives an entry for every leaf, in the order of a row group's columns. */
export function recodeSchema(footer: Struct, recoder?: Recoder): (Recoding | undefined)[] {
  return leavesOf(footer).map(({ element, path, isRepeated }) => {
    const recode = recoder?.(element, path);
    if (typeof recode !== 'function') return recode;
    return { recode, type: element.number(ELEMENT.type) ?? 0, isRepeated };
  });
}

/** Recodes, page by page, a column that DuckDB wrote with Snappy, gzip or no compression, and updates its metadata. */
export function recodeChunk(column: Struct, stored: Buffer, recoding: Recoding) {
  if ('fill' in recoding) return recoding.fill(column);
  const codec = column.number(COLUMN.codec);
  const pieces: Buffer[] = [];
  let [plainSize, dataStart] = [0, 0];
  for (let at = 0; at < stored.length;) {
    const { struct: header, end } = readStruct(stored, at);
    at = end + Math.max(header.number(PAGE.size) ?? 0, 0);
    const content = recodePage(header, stored.subarray(end, at), codec, recoding);
    const head = writeStruct(header);
    pieces.push(head, ...content);
    plainSize += head.length + (header.number(PAGE.plainSize) ?? 0);
    if (!header.struct(PAGE.data)) dataStart = lengthOf(pieces);
  }
  column.replace(COLUMN.type, recoding.type);
  column.replace(COLUMN.size, lengthOf(pieces));
  column.replace(COLUMN.plainSize, plainSize);
  const statistics = column.struct(COLUMN.statistics);
  for (const id of BOUNDS) statistics?.replace(id, recoding.recode(statistics.bytes(id) ?? Buffer.alloc(0)));
  return { pieces, dataStart };
}

/** In pieces, since joining them would copy every value again. */
function recodePage(
  header: Struct,
  content: Buffer,
  codec: number | undefined,
  recoding: PageRecoding,
): Buffer[] {
  const data = header.struct(PAGE.data);
  // Pages of dictionary indexes hold no values.
  if (data && data.number(PAGE.dataEncoding) !== PLAIN) return [content];
  let plain = content;
  if (codec === CODEC.snappy) plain = unsnappy(content, header.number(PAGE.plainSize) ?? 0);
  if (codec === CODEC.gzip) plain = gunzipSync(content);

  // Runs of repetition and definition levels come first, each after its length. DuckDB's columns are all optional.
  let values = 0;
  for (let runs = data ? 1 + Number(recoding.isRepeated) : 0; runs > 0; runs--)
    values += 4 + plain.readUInt32LE(values);
  let pieces = [plain.subarray(0, values), recoding.recode(plain.subarray(values))];
  header.replace(PAGE.plainSize, lengthOf(pieces));
  if (codec === CODEC.snappy) pieces.unshift(snappyHead(lengthOf(pieces)));
  if (codec === CODEC.gzip) pieces = [gzipSync(Buffer.concat(pieces), { level: 1 })];
  header.replace(PAGE.size, lengthOf(pieces));
  return pieces;
}

export function lengthOf(pieces: readonly Buffer[]): number {
  return sum(pieces, ({ length }) => length);
}
