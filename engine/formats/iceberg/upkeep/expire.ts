import { HeadpondError } from '../../../core/errors.ts';
import { baseName, checksumsOf, inside, relativeTo } from '../../../storage/location.ts';
import type { CommitOutcome } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { outsideInnerTables } from '../../../table/table-files.ts';
import { manifestsOf } from '../manifests/manifest-list.ts';
import {
  findSnapshot,
  type IcebergSnapshot,
  type SnapshotId,
  type TableMetadata,
} from '../metadata/metadata.ts';
import { strandedSpecs } from '../metadata/partition-spec.ts';
import { wholeNumber } from '../metadata/properties.ts';
import { ancestorsOf } from '../metadata/snapshots.ts';
import { isMetadataFile, ownFiles, ownPath } from '../paths.ts';
import { withSidecarsRecorded } from '../sidecar-id.ts';
import { type IcebergTable, loadTable, requireWritable } from '../table.ts';
import { commitMetadata } from '../write/transaction.ts';
import { type FileKind, reachableFiles } from './reachable.ts';

const DAY = 86_400_000;

export interface Expiry {
  /** Epoch milliseconds. */
  readonly olderThan?: number;
  readonly retainLast?: number;
  /** These expire whatever their age. */
  readonly ids?: readonly SnapshotId[];
  readonly isDryRun?: boolean;
}

/** Forgets old snapshots, and then deletes the table's files that only they needed. */
export async function expireSnapshots(
  job: Job,
  table: IcebergTable,
  expiry: Expiry,
): Promise<{ outcome: CommitOutcome; deleted: { location: string; kind: FileKind }[] }> {
  requireCollectable(job, table);
  const { metadata } = table;
  const kept = retained(job, table, expiry);
  const expired = metadata.snapshots.filter((snapshot) => !kept.has(snapshot));
  const specs = await neededSpecs(job, table, kept);
  const unchanged = { status: 'committed', version: metadata['current-snapshot-id'] } as const;
  if (expired.length === 0 && specs.length === metadata['partition-specs'].length)
    return { outcome: unchanged, deleted: [] };

  const needed = new Set([...(await reachableFiles(job, table, [...kept])).keys()].map(identity));
  const unneeded = [...(await reachableFiles(job, table, expired))].flatMap(([path, kind]) => {
    const own = needed.has(identity(path)) ? undefined : ownPath(table, path);
    return own === undefined ? [] : [{ location: inside(table.folder, own), kind }];
  });
  if (expiry.isDryRun) return { outcome: unchanged, deleted: unneeded };
  const outcome = await commitMetadata(job, table, {
    ...withoutSnapshots(
      withSidecarsRecorded(
        metadata,
        metadata.snapshots.filter((each) => kept.has(each)),
      ),
      expired,
    ),
    'partition-specs': specs,
  });
  if (outcome.status !== 'committed') return { outcome, deleted: [] };
  await job.storage.remove(unneeded.flatMap(({ location }) => [location, ...checksumsOf(location)]));
  return { outcome, deleted: unneeded };
}

