import { mapConcurrently } from '../core/concurrently.ts';
import { HeadpondError, required } from '../core/errors.ts';
import { inside } from '../storage/location.ts';
import type { TableRef } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import { listLog, type Side } from './compare.ts';
import type { SyncPlan } from './plan.ts';
import { withdraw } from './replace.ts';

/** Every file that the plan sends, in order. */
export function sentFiles({ data, commits, companions, pointers, source }: SyncPlan) {
  const paths = [...data, ...commits.map(({ path }) => path), ...companions.flat(), ...pointers];
  return paths.map((path) => ({ path, size: source.files.get(path)?.size ?? 0 }));
}

/**
 * Data goes first and commits last, in order and only if absent, so the destination is a whole table at every
 * moment. Nothing is remembered between runs: a run that was cut off is resumed by planning again.
 */
export async function transfer(
  job: Job,
  table: TableRef,
  plan: SyncPlan,
  beforeRemoving?: () => Promise<unknown>,
): Promise<void> {
  const { storage, signal } = job;
  const { source, destination, withdrawal } = plan;
  const layout = table.format.syncLayout;
  const [from, to] = [
    (path: string) => inside(source.location, path),
    (path: string) => inside(destination.location, path),
  ];
  const sent = sentFiles(plan);
  const work = sent.length + plan.archived.length + plan.pruned.length;
  if (work === 0 && !destination.isUnfinished && !withdrawal) return;

  let done = 0;
  const advance = () => job.progress(`Copied ${++done} of ${sent.length} files`);
  const copyAll = (paths: readonly string[]) =>
    mapConcurrently(paths, async (path) => {
      signal.throwIfAborted();
      await storage.copy(from(path), to(path), signal);
      advance();
    });

  const locked = (step: () => Promise<void>) => (layout.lock ? storage.lock(to(layout.lock), step) : step());

  // An old copy goes on serving its readers while the new files arrive, unless they would find them by listing.
  const waits = (path: string) => withdrawal && (layout.anchor ?? withdrawal.old.files.has(path));
  await copyAll(plan.data.filter((path) => !waits(path)));
  if (withdrawal) {
    await locked(async () => {
      await requireUnchanged(job, table, withdrawal.old);
      await withdraw(job, table.format, withdrawal);
    });
  }
  await copyAll(plan.data.filter(waits));
  await verify(job, plan, '', plan.data);

  const commits = new Map(plan.commits.map((commit) => [commit.version, commit]));
  const versions = [...commits.keys()];
  const add = async (order: readonly string[] = versions) => {
    for (const { path, label } of order.map((version) =>
      required(commits.get(version), 'a planned commit'),
    )) {
      signal.throwIfAborted();
      const content = await storage.read(from(path));
      if (!content) throw changedMeanwhile(source.location, `${label} has gone`);
      if (!(await storage.create(to(path), content)))
        throw changedMeanwhile(destination.location, `another writer made ${label}`);
      advance();
    }
    for (const wave of plan.companions) await copyAll(wave);
    await copyAll(plan.pointers.filter((path) => path !== layout.anchor));
    await copyAll(plan.pointers.filter((path) => path === layout.anchor));
  };
  const remove = async () => {
    await beforeRemoving?.();
    await storage.remove(plan.pruned.map(to));
    for (const path of plan.archived) await storage.remove([to(path)]);
  };
  const added = sent.slice(plan.data.length).map(({ path }) => path);
  const publish = async () => {
    if (layout.lock) await requireUnchanged(job, table, destination);
    await table.format.publishCopy?.(job, {
      source: source.location,
      destination: destination.location,
      versions,
      added,
      removed: [...plan.pruned, ...plan.archived],
      has: (path) => source.files.has(path) || destination.files.has(path),
      add,
      remove,
    });
  };
  await locked(publish);
  await verify(job, plan, table.format.logFolder, added);
}

/** Each transfer carries a checksum. This catches a file that a store acknowledged and does not have. */
async function verify(
  job: Job,
  { source, destination }: SyncPlan,
  within: string,
  paths: readonly string[],
): Promise<void> {
  if (paths.length === 0) return;
  const arrived = await job.storage.walk(inside(destination.location, within));
  const sizes = new Map(arrived.map(({ location, size }) => [location, size]));
  for (const path of paths) {
    const location = inside(destination.location, path);
    if (sizes.get(location) !== source.files.get(path)?.size) throw didNotArrive(location);
  }
}

export function didNotArrive(location: string): HeadpondError {
  return new HeadpondError('storage', `${location} did not arrive whole.`, { hint: 'Run this again.' });
}

async function requireUnchanged(job: Job, { format }: TableRef, destination: Side): Promise<void> {
  const { commits } = await listLog(job, format, destination.location);
  const added = commits.find(({ path }) => !destination.files.has(path));
  if (added) throw changedMeanwhile(destination.location, `another writer made ${added.label}`);
}

export function changedMeanwhile(location: string, how: string): HeadpondError {
  return new HeadpondError('conflict', `${location} changed during the copy: ${how}.`, {
    hint: 'The destination is still a whole table. Run this again to see how the two now stand.',
  });
}
