import type { Schema } from '../core/types.ts';
import type { Relation } from '../duck/relation.ts';
import type { ColumnPath, ScanOptions, TableDefinition } from './format.ts';

/** Where a stored row is, as a struct that only its format understands. Valid for one snapshot. */
export const ADDRESS = '_hp_address';
/** `insert`, `update` or `delete`. */
export const ACTION = '_hp_action';

/** What a statement asks of a snapshot. Every write, in every format, is one of these. */
export interface ChangeSet {
  readonly operation: Operation;
  /**
   * `exact`: afterwards every engine reads the old rows with precisely these changes. No row is addressed
   * twice, and an update may move its row to another partition.
   *
   * `native`: the format does what it does on Spark. Hudi may dedupe, turn inserts into upserts and let an
   * older update lose. Where a row is addressed twice, the later edit arrived later.
   */
  readonly semantics: 'exact' | 'native';
  /** The table's columns after this write: the snapshot's, or an evolution of them. */
  readonly schema: Schema;
  /** New rows in arrival order, with `schema`'s columns. Not yet run, so that a bulk load can stream. */
  readonly appends?: Relation;
  /**
   * A working table in arrival order, with `schema`'s columns, ACTION and ADDRESS. An insert has a null
   * address. A delete has its row's key columns where the table has any; its other columns may be null.
   */
  readonly edits?: EditRows;
  /** A scan with these options finds every row that `edits` addresses. */
  readonly scanned?: Pick<ScanOptions, 'bounds' | 'keys'>;
  /** The paths of the columns or fields that every update assigns, whether or not their values change. */
  readonly assigned?: readonly ColumnPath[];
  /** Stored rows that go in the same commit. */
  readonly overwrite?: Overwrite;
  /** With an overwrite of the whole table: its new partitioning, properties and comment. Delta only. */
  readonly redefine?: TableDefinition;
  /** For the table's history, such as the predicate's text. */
  readonly parameters?: Readonly<Record<string, string>>;
}

export interface EditRows {
  readonly name: string;
  readonly count: number;
  /** For a `native` MERGE: a row may be addressed twice, and then the later edit counts. */
  readonly mayRepeat?: boolean;
  /**
   * For `exact` edits, where `name` is no table but a subquery in no order, which costs a join each time that it
   * is read. A format that has copied it calls `release` to free what it joins.
   */
  readonly query?: { release(): Promise<void> };
}

export type Operation = 'insert' | 'update' | 'delete' | 'merge' | 'truncate' | 'apply-changes';

export type Overwrite =
  | { readonly scope: 'table' }
  /** The partitions that the new rows fall in. */
  | { readonly scope: 'written-partitions' }
  /** The partitions with these values, given as DuckDB constants by column. */
  | { readonly scope: 'partitions'; readonly values: Readonly<Record<string, string>> };
