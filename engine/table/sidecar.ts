import { randomInt } from 'node:crypto';
import { HeadpondError, unsupported } from '../core/errors.ts';
import type { Schema } from '../core/types.ts';
import { inside } from '../storage/location.ts';
import type { Snapshot } from './format.ts';
import type { Job } from './job.ts';

const FORMAT_VERSION = 1;

/**
 * What a table's format cannot hold. It is an immutable file, `<id>.json` in the snapshot's sidecar folder,
 * written before the commit that names it, so it changes atomically with the rows.
 */
export interface Sidecar {
  readonly rule?: RuleState;
  /** Each pipeline's progress, by pipeline. The pipeline owns the value's shape. */
  readonly streams?: Readonly<Record<string, unknown>>;
  /** Other files in the sidecar folder that `streams` depend on. */
  readonly streamFiles?: readonly string[];
}

/** What APPLY CHANGES remembers about a table. */
export interface RuleState {
  readonly key: readonly string[];
  /** Each SEQUENCE BY expression's text, with its type. */
  readonly sequence: Schema;
  /** Where a row keeps its sequence: in the user's own columns, in `_sequence`, or in `__START_AT`. */
  readonly home: 'columns' | 'sequence' | 'history';
  /** For SCD type 2, the columns whose change opened a version. */
  readonly tracked?: readonly string[];
  /** How many snapshots FROM SNAPSHOT has applied. */
  readonly snapshots?: number;
  /** Parquet files in the sidecar folder, oldest first: tombstones and other remembered events. */
  readonly memory: readonly string[];
  /** A one-row Parquet file with the sequence of the newest truncate. */
  readonly truncate?: string;
}

type HasSidecar = Pick<Snapshot, 'sidecarFolder' | 'sidecarId'>;

export async function readSidecar(job: Job, snapshot: HasSidecar): Promise<Sidecar> {
  const id = await snapshot.sidecarId(job);
  if (id === undefined) return {};
  const location = inside(snapshot.sidecarFolder, `${id}.json`);
  const { version, ...sidecar } = parse(location, await job.storage.read(location));
  if (version !== FORMAT_VERSION) {
    throw unsupported(`Version ${version} of ${location}`, { hint: 'Upgrade Headpond.' });
  }
  return sidecar;
}

export async function writeSidecar(job: Job, snapshot: Snapshot, sidecar: Sidecar): Promise<number> {
  const content = JSON.stringify({ version: FORMAT_VERSION, ...sidecar });
  for (;;) {
    const id = randomInt(1, 2 ** 48);
    if (await job.storage.create(inside(snapshot.sidecarFolder, `${id}.json`), content)) return id;
  }
}

/** The names in the sidecar folder that a snapshot needs. Upkeep keeps these, and push copies them. */
export async function sidecarFiles(job: Job, snapshot: HasSidecar): Promise<string[]> {
  const id = await snapshot.sidecarId(job);
  if (id === undefined) return [];
  const { rule, streamFiles = [] } = await readSidecar(job, snapshot);
  return [`${id}.json`, ...(rule?.memory ?? []), ...(rule?.truncate ? [rule.truncate] : []), ...streamFiles];
}

function parse(location: string, bytes: Buffer | undefined): Sidecar & { version: number } {
  if (!bytes) throw lostSidecarFile(location, 'missing');
  try {
    const sidecar = JSON.parse(bytes.toString()) as Sidecar & { version: number };
    if (typeof sidecar.version !== 'number') throw new Error('It has no version.');
    return sidecar;
  } catch (cause) {
    throw lostSidecarFile(location, 'damaged', cause);
  }
}

export function lostSidecarFile(location: string, how: 'missing' | 'damaged', cause?: unknown) {
  const hint = "It holds the table's tombstones or stream positions. Copy it back from a backup.";
  return new HeadpondError('corrupt', `${location} is ${how}.`, { hint, cause });
}
