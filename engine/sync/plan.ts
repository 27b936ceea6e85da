import { HeadpondError } from '../core/errors.ts';
import { count } from '../core/words.ts';
import type { FormatName, TableRef } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Inventory } from '../table/sync-layout.ts';
import { listSides, sameBytes, type Side, type Standing, standingOf, without } from './compare.ts';
import { planWithdrawal, type Withdrawal } from './replace.ts';

/** What the destination lacks, in the order that it must arrive. */
export interface SyncPlan extends Inventory {
  readonly source: Side;
  readonly destination: Side;
  /** Log files that the source has archived. Left in place, they would hide the commits archived after them. */
  readonly archived: readonly string[];
  /** Files that the source has cleaned away. Empty unless pruning was asked for. */
  readonly pruned: readonly string[];
  /** The old copy, if it is replaced. `destination` is then what will be left of it. */
  readonly withdrawal?: Withdrawal;
  /** The other format that the copy is already a table of. */
  readonly mirrored?: FormatName;
}

export interface SyncOptions {
  readonly dryRun?: boolean;
  /** Also removes what the source has cleaned away. */
  readonly prune?: boolean;
  /** Takes the place of a table that has commits of its own. */
  readonly replace?: boolean;
  /** Replacing is then never suggested: it would cost the user's own commits, or undo a restore. */
  readonly isPull?: boolean;
}

/** What was done, or with `dryRun`, what would be. */
export interface Copied {
  readonly commits: number;
  /** For plain files, which have no commits. */
  readonly rows?: number;
  readonly files: readonly { readonly path: string; readonly size: number }[];
  /** Files that are gone for good. */
  readonly removed: readonly string[];
  /** What a replaced copy had and the table has not, newest first: `version 7`. */
  readonly discarded: readonly string[];
}

/** Refuses a destination that has commits of its own, or is another table, unless it is to be replaced. */
export async function planSync(
  job: Job,
  table: TableRef,
  to: string,
  options: SyncOptions,
): Promise<SyncPlan> {
  const { prune = false, replace = false } = options;
  const { format } = table;
  const layout = format.syncLayout;
  job.progress('Comparing the two copies');
  const [source, found] = await listSides(job, format, table.location, to);
  if (source.isUnfinished || source.isHalfRemoved) {
    throw new HeadpondError('conflict', `A push or pull to ${table.location} was cut off.`, {
      hint: 'Run that again first.',
    });
  }
  const standing = await standingOf(job, table, source, found);
  const isReplaced =
    replace && (standing.state === 'behind' || ('reason' in standing && standing.isReplaceable));
  if (!isReplaced) requireContinuation(table, to, standing, options);
  const withdrawal = isReplaced ? await planWithdrawal(job, format, source, found) : undefined;
  const destination = withdrawal ? without(format, found, withdrawal.waves.flat()) : found;

  // A file that no writer of the table made is a user's, and is neither replaced nor removed.
  const own = new Set(table.format.ownFiles([...destination.files.keys()]));
  const isMissing = (path: string) =>
    !destination.files.has(path) ||
    (own.has(path) && source.files.get(path)?.size !== destination.files.get(path)?.size);
  const pointers: string[] = [];
  for (const path of source.pointers)
    if (!(await sameBytes(job, source, destination, path))) pointers.push(path);
  const archived = layout.archivedSince?.([...source.files.keys()], [...destination.files.keys()]) ?? [];
  const cleaned = [
    ...destination.data,
    ...destination.companions.flat(),
    ...destination.commits.map(({ path }) => path),
  ].filter((path) => own.has(path) && !source.files.has(path) && !archived.includes(path));
  const revived = archived.length > 0 && !prune && layout.revivedByArchiving?.(source.data, cleaned);
  if (revived) {
    throw new HeadpondError(
      'conflict',
      `${to} still has files that were replaced, such as ${revived}, and readers would see their rows again.`,
      { hint: 'Nothing was changed. Add --prune to remove them.' },
    );
  }

  // The destination may have cleaned up the start of its log, which is no reason to send that again.
  const start =
    standing.state === 'absent' ? '' : (destination.commits.map(({ version }) => version).sort()[0] ?? '');
  return {
    source,
    destination,
    data: source.data.filter(isMissing),
    commits: source.commits.filter(({ path, version }) => isMissing(path) && version >= start),
    companions: source.companions.map((wave) => wave.filter(isMissing)),
    pointers,
    archived,
    pruned: prune ? cleaned : [],
    withdrawal,
    mirrored: found.mirror?.format,
  };
}

export function requireContinuation(
  { location }: TableRef,
  to: string,
  standing: Standing,
  { isPull }: SyncOptions,
): void {
  const replacing = isPull
    ? ''
    : ' To discard what is there and publish this table in its place, add --replace.';
  if ('reason' in standing) {
    throw new HeadpondError('conflict', `Cannot copy ${location} to ${to}: ${standing.reason}.`, {
      hint: `Nothing was changed. Copy it to a new, empty location.${standing.isReplaceable ? replacing : ''}`,
    });
  }
  if (standing.state === 'behind') {
    throw new HeadpondError(
      'conflict',
      `${to} is ${count(standing.behind, 'commit')} ahead of ${location}.`,
      {
        hint: `Nothing was changed. To keep those commits, copy in the other direction first.${replacing}`,
      },
    );
  }
}
