import { HeadpondError, required } from '../../../core/errors.ts';
import type { AsOf } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { isActive } from '../metadata/features.ts';
import { TIMESTAMPS_SINCE_VERSION } from '../metadata/properties.ts';
import { commitInfoOf } from './actions.ts';
import { logFile, oldestVersion } from './listing.ts';
import type { DeltaLog } from './log.ts';
import { recordedTimes } from './recorded-times.ts';
import type { TableState } from './state.ts';

/** The commits that are still in the log, oldest first, and when each was made. */
export interface Timeline {
  readonly versions: readonly number[];
  /** The first version that carries its own time. Earlier ones go by their file's. */
  readonly stampedFrom: number;
  timeOf(version: number): Promise<number>;
}

export async function readTimeline(job: Job, log: DeltaLog): Promise<Timeline> {
  const newest = await log.newest(job);
  const versions = (await log.list(job)).commits.filter((version) => version <= newest.version);
  const stampedFrom = isActive(newest, 'inCommitTimestamp')
    ? Number(newest.metadata.configuration[TIMESTAMPS_SINCE_VERSION] ?? 0)
    : Infinity;

  const unstamped = versions.filter((version) => version < stampedFrom);
  const recorded = await recordedTimes(job, log.location);
  const times = await mapConcurrently(unstamped, async (version) => {
    const file = await job.storage.stat(logFile(log.location, version));
    const original = recorded[version];
    return original && original.size === file?.size ? original.time : (file?.modified ?? 0);
  });
  let previous = -Infinity;
  const fileTimes = new Map(
    unstamped.map((version, i) => [version, (previous = Math.max(times[i] ?? 0, previous + 1))]),
  );
  const timeOf = async (version: number) =>
    fileTimes.get(version) ?? (await inCommitTimestamp(job, log, version));
  return { versions, stampedFrom, timeOf };
}

export async function inCommitTimestamp(job: Job, log: DeltaLog, version: number): Promise<number> {
  const time = commitInfoOf(await log.read(job, version)).inCommitTimestamp;
  if (typeof time === 'number') return time;
  throw new HeadpondError('corrupt', `Commit ${version} of ${log.location} lacks its in-commit timestamp.`);
}

/** The newest commit at or before an instant, if there is one. */
export async function versionAtOrBefore(timeline: Timeline, instant: number): Promise<number | undefined> {
  // Copying a table can leave file times later than the in-commit timestamps that follow them.
  const stamped = timeline.versions.filter((version) => version >= timeline.stampedFrom);
  for (const era of [stamped, timeline.versions.filter((version) => version < timeline.stampedFrom)]) {
    let [low, high] = [0, era.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((await timeline.timeOf(required(era[middle], 'a version'))) <= instant) low = middle + 1;
      else high = middle;
    }
    if (low > 0) return era[low - 1];
  }
  return undefined;
}

export function parseVersion(text: string): number {
  if (/^-?\d{1,15}$/.test(text.trim())) return Number(text);
  throw new HeadpondError('invalid', `${text} is not a Delta version.`, {
    hint: 'Versions are whole numbers from 0. DESCRIBE HISTORY lists them.',
  });
}

export async function stateAsOf(job: Job, log: DeltaLog, asOf: AsOf): Promise<TableState> {
  if ('version' in asOf) return log.at(job, parseVersion(asOf.version));

  const timeline = await readTimeline(job, log);
  const [oldest = 0, newest = 0] = [oldestVersion(await log.list(job)), timeline.versions.at(-1)];
  const version = await versionAtOrBefore(timeline, asOf.epochMillis);
  const outside = async (side: string, edge: number) => {
    const [asked, made] = [asOf.epochMillis, await timeline.timeOf(edge)].map((time) =>
      new Date(time).toISOString(),
    );
    return new HeadpondError(
      'not-found',
      `${asked} is ${side} version of ${log.location}, made at ${made}.`,
      {
        hint: `Use VERSION AS OF ${edge} for that version.`,
      },
    );
  };
  if (version === undefined || version < oldest) {
    throw await outside('before the earliest', timeline.versions.find((v) => v >= oldest) ?? oldest);
  }
  if (version === newest && asOf.epochMillis > (await timeline.timeOf(newest))) {
    throw await outside('after the latest', newest);
  }
  return log.at(job, version);
}
