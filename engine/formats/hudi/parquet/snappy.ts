import { varint } from './thrift.ts';

/** For pages that DuckDB has just written, whose length is known. */
export function unsnappy(input: Buffer, length: number): Buffer {
  const output = Buffer.alloc(length);
  let from = varint(length).length;
  const take = (bytes: number) => input.readUIntLE((from += bytes) - bytes, bytes);
  for (let to = 0; to < length;) {
    const tag = take(1);
    const [kind, size] = [tag & 3, tag >> 2];
    if (kind === 0) {
      const count = 1 + (size < 60 ? size : take(size - 59));
      for (const end = to + count; to < end;) output[to++] = input[from++] ?? 0;
    } else {
      const back = kind === 1 ? ((size >> 3) << 8) | take(1) : take(kind === 2 ? 2 : 4);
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
