import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { HeadpondError } from '../core/errors.ts';
import { explainFailure, hasCode, ifPresent } from './local-errors.ts';

const PATIENCE_MS = 120_000;
const HEARTBEAT_MS = 5000;
/** A holder this quiet is gone, even if another process now has its id. */
const SILENCE_MS = 90_000;

/**
 * The lock is a folder of claims, one empty file per contender. Whoever finds only its own claim holds the
 * lock; the others withdraw and try again. Claims have unique names, so removing a dead one is never a race.
 */
export async function withLocalLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const claim = `${folder}/${process.pid}@${encodeURIComponent(hostname())}@${randomUUID()}`;
  await acquire(folder, claim).catch(explainFailure(folder));
  const heartbeat = setInterval(() => {
    fs.utimes(claim, new Date(), new Date()).catch(() => undefined);
  }, HEARTBEAT_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await fs.rm(claim, { force: true });
  }
}

async function acquire(folder: string, claim: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  await fs.mkdir(folder, { recursive: true });
  for (let round = 1; Date.now() < deadline; round++) {
    await fs.writeFile(claim, '');
    const rivals = (await fs.readdir(folder)).filter((name) => `${folder}/${name}` !== claim);
    if (rivals.length === 0) return;
    await fs.unlink(claim);
    for (const name of rivals) {
      if (await isAbandoned(folder, name)) await fs.rm(`${folder}/${name}`, { force: true });
    }
    await sleep(Math.random() * Math.min(5 * round, 100));
  }
  throw new HeadpondError('conflict', `Another writer still holds the lock ${folder}.`, {
    hint: 'Wait for it to finish, then run this again.',
  });
}

async function isAbandoned(folder: string, name: string): Promise<boolean> {
  const [pid, host] = name.split('@');
  if (host === encodeURIComponent(hostname()) && !isRunning(Number(pid))) return true;
  const stats = await ifPresent(folder, fs.stat(`${folder}/${name}`));
  return stats !== undefined && Date.now() - stats.mtimeMs > SILENCE_MS;
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}
