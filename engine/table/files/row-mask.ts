import { blobValue } from '@duckdb/node-api';
import { type DeletedRows, MAX_ROWS } from '../../codecs/deletion-vector.ts';
import { FILE_INDEX, ROW_NUMBER } from '../../duck/parquet.ts';
import { blob, text } from '../../duck/quote.ts';
import type { Job } from '../job.ts';

const MAX_INLINE_BYTES = 4096;
/** DuckDB builds a constant list again for each file, but a subquery's only once. */
const MAX_INLINE_VALUES = 500;

/** SQL for a value that depends on the row's file. `convert` turns SQL for its text into SQL for the value. */
export function perFile(
  values: readonly (string | number | null)[],
  convert: (sql: string) => string,
): string {
  const [first = null] = values;
  if (values.every((value) => value === first)) return convert(first === null ? 'NULL' : text(String(first)));
  const list = `from_json(${text(JSON.stringify(values))}, '["VARCHAR"]')`;
  const converted = `list_transform(${list}, lambda _hp_text: ${convert('_hp_text')})`;
  return `(${values.length > MAX_INLINE_VALUES ? 'SELECT ' : ''}${converted})[${FILE_INDEX} + 1]`;
}

export function asBigint(sql: string): string {
  return `CAST(${sql} AS BIGINT)`;
}

/** A file's bits in a mask: up to its last marked row, and one clear bit that stands for all later rows. */
export function maskLength(rows: DeletedRows): number {
  return (rows.at(-1) ?? -1) + 2;
}

/**
 * SQL that is 1 for the marked rows of each file, and otherwise 0. The files share one string of bits, which
 * costs a scan less than an anti-join and keeps its order. `rowCount` is for a single file whose size is known.
 */
export async function maskBit(
  job: Job,
  marked: readonly DeletedRows[],
  rowCount = Infinity,
): Promise<string> {
  let length = 0;
  const starts = marked.map((rows) => (length += maskLength(rows)) - maskLength(rows));
  const ends = marked.map((rows, i) => (starts[i] ?? 0) + maskLength(rows) - 1);
  const coversFile = rowCount <= MAX_ROWS;
  const bits = new Uint8Array(Math.ceil(Math.max(length, coversFile ? rowCount : 0) / 8));
  marked.forEach((rows, i) => {
    for (const row of rows) {
      const at = (starts[i] ?? 0) + row;
      bits[at >>> 3] = (bits[at >>> 3] ?? 0) | (0x80 >> (at & 7));
    }
  });

  const position = coversFile
    ? ROW_NUMBER
    : `least(${perFile(starts, asBigint)} + ${ROW_NUMBER}, ${perFile(ends, asBigint)})`;
  return `get_bit(${await bitString(job, bits)}, CAST(${position} AS INTEGER))`;
}

/** A long constant would be parsed again by every query that uses the scan. */
async function bitString({ duck }: Job, bits: Uint8Array): Promise<string> {
  if (bits.length <= MAX_INLINE_BYTES) return `CAST(${blob(bits)} AS BIT)`;
  const { name } = await duck.table('SELECT CAST(NULL AS BIT) AS bits LIMIT 0');
  await duck.use((connection) =>
    connection.run(`INSERT INTO ${name} VALUES (CAST($1 AS BIT))`, [blobValue(bits)]),
  );
  return `(SELECT bits FROM ${name})`;
}
