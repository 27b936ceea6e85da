import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { appendFile, type FileHandle, open } from 'node:fs/promises';
import { mapConcurrently } from '../../core/concurrently.ts';
import { HeadpondError, required } from '../../core/errors.ts';
import { notParquet } from '../../duck/errors.ts';
import { explainFailure } from '../../storage/local-errors.ts';
import { readStruct, type Struct, writeStruct } from './thrift.ts';

/** Field ids of parquet.thrift. */
export const FILE = { schema: 2, rows: 3, rowGroups: 4, keyValues: 5, writer: 6 };
export const ELEMENT = {
  type: 1,
  length: 2,
  repetition: 3,
  name: 4,
  children: 5,
  convertedType: 6,
  scale: 7,
  precision: 8,
  fieldId: 9,
  logicalType: 10,
};
export const LOGICAL = { time: 7, timestamp: 8, isUtc: 1, unit: 2, nanoseconds: 3 };
export const PAIR = { key: 1, value: 2 };
export const GROUP = { columns: 1, plainSize: 2, rows: 3, sorting: 4, offset: 5, size: 6, ordinal: 7 };
export const CHUNK = { offset: 2, column: 3, indexes: [4, 5, 6, 7] };
export const COLUMN = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  values: 5,
  plainSize: 6,
  size: 7,
  dataOffset: 9,
  indexOffset: 10,
  dictionaryOffset: 11,
  statistics: 12,
  bloomOffset: 14,
  bloomLength: 15,
};
export const STATISTICS = { oldMax: 1, oldMin: 2, nulls: 3, max: 5, min: 6 };

/** Enum values of parquet.thrift. */
export const TYPE = {
  int32: 1,
  int64: 2,
  int96: 3,
  float: 4,
  double: 5,
  bytes: 6,
  fixedBytes: 7,
};
export const CONVERTED = { text: 0, decimal: 5, date: 6, microseconds: 10, int32: 17, int64: 18 };
export const CODEC = { uncompressed: 0, snappy: 1, gzip: 2, zstd: 6, lz4_raw: 7 };
const REPEATED = 2;

export const MAGIC = Buffer.from('PAR1');

/** A column that holds values. */
export interface Leaf {
  readonly element: Struct;
  readonly path: readonly string[];
  readonly isRepeated: boolean;
  /** Of each step of the path: required, optional or repeated. */
  readonly repetitions: readonly number[];
}

/** It holds most footers. */
const TAIL = 16 * 1024;

/**
 * With `only`, the other fields are passed over. The reads are synchronous, since handing one to another thread takes
 * longer than it does, and a table can have thousands of files.
 */
export async function readFooter(localPath: string, only?: readonly number[]): Promise<Struct> {
  const file = openSync(localPath, 'r');
  try {
    const { size } = fstatSync(file);
    const last = (length: number) => {
      const bytes = Buffer.allocUnsafe(Math.min(length, size));
      if (length > size || readSync(file, bytes, 0, length, size - length) < length) throw cutOff();
      return bytes;
    };
    const tail = last(Math.max(Math.min(size, TAIL), 8));
    if (!tail.subarray(-4).equals(MAGIC)) throw cutOff();
    const length = tail.readUInt32LE(tail.length - 8) + 8;
    return readStruct(length <= tail.length ? tail.subarray(-length) : last(length), 0, only).struct;
  } finally {
    closeSync(file);
  }
}

/** Maps many files' footers, by default without their row groups. It stops at a file that is not Parquet. */
export function mapFooters<T>(
  paths: readonly string[],
  take: (footer: Struct, path: string) => T,
  withRowGroups = false,
): Promise<T[]> {
  const outline = async (path: string) =>
    take(await readFooter(path, withRowGroups ? undefined : [FILE.schema, FILE.rows, FILE.keyValues]), path);
  return mapConcurrently(paths, (path) =>
    outline(path).catch((cause: unknown) => {
      if (cause instanceof Error && 'syscall' in cause) return explainFailure(path)(cause);
      throw notParquet(path, cause);
    }),
  );
}

/** The end of a file that has this footer. */
export function encodeFooter(footer: Struct): Buffer {
  const [written, length] = [writeStruct(footer), Buffer.alloc(4)];
  length.writeUInt32LE(written.length);
  return Buffer.concat([written, length, MAGIC]);
}

/** Lets `edit` change each element of a file's schema, in ways that leave its pages as they are. */
export function editSchema(localPath: string, edit: (element: Struct) => void): Promise<void> {
  return editFooter(localPath, (footer) => footer.structs(FILE.schema).forEach((element) => edit(element)));
}

export async function editFooter(localPath: string, edit: (footer: Struct) => void): Promise<void> {
  const footer = await readFooter(localPath);
  edit(footer);
  const file = await open(localPath, 'r+');
  try {
    const { size } = await file.stat();
    await file.truncate(size - 8 - (await readExactly(file, Buffer.alloc(4), size - 8)).readUInt32LE());
  } finally {
    await file.close();
  }
  await appendFile(localPath, encodeFooter(footer));
}

/** In the order of a row group's columns. */
export function leavesOf(footer: Struct): Leaf[] {
  const [elements, leaves] = [footer.structs(FILE.schema), new Array<Leaf>()];
  let next = 1;
  const visit = (parent: Struct | undefined, above: readonly string[], levels: readonly number[]) => {
    for (let left = parent?.number(ELEMENT.children) ?? 0; left > 0; left--) {
      const element = elements[next++];
      if (!element) throw new RangeError('A schema is cut off.');
      const path = [...above, String(element.bytes(ELEMENT.name))];
      const repetitions = [...levels, element.number(ELEMENT.repetition) ?? 0];
      if (element.number(ELEMENT.children)) visit(element, path, repetitions);
      else leaves.push({ element, path, repetitions, isRepeated: repetitions.includes(REPEATED) });
    }
  };
  visit(elements[0], [], []);
  return leaves;
}

export function keyValuesOf(footer: Struct): Map<string, string> {
  const pairs = footer.structs(FILE.keyValues);
  return new Map(pairs.map((pair) => [String(pair.bytes(PAIR.key)), String(pair.bytes(PAIR.value) ?? '')]));
}

export function writerOf(footer: Struct): string {
  return String(footer.bytes(FILE.writer));
}

export function columnsOf(group: Struct): Struct[] {
  return group.structs(GROUP.columns).map((chunk) => required(chunk.struct(CHUNK.column), 'column metadata'));
}

export function rowsOf(group: Struct): number {
  return group.number(GROUP.rows) ?? 0;
}

export async function readExactly(file: FileHandle, into: Buffer, start: number): Promise<Buffer> {
  for (let done = 0; done < into.length;) {
    const { bytesRead } =
      start < 0 ? { bytesRead: 0 } : await file.read(into, done, into.length - done, start + done);
    if (bytesRead === 0) throw cutOff();
    done += bytesRead;
  }
  return into;
}

export function cutOff(): HeadpondError {
  return new HeadpondError('corrupt', 'A Parquet file is cut off.');
}
