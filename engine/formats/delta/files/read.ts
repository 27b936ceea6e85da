import { HeadpondError, required } from '../../../core/errors.ts';
import type { Schema } from '../../../core/types.ts';
import { FILE_INDEX, readParquet, ROW_NUMBER } from '../../../duck/parquet.ts';
import { fileList, ident } from '../../../duck/quote.ts';
import { isRemote } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { mapConcurrently } from '../../concurrently.ts';
import type { FileAction } from '../log/actions.ts';
import { COLUMN_ID, mapFields } from '../metadata/fields.ts';
import { type Layout, physicalSchema } from '../metadata/layout.ts';
import { type DeletedRows, MAX_ROWS, readVectors } from './deletion-vectors.ts';
import { parsedPartitionValue, partitionValue } from './partitions.ts';
import { locate } from './paths.ts';
import { asBigint, isMarked, maskLength, perFile } from './row-mask.ts';

/** A table's files at one version, and the columns to read them with. */
export interface Source {
  readonly location: string;
  readonly version: number;
  readonly layout: Layout;
}

export interface FileToRead {
  readonly file: FileAction;
  /** What FILE_INDEX is for its rows. */
  readonly index: number;
  /** Read just these rows, whatever the file's deletion vector says. */
  readonly only?: DeletedRows;
}

export function numbered(files: readonly FileAction[]): FileToRead[] {
  return files.map((file, index) => ({ file, index }));
}

interface Opened extends FileToRead {
  readonly path: string;
  readonly marked: DeletedRows;
  readonly storedAs: Schema;
}

/** A SELECT of the files' live rows: the layout's columns, then `extra` stored ones, FILE_INDEX and ROW_NUMBER. */
export async function readFiles(
  job: Job,
  source: Source,
  files: readonly FileToRead[],
  extra: Schema = [],
): Promise<string> {
  const { layout } = source;
  const { timeZone } = job;
  if (files.length === 0) return readParquet([], [...layout.schema, ...extra], { timeZone, positions: true });

  const stored = [...layout.dataColumns, ...extra];
  const paths = await localFiles(
    job,
    source,
    files.map(({ file }) => file),
  );
  const vectors = await readVectors(
    job,
    source.location,
    files.map(({ file, only }) => (only ? undefined : file.deletionVector)),
  );
  const physical = physicalSchema(layout, stored);
  const byId = layout.mapping === 'id' ? await storedById(job, paths, physical) : [];
  const opened = files.map((each, i) => ({
    ...each,
    path: required(paths[i], 'a path'),
    marked: each.only ?? required(vectors[i], 'a vector'),
    storedAs: byId[i] ?? physical,
  }));

  const selects = await mapConcurrently(batches(opened), async (batch) => {
    const { storedAs, marked, only, index } = required(batch[0], 'a file');
    const columns = [...layout.schema, ...extra].map((column) => {
      if (!layout.partitionColumns.includes(column)) return ident(column.name);
      const values = batch.map(({ file }) => partitionValue(layout, file, column));
      return `${perFile(values, (sql) => parsedPartitionValue(sql, column.type))} AS ${ident(column.name)}`;
    });
    const fileIndex = batch.every((each, i) => each.index === index + i)
      ? `${FILE_INDEX} + ${index}`
      : perFile(
          batch.map((each) => each.index),
          asBigint,
        );
    const mask =
      (only ?? marked.length > 0) &&
      (await isMarked(
        job,
        batch.map((each) => each.marked),
      ));
    const rows = readParquet(
      batch.map(({ path }) => path),
      stored,
      { timeZone, positions: true, storedAs },
    );
    return `SELECT ${[...columns, `${fileIndex} AS ${FILE_INDEX}`, ROW_NUMBER].join(', ')} FROM (${rows})
      ${mask ? `WHERE ${only ? '' : 'NOT '}(${mask})` : ''}`;
  });
  return selects.join(' UNION ALL ');
}

/** Files that can share one scan: the same stored names, the same kind of mask, and a mask that is not too long. */
function batches(files: readonly Opened[]): Opened[][] {
  const all: { files: Opened[]; bits: number }[] = [];
  for (const file of files) {
    const bits = maskLength(file.marked);
    const fits = ({ files: [first], bits: used }: (typeof all)[number]) =>
      first?.storedAs === file.storedAs &&
      !first.only === !file.only &&
      first.marked.length > 0 === file.marked.length > 0 &&
      used + bits <= MAX_ROWS / 4;
    const batch = all.findLast(fits) ?? { files: [], bits: 0 };
    if (batch.files.length === 0) all.push(batch);
    batch.files.push(file);
    batch.bits += bits;
  }
  return all.map((batch) => batch.files);
}

/** Checked up front, so that a missing or cut file is a clear error and never a partial result. */
async function localFiles(job: Job, source: Source, files: readonly FileAction[]): Promise<string[]> {
  const locations = files.map(({ path }) => locate(source.location, path));
  // Fetching a remote file checks it anyway.
  if (!isRemote(source.location)) await requireFiles(job, source, files);
  return job.storage.localPaths(locations);
}

export async function requireFiles(
  job: Job,
  { location, version }: Omit<Source, 'layout'>,
  files: readonly Pick<FileAction, 'path' | 'size'>[],
): Promise<void> {
  await mapConcurrently(files, async ({ path, size = 0 }) => {
    const file = locate(location, path);
    const found = await job.storage.stat(file);
    if (found && found.size >= size) return;
    const problem = found ? `has ${found.size} of its ${size} bytes` : 'is missing';
    throw new HeadpondError(
      'corrupt',
      `Version ${version} of ${location} cannot be read: ${file} ${problem}.`,
      {
        hint: found
          ? 'Copy the file back from a backup, or RESTORE an earlier version.'
          : 'VACUUM removes the files that only old versions need. Read a newer version, or copy the file back from a backup.',
      },
    );
  });
}

/** Under mapping by id a file may call its columns anything. Files that agree get the same schema object. */
async function storedById(job: Job, paths: readonly string[], physical: Schema): Promise<Schema[]> {
  const rows = await job.duck.rows<{ path: string; names: string }>(
    `SELECT file_name AS path, CAST(json_group_object(field_id, name) AS VARCHAR) AS names
     FROM parquet_schema(${fileList([...new Set(paths)])}) WHERE field_id IS NOT NULL GROUP BY file_name`,
  );
  const namesByPath = new Map(rows.map(({ path, names }) => [path.replaceAll('\\', '/'), names]));
  const schemas = new Map<string, Schema>();
  return paths.map((path) => {
    const json = namesByPath.get(path.replaceAll('\\', '/'));
    if (!json)
      throw new HeadpondError('corrupt', `${path} has no field ids, and its table maps columns by id.`);
    const names = JSON.parse(json) as Record<number, string>;
    const schema =
      schemas.get(json) ??
      mapFields(physical, (field) => {
        const id = field.metadata?.[COLUMN_ID];
        return typeof id === 'number' ? { ...field, name: names[id] ?? `_hp_absent_${id}` } : field;
      });
    schemas.set(json, schema);
    return schema;
  });
}
