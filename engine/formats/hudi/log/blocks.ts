import { HeadpondError } from '../../../core/errors.ts';

const MAGIC = Buffer.from('#HUDI#');
const FORMAT_VERSION = 1;
export const CONTENT_VERSION = 3;

/** A type's or a header's number in the file is its place in these lists. */
const BLOCK_TYPES = ['command', 'delete', 'torn', 'avro', 'hfile', 'parquet', 'cdc'] as const;
const HEADER_KEYS = [
  'instant',
  'targetInstant',
  'schema',
  'command',
  'compactedInstants',
  'recordPositions',
  'blockIdentifier',
  'isPartial',
] as const;

export type BlockHeader = Partial<Record<(typeof HEADER_KEYS)[number], string>>;

export interface LogBlock {
  /** `torn` is a stretch that is no whole block. Its header holds as much as could be read. */
  readonly type: (typeof BLOCK_TYPES)[number] | 'unknown';
  readonly header: BlockHeader;
  readonly content: Buffer;
}

export function parseLog(bytes: Buffer): (LogBlock & { readonly offset: number })[] {
  const blocks = [];
  for (let offset = 0; offset < bytes.length;) {
    const header: BlockHeader = {};
    const whole = parseBlock(bytes.subarray(offset), header);
    blocks.push({ type: whole?.type ?? 'torn', header, content: whole?.content ?? Buffer.alloc(0), offset });
    // A writer that died in a block may have been followed by one that appended whole ones.
    const next = whole ? offset + whole.size : bytes.indexOf(MAGIC, offset + 1);
    offset = next < 0 ? bytes.length : next;
  }
  return blocks;
}

function parseBlock(bytes: Buffer, header: BlockHeader) {
  let at = 0;
  const take = (length: number) => {
    if (length < 0 || at + length > bytes.length) throw new RangeError('The block is cut short.');
    return bytes.subarray(at, (at += length));
  };
  const int = () => take(4).readInt32BE();
  const long = () => Number(take(8).readBigInt64BE());
  const entries = (into: BlockHeader) => {
    for (let left = int(); left > 0; left--) {
      const [key, value] = [HEADER_KEYS[int()], take(int())];
      if (key && key !== 'recordPositions') into[key] = value.toString();
    }
  };
  try {
    if (!take(MAGIC.length).equals(MAGIC)) return undefined;
    const size = long() + MAGIC.length + 8;
    const [version, type] = [int(), BLOCK_TYPES[int()]];
    entries(header);
    const content = take(long());
    entries({});
    if (long() !== size - 8 || at !== size) return undefined;
    return { type: type && version === FORMAT_VERSION ? type : ('unknown' as const), content, size };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export function encodeBlock({ type, header, content }: LogBlock): Buffer {
  const entries = HEADER_KEYS.flatMap((key, id) => {
    const value = header[key];
    return value === undefined ? [] : [Buffer.concat([int32(id), sized(Buffer.from(value))])];
  });
  const head = Buffer.concat([
    int32(FORMAT_VERSION),
    int32(BLOCK_TYPES.findIndex((known) => known === type)),
    int32(entries.length),
    ...entries,
    int64(content.length),
  ]);
  const length = head.length + content.length + 4 + 8;
  return Buffer.concat([MAGIC, int64(length), head, content, int32(0), int64(length + MAGIC.length)]);
}

/** The binary records of an Avro or CDC block. */
export function avroRecords(location: string, content: Buffer): Buffer[] {
  const records: Buffer[] = [];
  const count = content.length >= 8 ? content.readInt32BE(4) : -1;
  let at = 8;
  while (records.length < count && at + 4 <= content.length) {
    const start = at + 4;
    at = start + content.readUInt32BE(at);
    records.push(content.subarray(start, at));
  }
  if (records.length !== count || at !== content.length) throw damagedLog(location);
  return records;
}

export function avroContent(records: readonly Buffer[]): Buffer {
  return Buffer.concat([int32(CONTENT_VERSION), int32(records.length), ...records.map(sized)]);
}

export function damagedLog(location: string, cause?: unknown): HeadpondError {
  return new HeadpondError('corrupt', `The log file ${location} is damaged or cut short.`, {
    hint: 'Copy it back from a backup, or read the table as of an earlier instant.',
    cause,
  });
}

export function sized(bytes: Buffer): Buffer {
  return Buffer.concat([int32(bytes.length), bytes]);
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

function int64(value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes;
}
