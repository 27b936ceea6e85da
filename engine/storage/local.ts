import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { HeadpondError } from '../core/errors.ts';
import { explainFailure, hasCode, ifPresent } from './local-errors.ts';
import { withLocalLock } from './local-lock.ts';
import { replaceFile } from './local-replace.ts';
import type { FileEntry, Listing, Storage } from './storage.ts';

export const localStorage: Storage = {
  read: (location) => ifPresent(location, fs.readFile(location)),
  stat,
  list,
  walk,

  create: (location, content) =>
    publish(location, content, async (draft) => {
      try {
        // Unlike a rename, a link fails when the name is taken.
        await fs.link(draft, location);
        return true;
      } catch (error) {
        if (hasCode(error, 'EEXIST')) return false;
        // What Windows, Linux and macOS each say of a disk such as exFAT.
        if (!hasCode(error, 'EISDIR', 'EPERM', 'ENOTSUP')) throw error;
        throw new HeadpondError('storage', `Cannot create ${location}: its disk allows no hard links.`, {
          hint: 'A commit needs them. Use a disk with NTFS, APFS or ext4, and not FAT or exFAT.',
          cause: error,
        });
      }
    }),

  write: (location, content) => publish(location, content, (draft) => replaceFile(draft, location)),

  async remove(locations) {
    await Promise.all(locations.map((location) => ifPresent(location, fs.unlink(location))));
  },

  removeFolder: (folder) =>
    fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(explainFailure(folder)),

  localPaths: (locations) => Promise.resolve([...locations]),

  async produce(location, write) {
    try {
      await makeFolder(path.dirname(location));
      const result = await write(location);
      const [{ size }] = await Promise.all([fs.stat(location), sync(location, 'r+'), syncParent(location)]);
      return { result, size };
    } catch (error) {
      await fs.rm(location, { force: true }).catch(() => undefined);
      return explainFailure(location)(error);
    }
  },

  copy: (from, to) => fillAndRename(to, (draft) => fs.copyFile(from, draft)),

  lock: withLocalLock,
};

async function stat(location: string): Promise<FileEntry | undefined> {
  const stats = await ifPresent(location, fs.stat(location));
  return stats?.isFile() ? { location, size: stats.size, modified: Math.floor(stats.mtimeMs) } : undefined;
}

async function list(folder: string): Promise<Listing> {
  const entries = (await ifPresent(folder, fs.readdir(folder, { withFileTypes: true }))) ?? [];
  const names = (folders: boolean) =>
    entries
      .filter((entry) => entry.isDirectory() === folders)
      .map((entry) => entry.name)
      .sort();
  return { files: names(false), folders: names(true) };
}

async function walk(folder: string): Promise<FileEntry[]> {
  const { files, folders } = await list(folder);
  const found = await Promise.all(files.map((name) => stat(`${folder}/${name}`)));
  const below = await Promise.all(folders.map((name) => walk(`${folder}/${name}`)));
  return [...found.filter((entry) => entry !== undefined), ...below.flat()].sort((a, b) =>
    a.location < b.location ? -1 : 1,
  );
}

/** Replaces a file with what `fill` writes at another path. */
export async function fillAndRename(
  location: string,
  fill: (draft: string) => Promise<unknown>,
): Promise<void> {
  const draft = draftBeside(location);
  await localStorage.produce(draft, fill);
  await replaceFile(draft, location).catch(explainFailure(location));
  await syncParent(location);
}

function draftBeside(location: string): string {
  return path.join(path.dirname(location), `.${randomUUID()}.tmp`);
}

/** Writes a hidden draft to disk, so that `name` can make it appear whole. */
async function publish<T>(
  location: string,
  content: Uint8Array | string,
  name: (draft: string) => Promise<T>,
): Promise<T> {
  const draft = draftBeside(location);
  try {
    await makeFolder(path.dirname(location));
    const file = await fs.open(draft, 'wx');
    try {
      await file.writeFile(content);
      if (content.length > 0) await file.sync();
    } finally {
      await file.close();
    }
    const result = await name(draft);
    await syncParent(location);
    return result;
  } catch (error) {
    return explainFailure(location)(error);
  } finally {
    await fs.unlink(draft).catch(() => undefined);
  }
}

/** A new folder survives a power cut only once its parent is synced. */
async function makeFolder(folder: string): Promise<void> {
  const first = await fs.mkdir(folder, { recursive: true });
  if (first === undefined) return;
  for (let made = path.resolve(folder); made.length >= first.length; made = path.dirname(made)) {
    await syncParent(made);
  }
}

async function syncParent(location: string): Promise<void> {
  // Windows cannot sync a folder; NTFS journals its entries.
  if (process.platform !== 'win32') await sync(path.dirname(location), 'r');
}

async function sync(location: string, flags: string): Promise<void> {
  const handle = await fs.open(location, flags);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
