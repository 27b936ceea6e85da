import { mapConcurrently } from '../core/concurrently.ts';
import { HeadpondError } from '../core/errors.ts';
import { inside } from '../storage/location.ts';
import type { TableRef } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Relocation, Standing } from '../table/sync-layout.ts';
import { listSide, listSides, standingOf } from './compare.ts';
import { type Copied, requireContinuation, type SyncOptions } from './plan.ts';
import { changedMeanwhile, didNotArrive } from './transfer.ts';

export async function relocatedStanding(
  job: Job,
  table: TableRef,
  to: string,
  { source, standing, commits }: Relocation,
): Promise<Standing> {
  if (standing) return standing;
  const found = await standingOf(job, table, ...(await listSides(job, table.format, source, to)));
  return found.state === 'absent' ? { ...found, ahead: commits } : found;
}

/**
 * Copies a table whose files hold absolute paths. Nothing is visible until the one commit at the end, which also
 * makes a replacement atomic. A run that was cut off is resumed by planning again.
 */
export async function copyRelocated(
  job: Job,
  table: TableRef,
  to: string,
  relocation: Relocation,
  { dryRun, prune, replace, isPull }: SyncOptions,
): Promise<Copied> {
  const { storage, signal } = job;
  const { format } = table;
  job.progress('Comparing the two copies');
  const [source, destination] = await listSides(job, format, relocation.source, to);
  const standing = await relocatedStanding(job, table, to, relocation);
  const isReplaced = replace && relocation.standing && !['same', 'ahead'].includes(standing.state);
  if (!isReplaced) requireContinuation(table, to, standing, { isPull });

  const needed = await relocation.files();
  const sizeOf = (path: string) => source.files.get(path)?.size;
  const lost = needed.flat().find(({ path }) => sizeOf(path) === undefined && !destination.files.has(path));
  if (lost) {
    throw new HeadpondError('corrupt', `${inside(source.location, lost.path)} is missing.`, {
      hint: 'Nothing was changed. Copy the file back from a backup.',
    });
  }
  const waves = needed.map((wave) =>
    wave.filter(({ path, rewrite }) => {
      const size = destination.files.get(path)?.size;
      return size === undefined || (!rewrite && size !== (sizeOf(path) ?? size));
    }),
  );
  const files = waves.flat().map(({ path }) => ({ path, size: sizeOf(path) ?? 0 }));
  const kept = new Set(needed.flat().map(({ path }) => path));
  const removed = (prune || isReplaced ? format.ownFiles(destination.data) : []).filter(
    (path) => !kept.has(path),
  );
  const commits = standing.state === 'same' ? 0 : Math.max(relocation.commits, 1);
  const copied = { commits, files, removed, discarded: isReplaced ? relocation.discarded : [] };
  // A commit that needs no other file, such as a rollback or a new property, is still work to report.
  const isBare = commits > 0 && files.length === 0;
  if (dryRun) return isBare ? { ...copied, files: [{ path: `${format.logFolder}/`, size: 0 }] } : copied;

  let done = 0;
  for (const wave of waves) {
    await mapConcurrently(wave, async ({ path, rewrite }) => {
      signal.throwIfAborted();
      await (rewrite ? rewrite() : storage.copy(inside(source.location, path), inside(to, path), signal));
      job.progress(`Copied ${++done} of ${files.length} files`);
    });
  }
  // This catches a file that a store acknowledged and does not have.
  const arrived = files.length > 0 ? (await listSide(job, format, to)).files : destination.files;
  const wrong = waves
    .flat()
    .find(({ path, rewrite }) => (rewrite ? !arrived.has(path) : arrived.get(path)?.size !== sizeOf(path)));
  if (wrong) throw didNotArrive(inside(to, wrong.path));
  signal.throwIfAborted();
  if (!(await relocation.publish())) throw changedMeanwhile(to, 'another writer committed');
  await storage.remove(removed.map((path) => inside(to, path)));
  if (!isBare) return copied;
  const published = [...(await listSide(job, format, to)).files].filter(
    ([path]) => !destination.files.has(path),
  );
  return { ...copied, files: published.map(([path, { size }]) => ({ path, size })) };
}
