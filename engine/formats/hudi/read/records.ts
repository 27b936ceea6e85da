import { listValue } from '@duckdb/node-api';
import { findField, sameName } from '../../../core/schema.ts';
import { arrayOf, field, INT, LONG, type Schema, STRING } from '../../../core/types.ts';
import { FILE_INDEX, ROW_NUMBER } from '../../../duck/parquet.ts';
import { ident, text } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { inside } from '../../../storage/location.ts';
import { perFile } from '../../../table/files/row-mask.ts';
import type { Job } from '../../../table/job.ts';
import { loadRows } from '../../../codecs/avro/rows.ts';
import { FILE, mapFooters } from '../../../codecs/parquet/footer.ts';
import { DELETE_FLAG, META_COLUMNS, RECORD_KEY } from '../avro/schema.ts';
import { ARRIVAL, fieldValue, FORCED, GONE, KEY, lookup, PARTITION, ROW, SLICE } from '../columns.ts';
import type { TableConfig } from '../config/table-config.ts';
import { encodeKey, hasTwoEncodings, keyParts } from '../keys/record-key.ts';
import { orderingFromText } from '../log/deletes.ts';
import { type LoadedBlock, sliceBlocks } from '../log/read.ts';
import type { FileSlice, SliceFile } from '../slices/slices.ts';
import { sizeOf, type TableState } from '../state.ts';
import { fillDroppedColumns } from './dropped-columns.ts';
import { readFiles, type WrittenFile } from './files.ts';
import { type Naming, namingOf } from './renames.ts';

const USUAL_BASE_ROWS = 1_000_000;
const USUAL_BLOCK_ROWS = 10_000;

/** A slice, and the number that SLICE has for it. */
export interface NumberedSlice extends FileSlice {
  readonly number: number;
}

/** What to read: some of a state's slices, in the state's schema or an evolution of it. */
export interface Reading {
  readonly state: TableState;
  readonly schema: Schema;
  readonly slices: readonly NumberedSlice[];
}

/** The block that a log record came from, as a place in `LogRecords.blocks`. */
export const BLOCK = '_hp_block';

export interface LogRecords {
  /** The meta columns and the schema's, then SLICE, PARTITION, KEY, ARRIVAL, GONE, FORCED and BLOCK. */
  readonly sql: string;
  readonly blocks: readonly LoadedBlock[];
}

export function numbered(slices: readonly FileSlice[]): NumberedSlice[] {
  return slices.map((slice, number) => ({ ...slice, number }));
}

/** A guess where the file's commit is archived. */
export function baseRows({ writes }: SliceFile): number {
  return writes.at(-1)?.stat.numWrites ?? USUAL_BASE_ROWS;
}

/** A base file's rows and bytes. Once its commit is archived, the file itself must say. */
export async function measureBase(
  job: Job,
  state: TableState,
  { base }: FileSlice,
): Promise<{ rows: number; bytes: number }> {
  if (!base) return { rows: 0, bytes: 0 };
  const bytes = await sizeOf(job, state, base);
  if (base.writes.length > 0) return { rows: baseRows(base), bytes };
  const paths = await job.storage.localPaths([inside(state.location, base.path)]);
  const [rows = 0] = await mapFooters(paths, (footer) => footer.number(FILE.rows));
  return { rows, bytes };
}

/** The local path of a base file whose columns read as they are stored, with no log or rename over them. */
export async function plainBase(
  job: Job,
  state: TableState,
  { base, logs }: FileSlice,
): Promise<string | undefined> {
  if (!base || logs.length > 0 || (await namingOf(job, state))(base.time)) return undefined;
  return (await job.storage.localPaths([inside(state.location, base.path)]))[0];
}

/** The base files' rows: the meta columns and the schema's, then SLICE, PARTITION, KEY and ROW. */
export async function baseRecords(job: Job, reading: Reading): Promise<string> {
  const { state, slices } = reading;
  const files = slices.flatMap((slice) => (slice.base ? [{ slice, base: slice.base }] : []));
  const paths = await job.storage.localPaths(files.map(({ base }) => inside(state.location, base.path)));
  const local = files.map(({ slice, base }, i) => ({
    slice,
    time: base.time,
    path: paths[i] ?? '',
    rows: baseRows(base),
  }));
  return `SELECT * EXCLUDE (${FILE_INDEX}, ${ROW_NUMBER}), ${ROW_NUMBER} AS ${ROW}
    FROM (${await fileRecords(job, reading, local)})`;
}

