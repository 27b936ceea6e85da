import { setImmediate } from 'node:timers/promises';
import type { DuckDBDataChunk } from '@duckdb/node-api';
import type { Duck } from '../duck/duck.ts';

/**
 * A query's rows, about 2,000 at a time. They are worked out in full first, where DuckDB can spill them: a
 * streamed query that fails halfway looks just like one that ended.
 */
export async function* chunksOf(duck: Duck, sql: string, isFew = false): AsyncGenerator<DuckDBDataChunk> {
  if (isFew) return yield* fetched(duck, sql);
  const table = await duck.table(sql);
  for (let start = 0; start < table.count; start += ROWS_AT_ONCE) {
    const range = `SELECT * FROM ${table.name} WHERE rowid >= ${start} AND rowid < ${start + ROWS_AT_ONCE}`;
    yield* fetched(duck, range);
  }
  await duck.drop(table);
}

async function* fetched(duck: Duck, sql: string): AsyncGenerator<DuckDBDataChunk> {
  const result = await duck.use((connection) => connection.run(sql));
  for (let i = 0; i < result.chunkCount; i++) {
    yield result.getChunk(i);
    await setImmediate();
  }
}

const ROWS_AT_ONCE = 32_768;
