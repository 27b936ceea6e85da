import type { Relation } from '../duck/relation.ts';
import type { Context } from '../sql/context.ts';
import type { Session } from '../sql/session.ts';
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
  readonly session: Session;
  /** The SQL that errors point into, and its file. */
  readonly text: string;
  readonly file?: string;
  readonly source: Source;
  readonly sink: Sink;
}

export interface Sink {
  /** True when the source's columns go to the target's as they are. */
  readonly isDirect: boolean;
  find(context: Context): Promise<Table | undefined>;
  /** A target with no columns yet, for a position that must be saved before any row has come. */
  createEmpty(context: Context): Promise<Table>;
  /** Transforms a batch, and creates the target if it is missing. */
  prepare(context: Context, batch: Loaded): Promise<Prepared>;
  /** Where to go on from, given what the sidecar says. */
  resume(job: Job, snapshot: Snapshot | undefined, saved: Progress): Promise<Progress>;
  /** What else the commit records. */
  metadata?(snapshot: Snapshot, next: Progress): Properties;
}

export interface Prepared {
  readonly table: Table;
  /** Removes a target that was made for this batch. */
  undo(): Promise<void>;
  plan(snapshot: Snapshot, sidecar: Sidecar): Promise<SinkPlan>;
}

export interface SinkPlan {
  readonly changes: ChangeSet;
  readonly sidecar?: () => Promise<Sidecar>;
  /** By verdict, where the write has them. */
  readonly counts?: Readonly<Record<string, number>>;
  /** Events that were left out, with `_problem`. */
  readonly rejected?: Relation;
}
