import { HeadpondError } from '../../core/errors.ts';
import { FileCache } from '../../formats/hudi/cache.ts';
import { loadTable } from '../../formats/hudi/table.ts';
import type { Commit, TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';

const FIRST_PAGE = 4;

/** Delta's versions and Hudi's instants are both digits, and an instant may lack its milliseconds. */
export function isAfter(version: string, other: string): boolean {
  const number = (digits: string) => BigInt(digits.length === 14 ? `${digits}999` : digits);
  return number(version) > number(other);
}

/** History, newest first, as far back as the first commit that `isEnough`, and perhaps further. */
export async function historyUntil(
  job: Job,
  { format, location }: TableRef,
  isEnough: (commit: Commit) => boolean,
) {
  for (let limit = FIRST_PAGE; ; limit *= 8) {
    const commits = await format.history(job, location, limit);
    if (commits.length < limit || commits.some(isEnough)) return commits;
  }
}

/**
 * A table's states, oldest first, from about `since`. A Hudi write that is still running may land among later
 * instants, so those wait for it.
 */
export async function settledCommits(
  job: Job,
  table: TableRef,
  since: string | undefined,
): Promise<Commit[]> {
  const isOld = ({ version, isSnapshot }: Commit) =>
    isSnapshot && since !== undefined && !isAfter(version, since);
  const history = await historyUntil(job, table, isOld);
  const commits = history
    .filter(({ isSnapshot }) => isSnapshot)
    .sort((a, b) => (isAfter(a.version, b.version) ? 1 : -1));
  const newest = commits.at(-1)?.version;
  if (since !== undefined && (newest === undefined || isAfter(since, newest))) {
    throw new HeadpondError(
      'corrupt',
      `${table.location} was read up to ${since}, but now ends ${newest ? `at ${newest}` : 'before that'}.`,
      {
        hint: 'It was restored or made again. Reset the checkpoint to read it from its start.',
      },
    );
  }
  const running = await firstUnfinished(job, table, commits, since);
  const settled = commits.filter(({ version }) => running === undefined || isAfter(running, version));
  if (settled.length < commits.length) {
    job.warn({
      message: `Later commits of ${table.location} wait for its write ${running}, which has not finished.`,
      hint: 'If its writer has died, the next write to that table rolls it back.',
    });
  }
  return settled;
}

/** The timeline is listed after the history, so a write that finished in between counts as unfinished too. */
async function firstUnfinished(
  job: Job,
  { format, location }: TableRef,
  commits: readonly Commit[],
  since = '0',
) {
  if (format.name !== 'hudi') return undefined;
  const { instants } = await loadTable(job, { location, cache: new FileCache() });
  const finished = new Set(commits.map(({ version }) => version));
  const writes = instants.filter(
    ({ action, files }) => /^(delta)?commit$/.test(action) || (action === 'replacecommit' && files.inflight),
  );
  return writes.find(({ time }) => isAfter(time, since) && !finished.has(time))?.time;
}

export function commitsAfter(commits: readonly Commit[], version: string | undefined): Commit[] {
  return commits.filter((commit) => version === undefined || isAfter(commit.version, version));
}
