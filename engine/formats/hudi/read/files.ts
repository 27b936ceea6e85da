import { groupBy, sum } from '../../../core/collections.ts';
import { arrayOf, type DataType, mapOf, sameType, type Schema, structOf } from '../../../core/types.ts';
import type { Duck } from '../../../duck/duck.ts';
import { findRebases } from '../../../codecs/parquet/calendar.ts';
import { FILE_INDEX, type ReadOptions, readParquet } from '../../../duck/parquet.ts';
import { fileList, ident } from '../../../duck/quote.ts';
import { member } from '../../../duck/reshape.ts';
import type { Job } from '../../../table/job.ts';
import { lookup } from '../columns.ts';
import type { TableState } from '../state.ts';
import { namingOf } from './renames.ts';

/** A local Parquet file, and the instant that wrote it. */
export interface WrittenFile {
  readonly path: string;
  readonly time: string;
  /** An estimate, for DuckDB's planner. */
  readonly rows: number;
}

/** `readParquet` with positions, whichever names and kind of list each file has. */
export async function readFiles(
  job: Job,
  state: TableState,
  files: readonly WrittenFile[],
  schema: Schema,
): Promise<string> {
  const paths = files.map(({ path }) => path);
  const [naming, misread] = [await namingOf(job, state), await misreadFiles(job.duck, paths, schema)];
  const rebases = await findRebases(paths, schema);
  const options = { timeZone: job.timeZone, positions: true, rebases, rows: sum(files, ({ rows }) => rows) };
  if (misread.size === 0 && !files.some(({ time }) => naming(time)))
    return readParquet(paths, schema, options);

  const placed = files.map((file, index) => ({ ...file, index }));
  const selects = [...groupBy(placed, ({ time }) => naming(time))].flatMap(([asStored, named]) =>
    [...groupBy(named, ({ path }) => (misread.has(path) ? readLegacyLists : readParquet))].map(
      ([read, alike]) => {
        const rows = read(
          alike.map(({ path }) => path),
          schema,
          { ...options, storedAs: asStored?.(schema) },
        );
        const index = lookup(
          alike.map((file) => `${file.index}::BIGINT`),
          FILE_INDEX,
        );
        return `SELECT * REPLACE (${index} AS ${FILE_INDEX}) FROM (${rows})`;
      },
    ),
  );
  return selects.join(' UNION ALL ');
}

// Hudi on Spark writes two-level Parquet lists. Where the elements are structs of one field, DuckDB takes the
// struct for the middle of a three-level list, and gives a list of that field.

/** The files among these that DuckDB would misread. Only a schema with such a list costs a query. */
async function misreadFiles(duck: Duck, paths: readonly string[], schema: Schema): Promise<Set<string>> {
  if (paths.length === 0 || sameType(structOf(schema), structOf(asSeen(schema)))) return new Set();
  const rows = await duck.rows<{ file: string }>(
    `SELECT DISTINCT file_name AS file FROM parquet_schema(${fileList(paths)}) WHERE name = 'array' AND repetition_type = 'REPEATED'`,
  );
  return new Set(rows.map(({ file }) => file));
}

/** `readParquet` for those files. */
function readLegacyLists(paths: readonly string[], schema: Schema, options: ReadOptions): string {
  const rows = readParquet(paths, asSeen(schema), {
    ...options,
    storedAs: asSeen(options.storedAs ?? schema),
  });
  const columns = schema.map(({ name, type }) => `${rebuilt(ident(name), type, 0)} AS ${ident(name)}`);
  return `SELECT * REPLACE (${columns.join(', ')}) FROM (${rows})`;
}

function soleField(element: DataType) {
  return element.kind === 'struct' && element.fields.length === 1 ? element.fields[0] : undefined;
}

function asSeen(schema: Schema): Schema {
  return schema.map((column) => ({ ...column, type: seenType(column.type) }));
}

function seenType(type: DataType): DataType {
  if (type.kind === 'array') return arrayOf(seenType(soleField(type.element)?.type ?? type.element));
  if (type.kind === 'map') return mapOf(type.key, seenType(type.value));
  return type.kind === 'struct' ? structOf(asSeen(type.fields)) : type;
}

function rebuilt(sql: string, type: DataType, depth: number): string {
  if (sameType(type, seenType(type))) return sql;
  const item = `_hp_item${depth}`;
  const inner = (part: string, partType: DataType) => rebuilt(part, partType, depth + 1);
  if (type.kind === 'array') {
    const sole = soleField(type.element);
    const element = sole
      ? `struct_pack(${ident(sole.name)} := ${inner(item, sole.type)})`
      : inner(item, type.element);
    return `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (type.kind === 'map') {
    const entry = `{'key': ${member(item, 'key')}, 'value': ${inner(member(item, 'value'), type.value)}}`;
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
  }
  const members = type.kind === 'struct' ? type.fields : [];
  const packed = members.map(
    ({ name, type: memberType }) => `${ident(name)} := ${inner(member(sql, name), memberType)}`,
  );
  return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${packed.join(', ')}) END`;
}
