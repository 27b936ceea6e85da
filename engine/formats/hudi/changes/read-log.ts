import { field, type Schema, STRING, structOf } from '../../../core/types.ts';
import { readParquet } from '../../../duck/parquet.ts';
import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { groupBy } from '../../../core/collections.ts';
import { avroRecords, damagedLog, parseLog } from '../log/blocks.ts';
import { avroToParquet } from '../log/read.ts';
import type { TableState } from '../state.ts';
import { cleanedAway } from './range.ts';

/** `op` is `i`, `u` or `d`. */
export function changeColumns(schema: Schema): Schema {
  return [field('op', STRING), field('before', structOf(schema)), field('after', structOf(schema))];
}

/** A SELECT of `changeColumns` from change logs that hold both images. `logs` has each path with its size. */
export async function loggedChanges(
  job: Job,
  state: TableState,
  time: string,
  logs: readonly [string, number][],
): Promise<string> {
  const parts: string[] = [];
  for (const [path, size] of logs) {
    const location = inside(state.location, path);
    const bytes = await job.storage.read(location);
    if (!bytes) throw cleanedAway(state, time, `${path} is gone`);
    const blocks = parseLog(bytes);
    if (bytes.length < size || blocks.some(({ type }) => type !== 'cdc')) throw damagedLog(location);
    for (const [schemaJson, alike] of groupBy(blocks, ({ header }) => header.schema ?? '')) {
      const records = alike.flatMap(({ content }) => avroRecords(location, content));
      // Through Parquet, whose reader brings older rows to the present schema.
      const part = job.duck.scratchPath('.parquet');
      await avroToParquet(job.duck, location, schemaJson, records, part);
      parts.push(part);
    }
  }
  return readParquet(parts, changeColumns(state.schema), { timeZone: job.timeZone });
}
