import { type FileHandle, open } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { required } from '../../../core/errors.ts';
import { sum } from '../../../core/collections.ts';
import { asSnappy, unsnappy } from './snappy.ts';
import { readStruct, type Struct, writeStruct } from './thrift.ts';

/** Field ids and enum values of parquet.thrift. */
const FILE = { schema: 2, rowGroups: 4 };
export const ELEMENT = {
  type: 1,
  length: 2,
  repetition: 3,
  name: 4,
  children: 5,
  convertedType: 6,
  precision: 8,
};
const GROUP = { columns: 1, plainSize: 2, offset: 5, size: 6 };
const CHUNK = { offset: 2, column: 3 };
const COLUMN = {
  type: 1,
  codec: 4,
  plainSize: 6,
  size: 7,
  dataOffset: 9,
  dictionaryOffset: 11,
  statistics: 12,
};
const PAGE = { plainSize: 2, size: 3, data: 5, dataEncoding: 2 };
const BOUNDS = [1, 2, 5, 6];
const [REPEATED, PLAIN, SNAPPY, GZIP] = [2, 0, 1, 2];
const MAGIC = Buffer.from('PAR1');

/** Changes plainly encoded values, or one bound. */
export type Recode = (values: Buffer) => Buffer;

/** Picks the leaves to recode, by their elements in the schema, whose type it may change. */
export type Recoder = (element: Struct) => Recode | undefined;

interface Recoding {
  readonly recode: Recode;
  readonly type: number;
  readonly isRepeated: boolean;
}

/** Copies a Parquet file that DuckDB wrote with Snappy, gzip or no compression, and recodes some columns page by page. */
export async function copyRecoded(sourcePath: string, targetPath: string, recoder: Recoder): Promise<void> {
  const source = await open(sourcePath);
  let target: FileHandle | undefined;
  try {
    target = await open(targetPath, 'w');
    const read = async (start: number, length: number, into = Buffer.alloc(length)) =>
      (await source.read(into, 0, length, start)).buffer.subarray(0, length);
    const { size } = await source.stat();
    const footerLength = (await read(size - 8, 4)).readUInt32LE();
    const { struct: footer } = readStruct(await read(size - 8 - footerLength, footerLength));
    const recodings = recodeSchema(footer.structs(FILE.schema), recoder);
    // One buffer serves every chunk: making one for each would cost more than the copying.
    let room = Buffer.alloc(0);

    await target.writeFile(MAGIC);
    let at = MAGIC.length;
    for (const group of footer.structs(FILE.rowGroups)) {
      const chunks = group.structs(GROUP.columns);
      const columns = chunks.map((chunk) => required(chunk.struct(CHUNK.column), 'column metadata'));
      group.replace(GROUP.offset, at);
      for (const [i, column] of columns.entries()) {
        const dataOffset = column.number(COLUMN.dataOffset) ?? 0;
        const start = column.number(COLUMN.dictionaryOffset) ?? dataOffset;
        const length = column.number(COLUMN.size) ?? 0;
        if (length > room.length) room = Buffer.alloc(length);
        const stored = await read(start, length, room);
        const recoding = recodings[i];
        const { bytes, dataStart } = recoding
          ? recodeChunk(column, stored, recoding)
          : { bytes: stored, dataStart: dataOffset - start };
        column.replace(COLUMN.dictionaryOffset, at);
        column.replace(COLUMN.dataOffset, at + dataStart);
        chunks[i]?.replace(CHUNK.offset, 0);
        for (let done = 0; done < bytes.length;) done += (await target.write(bytes, done)).bytesWritten;
        at += bytes.length;
      }
      group.replace(
        GROUP.size,
        sum(columns, (column) => column.number(COLUMN.size)),
      );
      group.replace(
        GROUP.plainSize,
        sum(columns, (column) => column.number(COLUMN.plainSize)),
      );
    }
    const [written, length] = [writeStruct(footer), Buffer.alloc(4)];
    length.writeUInt32LE(written.length);
    await target.writeFile(Buffer.concat([written, length, MAGIC]));
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}

/** Gives an entry for every leaf, in the order of a row group's columns. */
function recodeSchema(elements: readonly Struct[], recoder: Recoder): (Recoding | undefined)[] {
  const remaining = [...elements];
  const visit = (inList: boolean): (Recoding | undefined)[] => {
    const element = required(remaining.shift(), 'a schema element');
    const isRepeated = inList || element.number(ELEMENT.repetition) === REPEATED;
    const children = element.number(ELEMENT.children);
    if (children) return Array.from({ length: children }).flatMap(() => visit(isRepeated));
    const recode = recoder(element);
    return [recode && { recode, type: element.number(ELEMENT.type) ?? 0, isRepeated }];
  };
  return visit(false);
}

function recodeChunk(column: Struct, stored: Buffer, recoding: Recoding) {
  const codec = column.number(COLUMN.codec);
  const pages: Buffer[] = [];
  let [plainSize, dataStart] = [0, 0];
  for (let at = 0; at < stored.length;) {
    const { struct: header, end } = readStruct(stored, at);
    at = end + (header.number(PAGE.size) ?? 0);
    let content = stored.subarray(end, at);
    const data = header.struct(PAGE.data);
    // Pages of dictionary indexes hold no values.
    if (!data || data.number(PAGE.dataEncoding) === PLAIN) {
      const plain =
        codec === SNAPPY
          ? unsnappy(content, header.number(PAGE.plainSize) ?? 0)
          : codec === GZIP
            ? gunzipSync(content)
            : content;
      // Runs of repetition and definition levels come first, each after its length. DuckDB's columns are all optional.
      let values = 0;
      for (let runs = data ? 1 + Number(recoding.isRepeated) : 0; runs > 0; runs--)
        values += 4 + plain.readUInt32LE(values);
      const recoded = Buffer.concat([plain.subarray(0, values), recoding.recode(plain.subarray(values))]);
      content =
        codec === SNAPPY ? asSnappy(recoded) : codec === GZIP ? gzipSync(recoded, { level: 1 }) : recoded;
      header.replace(PAGE.plainSize, recoded.length);
      header.replace(PAGE.size, content.length);
    }
    const head = writeStruct(header);
    pages.push(head, content);
    plainSize += head.length + (header.number(PAGE.plainSize) ?? 0);
    if (!data) dataStart = head.length + content.length;
  }
  const bytes = Buffer.concat(pages);
  column.replace(COLUMN.type, recoding.type);
  column.replace(COLUMN.size, bytes.length);
  column.replace(COLUMN.plainSize, plainSize);
  const statistics = column.struct(COLUMN.statistics);
  for (const id of BOUNDS) statistics?.replace(id, recoding.recode(statistics.bytes(id) ?? Buffer.alloc(0)));
  return { bytes, dataStart };
}
