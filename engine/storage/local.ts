import { randomUUID } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { mapConcurrently } from '../core/concurrently.ts';
import { HeadpondError } from '../core/errors.ts';
import { explainFailure, hasCode, ifPresent } from './local-errors.ts';
import { withLocalLock } from './local-lock.ts';
import { replaceFile } from './local-replace.ts';
import { makeFolder, syncFile, syncingMeanwhile, syncNames } from './local-sync.ts';
import type { FileEntry, Listing, Storage } from './storage.ts';

/** Less is written sooner than another thread could be asked to. */
const SMALL_FILE = 64 * 1024;

export const localStorage: Storage = {
  read: (location) => ifPresent(location, fs.readFile(location)),
  stat,
  list,
  walk,

  create: (location, content) =>
    publish(
      location,
      (draft) => writeSynced(draft, content),
      async (draft) => {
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
      },
    ),

  write: (location, content, { fleeting } = {}) =>
    publish(
      location,
      (draft) => (fleeting ? writeNew(draft, content) : writeSynced(draft, content)),
      (draft) => replaceFile(draft, location),
      fleeting,
    ),

  async remove(locations, { fleeting } = {}) {
    const removed = await Promise.all(
      locations.map((location) =>
        ifPresent(
          location,
          fs.unlink(location).then(() => location),
        ),
      ),
    );
    if (!fleeting) await syncRemovals(removed.filter((location) => location !== undefined));
  },

  async removeFolder(folder) {
    if (!(await ifPresent(folder, fs.lstat(folder)))) return;
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(explainFailure(folder));
    await syncRemovals([folder]);
  },

  localPaths: (locations) => Promise.resolve([...locations]),

  async produce(location, write) {
    try {
      await makeFolder(path.dirname(location));
      const result = await syncingMeanwhile(location, write(location));
      await Promise.all([syncFile(location), syncNames([location])]);
      return { result, size: statSync(location).size };
    } catch (error) {
      await fs.rm(location, { force: true }).catch(() => undefined);
      return explainFailure(location)(error);
    }
  },

  copy: (from, to) => fillAndRename(to, (draft) => fs.copyFile(from, draft)),

  lock: withLocalLock,
};

/** Every file of a table is checked before it is read, and another thread would take longer to answer. */
async function stat(location: string): Promise<FileEntry | undefined> {
  const look = async () => statSync(location, { throwIfNoEntry: false });
  const stats = await ifPresent(location, look());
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

async function walk(folder: string, options: { except?: string } = {}): Promise<FileEntry[]> {
  if (folder === options.except) return [];
  const { files, folders } = await list(folder);
  const found = await mapConcurrently(files, (name) => stat(`${folder}/${name}`));
  const below = await Promise.all(folders.map((name) => walk(`${folder}/${name}`, options)));
  return [...found.filter((entry) => entry !== undefined), ...below.flat()].sort((a, b) =>
    a.location < b.location ? -1 : 1,
  );
}

/** Replaces a file with what `fill` writes at another path. */
export function fillAndRename(location: string, fill: (draft: string) => Promise<unknown>): Promise<void> {
  return publish(
    location,
    (draft) => fill(draft).then(() => syncFile(draft)),
    (draft) => replaceFile(draft, location),
  );
}

/** `fill` puts a hidden draft on disk, so that `name` can make it appear whole. The draft's own name need not last. */
async function publish<T>(
  location: string,
  fill: (draft: string) => Promise<void>,
  name: (draft: string) => Promise<T>,
  fleeting = false,
): Promise<T> {
  const draft = path.join(path.dirname(location), `.${randomUUID()}.tmp`);
  const discard = () => fs.unlink(draft).catch(() => undefined);
  try {
    await makeFolder(path.dirname(location));
    await fill(draft);
    const result = await name(draft);
    await Promise.all([discard(), syncNames(fleeting ? [] : [location])]);
    return result;
  } catch (error) {
    await discard();
    return explainFailure(location)(error);
  }
}

async function writeSynced(location: string, content: Uint8Array | string): Promise<void> {
  await writeNew(location, content);
  if (content.length > 0) await syncFile(location);
}

async function writeNew(location: string, content: Uint8Array | string): Promise<void> {
  return (content.length <= SMALL_FILE ? writeFileSync : fs.writeFile)(location, content, { flag: 'wx' });
}

/** Upkeep removes files in an order that a power cut must not change. Another process may take a folder meanwhile. */
async function syncRemovals(locations: readonly string[]): Promise<void> {
  const oneEach = new Map(locations.map((location) => [path.dirname(location), location]));
  await Promise.all([...oneEach].map(([folder, location]) => ifPresent(folder, syncNames([location]))));
}