export async function logRecords(job: Job, reading: Reading): Promise<LogRecords> {
  const placed: { slice: NumberedSlice; block: LoadedBlock; first: number }[] = [];
  for (const slice of reading.slices) {
    const blocks = await sliceBlocks(job, reading.state, slice);
    placed.push(...blocks.map((block, i) => ({ slice, block, first: i * 2 ** 32 })));
  }
  const data = placed.filter(({ block }) => block.parquet);
  const files = data.map(({ slice, block }) => ({
    slice,
    time: block.instant,
    path: block.parquet ?? '',
    rows: USUAL_BLOCK_ROWS,
  }));
  const records = await fileRecords(job, reading, files);
  const firstArrival =
    data.length > 0
      ? lookup(
          data.map(({ first }) => `${first}::BIGINT`),
          FILE_INDEX,
        )
      : '0';
  const upserts = `SELECT * EXCLUDE (${FILE_INDEX}, ${ROW_NUMBER}), ${firstArrival} + ${ROW_NUMBER} AS ${ARRIVAL},
    ${isDelete(reading.state.config, reading.schema)} AS ${GONE}, false AS ${FORCED}, ${FILE_INDEX} AS ${BLOCK} FROM (${records})`;
  const naming = await namingOf(job, reading.state);
  const blocks = data.map(({ block }) => withCurrentNames(block, reading.schema, naming));

  const deletes = placed.flatMap(({ slice, block, first }) =>
    (block.deletes ?? []).map((record, i) => ({ ...record, slice, arrival: first + i })),
  );
  if (deletes.length === 0) return { sql: upserts, blocks };
  const layout = [
    field(SLICE, INT),
    field(PARTITION, STRING),
    field(KEY, STRING),
    field(ARRIVAL, LONG),
    field('ordering', arrayOf(STRING)),
  ];
  const { name } = await loadRows(job.duck, layout, deletes, ({ slice, key, arrival, ordering }) => [
    slice.number,
    slice.partition,
    key,
    BigInt(arrival),
    ordering && listValue(ordering),
  ]);
  const columns = [
    `* EXCLUDE (ordering), true AS ${GONE}, ordering IS NULL AS ${FORCED}`,
    ...deleteOrdering(reading),
  ];
  return { sql: `${upserts} UNION ALL BY NAME SELECT ${columns.join(', ')} FROM ${name}`, blocks };
}

function withCurrentNames(block: LoadedBlock, schema: Schema, naming: Naming): LoadedBlock {
  const { only, instant } = block;
  const stored = only && naming(instant)?.(schema);
  if (!stored) return block;
  const has = (i: number) => only.some((name) => sameName(name, stored[i]?.name ?? ''));
  return { ...block, only: schema.filter((_, i) => has(i)).map(({ name }) => name) };
}

/** A delete's ordering values, put where a row has them. */
function deleteOrdering({ state, schema }: Reading): string[] {
  return state.config.merge.ordering.map((path, i) => {
    const [head = path, ...rest] = path.split('.');
    const value = orderingFromText(`ordering[${i + 1}]`, fieldValue(schema, path).type);
    const nested = rest.reduceRight((inner, name) => `{${text(name)}: ${inner}}`, value);
    const column = fieldValue(schema, head);
    return `CAST(${nested} AS ${duckType(column.type)}) AS ${column.sql}`;
  });
}

async function fileRecords(
  job: Job,
  { state, schema }: Reading,
  files: readonly (WrittenFile & { readonly slice: NumberedSlice })[],
): Promise<string> {
  const { config } = state;
  const owners = files.map(({ slice }) => slice);
  const columns = fillDroppedColumns(
    config,
    schema,
    owners.map(({ partition }) => partition),
  );
  const key =
    config.populatesMetaFields || config.key.length === 0
      ? RECORD_KEY
      : encodeKey(keyParts(config, schema), hasTwoEncodings(config));
  return `SELECT ${columns},
      ${perFile(
        owners.map(({ number }) => number),
        (sql) => `CAST(${sql} AS INTEGER)`,
      )} AS ${SLICE},
      ${perFile(
        owners.map(({ partition }) => partition),
        (sql) => `CAST(${sql} AS VARCHAR)`,
      )} AS ${PARTITION}, ${key} AS ${KEY}
    FROM (${await readFiles(job, state, files, [...META_COLUMNS, ...schema])})`;
}

/** SQL for whether a row's own values mark it as a delete. */
export function isDelete({ merge }: TableConfig, schema: Schema): string {
  const flag = findField(schema, DELETE_FLAG);
  const marked = merge.deleteMarker && findField(schema, merge.deleteMarker.column);
  const tests = [
    ...(flag?.type.kind === 'boolean' ? [ident(flag.name)] : []),
    ...(marked
      ? [`lower(CAST(${ident(marked.name)} AS VARCHAR)) = lower(${text(merge.deleteMarker?.value ?? '')})`]
      : []),
  ];
  return tests.length > 0 ? `coalesce(${tests.join(' OR ')}, false)` : 'false';
}
