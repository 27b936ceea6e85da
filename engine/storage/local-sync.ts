import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainFailure } from './local-errors.ts';

const SYNC_INTERVAL = 100;

/** Makes a file's content outlast a power cut. Its name belongs to its folder. */
export function syncFile(file: string): Promise<void> {
  return sync(file, 'r+');
}

/** Makes the coming or going of these names outlast a power cut. */
export async function syncNames(locations: readonly string[]): Promise<void> {
  // Windows cannot sync a folder; NTFS journals its entries.
  if (process.platform === 'win32') return;
  const folders = new Set(locations.map((location) => path.dirname(location)));
  await Promise.all([...folders].map((folder) => sync(folder, 'r')));
}

/**
 * Syncs a folder's files while `work` is still writing them, so that the disk is not idle until it ends. They
 * must still be synced afterwards, which then takes little.
 */
export async function syncingMeanwhile<T>(folder: string, work: Promise<T>): Promise<T> {
  const ended = new AbortController();
  const syncing = (async () => {
    while (await sleep(SYNC_INTERVAL, true, { signal: ended.signal }).catch(() => false)) {
      for (const name of await fs.readdir(folder).catch(() => [])) {
        const file = await fs.open(path.join(folder, name), 'r+').catch(() => undefined);
        // A disk reports a failed write to one sync only, so this one's failure counts.
        if (file) await syncAndClose(file);
      }
    }
  })().catch(explainFailure(folder));
  await Promise.allSettled([work.finally(() => ended.abort()), syncing]);
  const result = await work;
  await syncing;
  return result;
}

/** A new folder outlasts a power cut only once its parent is synced. */
export async function makeFolder(folder: string): Promise<void> {
  const first = await fs.mkdir(folder, { recursive: true });
  if (first === undefined) return;
  const made: string[] = [];
  for (let one = path.resolve(folder); one.length >= first.length; one = path.dirname(one)) made.push(one);
  await syncNames(made);
}

async function sync(location: string, flags: string): Promise<void> {
  await syncAndClose(await fs.open(location, flags));
}

async function syncAndClose(handle: fs.FileHandle): Promise<void> {
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
