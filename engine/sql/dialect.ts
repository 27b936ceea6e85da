import { type HeadpondError, unsupported } from '../core/errors.ts';
import type { Field, Schema } from '../core/types.ts';
import type { Relation } from '../duck/relation.ts';
import type { Overwrite } from '../table/change-set.ts';
import type { Properties, Snapshot, TableDefinition } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Context } from '../workspace/context.ts';
import type { Matching, Merging } from './statements/merge/matching.ts';
import type { Assigned } from './statements/write/assignments.ts';
import type { Target } from './statements/write/target.ts';
import type { MergeClause } from './syntax/tree.ts';
import type { Table } from './tables.ts';
import type { Typed } from './translate/index.ts';

/** How the shared statements differ on a format. What is left out behaves as in standard Spark SQL, or is refused. */
export interface Dialect {
  /** Whether one of its settings is honoured or cannot change a row. Undefined for a setting that is not its own. */
  acceptsSetting(key: string, value: string): boolean | undefined;
  /** Its settings that take one of a few values. */
  readonly settingValues?: Readonly<Record<string, readonly string[]>>;
  /** What to use in place of another format's statement or function, by that one's name. `CALL` is any procedure. */
  readonly hints: Readonly<Record<string, string>>;

  /** The TBLPROPERTIES that would make a table like this one. */
  definingProperties(snapshot: Snapshot): Properties;
  /** Matches the properties that decide which rows a write leaves. Attaching a table cannot ignore them. */
  readonly decidesRows?: RegExp;
  /** For a property that is fixed when a table is made: each spelling of the table's value, the usual one first. */
  fixedValue?(snapshot: Snapshot, property: string): readonly string[] | undefined;
  /** For a format whose commits cannot redefine a table: whether REPLACE TABLE asks for the table that is there. */
  isSameTable?(job: Job, snapshot: Snapshot, wanted: TableDefinition): boolean;
  /** Why a new table's folder must hold no other files. It ends the sentence "Choose an empty folder, since …". */
  readonly whyEmptyFolder?: string;
  /** Columns that every table has, which CREATE TABLE … AS SELECT therefore leaves out. */
  readonly metaColumns?: Schema;
  /** The name of a boolean column which, where it is true, makes a written row a delete. */
  readonly deleteFlag?: string;
  /** What comes before a CHECK constraint's name, in the property that holds it. */
  readonly constraintPrefix?: string;
  readonly hasGeneratedColumns?: boolean;
  /** Whether it has column defaults and identity columns. */
  readonly suppliesValues?: boolean;
  /** Whether it enforces the length of CHAR and VARCHAR. */
  readonly hasBoundedText?: boolean;
  /** Whether PARTITIONED BY takes `days(ts)`, `bucket(8, id)` and their kind. */
  readonly hasPartitionTransforms?: boolean;
  /** Whether it takes CLUSTER BY, which reaches it as the property of that name in `core/clustering.ts`. */
  readonly hasClustering?: boolean;
  readonly hasDropPartition?: boolean;
  readonly hasReplaceWhere?: boolean;
  /** What a query reads as `table.NAME`, by that name in lower case. */
  readonly metadataTables?: Readonly<Record<string, MetadataTable>>;
  describeDetail?(context: Context, table: Table): Promise<Relation>;

  /** Sees each value that an INSERT stores. */
  checkInsert?(target: Target, value: Typed, column: Field): void;
  /** Throws if an UPDATE may not assign these columns. */
  checkUpdate?(target: Target, assigned: readonly Assigned[]): void;
  /** What INSERT OVERWRITE replaces. `standard` gives what Spark would in a mode, by default the session's. */
  overwrite?(target: Target, standard: (mode?: string) => Overwrite): Overwrite;
  /** For a format whose MERGE is not the standard join. Several source rows may then match one stored row. */
  readonly merge?: {
    /** The clauses in the order that they are tried. */
    order(clauses: readonly MergeClause[]): MergeClause[];
    match(merging: Merging): Promise<Matching>;
    /** The values that a DELETE clause's record carries. */
    deleteValues(merging: Merging, clause: MergeClause): Promise<Assigned[]>;
  };
}

export type MetadataTable = (job: Job, table: Table) => Promise<Relation>;

/** The error for a statement or function that belongs to another format than the table's. */
export function notForFormat({ format, label }: Table, what: string): HeadpondError {
  return unsupported(`${what} on the ${format.title} table ${label}`, { hint: format.dialect.hints[what] });
}

/** A table's properties in order, without its comment and those that its format works out for itself. */
export function typedProperties({ properties }: Snapshot, derived: RegExp): Properties {
  const kept = Object.entries(properties).filter(([name]) => name !== 'comment' && !derived.test(name));
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}
