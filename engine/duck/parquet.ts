import { groupBy } from '../core/collections.ts';
import type { DataType, Schema } from '../core/types.ts';
import type { Duck } from './duck.ts';
import { rebased, type Rebases, SPARK_VERSION } from './legacy-calendar.ts';
import { blob, fileList, ident, text } from './quote.ts';
import { emptyRelation } from './relation.ts';
import { type LeafChange, reshape } from './reshape.ts';
import { inSlices, isOutOfMemory } from './slices.ts';
import { duckType } from './types.ts';

/** A row's file, as its place in the list of paths, and its place in that file. Both are BIGINTs from 0. */
export const FILE_INDEX = '_hp_file';
export const ROW_NUMBER = '_hp_row';

/** DuckDB's row group. Rows that fit in one are never split between files or threads. */
export const ROW_GROUP = 122_880;
const USUAL_ROWS = 500_000;

export interface ReadOptions {
  /** The zone of the connection that will run the query. */
  readonly timeZone: string;
  /** Adds FILE_INDEX and ROW_NUMBER after the schema's columns. They cost nothing unless selected. */
  readonly positions?: boolean;
  /** The schema as the files name it, field for field, where that differs. */
  readonly storedAs?: Schema;
  /** No column has a narrower type in any file, so filters on every type may skip row groups. */
  readonly neverWidened?: boolean;
  /** About how many rows the files hold. DuckDB would guess a few, and so hold them all in memory for a join. */
  readonly rows?: number;
  /** The files that Spark wrote in its legacy calendar, from `findRebases`. */
  readonly rebases?: Rebases;
}

/**
 * A SELECT of local files with exactly `schema`'s columns and types. Names match without regard to case at
 * every depth, and what a file lacks is null.
 */
export function readParquet(localPaths: readonly string[], schema: Schema, options: ReadOptions): string {
  const {
    timeZone,
    positions,
    storedAs = schema,
    neverWidened,
    rows = localPaths.length * USUAL_ROWS,
  } = options;
  if (localPaths.length === 0) {
    const position = (name: string) => ({ name, type: { kind: 'long' as const }, nullable: false });
    return emptyRelation(positions ? [...schema, position(FILE_INDEX), position(ROW_NUMBER)] : schema).sql;
  }

  const inUtc = timeZone === 'UTC';
  // Columns are read under numbered names, so that none can shadow DuckDB's virtual ones.
  const wanted = storedAs.map(({ name, type }, i) =>
    wantedColumn(name, `c${i}`, inUtc ? duckType(type) : zoneProofType(type)),
  );
  const inTodaysCalendar = rebasing(localPaths, options);
  const leaf = (sql: string, type: DataType) => {
    if (type.kind === 'timestamp') return inTodaysCalendar(inUtc ? sql : zoneProofValue(sql), type);
    return inTodaysCalendar(neverWidened ? sql : filterProofValue(sql, type), type);
  };
  const columns = schema.map(({ name, type }, i) => {
    const value = reshape(`c${i}`, storedAs[i]?.type ?? type, type, leaf);
    return `${value} AS ${ident(name)}`;
  });
  if (positions)
    columns.push(`CAST(file_index AS BIGINT) AS ${FILE_INDEX}`, `file_row_number AS ${ROW_NUMBER}`);
  const layout = wanted.join(', ') || wantedColumn('_hp_nothing', 'c0', 'INTEGER');
  // Given a schema, DuckDB reads a lone file on one thread. So it is listed twice, and the second is never read.
  const isLoneAndLarge = localPaths.length === 1 && rows > ROW_GROUP;
  const files = fileList(isLoneAndLarge ? [...localPaths, ...localPaths] : localPaths);
  return `SELECT ${columns.join(', ') || 'NULL'} FROM read_parquet(${files}, schema = MAP {${layout}},
    hive_partitioning = false, explicit_cardinality = ${Math.ceil(Math.max(rows, 1))})
    ${isLoneAndLarge ? 'WHERE file_index = 0' : ''}`;
}

/** Rebases a value as its own file needs. */
function rebasing(localPaths: readonly string[], { rebases, timeZone }: ReadOptions): LeafChange {
  const legacy = localPaths.flatMap((path, index) => {
    const rebase = rebases?.get(path);
    return rebase ? { rebase, index } : [];
  });
  const kinds = [...groupBy(legacy, ({ rebase }) => JSON.stringify(rebase)).values()];
  return (sql, type) => {
    const cases = kinds.flatMap((files) => {
      const value = files[0] ? rebased(sql, type, files[0].rebase, timeZone) : sql;
      return value === sql
        ? []
        : `WHEN file_index IN (${files.map(({ index }) => index).join(', ')}) THEN ${value}`;
    });
    return cases.length > 0 ? `CASE ${cases.join(' ')} ELSE ${sql} END` : sql;
  };
}

function wantedColumn(storedName: string, name: string, type: string): string {
  return `${text(storedName)}: {name: '${name}', type: ${text(type)}, default_value: NULL}`;
}

