import { HeadpondError } from '../../../core/errors.ts';
import { baseName, checksumsOf, parentOf, relativeTo } from '../../../storage/location.ts';
import type { FileEntry } from '../../../storage/storage.ts';
import type { TableFormat } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { outsideInnerTables } from '../../../table/table-files.ts';
import { untilCommitted } from '../../../table/write.ts';
import { escapePathName } from '../../../table/partition-path.ts';
import { hasWritersName } from '../files/own-files.ts';
import { totalSize } from '../log/actions.ts';
import { requireWritable } from '../metadata/features.ts';
import { deletedFileRetention, HOUR } from '../metadata/properties.ts';
import { checksRetention, RETENTION_CHECK } from '../settings.ts';
import { SIDECAR_FOLDER } from '../sidecar-id.ts';
import type { DeltaTable } from '../table.ts';
import { CHANGE_FOLDER } from '../write/file-writer.ts';
import { Transaction } from '../write/transaction.ts';
import { type FileUse, fileUses } from './file-uses.ts';

export interface VacuumPlan {
  readonly table: DeltaTable;
  readonly retention: number;
  readonly files: readonly (FileEntry & { readonly uses: readonly FileUse[] })[];
}

/** Finds the files that no version within the retention period needs, and no pipeline. `open` gives the newest version. */
export async function planVacuum(
  job: Job,
  open: () => Promise<DeltaTable>,
  retainHours?: number,
): Promise<VacuumPlan> {
  const { location, state } = await open();
  requireWritable(state);
  const safeRetention = deletedFileRetention(state.metadata.configuration);
  const retention = retainHours === undefined ? safeRetention : retainHours * HOUR;
  if (retention < safeRetention && checksRetention(job)) {
    throw new HeadpondError(
      'invalid',
      `A retention of ${retainHours} hours is below the table's ${safeRetention / HOUR} hours, and could remove files that a running write or read needs.`,
      { hint: `If nothing else is using the table: SET ${RETENTION_CHECK} = false.` },
    );
  }

  const cutoff = job.now() - retention;
  const found = await job.storage.walk(location);
  // Opened after the walk, so that every file that was committed meanwhile is known.
  const table = await open();
  const uses = new Map<string, FileUse[]>();
  for (const use of await fileUses(job, table)) {
    const list = uses.get(identity(use.location)) ?? [];
    list.push(use);
    uses.set(identity(use.location), list);
  }
  const expired = removableFiles(table, found, new Set([...uses.values()].flat().map((use) => use.location)))
    .map((file) => ({ ...file, uses: uses.get(identity(file.location)) ?? [] }))
    .filter((file) => file.modified <= cutoff && file.uses.every(({ until }) => until <= cutoff));
  const readers = job.readersOf(location);
  const isNeededBy = (file: (typeof expired)[number], { version }: (typeof readers)[number]) =>
    file.uses.some(
      ({ purpose, versions }) => purpose === 'rows' && versions && versions[1] >= Number(version),
    );
  for (const { pipeline, version } of readers.filter((reader) =>
    expired.some((file) => isNeededBy(file, reader)),
  )) {
    job.warn({
      message: `The files of version ${version} and later are kept, since the pipeline ${pipeline} has read no further.`,
      hint: 'To free them, run the pipeline or drop it.',
    });
  }
  return {
    table,
    retention,
    files: expired.filter((file) => !readers.some((reader) => isNeededBy(file, reader))),
  };
}

/**
 * Errs towards keeping a file: a disk may fold case and accents, and an absolute path may spell the table's
 * folder otherwise. Writers give their files unique names.
 */
function identity(location: string): string {
  return baseName(location).normalize().toLowerCase();
}

/**
 * The files that the log names, and leftovers of failed writes, which have a writer's name and lie where the table's
 * data does. Spark takes any other file for a leftover too, but it may be the user's.
 */
function removableFiles(
  { location, layout }: DeltaTable,
  found: readonly FileEntry[],
  named: ReadonlySet<string>,
): FileEntry[] {
  const partitions = layout.partitionColumns.map(
    (column) => `${escapePathName(layout.physicalName(column))}=`,
  );
  const dataFolders = new Set([location, ...Array.from(named, parentOf)]);
  const isLeftover = (path: string) => {
    const folders = path.split('/').slice(path.startsWith(`${CHANGE_FOLDER}/`) ? 1 : 0, -1);
    const isInPartition = folders.every((name) => partitions.some((prefix) => name.startsWith(prefix)));
    return hasWritersName(path) && (isInPartition || dataFolders.has(parentOf(`${location}/${path}`)));
  };
  const outer = new Set(outsideInnerTables(found.map((file) => relativeTo(location, file.location))));
  return found.filter((file) => {
    const path = relativeTo(location, file.location);
    const isSidecar = path.startsWith(`${SIDECAR_FOLDER}/`) && !/\/[._]/.test(path);
    return outer.has(path) && (named.has(file.location) || isSidecar || isLeftover(path));
  });
}

/** Removes the planned files between two commits, as Spark does. A write that wins the race means a new plan. */
export async function vacuum(
  job: Job,
  format: TableFormat,
  open: () => Promise<DeltaTable>,
  retainHours?: number,
): Promise<VacuumPlan> {
  let plan = await planVacuum(job, open, retainHours);
  const ref = { format, location: plan.table.location };
  await untilCommitted(job, ref, async ({ version }) => {
    if (version !== String(plan.table.version)) plan = await planVacuum(job, open, retainHours);
    const { table, files, retention } = plan;
    return new Transaction(job, table.log, table.state).commit({
      operation: 'VACUUM START',
      parameters: {
        retentionCheckEnabled: String(checksRetention(job)),
        defaultRetentionMillis: String(deletedFileRetention(table.state.metadata.configuration)),
        ...(retainHours !== undefined && { specifiedRetentionMillis: String(retention) }),
      },
      metrics: { numFilesToDelete: files.length, sizeOfDataToDelete: totalSize(files) },
      isBlindAppend: true,
    });
  });
  await job.storage.remove(plan.files.flatMap(({ location }) => [location, ...checksumsOf(location)]));
  await untilCommitted(job, ref, async () => {
    const { log, state } = await open();
    return new Transaction(job, log, state).commit({
      operation: 'VACUUM END',
      parameters: { status: 'COMPLETED' },
      metrics: { numDeletedFiles: plan.files.length },
      isBlindAppend: true,
    });
  });
  return plan;
}
