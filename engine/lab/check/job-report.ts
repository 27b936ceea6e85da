import type { EventTable } from '../notebook/events.ts';
import type { Row } from '../notebook/pipe-table.ts';

/* What the search says about a job. It is plain data, for the app and the command. */

/** The worst first. A cause comes before its symptoms. */
export const JOB_FINDING_KINDS = [
  'unique-key',
  'unknown-operation',
  'unapplied-delete',
  'null-key',
  'null-ordering',
  'job-fails',
  'duplicate-key',
  'revived-row',
  'stale-overwrite',
  'lost-change',
  'not-repeatable',
  'tie',
  'order-dependent',
] as const;

export type JobFindingKind = (typeof JOB_FINDING_KINDS)[number];

export interface JobReport {
  /** At most one of each kind, the worst first. */
  readonly findings: readonly JobFinding[];
  /** It has itself passed the check, so it mends every finding. Undefined if no such job was found. */
  readonly fix: JobFix | undefined;
  /** What the job does that is a fault unless it is meant, which no delivery can show. */
  readonly remarks: readonly string[];
  /** Whole sentences that say what was tried, what the events were taken to mean, and what was left out. */
  readonly tried: string;
  readonly deliveries: number;
}

export interface JobFinding {
  readonly kind: JobFindingKind;
  /** The key's parts. Null where the finding is about no key in particular. */
  readonly key: readonly string[] | null;
  readonly headline: string;
  readonly detail: string;
  readonly example?: JobExample;
}

/** The fewest events that show a finding. The job has been run on these alone, in an empty table. */
export interface JobExample {
  readonly events: EventTable;
  /** The table's columns, without those that differ on every run. */
  readonly columns: readonly string[];
  /** The table after each batch. Where the job fails, the last batch has no entry. */
  readonly after: readonly (readonly Row[])[];
  /** What the table should end with. Undefined where nothing says, as for a tie. */
  readonly expected: readonly Row[] | undefined;
  readonly error?: string;
}

export interface JobFix {
  /** For a button. */
  readonly label: string;
  /** Statements that change the table, to run once before the job. */
  readonly statements: readonly string[];
  /** The same for a notebook's cell, which may run many times. Spark does not accept it. */
  readonly cell: string;
  readonly job: string;
}
