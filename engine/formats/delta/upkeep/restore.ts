import { HeadpondError } from '../../../core/errors.ts';
import type { AsOf, CommitOutcome, Snapshot } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { sidecarFiles } from '../../../table/sidecar.ts';
import { vectorPath } from '../files/deletion-vectors.ts';
import { encodePath } from '../files/paths.ts';
import { requireFiles } from '../files/read.ts';
import { type Add, removalOf } from '../log/actions.ts';
import { fileId, type TableState } from '../log/state.ts';
import { protocolFor, requireWritable } from '../metadata/features.ts';
import { MAX_COLUMN_ID, TIMESTAMPS_SINCE_TIME, TIMESTAMPS_SINCE_VERSION } from '../metadata/properties.ts';
import type { Definition } from '../metadata/revise.ts';
import { SIDECAR_APP, SIDECAR_FOLDER, sidecarAction, sidecarIdOf } from '../sidecar-id.ts';
import type { DeltaTable } from '../table.ts';
import { requireRemovable } from '../write/stage.ts';
import { Transaction } from '../write/transaction.ts';

/** Commits the files, metadata and sidecar of `past` on top of `current`. */
export async function restore(
  job: Job,
  current: DeltaTable,
  past: DeltaTable,
  pastSnapshot: Snapshot,
  to: AsOf,
): Promise<CommitOutcome> {
  requireWritable(current.state);
  const restored = past.files.filter((file) => !current.state.files.has(fileId(file)));
  const removed = current.files.filter((file) => !past.state.files.has(fileId(file)));
  if (removed.length > 0) requireRemovable(current.state);

  const vectors = restored.flatMap(
    ({ deletionVector }) => (deletionVector && vectorPath(deletionVector)) ?? [],
  );
  await requireFiles(job, past, [...restored, ...vectors.map((path) => ({ path }))]);
  const sidecar = await sidecarFiles(job, pastSnapshot).catch((cause: unknown) => {
    if (!(cause instanceof HeadpondError)) throw cause;
    throw new HeadpondError(cause.code, `Version ${past.version} cannot be restored: ${cause.message}`, {
      hint: 'VACUUM removes the files that only old versions need. Restore a newer version.',
    });
  });
  await requireFiles(
    job,
    past,
    sidecar.map((name) => ({ path: encodePath(`${SIDECAR_FOLDER}/${name}`) })),
  );

  const sidecarId = sidecarIdOf(past.state);
  const bytes = (files: readonly Add[]) => files.reduce((sum, { size }) => sum + size, 0);
  const outcome = await new Transaction(job, current.log, current.state).commit({
    operation: 'RESTORE',
    parameters: {
      version: String(past.version),
      ...('epochMillis' in to && { timestamp: new Date(to.epochMillis).toISOString() }),
    },
    metrics: {
      tableSizeAfterRestore: bytes(past.files),
      numOfFilesAfterRestore: past.files.length,
      numRemovedFiles: removed.length,
      numRestoredFiles: restored.length,
      removedFilesSize: bytes(removed),
      restoredFilesSize: bytes(restored),
    },
    definition: restoredDefinition(current.state, past.state),
    actions: [
      ...(sidecarId === sidecarIdOf(current.state) ? [] : [sidecarAction(sidecarId)]),
      ...removed.map((file) => removalOf(file, job.now())),
      ...restored.map((file) => ({ add: { ...file, dataChange: true } })),
    ],
  });
  if (outcome.status === 'committed') warnOfTransactions(job, current.state, past.state);
  return outcome;
}

/** The protocol never goes down, column ids are never reused, and commit times stay on their present clock. */
function restoredDefinition(current: TableState, past: TableState): Definition {
  const carried = [
    MAX_COLUMN_ID,
    'delta.enableInCommitTimestamps',
    TIMESTAMPS_SINCE_VERSION,
    TIMESTAMPS_SINCE_TIME,
  ];
  const configuration = Object.fromEntries([
    ...Object.entries(past.metadata.configuration).filter(([key]) => !carried.includes(key)),
    ...Object.entries(current.metadata.configuration).filter(([key]) => carried.includes(key)),
  ]);
  const metadata = { ...past.metadata, configuration };
  return { metadata, protocol: protocolFor(metadata, current.protocol) };
}

function warnOfTransactions(job: Job, current: TableState, past: TableState): void {
  for (const { appId, version } of current.transactions.values()) {
    if (appId === SIDECAR_APP || past.transactions.get(appId)?.version === version) continue;
    job.warn({
      message: `The restore undid writes by ${appId}, but the table still records its txnVersion ${version}, so repeating them would be skipped.`,
      hint: 'Repeat them with higher versions or a new txnAppId.',
    });
  }
}
