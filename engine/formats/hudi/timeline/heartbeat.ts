import { hostname } from 'node:os';
import { isRunning } from '../../../storage/local-lock.ts';
import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import type { TableHandle } from '../table.ts';

const INTERVAL_MS = 30_000;
/** Hudi's own default: two missed beats, a minute apart. */
const SILENCE_MS = 120_000;

/** This process's own writes. One that failed without cleaning up is no longer in here. */
const beating = new Set<string>();

function heartbeatFile({ location }: TableHandle, time: string): string {
  return inside(location, '.hoodie/.heartbeat', time);
}

/** Tells other writers, Hudi's included, not to roll an instant back. Resolves to the way to stop. */
export async function startHeartbeat(
  job: Job,
  table: TableHandle,
  time: string,
): Promise<() => Promise<void>> {
  const file = heartbeatFile(table, time);
  const beat = () => job.storage.write(file, `${process.pid}@${hostname()}`, { fleeting: true });
  await beat();
  beating.add(file);
  const timer = setInterval(() => void beat().catch(() => undefined), INTERVAL_MS).unref();
  return async () => {
    clearInterval(timer);
    beating.delete(file);
    await removeHeartbeat(job, table, time).catch(() => undefined);
  };
}

export function removeHeartbeat(job: Job, table: TableHandle, time: string): Promise<void> {
  return job.storage.remove([heartbeatFile(table, time)], { fleeting: true });
}

/** A live Spark writer has no heartbeat, unless it is set up for several writers. */
export async function isBeating(job: Job, table: TableHandle, time: string): Promise<boolean> {
  const file = heartbeatFile(table, time);
  const [entry, content] = await Promise.all([job.storage.stat(file), job.storage.read(file)]);
  if (!entry || !content) return false;
  const [pid, host] = content.toString().split('@');
  if (host === hostname() && Number(pid) === process.pid) return beating.has(file);
  if (host === hostname() && !isRunning(Number(pid))) return false;
  return Date.now() - entry.modified < SILENCE_MS;
}
