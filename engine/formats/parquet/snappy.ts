import { varint } from './thrift.ts';

/** For pages that DuckDB has just written, whose length is known. */
export function unsnappy(input: Buffer, length: number): Buffer {
  const output = Buffer.alloc(length);
  let from = varint(length).length;
  for (let to = 0; to < length;) {
    const tag = input[from++] ?? 0;
    const kind = tag & 3;
    const size = tag >> 2;
    if (kind === 0) {
      let count = 1 + size;
      if (size >= 60) {
        count = 1 + input.readUIntLE(from, size - 59);
        from += size - 59;
      }
      for (const end = to + count; to < end;) output[to++] = input[from++] ?? 0;
    } else {
      let back = input[from++] ?? 0;
      if (kind === 1) back |= (size >> 3) << 8;
      else if (kind === 2) back |= (input[from++] ?? 0) << 8;
      else back = input.readUInt32LE((from += 3) - 4);
      // A copy may overlap itself.
      for (const end = to + (kind === 1 ? 4 + (size & 7) : 1 + size); to < end; to++)
        output[to] = output[to - back] ?? 0;
    }
  }
  return output;
}

/** One literal: valid Snappy that saves nothing. */
export function asSnappy(plain: Buffer): Buffer {
  if (plain.length === 0) return Buffer.of(0);
  const count = Buffer.alloc(4);
  count.writeUInt32LE(plain.length - 1);
  return Buffer.concat([Buffer.from([...varint(plain.length), 63 << 2]), count, plain]);
}
