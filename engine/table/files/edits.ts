import { required } from '../../core/errors.ts';
import type { Schema } from '../../core/types.ts';
import { FILE_INDEX, ROW_NUMBER } from '../../duck/parquet.ts';
import { columnList } from '../../duck/quote.ts';
import { ACTION, ADDRESS, type ChangeSet, type EditRows } from '../change-set.ts';
import type { Job } from '../job.ts';
import { isWorthSorting, PARTITION } from './file-writer.ts';
import { assignedColumns } from './in-place.ts';

// For formats that address a row by its file and its place there.

/** A change set's edits, checked and counted. */
export interface Edits {
  /** A SELECT of the table's columns, ACTION, FILE_INDEX, ROW_NUMBER and the new row's PARTITION. */
  readonly sql: string;
  readonly groups: readonly EditGroup[];
  /** The only columns that change, if every edit is an update, and they are known and not nested. */
  readonly assigned?: readonly string[];
}

/** Edits that do the same to rows of one file, and whose new rows share a partition. */
export interface EditGroup {
  readonly action: 'insert' | 'update' | 'delete';
  readonly file: number | null;
  readonly partition: string | null;
  readonly count: number;
}

/** A stored file that edits address. `index` is its place in the snapshot. */
export interface Touched<File> {
  readonly file: File;
  readonly index: number;
  readonly edits: number;
}

export interface EditRules {
  readonly schema: Schema;
  readonly partitionKey: string;
  /** Whether changed rows are marked as deleted, and their files left as they are. */
  readonly marksRows: boolean;
  /** Gives the rows as they will be stored, and throws if one may not be. Only those that are IS_WRITTEN count. */
  complete(this: void, rows: string): Promise<string>;
}

const FEW_EDITS = 10_000;

export const IS_WRITTEN = `${ACTION} <> 'delete'`;

export function addressOf(file: string, row: string): string {
  return `{'file': ${file}, 'row': ${row}}`;
}

export async function prepareEdits(
  job: Job,
  changes: ChangeSet,
  { schema, partitionKey, marksRows, complete }: EditRules,
): Promise<Edits> {
  const { edits } = changes;
  if (!edits || edits.count === 0) return { sql: '', groups: [] };
  const { duck } = job;
  // Few edits are quicker to copy than their join is to plan three times.
  const name =
    edits.query && edits.count < FEW_EDITS ? await hold(job, edits, `FROM ${edits.name}`) : edits.name;
  const isLeftAsQuery = edits.query !== undefined && name === edits.name;
  const mayRepeat = edits.mayRepeat && (await repeatsAddresses(job, name));
  const addressed = `SELECT ${columnList(schema)}, ${ACTION},
    ${ADDRESS}.file AS ${FILE_INDEX}, ${ADDRESS}.row AS ${ROW_NUMBER} FROM ${name}
    ${mayRepeat ? `QUALIFY ${ADDRESS} IS NULL OR row_number() OVER (PARTITION BY ${ADDRESS} ORDER BY rowid DESC) = 1` : ''}`;
  const rows = await complete(addressed);
  const assigned = rows === addressed ? assignedColumns({ ...changes, schema }) : undefined;

  const sql = `SELECT *, CASE WHEN ${IS_WRITTEN} THEN ${partitionKey} END AS ${PARTITION} FROM (${rows})`;
  const groups = await duck.rows<EditGroup>(
    `SELECT CAST(${ACTION} AS VARCHAR) AS action, CAST(${FILE_INDEX} AS INTEGER) AS file, ${PARTITION} AS partition,
       CAST(count(*) AS DOUBLE) AS count
     FROM (${sql}) GROUP BY ALL ORDER BY ALL`,
  );
  const partitions = [...new Set(groups.map(({ partition }) => partition))];
  // Each new file's query would otherwise repeat the join, or work out every row's partition again.
  const rewritesSeveral = !marksRows && new Set(groups.flatMap(({ file }) => file ?? [])).size > 1;
  const isSorted = isWorthSorting(edits.count, groups.length);
  if (!isSorted && partitions.length <= 3 && !(isLeftAsQuery && rewritesSeveral))
    return { sql, groups, assigned };
  return {
    sql: `FROM ${await hold(job, edits, isSorted ? `${sql} ORDER BY ${FILE_INDEX}, ${PARTITION}` : sql)}`,
    groups,
    assigned,
  };
}

async function hold({ duck }: Job, { query }: EditRows, sql: string): Promise<string> {
  const { name } = await duck.table(sql);
  await query?.release();
  return name;
}

async function repeatsAddresses(job: Job, table: string): Promise<boolean> {
  const query = `SELECT count(${ADDRESS}) > count(DISTINCT ${ADDRESS}) AS repeats FROM ${table}`;
  return (await job.duck.row<{ repeats: boolean }>(query)).repeats;
}

export function countOf(groups: readonly EditGroup[], action?: EditGroup['action']): number {
  return groups.reduce((sum, group) => sum + (!action || group.action === action ? group.count : 0), 0);
}

export function touchedFiles<File>(files: readonly File[], { groups }: Edits): Touched<File>[] {
  const counts = new Map<number, number>();
  for (const { file, count } of groups) if (file !== null) counts.set(file, (counts.get(file) ?? 0) + count);
  return Array.from(counts, ([index, edits]) => ({
    file: required(files[index], 'an address in this snapshot'),
    index,
    edits,
  }));
}
