import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { type Field, sameType, type Schema, STRING, TIMESTAMP } from '../core/types.ts';
import { readParquet, ROW_NUMBER } from '../duck/parquet.ts';
import { fileList, ident } from '../duck/quote.ts';
import { duckType } from '../duck/types.ts';
import type { Job } from '../table/job.ts';
import { lossy } from './losses.ts';
import type { Typing } from './options.ts';
import { layoutsOf, namedCopies } from './parquet-layouts.ts';
import { problemOf, scalarReader } from './readers.ts';
import { chooseColumns, FILE, type FileRecords, ID, jsonOfRow, lostNanoseconds, PROBLEM } from './records.ts';
import { readerFor } from './scalars.ts';
import { mergeSchemas } from './widen.ts';

const ROWS_PER_FILE = 2 ** 36;
/** Older writers store text as plain bytes, which a cast to text gives with escapes. */
const UTF8 = scalarReader(STRING, (sql) => `TRY(decode(CAST(${sql} AS BLOB)))`);

/** Every file's columns, by name, in types that hold all of their values. `copies` are read in the files' place. */
export async function readParquetFiles(
  job: Job,
  locations: readonly string[],
  typing: Typing,
  copies?: readonly string[],
): Promise<FileRecords> {
  const paths = copies ?? (await job.storage.localPaths(locations));
  const { stored, count, rebases, lacksNames } = await survey(job, locations, paths, typing);
  if (lacksNames) return readParquetFiles(job, locations, typing, await namedCopies(job.duck, paths));
  const columns = chooseColumns(
    job,
    stored.map(({ name }) => name),
    typing,
  ).map(({ name, type, strict }) => {
    const own = findField(stored, name);
    const wanted = type && !(strict && own) ? type : (own?.type ?? TIMESTAMP);
    // Through text, which is checked to fit. A cast would round 2.9 to 3.
    const isBytes = own?.type.kind === 'binary' && wanted.kind === 'string';
    const converts = own && !sameType(own.type, wanted);
    const reader = isBytes ? UTF8 : converts ? readerFor(wanted, typing, { strict: false }) : undefined;
    const asText = `CAST(${ident(name)} AS VARCHAR)`;
    const value = reader?.value(asText) ?? (own ? ident(name) : `CAST(NULL AS ${duckType(wanted)})`);
    return { name, type: wanted, value, checks: reader ? [{ name, reader, text: asText }] : [] };
  });
  const rows = readParquet(paths, stored, { timeZone: job.timeZone, positions: true, rebases, rows: count });
  const id = `${FILE} * ${ROWS_PER_FILE} + ${ROW_NUMBER} AS ${ID}`;
  const object = jsonOfRow(stored);
  const checks = columns.flatMap((column) => column.checks);
  const sql = `SELECT ${columns.map(({ name, value }) => `${value} AS ${ident(name)}, `).join('')} ${id}, ${FILE},
    ${problemOf(checks)} AS ${PROBLEM} FROM (${rows})`;
  return {
    schema: columns.map(({ name, type }) => ({ name, type, nullable: true })),
    sql,
    flawless: checks.length === 0 ? sql : undefined,
    detected: [],
    originals: `SELECT ${id}, ${FILE}, ${object} AS payload, encode(${object}) AS bytes FROM (${rows})`,
    placeOf: (own) =>
      Promise.resolve({
        file: `${locations[Math.floor(own / ROWS_PER_FILE)]}, row ${(own % ROWS_PER_FILE) + 1}`,
      }),
  };
}

/** The files' columns, how many rows they hold, and their calendars. */
async function survey(job: Job, locations: readonly string[], paths: readonly string[], typing: Typing) {
  const { layouts, count, rebases } = await layoutsOf(job.duck, paths).catch((error: unknown) => {
    if (!(error instanceof HeadpondError) || !['bad-data', 'corrupt'].includes(error.code)) throw error;
    const file = locations[paths.findIndex((path) => error.message.includes(path))];
    throw new HeadpondError('bad-data', `${file ?? 'A file'} is not Parquet, or is cut off.`, {
      cause: error,
    });
  });
  let schema: Schema = [];
  const declared = typing.schema ?? typing.hints ?? [];
  for (const { path, schema: own } of layouts) {
    // Where files disagree about a declared column, each is read as text and converted from that.
    const asText = (f: Field): Field => {
      const [a, b] = [findField(schema, f.name), findField(own, f.name)];
      return findField(declared, f.name) && a && b && !sameType(a.type, b.type)
        ? { ...f, type: { kind: 'string' } }
        : f;
    };
    schema = mergeSchemas(schema.map(asText), own.map(asText), `in ${locations[paths.indexOf(path)]}`);
  }
  const nanos = layouts.flatMap((layout) => layout.nanos);
  const stored = schema.map((column) => {
    const { name, type } = column;
    if (!nanos.includes(name)) return column;
    const isText = findField(declared, name)?.type.kind === 'string';
    return { ...column, type: isText ? STRING : lossy(type, () => findNanoseconds(job, paths, name)) };
  });
  return { stored, count, rebases, lacksNames: layouts.some((layout) => layout.lacksNames) };
}

async function findNanoseconds(job: Job, paths: readonly string[], name: string) {
  const source = `read_parquet(${fileList(paths)}, hive_partitioning = false, union_by_name = true)`;
  const cut = await job.duck.rows(`FROM ${source} WHERE epoch_ns(${ident(name)}) % 1000 <> 0 LIMIT 1`);
  return cut.length > 0 ? lostNanoseconds(name, 'close values may have become equal') : undefined;
}
