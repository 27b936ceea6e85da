import { HeadpondError, unsupported } from '../core/errors.ts';
import type { Schema } from '../core/types.ts';
import type { Conventions } from '../intake/options.ts';
import type { BatchRecord } from '../state/checkpoints.ts';
import { inside } from '../storage/location.ts';
import type { Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Sidecar } from '../table/sidecar.ts';
import { historyUntil } from './sources/commits.ts';
import type { Memory } from './sources/source.ts';

const VERSION = 1;

/** How far a pipeline has come. It is kept in the target's sidecar, so it commits with the rows. */
export interface Progress {
  readonly version: number;
  /** New with each commit. A runner that finds another than the one it started from has lost a race. */
  readonly token: string;
  readonly source?: string;
  readonly position?: unknown;
  readonly checkpoint?: string;
  /** Records ever read into the table. It never falls, so no reset makes new events stale. */
  readonly counted: number;
  readonly resets: number;
  readonly schema?: Schema;
  readonly conventions?: Conventions;
  /** Files in the sidecar folder that `position` names. */
  readonly attachments: readonly string[];
  /** The table's version that this was committed on. */
  readonly after?: string;
  /** The dead letters that the last replay took. */
  readonly replayed?: readonly string[];
  readonly last?: BatchRecord;
}

function streamsOf(sidecar: Sidecar): Record<string, Progress> {
  return (sidecar.streams ?? {}) as Record<string, Progress>;
}

export function progressIn(sidecar: Sidecar, stream: string): Progress {
  const streams = streamsOf(sidecar);
  const counted = Math.max(0, ...Object.values(streams).map((other) => other.counted));
  const own = Object.hasOwn(streams, stream) ? streams[stream] : undefined;
  if (own && own.version !== VERSION) {
    throw unsupported(`Version ${own.version} of the checkpoint of ${stream}`, { hint: 'Upgrade Headpond.' });
  }
  return { version: VERSION, token: '', resets: 0, attachments: [], ...own, counted };
}

export function withProgress(sidecar: Sidecar, stream: string, progress: Progress): Sidecar {
  const streams = { ...streamsOf(sidecar), [stream]: progress };
  return {
    ...sidecar,
    streams,
    streamFiles: Object.values(streams).flatMap(({ attachments }) => attachments),
  };
}

export function memoryOf(snapshot: Snapshot | undefined, progress: Progress, isDirect = false): Memory {
  return {
    position: progress.position,
    typing: {
      ...progress.conventions,
      known: progress.schema,
      expected: isDirect ? snapshot?.schema : undefined,
    },
    async attachment(job, name) {
      const location = inside(snapshot?.sidecarFolder ?? '', name);
      const content = await job.storage.read(location);
      try {
        return JSON.parse(content?.toString() ?? '') as unknown;
      } catch {
        throw new HeadpondError('corrupt', `${location} is ${content ? 'damaged' : 'missing'}.`, {
          hint: 'It lists the files that were loaded. Copy it back from a backup, or reset the pipeline.',
        });
      }
    },
  };
}

/**
 * Our own RESTORE takes the position back with the rows. Another engine's takes back only a Delta table's rows, and
 * going on from the position would skip the events that it undid.
 */
export async function requireNotRestored(
  job: Job,
  snapshot: Snapshot,
  { after, position }: Progress,
): Promise<void> {
  const own = Number(after) + 1;
  if (snapshot.kind !== 'delta' || position === undefined || !(Number(snapshot.version) > own)) return;
  const history = await historyUntil(job, snapshot, ({ version }) => Number(version) <= own);
  const restore = history.find(({ operation, version }) => operation === 'RESTORE' && Number(version) > own);
  if (!restore) return;
  const { version = '', timestamp = '' } = restore.parameters;
  const ownTime = history.find((commit) => Number(commit.version) === own)?.time ?? Infinity;
  const isLater = /^\d+$/.test(version) ? Number(version) >= own : Date.parse(timestamp) >= ownTime;
  if (isLater) return;
  throw new HeadpondError(
    'corrupt',
    `Version ${restore.version} restored ${snapshot.location} to before the pipeline's last batch, but left its position.`,
    {
      hint: 'Going on would skip the undone events. Run the same RESTORE in Headpond, which takes the position back too, or reset the pipeline.',
    },
  );
}
