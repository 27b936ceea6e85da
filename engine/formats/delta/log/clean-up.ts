import { checksumsOf } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { supports } from '../metadata/features.ts';
import { HOUR, logRetention } from '../metadata/properties.ts';
import { logFile, logFolder } from './listing.ts';
import type { DeltaLog } from './log.ts';
import type { TableState } from './state.ts';

/** Removes the log files that precede the newest checkpoint older than `delta.logRetentionDuration` that no pipeline is behind. */
export async function cleanUpLog(
  job: Job,
  log: DeltaLog,
  { location, metadata, protocol }: TableState,
): Promise<void> {
  const isOff = metadata.configuration['delta.enableExpiredLogCleanup']?.toLowerCase() === 'false';
  if (isOff || supports(protocol, 'checkpointProtection') || job.now() < log.nextCleanUp) return;
  // Spark also keeps whole days, which spares the commits that running writers have just read.
  const day = 24 * HOUR;
  const cutoff = Math.floor((job.now() - logRetention(metadata.configuration)) / day) * day;
  log.nextCleanUp = job.now() + HOUR;

  const oldestRead = Math.min(...job.readersOf(location).map(({ version }) => Number(version)));
  let keepFrom = 0;
  for (const { version } of (await log.list(job)).checkpoints) {
    const commit = await job.storage.stat(logFile(location, version));
    if (version > oldestRead || (commit && commit.modified >= cutoff)) break;
    if (commit) keepFrom = version;
  }
  if (keepFrom === 0) return;
  const expired = (await job.storage.list(logFolder(location))).files
    .filter((name) => /^\d{20}\./.test(name) && parseInt(name, 10) < keepFrom)
    .map((name) => `${logFolder(location)}/${name}`);
  // Oldest first, so that an interruption leaves no gap.
  for (const file of expired) await job.storage.remove([file, ...checksumsOf(file)]);
}
