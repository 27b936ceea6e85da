import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainFailure } from './local-errors.ts';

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
  const folders = new Set(locations.map((location) => path.dirname(location)));
  await Promise.all([...folders].map((folder) => sync(folder, 'r')));
}

/** Syncs a file as `work` makes it grow, so that the disk is not idle meanwhile, and the last sync takes little. */
export async function syncingMeanwhile<T>(location: string, work: Promise<T>): Promise<T> {
  const ended = new AbortController();
  const syncing = syncGrowth(location, ended.signal).catch(explainFailure(location));
  await Promise.allSettled([work.finally(() => ended.abort()), syncing]);
  const result = await work;
  // A disk reports a failed write to one sync only, so these count too.
  await syncing;
  return result;
}

async function syncGrowth(file: string, signal: AbortSignal): Promise<void> {
  let synced = 0;
  while (await sleep(GROWTH_CHECK_MS, true, { signal }).catch(() => false)) {
    const size = (await fs.stat(file).catch(() => undefined))?.size ?? 0;
    if (size < synced + GROWTH_TO_SYNC) continue;
    synced = size;
    const handle = await fs.open(file, 'r+').catch(() => undefined);
    if (handle) await syncAndClose(handle);
  }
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