/** INT96 holds UTC but arrives without a zone, and a cast would apply the session's. A union keeps it apart. */
function zoneProofType(type: DataType): string {
  switch (type.kind) {
    case 'timestamp':
      // The null of a missing column is an INTEGER.
      return 'UNION(zoned TIMESTAMPTZ, bare TIMESTAMP, missing INTEGER)';
    case 'array':
      return `${zoneProofType(type.element)}[]`;
    case 'map':
      return `MAP(${zoneProofType(type.key)}, ${zoneProofType(type.value)})`;
    case 'struct':
      return `STRUCT(${type.fields.map((f) => `${ident(f.name)} ${zoneProofType(f.type)}`).join(', ')})`;
    default:
      return duckType(type);
  }
}

/**
 * DuckDB rounds a filter's constant to the file's own type, so `> 1.6` would miss a 2 that was stored as an
 * integer. It does that only to a bare column.
 */
function filterProofValue(sql: string, { kind }: DataType): string {
  const canRound = kind === 'float' || kind === 'double' || kind === 'decimal' || kind === 'timestamp_ntz';
  return canRound ? `CASE WHEN ${sql} IS NOT NULL THEN ${sql} END` : sql;
}

function zoneProofValue(sql: string): string {
  return `coalesce(union_extract(${sql}, 'zoned'), make_timestamptz(epoch_us(union_extract(${sql}, 'bare'))))`;
}

/** Parquet field ids by name. An array's child is `element`; a map's are `key` and `value`. */
export interface FieldIds {
  readonly [name: string]: { readonly id?: number; readonly children?: FieldIds };
}

export interface WriteOptions {
  /** For the footer. */
  readonly keyValues?: Readonly<Record<string, string | Uint8Array>>;
  readonly fieldIds?: FieldIds;
  readonly compression?: 'snappy' | 'zstd' | 'gzip' | 'lz4_raw' | 'uncompressed';
  /** Fewer than the usual ROW_GROUP, for wide rows. */
  readonly groupRows?: number;
  /** The number of rows, where they must all be in one row group. */
  readonly oneGroupOf?: number;
}

/** Writes a query's rows to one file, and counts them. Cast its columns first: HUGEINT is written as DOUBLE. */
export async function writeParquet(
  duck: Duck,
  query: string,
  localPath: string,
  options: WriteOptions = {},
): Promise<{ rows: number }> {
  const copy = (rows: string, groupRows?: number) =>
    duck.row<{ Count: bigint }>(
      `COPY (${rows}) TO ${text(localPath)} (${copyOptions({ ...options, groupRows })})`,
    );
  const { Count } = await copy(query).catch((error: unknown) => {
    if (!isOutOfMemory(error)) throw error;
    return inSlices(duck, query, copy);
  });
  return { rows: Number(Count) };
}

/** The same into a new folder, as files of about `fileBytes`, in any order. */
export async function writeParquetFiles(
  duck: Duck,
  query: string,
  folder: string,
  options: WriteOptions & { readonly fileBytes: number },
): Promise<{ path: string; rows: number }[]> {
  const files = await duck.rows<{ filename: string; count: bigint }>(
    `COPY (${query}) TO ${text(folder)} (${copyOptions(options)}, FILE_SIZE_BYTES ${options.fileBytes}, RETURN_STATS)`,
  );
  return files.flatMap(({ filename, count }) =>
    count > 0n ? [{ path: filename, rows: Number(count) }] : [],
  );
}

/** The same into a folder with no files, as a file for each value of the integer column `by`, which is not written. */
export async function writeParquetBy(
  duck: Duck,
  query: string,
  folder: string,
  by: string,
  options: WriteOptions,
): Promise<Map<number, string>> {
  const { Files } = await duck.row<{ Files: string[] }>(
    `COPY (${query}) TO ${text(folder)} (${copyOptions(options)}, PARTITION_BY (${by}), OVERWRITE_OR_IGNORE, RETURN_FILES)`,
  );
  const files = new Map(Files.map((path) => [Number(/=(\d+)[/\\][^/\\]+$/.exec(path)?.[1]), path]));
  if (files.size < Files.length) throw new Error('Rows that belong in one file were written to two.');
  return files;
}

function copyOptions({
  keyValues = {},
  fieldIds,
  compression = 'snappy',
  groupRows,
  oneGroupOf,
}: WriteOptions): string {
  // Without a version in the footer, Spark picks the calendar by its session's rebase mode, and may shift old dates.
  const pairs = Object.entries<string | Uint8Array>({ [SPARK_VERSION]: '4.0.1', ...keyValues }).map(
    ([key, value]) => `${text(key)}: ${typeof value === 'string' ? text(value) : blob(value)}`,
  );
  return [
    `FORMAT parquet, COMPRESSION ${compression}`,
    // Large dictionaries and bloom filters cost more to build than they save.
    'DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false',
    `KV_METADATA {${pairs.join(', ')}}`,
    `ROW_GROUP_SIZE ${groupRows ? Math.min(groupRows, ROW_GROUP) : oneGroupOf ? oneGroupOf + 1 : ROW_GROUP}`,
    ...(fieldIds ? [`FIELD_IDS ${fieldIdStruct(fieldIds)}`] : []),
  ].join(', ');
}

function fieldIdStruct(ids: FieldIds, ownId?: number): string {
  const members = Object.entries(ids)
    .map(([name, { id, children = {} }]) => [text(name), fieldIdStruct(children, id)])
    .filter(([, struct]) => struct !== '{}')
    .map((pair) => pair.join(': '));
  return `{${[...(ownId === undefined ? [] : [`__duckdb_field_id: ${ownId}`]), ...members].join(', ')}}`;
}
