import { columnList } from '../../../duck/quote.ts';
import type { RowCounts } from '../../../table/format.ts';
import { ACTION } from '../../../table/change-set.ts';
import { FORCED, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { logRecords } from '../read/records.ts';
import type { Writing } from './batch.ts';

/** Where each record of a write goes. */
export interface Placement {
  /**
   * A SELECT of the schema's columns, ACTION, KEY, PARTITION, SLICE, ROW and FORCED. An update or a delete has
   * its row's slice and number. An insert has a slice only if it must join that one.
   */
  readonly records: string;
  /** A working table that holds the same rows, where all are inserts that may go in any slice. */
  readonly freshTable?: string;
  /** The same records as a FROM item with a `rowId`, in which each slice's and each partition's may be adjacent already. */
  readonly numbered?: string;
  /** The only columns that change, if every record is an update, and they are known and not nested. */
  readonly assigned?: readonly string[];
  /** Slices that a log would not serve. */
  readonly rewrites?: ReadonlySet<number>;
  /** Where they differ from the records' own, as a move between partitions is two records. */
  readonly counts?: RowCounts;
  /** Hudi's name for the write. */
  readonly operation: string;
}

interface Place {
  readonly action: string;
  readonly partition?: string;
  readonly key?: string;
  readonly slice?: string;
  readonly row?: string;
  readonly forced?: string;
}

/** The select list of `Placement.records`, for rows under the alias `i`. */
export function placed({ schema }: Writing, place: Place): string {
  const {
    action,
    partition = `i.${PARTITION}`,
    key = `i.${KEY}`,
    slice = 'NULL',
    row = 'NULL',
    forced = 'true',
  } = place;
  return `SELECT ${columnList(schema, 'i')}, ${action} AS ${ACTION}, ${key} AS ${KEY}, ${partition} AS ${PARTITION},
    CAST(${slice} AS INTEGER) AS ${SLICE}, CAST(${row} AS BIGINT) AS ${ROW}, ${forced} AS ${FORCED}`;
}

export function freshPlacement(writing: Writing, table: string, operation: string): Placement {
  return {
    records: `${placed(writing, { action: `'insert'` })} FROM ${table} i`,
    freshTable: table,
    operation,
  };
}

/**
 * PARTITION, KEY and SLICE of every key in the logs of `table`'s partitions. A key that a log deleted is still in its
 * base file, where Hudi's index finds it, so it must come back to the same slice or a later upsert would double it.
 */
export async function loggedKeys(writing: Writing, table: string): Promise<string | undefined> {
  if (writing.slices.every(({ logs }) => logs.length === 0)) return undefined;
  const partitions = await partitionsOf(writing, table);
  const slices = writing.slices.filter(({ logs, partition }) => logs.length > 0 && partitions.has(partition));
  if (slices.length === 0) return undefined;
  const { sql } = await logRecords(writing.job, { ...writing, slices });
  return `SELECT ${PARTITION}, ${KEY}, ${SLICE} FROM (${sql})`;
}

/** Inserts, each with the slice among `homes` that knows its key. */
export function placedInserts(
  writing: Writing,
  inserts: string,
  homes: readonly (string | undefined)[],
): string {
  const known = homes.filter((sql) => sql !== undefined);
  if (known.length === 0) return `${placed(writing, { action: `'insert'` })} FROM (${inserts}) i`;
  return `${placed(writing, { action: `'insert'`, slice: `h.${SLICE}` })} FROM (${inserts}) i
    LEFT JOIN (SELECT ${PARTITION}, ${KEY}, min(${SLICE}) AS ${SLICE} FROM (${known.join(' UNION ALL ')}) GROUP BY ALL) h
    ON h.${PARTITION} = i.${PARTITION} AND h.${KEY} = i.${KEY}`;
}

export async function partitionsOf({ job }: Writing, table: string): Promise<Set<string>> {
  const rows = await job.duck.rows<{ name: string }>(`SELECT DISTINCT ${PARTITION} AS name FROM ${table}`);
  return new Set(rows.map(({ name }) => name));
}
