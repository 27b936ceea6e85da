import { mapConcurrently } from '../../../core/concurrently.ts';
import { unsupported } from '../../../core/errors.ts';
import { inside } from '../../../storage/location.ts';
import type { TableRef } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { logFile } from './listing.ts';

/** Engines pass over names in the log that are not theirs. */
export const COMMIT_TIMES = '_delta_log/_headpond_commit_times.json';
const FORMAT_VERSION = 1;

/** By version. The commit file's size tells the commit that was copied from one that another writer made. */
type Recorded = Readonly<Record<string, { readonly time: number; readonly size: number }>>;

/** A commit's time is its file's, which copying changes. These are the times from before the copy. */
export async function recordedTimes(job: Job, table: string): Promise<Recorded> {
  const location = inside(table, COMMIT_TIMES);
  const bytes = await job.storage.read(location);
  if (!bytes) return {};
  const { version, commits } = JSON.parse(bytes.toString()) as { version: number; commits: Recorded };
  if (version !== FORMAT_VERSION)
    throw unsupported(`Version ${version} of ${location}`, { hint: 'Upgrade Headpond.' });
  return commits;
}

export async function recordCommitTimes(
  job: Job,
  { format, location }: TableRef,
  copy: string,
): Promise<void> {
  const entries = await mapConcurrently(await format.history(job, location), async ({ version, time }) => {
    const size = (await job.storage.stat(logFile(location, Number(version))))?.size ?? 0;
    return [version, { time, size }] as const;
  });
  const commits = { ...(await recordedTimes(job, copy)), ...Object.fromEntries(entries) };
  await job.storage.write(inside(copy, COMMIT_TIMES), JSON.stringify({ version: FORMAT_VERSION, commits }));
}
