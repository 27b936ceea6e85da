import { blobValue } from '@duckdb/node-api';
import { FILE_INDEX, ROW_NUMBER } from '../../../duck/parquet.ts';
import { text } from '../../../duck/quote.ts';
import type { Job } from '../../../table/job.ts';
import type { DeletedRows } from './deletion-vectors.ts';

/** SQL for a value that depends on the row's file. `convert` turns SQL for its text into SQL for the value. */
export function perFile(
  values: readonly (string | number | null)[],
  convert: (sql: string) => string,
): string {
  const [first = null] = values;
  if (values.every((value) => value === first)) return convert(first === null ? 'NULL' : text(String(first)));
  const list = `from_json(${text(JSON.stringify(values))}, '["VARCHAR"]')`;
  return `list_transform(${list}, lambda _hp_text: ${convert('_hp_text')})[${FILE_INDEX} + 1]`;
}

export function asBigint(sql: string): string {
  return `CAST(${sql} AS BIGINT)`;
}

/** A file's bits in a mask: up to its last marked row, and one clear bit that stands for all later rows. */
export function maskLength(rows: DeletedRows): number {
  return (rows.at(-1) ?? -1) + 2;
}

/**
 * SQL that is true for the marked rows of each file. The files share one string of bits, which costs a scan
 * far less than an anti-join and keeps its order.
 */
export async function isMarked(job: Job, marked: readonly DeletedRows[]): Promise<string> {
  let length = 0;
  const starts = marked.map((rows) => (length += maskLength(rows)) - maskLength(rows));
  const ends = marked.map((rows, i) => (starts[i] ?? 0) + maskLength(rows) - 1);
  const bits = new Uint8Array(Math.ceil(length / 8));
  marked.forEach((rows, i) => {
    const start = starts[i] ?? 0;
    for (const row of rows)
      bits[(start + row) >>> 3] = (bits[(start + row) >>> 3] ?? 0) | (0x80 >> ((start + row) & 7));
  });

  const { name } = await job.duck.table('SELECT CAST(NULL AS BIT) AS bits LIMIT 0');
  await job.duck.use((connection) =>
    connection.run(`INSERT INTO ${name} VALUES (CAST($1 AS BIT))`, [blobValue(bits)]),
  );
  const position = `least(${perFile(starts, asBigint)} + ${ROW_NUMBER}, ${perFile(ends, asBigint)})`;
  return `get_bit((SELECT bits FROM ${name}), CAST(${position} AS INTEGER)) = 1`;
}
