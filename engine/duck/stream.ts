import type { DuckDBValue } from '@duckdb/node-api';
import type { Duck } from './duck.ts';

/** Hands a long result over a chunk at a time, as columns, so that the event loop keeps turning. */
export function streamColumns(
  duck: Duck,
  sql: string,
  take: (columns: DuckDBValue[][]) => void,
): Promise<void> {
  return duck.use(async (connection) => {
    // Run to completion first: a streamed result that fails half-way just ends.
    const result = await connection.run(sql);
    for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) {
      take(chunk.getColumns());
    }
  });
}
