import { streamColumns } from '../../../duck/stream.ts';
import type { Duck } from '../../../duck/duck.ts';
import { RECORD_KEY } from '../avro/schema.ts';

/** Hudi's default false-positive rate, one in a billion, takes this many hashes and bits for each key. */
const HASHES = 30;
const BITS_PER_KEY = 43.2;

/** The footer entries by which Hudi's bloom index finds a key's base file. `rows` has the meta columns. */
export async function bloomFooter(duck: Duck, rows: string, count: number): Promise<Record<string, string>> {
  const filter = bloomFilter(count, Math.ceil(Math.max(count, 100) * BITS_PER_KEY));
  let [min, max]: (string | undefined)[] = [];
  await streamColumns(
    duck,
    `SELECT ${RECORD_KEY} FROM (${rows}) WHERE ${RECORD_KEY} IS NOT NULL`,
    ([keys = []]) => {
      for (const key of keys as string[]) {
        filter.add(key);
        // Java and JavaScript order text alike, and DuckDB does not.
        if (min === undefined || key < min) min = key;
        if (max === undefined || key > max) max = key;
      }
    },
  );
  const footer = {
    'org.apache.hudi.bloomfilter': filter.bytes.toString('base64'),
    hoodie_bloom_filter_type_code: 'DYNAMIC_V0',
  };
  return min === undefined || max === undefined
    ? footer
    : { ...footer, hoodie_min_record_key: min, hoodie_max_record_key: max };
}

/** A dynamic filter of one row, which describes its own size. */
export function bloomFilter(count: number, bits: number, capacity = Math.max(count, 1)) {
  const header = Buffer.concat([ints(-1, HASHES), Buffer.of(1), ints(bits)]);
  const prefix = Buffer.concat([header, ints(capacity, count, 1), header]);
  const bytes = Buffer.concat([prefix, Buffer.alloc(Math.ceil(bits / 8))]);
  return {
    bytes,
    add(key: string): void {
      const data = Buffer.from(key);
      for (let i = 0, hash = 0; i < HASHES; i++) {
        hash = murmur(data, hash);
        const bit = Math.abs(hash % bits);
        const at = prefix.length + (bit >>> 3);
        bytes[at] = (bytes[at] ?? 0) | (1 << (bit & 7));
      }
    },
  };
}

function ints(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, i) => bytes.writeInt32BE(value, 4 * i));
  return bytes;
}

/** MurmurHash2 as Hadoop has it: the last bytes count in reverse, and as signed. */
function murmur(data: Buffer, seed: number): number {
  const mix = (value: number) => Math.imul(value, 0x5bd1e995);
  const tail = data.length % 4;
  let hash = seed ^ data.length;
  for (let at = 0; at < data.length - tail; at += 4) {
    const block = mix(data.readInt32LE(at));
    hash = mix(hash) ^ mix(block ^ (block >>> 24));
  }
  for (let back = tail; back > 0; back--) hash ^= data.readInt8(data.length - back) << (8 * (back - 1));
  if (tail > 0) hash = mix(hash);
  hash = mix(hash ^ (hash >>> 13));
  return hash ^ (hash >>> 15);
}
