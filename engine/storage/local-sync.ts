import fs from 'node:fs/promises';
import path from 'node:path';
import { meanwhile } from '../core/concurrently.ts';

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
export function syncingMeanwhile<T>(file: string, work: Promise<T>): Promise<T> {
  let synced = 0;
  return meanwhile(work, GROWTH_CHECK_MS, async () => {
    const size = (await fs.stat(file).catch(() => undefined))?.size ?? 0;
    if (size < synced + GROWTH_TO_SYNC) return;
    synced = size;
    const handle = await fs.open(file, 'r+').catch(() => undefined);
    // A disk reports a failed write to one sync only, so this one's failure counts too.
    if (handle) await syncAndClose(handle);
  });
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
