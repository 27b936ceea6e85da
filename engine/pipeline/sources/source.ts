import type { Schema } from '../../core/types.ts';
import type { Conventions } from '../../intake/options.ts';
import type { Context } from '../../workspace/context.ts';
import type { Job } from '../../table/job.ts';
import type { Decoding, Envelope } from '../envelopes/decode.ts';
import type { Decoded, Input } from '../input.ts';
import type { Topic } from '../topics/topic.ts';
import type { LineLayout } from './csv-lines.ts';

/** Where a pipeline's rows come from. `Position` is JSON, and is committed with them. */
export interface Source<Position = unknown> {
  /** What is read, such as `topic payments`. A position means nothing to another source. */
  readonly identity: string;
  /** What `lag` counts, for messages. */
  readonly unit: 'offsets' | 'files' | 'commits' | 'snapshots' | 'bytes';
  readonly policy: Policy;
  /** True when its columns need no inferring. */
  readonly hasSchema?: boolean;
  /** True when each batch has all its rows, so that any query over one batch is right. */
  readonly givesSnapshots?: boolean;
  /** True when a rule's query can be run again on all its rows, as on a table's. */
  readonly canRescan?: boolean;
  /** True when a batch is the result of the rule's whole FROM clause, and not of a STREAM in it. */
  readonly isWholeQuery?: boolean;
  /** True when a record has the same `_position` each time that it is read. */
  readonly hasLogOrder?: boolean;
  /** The topic that it reads, for browsing. */
  readonly topic?: Topic;
  /** How to read a dead letter's payload. */
  readonly replay?: {
    readonly envelope: Envelope;
    /** For files whose names show that they need another. */
    envelopeOf?(origins: readonly string[]): Envelope | undefined;
    readonly decoding: Decoding;
    /** Adds what the letters' origins say. They are listed by FILE, and are also in `_hp_x_origin`. */
    locate?(letters: Decoded, origins: readonly string[], decoding: Decoding): Decoded;
    /** For a CSV file that is still there, by its name in an origin: how its lines are laid out. */
    layoutOf?(job: Job, file: string): Promise<LineLayout | undefined>;
  };
  /** The batch that follows `state.position`. Undefined when there is nothing new. */
  next(context: Context, state: SourceState<Position>): Promise<Batch<Position> | undefined>;
  lag(context: Context, state: SourceState<Position>): Promise<number>;
  /** Says that the last batch is committed, for a source whose server may then forget it. */
  committed?(): Promise<void>;
  /** For a source whose server keeps its log until then: the lag, and the bytes that are kept. */
  backlog?(signal: AbortSignal): Promise<{ readonly lag: number; readonly retained: number }>;
  /** A position from the text of one, as Hudi Streamer or its user wrote it. */
  parse?(checkpoint: string): Position;
  /** A checkpoint of Hudi Streamer's version 1 as version 2 spells it, where they differ. */
  upgradeCheckpoint?(checkpoint: string): string;
  close?(): Promise<void>;
}

export interface Policy {
  readonly schemaEvolutionMode?: 'addNewColumns' | 'failOnNewColumns' | 'none';
  /** The table that takes bad records. Without one they stop the run. */
  readonly deadLetters?: string;
  /** Stops a run that would set all its records aside. */
  readonly needsUsable?: boolean;
}

/** What earlier batches left. */
export interface SourceState<Position = unknown> {
  readonly position: Position | undefined;
  /** After a reset that reads everything again: how far the same source had been read. */
  readonly earlier?: Position;
  /** After a reset that kept the position, since the target would take the records twice. */
  readonly isReset?: boolean;
  /** Whether the target stays the same when a record is read again. */
  readonly isRepeatable: boolean;
  /** No one else is known to have put rows in the target. */
  readonly ownsTarget: boolean;
  readonly typing: Conventions & { readonly known?: Schema; readonly expected?: Schema } & Pick<
      Decoding,
      'target'
    >;
  /** A file that an earlier batch attached. */
  attachment(job: Job, name: string): Promise<unknown>;
}

export interface Batch<Position = unknown> {
  readonly position: Position;
  /** The position as text, in Hudi Streamer's spelling where it has one. */
  readonly checkpoint: string | undefined;
  /** What was read, in words, such as `after 3, up to 7`. */
  readonly covers: string;
  /** How many of the source's `unit` this batch takes, and how many it leaves waiting. */
  readonly consumed: number;
  readonly lag: number;
  /** Absent when the position moves and nothing was read. */
  readonly input?: Input;
  /** Files to keep with the position, by name. Those without content are already stored. */
  readonly attachments?: ReadonlyMap<string, string | undefined>;
  /** The origins of dead letters that were cut off, and are now read whole. */
  readonly completes?: readonly string[];
}

export const REBUILD =
  'To empty the target and read the source from its start, reset the pipeline with --rebuild, or rebuild => true.';

/** An origin is a dead letter's key, so new content under an old name gets another: `a.csv~1`. */
export function nameInOrigin(name: string, generation = 0): string {
  return generation === 0 ? name : `${name}~${generation}`;
}

/** Options that were typed win over what earlier batches settled. */
export function remembering<T extends Decoding>(decoding: T, { typing }: SourceState): T {
  return {
    ...decoding,
    ...typing,
    decimal: decoding.decimal ?? typing.decimal,
    dateOrder: decoding.dateOrder ?? typing.dateOrder,
  };
}
