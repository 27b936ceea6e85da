import { HeadpondError } from '../../../core/errors.ts';
import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { requireUsablePartition } from '../keys/partition.ts';
import type { TableState } from '../state.ts';

/** Checks the partitions that new rows fall in. */
export function requireUsableFolders(
  job: Job,
  state: TableState,
  partitions: readonly string[],
): Promise<void> {
  for (const partition of partitions) requireUsablePartition(partition);
  return refuseSharedFolders(job, state, partitions);
}

/**
 * A row's partition is read from its folder's name. On a disk that ignores case, a second spelling would go into
 * the first one's folder, and its keys would not be found again.
 */
async function refuseSharedFolders(job: Job, state: TableState, written: readonly string[]): Promise<void> {
  if (state.config.partitionBy.length === 0 || written.length === 0) return;
  const stored = new Set(foldersOf((await state.files(job)).listed.map(({ partition }) => partition)));
  const spellings = new Map([...stored].map((folder) => [folded(folder), folder]));
  for (const folder of foldersOf(written).filter((each) => !stored.has(each))) {
    const other = spellings.get(folded(folder)) ?? folder;
    spellings.set(folded(folder), other);
    if (other === folder) continue;
    if (!(await job.storage.stat(inside(state.location, '.HOODIE/HOODIE.PROPERTIES')))) return;
    throw new HeadpondError(
      'bad-data',
      `The partitions ${other} and ${folder} would share one folder, because this disk ignores case.`,
      { hint: 'Give them one spelling, such as with lower(), or keep the table on S3.' },
    );
  }
}

/** Each partition's folder, and those above it. */
function foldersOf(partitions: readonly string[]): string[] {
  return [...new Set(partitions)].flatMap((partition) =>
    partition.split('/').map((_, i, names) => names.slice(0, i + 1).join('/')),
  );
}

function folded(folder: string): string {
  return folder.normalize().toLowerCase();
}
