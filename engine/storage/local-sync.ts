import fs from 'node:fs';
import path from 'node:path';
import { meanwhile } from '../core/concurrently.ts';

// Only the sync itself waits for the disk. The calls around it take less time than handing them to another thread,
// and a write can have thousands of files, so they are synchronous.

const GROWTH_CHECK_MS = 25;
const GROWTH_TO_SYNC = 8 * 2 ** 20;

/** Makes a file's content outlast a power cut. Its name belongs to its folder. */
export function syncFile(file: string): Promise<void> {
  return sync(file, 'r+');
}

/** Makes the coming or going of these names outlast a power cut. */
export async function syncNames(locations: readonly string[]): Promise<void> {
  // Windows cannot sync a folder; NTFS journals its entries.
  if (process.platform === 'win32') return;
  await Promise.all([...new Set(locations.map((location) => path.dirname(location)))].map(syncFolder));
}

const running = new Map<string, Promise<void>>();
const waiting = new Map<string, Promise<void>>();

/** A sync that has begun may miss a new name, so all who ask meanwhile share the next one. */
function syncFolder(folder: string): Promise<void> {
  const start = () => {
    const own = sync(folder, 'r').finally(() => waiting.has(folder) || running.delete(folder));
    waiting.delete(folder);
    running.set(folder, own);
    return own;
  };
  const current = running.get(folder);
  if (!current) return start();
  const next = waiting.get(folder) ?? current.then(start, start);
  waiting.set(folder, next);
  return next;
}

/** Syncs a file as `work` makes it grow, so that the disk is not idle meanwhile, and the last sync takes little. */
export function syncingMeanwhile<T>(file: string, work: Promise<T>): Promise<T> {
  let synced = 0;
  return meanwhile(work, GROWTH_CHECK_MS, async () => {
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size < synced + GROWTH_TO_SYNC) return;
    synced = size;
    // A disk reports a failed write to one sync only, so this one's failure counts too. Only opening may fail.
    await syncFile(file).catch((error: NodeJS.ErrnoException) => {
      if (error.syscall !== 'open') throw error;
    });
  });
}

/** A new folder outlasts a power cut only once its parent is synced. */
export async function makeFolder(folder: string): Promise<void> {
  const first = fs.mkdirSync(folder, { recursive: true });
  if (first === undefined) return;
  const made: string[] = [];
  for (let one = path.resolve(folder); one.length >= first.length; one = path.dirname(one)) made.push(one);
  await syncNames(made);
}

async function sync(location: string, flags: string): Promise<void> {
  const file = fs.openSync(location, flags);
  try {
    await new Promise<void>((resolve, reject) =>
      fs.fsync(file, (error) => (error ? reject(error) : resolve())),
    );
  } finally {
    fs.closeSync(file);
  }
}
