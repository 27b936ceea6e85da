import { randomUUID } from 'node:crypto';
import { mapConcurrently } from '../../core/concurrently.ts';
import { arrayOf, field, type Schema, STRING, structOf } from '../../core/types.ts';
import { FILE_INDEX, readParquet, ROW_NUMBER } from '../../duck/parquet.ts';
import { columnList, text } from '../../duck/quote.ts';
import { emptyRelation } from '../../duck/relation.ts';
import { inside } from '../../storage/location.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import { lostSidecarFile } from '../sidecar.ts';

/** Past this many memory files, a write merges them into one. */
const MAX_FILES = 12;

/** The types that a table's memory is read as. `columns` is for SCD type 2, which remembers whole events. */
export interface MemoryTypes {
  readonly key: Schema;
  readonly sequence: Schema;
  readonly columns?: Schema;
}

/**
 * A table's memory, as `Candidates.memory`, for the keys in `keys` or else for all. A write adds one Parquet
 * file with the whole memory of the keys that it changed, so the newest file to hold a key speaks for it.
 */
export async function readMemory(
  job: Job,
  snapshot: Snapshot | undefined,
  files: readonly string[],
  types: MemoryTypes,
  keys?: string,
): Promise<string> {
  const schema = memorySchema(types);
  if (!snapshot || files.length === 0) return emptyRelation(schema).sql;
  const key = types.key.map((_, i) => `k${i}`).join(', ');
  return `
    SELECT * EXCLUDE (${FILE_INDEX}, ${ROW_NUMBER}) FROM (${await read(job, snapshot, files, schema)})
    ${keys ? `SEMI JOIN (${keys}) USING (${key})` : ''}
    ${files.length > 1 ? `QUALIFY ${FILE_INDEX} = max(${FILE_INDEX}) OVER (PARTITION BY ${key})` : ''}`;
}

/** Writes `changed` as a new file, and gives the table's new list of memory files. */
export async function extendMemory(
  job: Job,
  snapshot: Snapshot,
  files: readonly string[],
  types: MemoryTypes,
  changed: string,
): Promise<string[]> {
  if (files.length < MAX_FILES) return [...files, await writeMemory(job, snapshot, changed)];
  const key = types.key.map((_, i) => `k${i}`).join(', ');
  const earlier = await readMemory(job, snapshot, files, types);
  const merged = `FROM (${earlier}) ANTI JOIN (${changed}) USING (${key}) UNION ALL BY NAME (${changed})`;
  return [await writeMemory(job, snapshot, merged)];
}

export async function writeMemory(job: Job, snapshot: Snapshot, rows: string): Promise<string> {
  const name = `${randomUUID()}.memory`;
  // Not named .parquet, so that no tool that globs for data files takes it for one.
  await job.storage.produce(inside(snapshot.sidecarFolder, name), (path) =>
    job.duck.run(`COPY (${rows}) TO ${text(path)} (FORMAT parquet)`),
  );
  return name;
}

export async function readTruncate(job: Job, snapshot: Snapshot, file: string, sequence: Schema) {
  const schema = numbered('s', sequence);
  return `SELECT ${columnList(schema)} FROM (${await read(job, snapshot, [file], schema)})`;
}

async function read(job: Job, snapshot: Snapshot, files: readonly string[], schema: Schema): Promise<string> {
  const locations = files.map((file) => inside(snapshot.sidecarFolder, file));
  await mapConcurrently(locations, async (location) => {
    if (!(await job.storage.stat(location))) throw lostSidecarFile(location, 'missing');
  });
  const paths = await job.storage.localPaths(locations);
  return readParquet(paths, schema, { timeZone: job.timeZone, positions: true });
}

function memorySchema({ key, sequence, columns }: MemoryTypes): Schema {
  return [
    ...numbered('k', key),
    ...numbered('s', sequence),
    field('kind', STRING),
    field('columns', arrayOf(STRING)),
    field('row', columns ? structOf(columns) : STRING),
  ];
}

function numbered(prefix: string, fields: Schema): Schema {
  return fields.map(({ type }, i) => field(`${prefix}${i}`, type));
}
