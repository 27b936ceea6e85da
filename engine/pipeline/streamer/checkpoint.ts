import type { Commit, Properties, Snapshot } from '../../table/format.ts';
import { historyUntil } from '../../table/history.ts';
import type { Job } from '../../table/job.ts';
import type { Progress } from '../progress.ts';
import type { Source } from '../sources/source.ts';
import type { StreamerFlags } from './config.ts';

const V1 = { position: 'deltastreamer.checkpoint.key', reset: 'deltastreamer.checkpoint.reset_key' };
const V2 = { position: 'streamer.checkpoint.key.v2', reset: 'streamer.checkpoint.reset.key.v2' };
const IGNORE = 'deltastreamer.checkpoint.ignore_key';
const KEYS = [...Object.values(V1), ...Object.values(V2), IGNORE];

export function keepsV2(tableVersion: string | undefined): boolean {
  return Number(tableVersion) >= 8;
}

/** Hudi's own keys in the target's commits decide where a job goes on, so that it and the real Streamer can take turns. */
export function checkpoints(flags: StreamerFlags, source: Source, isV2: boolean) {
  let stored: Properties = {};

  async function resume(job: Job, snapshot: Snapshot | undefined, saved: Progress): Promise<Progress> {
    const hasKeys = ({ metadata }: Commit) => KEYS.some((key) => metadata[key]);
    const newest = snapshot && (await historyUntil(job, snapshot, hasKeys)).find(hasKeys);
    stored = Object.fromEntries(Object.entries(newest?.metadata ?? {}).filter(([key]) => KEYS.includes(key)));
    if (!source.parse) return saved;

    const from = (checkpoint: string | undefined): Progress => ({
      ...saved,
      checkpoint,
      position: checkpoint === undefined ? undefined : source.parse?.(checkpoint),
      attachments: [],
      schema: saved.source === source.identity ? saved.schema : undefined,
    });
    // Each of these flags applies once, so that a scheduled command can keep it.
    if (flags.ignoreCheckpoint && flags.ignoreCheckpoint !== stored[IGNORE]) return from(undefined);
    if (flags.checkpoint && flags.checkpoint !== (stored[V2.reset] ?? stored[V1.reset]))
      return from(flags.checkpoint);
    // The sidecar outlasts commits that have been archived.
    const checkpoint = stored[V2.position] ?? stored[V1.position] ?? saved.checkpoint;
    if (checkpoint === saved.checkpoint && saved.source === source.identity) return saved;
    const isOld = isV2 && checkpoint !== undefined && !stored[V2.position];
    return { ...from((isOld && source.upgradeCheckpoint?.(checkpoint)) || checkpoint), checkpoint };
  }

  /** A source without a position, such as a backfill, passes on the checkpoint that it found. */
  function metadata(_: Snapshot, { checkpoint }: Progress): Properties {
    if (!source.parse || checkpoint === undefined) return stored;
    const keys = isV2 ? V2 : V1;
    return {
      [keys.position]: checkpoint,
      ...(flags.checkpoint && { [keys.reset]: flags.checkpoint }),
      ...(flags.ignoreCheckpoint && { [IGNORE]: flags.ignoreCheckpoint }),
    };
  }

  return { resume, metadata };
}
