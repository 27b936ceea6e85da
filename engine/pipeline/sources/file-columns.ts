import { findField } from '../../core/schema.ts';
import {
  type DataType,
  DATE,
  field,
  type Field,
  LONG,
  STRING,
  structOf,
  TIMESTAMP,
} from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { NULL_PARTITION, unescapePathName } from '../../formats/partition-path.ts';
import { baseName, relativeTo } from '../../storage/location.ts';
import type { FoundFiles } from '../../intake/find-files.ts';
import { INTEGER } from '../../intake/numbers.ts';
import type { Typing } from '../../intake/options.ts';
import { FILE, type FileRecords, ID, PROBLEM } from '../../intake/records.ts';

/** A column whose value depends only on the row's file. `sql` reads FILE. */
export interface FileColumn extends Field {
  readonly sql: string;
}

function perFile(values: readonly (string | undefined)[], type: DataType): string {
  const list = values.map((value) => (value === undefined ? 'NULL' : text(value))).join(', ');
  return `CAST([${list}] AS ${duckType(type)}[])[${FILE} + 1]`;
}

/** Spark's hidden `_metadata` column. */
export function metadataColumn({ files }: FoundFiles): FileColumn {
  const parts = [
    { ...field('file_path', STRING), values: files.map(({ location }) => location) },
    { ...field('file_name', STRING), values: files.map(({ location }) => baseName(location)) },
    { ...field('file_size', LONG), values: files.map(({ size }) => String(size)) },
    {
      ...field('file_modification_time', TIMESTAMP),
      values: files.map((f) => new Date(f.modified).toISOString()),
    },
  ];
  return {
    ...field('_metadata', structOf(parts.map(({ name, type }) => field(name, type)))),
    sql: `struct_pack(${parts.map(({ name, type, values }) => `${name} := ${perFile(values, type)}`).join(', ')})`,
  };
}

/** A column for each `key=value` folder below the root. */
function partitionColumns({ root, files }: FoundFiles, { schema, hints, known }: Typing): FileColumn[] {
  const folders = files.map(({ location }) => {
    const pairs = [...relativeTo(root, location).matchAll(/([^/=]+)=([^/]*)\//g)];
    return new Map(pairs.map(([, key = '', value = '']) => [unescapePathName(key), unescapePathName(value)]));
  });
  return [...new Set(folders.flatMap((own) => [...own.keys()]))].map((name) => {
    const values = folders
      .map((own) => own.get(name))
      .map((value) => (value === NULL_PARTITION ? undefined : value));
    const all = (pattern: string) =>
      values.every((value) => value === undefined || new RegExp(`^(${pattern})$`).test(value));
    const given = findField([...(schema ?? []), ...(hints ?? []), ...(known ?? [])], name);
    const isLong = all(INTEGER.pattern) && all('.{1,18}');
    const type = given?.type ?? (isLong ? LONG : all(String.raw`\d{4}-\d\d-\d\d`) ? DATE : STRING);
    return { ...field(name, type), sql: perFile(values, type) };
  });
}

export function withPartitionColumns(records: FileRecords, found: FoundFiles, options: Typing): FileRecords {
  const folders = partitionColumns(found, options);
  if (folders.length === 0) return records;

  // A column that the files hold themselves wins over its folder.
  const added = folders.filter(({ name }) => !options.schema && !findField(records.schema, name));
  const columns = records.schema.map(({ name, type }) => {
    const folder = folders.find((own) => findField([own], name));
    const value = folder ? `coalesce(${ident(name)}, CAST(${folder.sql} AS ${duckType(type)}))` : ident(name);
    return `${value} AS ${ident(name)}`;
  });
  const all = [...columns, ...added.map(({ name, sql }) => `${sql} AS ${ident(name)}`), ID, FILE, PROBLEM];
  return {
    ...records,
    schema: [...records.schema, ...added.map(({ name, type }) => field(name, type))],
    sql: `SELECT ${all.join(', ')} FROM (${records.sql})`,
  };
}
