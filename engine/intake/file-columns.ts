import { findField } from '../core/schema.ts';
import { type DataType, DATE, field, type Field, LONG, STRING, structOf, TIMESTAMP } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import { duckType } from '../duck/types.ts';
import { NULL_PARTITION, unescapePathName } from '../formats/partition-path.ts';
import { baseName, relativeTo } from '../storage/location.ts';
import type { FoundFiles } from './find-files.ts';
import { INTEGER } from './numbers.ts';
import type { Typing } from './options.ts';
import { FILE } from './records.ts';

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
export function partitionColumns(
  { root, files }: FoundFiles,
  { schema, hints, known }: Typing,
): FileColumn[] {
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
