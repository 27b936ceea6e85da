import type { DeletedRows } from '../../../codecs/deletion-vector.ts';
import { readFooter } from '../../../codecs/parquet/footer.ts';
import { hasVariantAnnotation } from '../../../codecs/parquet/variant.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { HeadpondError, required, unsupported } from '../../../core/errors.ts';
import { allFields, mapFields } from '../../../core/fields.ts';
import { field, LONG, type Schema } from '../../../core/types.ts';
import { findRebases } from '../../../codecs/parquet/calendar.ts';
import { readParquet, ROW_NUMBER } from '../../../duck/parquet.ts';
import { fileList, ident } from '../../../duck/quote.ts';
import { isRemote } from '../../../storage/location.ts';
import { asBigint, perFile } from '../../../table/files/row-mask.ts';
import { anchored, scanFiles } from '../../../table/files/scan.ts';
import type { Job } from '../../../table/job.ts';
import type { FileAction } from '../log/actions.ts';
import { COLUMN_ID } from '../metadata/fields.ts';
import { type Layout, physicalSchema } from '../metadata/layout.ts';
import { readVectors } from './deletion-vectors.ts';
import { parsedPartitionValue, partitionValue } from './partitions.ts';
import { locate } from './paths.ts';
import { storedRows } from './statistics.ts';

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

export const ROW_ID = field('_hp_row_id', LONG);
export const ROW_VERSION = field('_hp_row_version', LONG);

/** What a row carries with it into a new file, beside its values. */
export function trackingColumns({ rowTracking }: Layout): Schema {
  return rowTracking ? [ROW_ID, ROW_VERSION] : [];
}

export function numbered(files: readonly FileAction[]): FileToRead[] {
  return files.map((file, index) => ({ file, index }));
}

/** A SELECT of the files' live rows: the layout's columns, then `extra` stored ones, FILE_INDEX and ROW_NUMBER. */
export function readFiles(
  job: Job,
  source: Source,
  files: readonly FileToRead[],
  extra: Schema = [],
): Promise<string> {
  return read(job, source, files, extra, () => extra.map(({ name }) => ident(name)));
}

/** The same with `trackingColumns`. A row that stores neither takes them from its file's entry in the log. */
export function readTrackedFiles(job: Job, source: Source, files: readonly FileToRead[]): Promise<string> {
  const { rowTracking } = source.layout;
  if (!rowTracking || files.length === 0)
    return readFiles(job, source, files, trackingColumns(source.layout));
  const { id, version } = rowTracking;
  return read(job, source, files, [field(id, LONG), field(version, LONG)], (batch) => {
    const logged = (key: 'baseRowId' | 'defaultRowCommitVersion') =>
      perFile(
        batch.map(({ file }) => file[key] ?? null),
        asBigint,
      );
    return [
      `coalesce(${ident(id)}, ${logged('baseRowId')} + ${ROW_NUMBER}) AS ${ROW_ID.name}`,
      `coalesce(${ident(version)}, ${logged('defaultRowCommitVersion')}) AS ${ROW_VERSION.name}`,
    ];
  });
}

async function read(
  job: Job,
  source: Source,
  files: readonly FileToRead[],
  extra: Schema,
  selectExtra: (batch: readonly FileToRead[]) => string[],
): Promise<string> {
  const { layout } = source;
  const { timeZone } = job;
  if (files.length === 0) return readParquet([], [...layout.schema, ...extra], { timeZone, positions: true });

  const stored = [...layout.dataColumns, ...extra];
  const actions = files.map(({ file }) => file);
  const paths = await localFiles(job, source, actions);
  const descriptors = files.map(({ file, only }) => (only ? undefined : file.deletionVector));
  const vectors = await readVectors(job, source.location, descriptors);
  if (layout.hasVariant) await requirePlainVariants(paths);
  const schemas = await storedSchemas(job, layout, paths, stored);
  const rebases = await findRebases(paths, stored);
  const opened = files.map((each, i) => ({
    ...each,
    path: required(paths[i], 'a path'),
    marked: each.only ?? required(vectors[i], 'a vector'),
    keepsMarked: each.only !== undefined,
    storedAs: required(schemas[i], 'a schema'),
    rows: storedRows(each.file),
    size: each.file.size ?? 0,
  }));
  return scanFiles(job, opened, stored, { rebases, neverWidened: !layout.hasWidened }, (batch) => [
    ...layout.schema.map((column) => {
      if (!layout.partitionColumns.includes(column)) return ident(column.name);
      const values = batch.map(({ file }) => partitionValue(layout, file, column));
      return `${perFile(values, (sql) => parsedPartitionValue(sql, column.type))} AS ${ident(column.name)}`;
    }),
    ...selectExtra(batch),
  ]);
}

/** DuckDB turns such a column into a type of its own, and would then take it for an object of `value` and `metadata`. */
async function requirePlainVariants(paths: readonly string[]): Promise<void> {
  await mapConcurrently([...new Set(paths)], async (path) => {
    if (hasVariantAnnotation(await readFooter(path)))
      throw unsupported(`Reading ${path}, which marks a column with Parquet's own VARIANT annotation,`);
  });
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

/** `columns` as each file names them. Files that agree get the same object. Footers are read only if need be. */
async function storedSchemas(
  job: Job,
  layout: Layout,
  paths: readonly string[],
  columns: Schema,
): Promise<Schema[]> {
  const physical = physicalSchema(layout, columns);
  const needsAnchors = layout.hasDropped && allFields(columns).length > columns.length;
  if (layout.mapping !== 'id' && !needsAnchors) return paths.map(() => physical);

  const footers = await job.duck.rows<{ path: string; names: string }>(
    `SELECT file_name AS path, CAST(to_json(list([CAST(field_id AS VARCHAR), name])) AS VARCHAR) AS names
     FROM parquet_schema(${fileList([...new Set(paths)])}) GROUP BY file_name`,
  );
  const namesByPath = new Map(footers.map(({ path, names }) => [path.replaceAll('\\', '/'), names]));
  const schemas = new Map<string, Schema>();
  const result = [];
  for (const path of paths) {
    const names = required(namesByPath.get(path.replaceAll('\\', '/')), "a file's footer");
    let schema = schemas.get(names);
    if (!schema) {
      schema =
        layout.mapping === 'id'
          ? namedById(physical, new Map(JSON.parse(names) as [string, string][]), path)
          : physical;
      if (needsAnchors) {
        schema = anchored(
          schema,
          await job.duck.describe(`FROM read_parquet(${fileList([path])}, hive_partitioning = false)`),
        );
      }
      schemas.set(names, schema);
    }
    result.push(schema);
  }
  return result;
}

/** Under mapping by id a file may call its columns anything. */
function namedById(physical: Schema, names: ReadonlyMap<string | null, string>, path: string): Schema {
  if ([...names.keys()].every((id) => id === null)) {
    throw new HeadpondError('corrupt', `${path} has no field ids, and its table maps columns by id.`);
  }
  return mapFields(physical, (field) => {
    const id = field.metadata?.[COLUMN_ID];
    return typeof id === 'number' ? { ...field, name: names.get(String(id)) ?? `_hp_absent_${id}` } : field;
  });
}
