import { randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { HeadpondError, required, unsupported } from '../../../core/errors.ts';
import type { Job } from '../../../table/job.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import type { DeletionVector } from '../log/actions.ts';
import { encodePath, locate } from './paths.ts';
import { decodeZ85, encodeZ85 } from './z85.ts';

const MAGIC = 1681511377;
const FILE_VERSION = 1;
/** The magic number, the count of 32-bit buckets, and the first bucket's key. */
const HEADER_BYTES = 16;
/** Rows are masked with one bit each, so this bounds the memory that a vector can ask for. */
export const MAX_ROWS = 2 ** 30;

/** Row numbers, ascending. */
export type DeletedRows = Uint32Array;

/** The vector's file as a URI, like a data file's path. Undefined for an inline vector. */
export function vectorPath({ storageType, pathOrInlineDv }: DeletionVector): string | undefined {
  if (storageType === 'i') return undefined;
  if (storageType === 'p') return pathOrInlineDv;
  if (storageType !== 'u') throw unsupported(`The deletion vector storage type ${storageType}`);
  const id = decodeZ85(pathOrInlineDv.slice(-20));
  if (id?.length !== 16) throw damaged(pathOrInlineDv, 'its name is not a UUID');
  const uuid = id.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const prefix = pathOrInlineDv.slice(0, -20);
  return encodePath(`${prefix && `${prefix}/`}deletion_vector_${uuid}.bin`);
}

/** The rows of each vector. A file that holds several is read once. */
export async function readVectors(
  job: Job,
  table: string,
  vectors: readonly (DeletionVector | undefined)[],
): Promise<DeletedRows[]> {
  const files = new Map<string, Promise<Buffer | undefined>>();
  const stored = async (location: string, { offset = 1, sizeInBytes }: DeletionVector) => {
    if (!files.has(location)) files.set(location, job.storage.read(location));
    const file = await files.get(location);
    if (!file) {
      throw new HeadpondError('corrupt', `The deletion vector file ${location} is missing.`, {
        hint: 'VACUUM may have removed it, if this is an old version of the table.',
      });
    }
    const end = offset + 4 + sizeInBytes;
    if (!(offset >= 1 && sizeInBytes >= 0 && end + 4 <= file.length))
      throw damaged(location, 'it is cut short');
    if (file[0] !== FILE_VERSION)
      throw unsupported(`Version ${file[0]} of the deletion vector file ${location}`);
    const data = file.subarray(offset + 4, end);
    if (file.readUInt32BE(offset) !== sizeInBytes || file.readUInt32BE(end) !== crc32(data)) {
      throw damaged(location, 'its size or checksum is wrong');
    }
    return data;
  };
  return mapConcurrently(vectors, async (vector) => {
    if (!vector) return new Uint32Array();
    const path = vectorPath(vector);
    const location = path === undefined ? `in the log of ${table}` : locate(table, path);
    const data =
      path === undefined
        ? decodeZ85(vector.pathOrInlineDv)?.subarray(0, vector.sizeInBytes)
        : await stored(location, vector);
    return decode(data ?? Buffer.alloc(0), vector.cardinality, location);
  });
}

async function decode(data: Buffer, cardinality: number, location: string): Promise<DeletedRows> {
  if (data.length < 12 || data.readUInt32LE(0) !== MAGIC) throw damaged(location, 'it is not a bitmap');
  const buckets = data.readBigUInt64LE(4);
  if (buckets === 0n && cardinality === 0) return new Uint32Array();
  if (data.length < HEADER_BYTES) throw damaged(location, 'it is cut short');
  const tooLarge = () =>
    new HeadpondError('limit', `The deletion vector ${location} is for over ${MAX_ROWS} rows.`);
  if (buckets !== 1n || data.readUInt32LE(12) !== 0 || cardinality > MAX_ROWS) throw tooLarge();

  const bitmap = new (await roaring())();
  try {
    try {
      bitmap.deserialize(data.subarray(HEADER_BYTES), 'portable');
    } catch {
      throw damaged(location, 'it is not a bitmap');
    }
    if (bitmap.size !== cardinality)
      throw damaged(location, `it has ${bitmap.size} rows, not ${cardinality}`);
    const rows = bitmap.toUint32Array();
    if (rows.some((row, i) => i > 0 && row <= (rows[i - 1] ?? 0)))
      throw damaged(location, 'it is out of order');
    if ((rows.at(-1) ?? 0) >= MAX_ROWS) throw tooLarge();
    return rows;
  } finally {
    bitmap.dispose();
  }
}

export interface VectorFile {
  readonly name: string;
  readonly content: Buffer;
  readonly vectors: readonly DeletionVector[];
}

/** One file with a vector for each entry, which is the union of the entry's lists of rows. */
export async function encodeVectors(entries: readonly (readonly Iterable<number>[])[]): Promise<VectorFile> {
  const Bitmap = await roaring();
  const pathOrInlineDv = encodeZ85(Buffer.from(randomUUID().replaceAll('-', ''), 'hex'));
  const parts: Buffer[] = [Buffer.of(FILE_VERSION)];
  let offset = 1;
  const vectors = entries.map((lists) => {
    const bitmap = new Bitmap();
    try {
      for (const rows of lists) bitmap.addMany(rows);
      bitmap.runOptimize();
      const data = Buffer.concat([Buffer.alloc(HEADER_BYTES), bitmap.serialize('portable')]);
      data.writeUInt32LE(MAGIC, 0);
      data.writeBigUInt64LE(1n, 4);
      parts.push(bigEndian(data.length), data, bigEndian(crc32(data)));
      const vector = {
        storageType: 'u',
        pathOrInlineDv,
        offset,
        sizeInBytes: data.length,
        cardinality: bitmap.size,
      };
      offset += data.length + 8;
      return vector;
    } finally {
      bitmap.dispose();
    }
  });
  const name = required(vectorPath(required(vectors[0], 'a vector')), 'a file name');
  return { name, content: Buffer.concat(parts), vectors };
}

function bigEndian(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

async function roaring() {
  const { default: library } = await import('roaring-wasm');
  await library.roaringLibraryInitialize();
  return library.RoaringBitmap32;
}

function damaged(where: string, why: string): HeadpondError {
  return new HeadpondError('corrupt', `The deletion vector ${where} is damaged: ${why}.`, {
    hint: 'Copy it back from a backup, or RESTORE an earlier version.',
  });
}
