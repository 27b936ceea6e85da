import type { Field, Schema } from '../core/types.ts';

/** APPLY CHANGES as data. Every `sql` is DuckDB SQL over the source's columns, by their bare names. */
export interface Rule {
  readonly key: readonly string[];
  readonly sequence: readonly SequencePart[];
  /** The source's columns that the target stores. */
  readonly columns: Schema;
  readonly deleteWhen?: string;
  readonly truncateWhen?: string;
  readonly ignoreNullUpdates?: boolean;
  /** Text that means "this column did not change", such as Debezium's for TOAST columns. */
  readonly unchangedPlaceholder?: string;
  /** SCD type 2: a change in one of these columns opens a new version. */
  readonly trackHistoryOn?: readonly string[];
  /** The source is the whole table as it now is. Its differences are the events, and `sequence` is empty. */
  readonly fromSnapshot?: boolean;
}

/** `name` is the column's, or else the expression's text. */
export interface SequencePart extends Field {
  readonly sql: string;
  readonly isColumn: boolean;
}

export const VERDICTS = [
  'inserted',
  'updated',
  'deleted',
  'superseded',
  'stale',
  'ignored',
  'rejected',
] as const;

export type Verdict = (typeof VERDICTS)[number];
export type VerdictCounts = Readonly<Record<Verdict, number>>;
