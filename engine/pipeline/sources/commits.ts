import { HeadpondError } from '../../core/errors.ts';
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
  return commits;
}

export function commitsAfter(commits: readonly Commit[], version: string | undefined): Commit[] {
  return commits.filter((commit) => version === undefined || isAfter(commit.version, version));
}
