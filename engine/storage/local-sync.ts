import fs from 'node:fs/promises';
import path from 'node:path';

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

/** A new folder outlasts a power cut only once its parent is synced. */
export async function makeFolder(folder: string): Promise<void> {
  const first = await fs.mkdir(folder, { recursive: true });
  if (first === undefined) return;
  const made: string[] = [];
  for (let one = path.resolve(folder); one.length >= first.length; one = path.dirname(one)) made.push(one);
  await syncNames(made);
}

async function sync(location: string, flags: string): Promise<void> {
  const handle = await fs.open(location, flags);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