/** The specification's "Snapshot Retention Policy", and whatever a pipeline has yet to read. */
function retained(
  job: Job,
  { location, metadata }: IcebergTable,
  { olderThan, retainLast, ids = [] }: Expiry,
) {
  const { properties, snapshots, refs } = metadata;
  const cutoff =
    olderThan ?? job.now() - (wholeNumber(properties, 'history.expire.max-snapshot-age-ms') ?? 5 * DAY);
  const fewest = retainLast ?? wholeNumber(properties, 'history.expire.min-snapshots-to-keep') ?? 1;
  const [kept, onBranches] = [new Set<IcebergSnapshot>(), new Set<IcebergSnapshot>()];
  for (const [name, ref] of Object.entries(refs)) {
    if (ids.includes(ref['snapshot-id']))
      throw new HeadpondError(
        'invalid',
        `The snapshot ${ref['snapshot-id']} cannot expire, since the ${ref.type} ${name} is at it.`,
      );
    const line = [...ancestorsOf(metadata, findSnapshot(metadata, ref['snapshot-id']))].slice(
      0,
      ref.type === 'tag' ? 1 : undefined,
    );
    const age = ref['max-snapshot-age-ms'];
    const since = age === undefined ? cutoff : job.now() - age;
    line.forEach((snapshot, i) => {
      onBranches.add(snapshot);
      if (i < Math.max(ref['min-snapshots-to-keep'] ?? fewest, 1) || snapshot['timestamp-ms'] >= since)
        kept.add(snapshot);
    });
  }
  for (const snapshot of snapshots) {
    if (!onBranches.has(snapshot) && snapshot['timestamp-ms'] >= cutoff) kept.add(snapshot);
    if (ids.includes(snapshot['snapshot-id'])) kept.delete(snapshot);
  }
  for (const { pipeline, version } of job.readersOf(location)) {
    const read = findSnapshot(metadata, version)?.['timestamp-ms'] ?? Infinity;
    const unread = snapshots.filter((snapshot) => snapshot['timestamp-ms'] >= read && !kept.has(snapshot));
    if (unread.length === 0) continue;
    for (const snapshot of unread) kept.add(snapshot);
    job.warn({
      message: `The snapshot ${version} and later ones are kept, since the pipeline ${pipeline} has read no further.`,
      hint: 'To free them, run the pipeline or drop it.',
    });
  }
  return kept;
}

/** All but the stranded specs that no kept snapshot uses. */
async function neededSpecs(job: Job, table: IcebergTable, kept: Iterable<IcebergSnapshot>) {
  const { metadata } = table;
  const unused = new Set(strandedSpecs(metadata).map((spec) => spec['spec-id']));
  unused.delete(metadata['default-spec-id']);
  for (const snapshot of unused.size > 0 ? kept : [])
    for (const { specId } of await manifestsOf(job, table, snapshot)) unused.delete(specId);
  return metadata['partition-specs'].filter((spec) => !unused.has(spec['spec-id']));
}

export function withoutSnapshots(
  metadata: TableMetadata,
  expired: readonly IcebergSnapshot[],
): TableMetadata {
  const ids = new Set(expired.map((snapshot) => snapshot['snapshot-id']));
  const stays = (each: { readonly 'snapshot-id': SnapshotId }) => !ids.has(each['snapshot-id']);
  const log = metadata['snapshot-log'];
  return {
    ...metadata,
    snapshots: metadata.snapshots.filter(stays),
    statistics: metadata.statistics?.filter(stays),
    'partition-statistics': metadata['partition-statistics']?.filter(stays),
    // With a gap in the log, a time within the gap would find the wrong snapshot.
    'snapshot-log': log.slice(log.findLastIndex((entry) => !stays(entry)) + 1),
  };
}

/** The leftovers of failed writes: files with a writer's name that no snapshot needs. A user's own files stay. */
export async function orphanFiles(
  job: Job,
  before: IcebergTable,
  olderThan = job.now() - 3 * DAY,
): Promise<string[]> {
  requireCollectable(job, before);
  const { folder } = before;
  const found = await job.storage.walk(folder);
  // Loaded after the walk, so that every file that was committed meanwhile is known.
  const table = await loadTable(job, before);
  const needed = new Set(
    [...(await reachableFiles(job, table, table.metadata.snapshots)).keys()].map(identity),
  );
  const own = new Set(
    ownFiles(outsideInnerTables(found.map(({ location }) => relativeTo(folder, location)))),
  );
  const isBookkeeping = (location: string) =>
    isMetadataFile(location) || /^(\.|version-hint)/.test(baseName(location));
  return found
    .filter(({ location, modified }) => modified < olderThan && own.has(relativeTo(folder, location)))
    .map(({ location }) => location)
    .filter((location) => !needed.has(identity(location)) && !isBookkeeping(location));
}

/** Errs towards keeping a file, since a path may spell the table's folder in many ways. */
function identity(path: string): string {
  return baseName(path).normalize().toLowerCase();
}

function requireCollectable(job: Job, table: IcebergTable): void {
  requireWritable(job, table);
  if (table.metadata.properties['gc.enabled']?.toLowerCase() !== 'false') return;
  throw new HeadpondError(
    'invalid',
    `${table.location} has gc.enabled = false, since other tables may use its files.`,
  );
}
