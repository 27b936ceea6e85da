import { required } from '../../core/errors.ts';
import type { DataType, Field } from '../../core/types.ts';
import {
  CHUNK,
  CODEC,
  COLUMN,
  CONVERTED,
  ELEMENT,
  encodeFooter,
  FILE,
  GROUP,
  MAGIC,
  TYPE,
} from './footer.ts';
import { DATA_PAGE, pageHeader, PLAIN, RLE } from './page.ts';
import { lengthOf } from './recode.ts';
import { Struct, varint, writeStruct } from './thrift.ts';

// The simplest Parquet: one row group, with one page of plain, uncompressed values for each column. It is the
// cheapest way to hand DuckDB values that arrive as bytes, since nothing is escaped or parsed.

const STORED_AS: Partial<Record<DataType['kind'], number>> = {
  integer: TYPE.int32,
  long: TYPE.int64,
  float: TYPE.float,
  double: TYPE.double,
  string: TYPE.bytes,
  binary: TYPE.bytes,
};
/** A field id and an enum value of parquet.thrift. */
const [VERSION_FIELD, OPTIONAL] = [1, 1];

const FIRST_BYTES = 256;
/** Fewer bytes are copied faster by a loop than by a call. */
const SHORT_BYTES = 64;

export class PlainColumn {
  readonly field: Field;
  readonly type: number;
  rows = 0;
  #values: Buffer = Buffer.alloc(FIRST_BYTES);
  #length = 0;
  /** A bit for each row, set unless it is null. */
  #present: Buffer = Buffer.alloc(FIRST_BYTES);

  constructor(field: Field) {
    this.field = field;
    this.type = required(STORED_AS[field.type.kind], 'a plain type');
  }

  /** A text, some bytes, or a big-endian number of the column's width. */
  add(bytes: Buffer, start: number, end: number): void {
    const size = end - start;
    let to = this.#length;
    if (to + 4 + size > this.#values.length) this.#values = grown(this.#values, to + 4 + size);
    const out = this.#values;
    if (this.type === TYPE.bytes) {
      for (let shift = 0; shift < 32; shift += 8) out[to++] = size >>> shift;
      if (size < SHORT_BYTES) for (let i = start; i < end; i++) out[to++] = bytes[i] ?? 0;
      else to += bytes.copy(out, to, start, end);
    } else for (let i = end - 1; i >= start; i--) out[to++] = bytes[i] ?? 0;
    this.#length = to;
    this.#count(1);
  }

  addNull(): void {
    this.#count(0);
  }

  /** The page of the values so far, which is good until the next is added. The column is then empty. */
  takePage(): Buffer[] {
    const present = this.#present.subarray(0, Math.ceil(this.rows / 8));
    // The definition levels are one bit-packed run, after its length in bytes.
    const levels = Buffer.from([0, 0, 0, 0, ...varint(2 * present.length + 1)]);
    levels.writeUInt32LE(levels.length - 4 + present.length);
    const content = [levels, present, this.#values.subarray(0, this.#length)];
    const header = pageHeader(DATA_PAGE, [this.rows, PLAIN, RLE, RLE], lengthOf(content));
    this.rows = this.#length = 0;
    return [writeStruct(header), ...content];
  }

  #count(isPresent: number): void {
    const place = this.rows >>> 3;
    const bit = this.rows++ & 7;
    if (place === this.#present.length) this.#present = grown(this.#present, place + 1);
    this.#present[place] = (bit === 0 ? 0 : (this.#present[place] ?? 0)) | (isPresent << bit);
  }
}

/** Empties columns that have the same number of rows, and gives the pieces of a file of them. */
export function takeFile(columns: readonly PlainColumn[]): Buffer[] {
  const rows = columns[0]?.rows ?? 0;
  const pieces: Buffer[] = [MAGIC];
  let offset = MAGIC.length;
  const chunks = columns.map((column) => {
    const page = column.takePage();
    const size = lengthOf(page);
    const described = ints({ [COLUMN.type]: column.type, [COLUMN.codec]: CODEC.uncompressed });
    described.setInts(COLUMN.encodings, [PLAIN, RLE]);
    described.setTexts(COLUMN.path, [column.field.name]);
    described.setLong(COLUMN.values, rows);
    described.setLong(COLUMN.plainSize, size);
    described.setLong(COLUMN.size, size);
    described.setLong(COLUMN.dataOffset, offset);
    const chunk = new Struct();
    chunk.setLong(CHUNK.offset, 0);
    chunk.setStruct(CHUNK.column, described);
    pieces.push(...page);
    offset += size;
    return chunk;
  });

  const group = new Struct();
  group.setStructs(GROUP.columns, chunks);
  group.setLong(GROUP.plainSize, offset - MAGIC.length);
  group.setLong(GROUP.rows, rows);
  const root = ints({ [ELEMENT.children]: columns.length });
  root.setBytes(ELEMENT.name, Buffer.from('schema'));
  const footer = ints({ [VERSION_FIELD]: 1 });
  footer.setStructs(FILE.schema, [root, ...columns.map(elementOf)]);
  footer.setLong(FILE.rows, rows);
  footer.setStructs(FILE.rowGroups, [group]);
  return [...pieces, encodeFooter(footer)];
}

function elementOf({ field, type }: PlainColumn): Struct {
  const element = ints({ [ELEMENT.type]: type, [ELEMENT.repetition]: OPTIONAL });
  element.setBytes(ELEMENT.name, Buffer.from(field.name));
  if (field.type.kind === 'string') element.setInt(ELEMENT.convertedType, CONVERTED.text);
  return element;
}

function ints(fields: Readonly<Record<number, number>>): Struct {
  const struct = new Struct();
  for (const [id, value] of Object.entries(fields)) struct.setInt(Number(id), value);
  return struct;
}

function grown(bytes: Buffer, least: number): Buffer {
  const larger = Buffer.allocUnsafeSlow(Math.max(least, 2 * bytes.length));
  bytes.copy(larger);
  return larger;
}
