import type { Schema } from '../core/types.ts';
import type { Relation } from '../duck/relation.ts';
import type { Context, Rows } from '../workspace/context.ts';
import type { Session } from '../workspace/session.ts';
import type { Table } from '../sql/tables.ts';
import type { ChangeSet } from '../table/change-set.ts';
import type { Properties, Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Sidecar } from '../table/sidecar.ts';
import type { Loaded } from './input.ts';
import type { Progress } from './progress.ts';
import type { Source } from './sources/source.ts';

/** What the runner runs: a pipeline, or a Streamer job. */
export interface Flow {
  /** Its name in the checkpoint store and in dead letters. */
  readonly name: string;
  /** Its name in the target's sidecar. */
  readonly stream: string;
  /** Names that it had before. A target that was restored has its position under one of them. */
  readonly formerly?: readonly string[];
  /** What its dead letters are marked with, if it has no position yet. No other definition has the same. */
  readonly id?: string;
  /** Fails once the pipeline has been dropped or renamed. */
  requireSaved?(): Promise<void>;
  readonly session: Session;
  /** The SQL that errors point into, and its file. */
  readonly text: string;
  readonly file?: string;
  readonly source: Source;
  readonly sink: Sink;
  /** Runs after each batch, and after each look at the source that finds nothing. */
  readonly afterBatch?: (context: Context, hasCommitted: boolean) => Promise<void>;
}

export interface Sink {
  /** True when the source's columns go to the target's as they are. */
  readonly isDirect: boolean;
  /** True when a record that is read again leaves the target as it is. */
  readonly isRepeatable: boolean;
  /** True when it would make its target, or give an empty one its columns. */
  readonly makesColumns: boolean;
  find(context: Context): Promise<Table | undefined>;
  /** The new name of the table at this location, if it had the target's name until it was renamed. */
  renamedTo?(context: Context, location: string): string | undefined;
  /** A target with no columns yet, for a position that must be saved before any row has come. */
  createEmpty(context: Context): Promise<Table>;
  /** Transforms a batch, and creates the target if it is missing. */
  prepare(context: Context, batch: Loaded): Promise<Prepared>;
  /** For a job that may take several commits: the next of them, after the statements in `ran`. */
  planNext?(context: Context, rows: Rows, snapshot: Snapshot, ran: readonly string[]): Promise<SinkPlan>;
  /** Where to go on from, given what the sidecar says. */
  resume(job: Job, snapshot: Snapshot | undefined, saved: Progress): Promise<Progress>;
  /** What else the commit records. */
  metadata?(snapshot: Snapshot, next: Progress): Properties;
}

/** The part of a sink that depends on the kind of statement. */
export type Writer = Pick<Sink, 'find' | 'createEmpty' | 'prepare' | 'planNext'>;

export interface Prepared {
  readonly table: Table;
  /** Removes a target that was made for this batch. */
  undo(): Promise<void>;
  /** The columns that the batch has for the target, by the target's names, and SQL with those that it has values for. */
  arriving?(snapshot: Snapshot): Promise<{ readonly schema: Schema; readonly rows: Relation }>;
  plan(snapshot: Snapshot, sidecar: Sidecar): Promise<SinkPlan>;
}

export interface SinkPlan {
  readonly changes: ChangeSet;
  readonly sidecar?: () => Promise<Sidecar>;
  /** By verdict, where the write has them. */
  readonly counts?: Readonly<Record<string, number>>;
  /** Events that were left out, with `_problem`. */
  readonly rejected?: Relation;
  readonly settings?: Job['settings'];
  /** Present when a block has more to do after this commit: the statements that it has run so far. */
  readonly ran?: readonly string[];
}
