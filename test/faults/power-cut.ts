import plainFs, {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { vi } from 'vitest';

/** A file or folder as the disk holds it: its content, or its names, when it was last synced. */
interface Inode {
  synced: Buffer | Map<string, Inode>;
}

/** Files by their path from the root. */
export type Image = Map<string, Buffer>;

/**
 * Follows the real calls to the file system under `root`, and records what a power cut could leave after each. A disk
 * promises only what was synced, but may write anything else early. So each image holds what was synced, and also
 * the one link, rename or removal that was just made.
 */
export function watchDisk(root: string) {
  const inodes = new Map<number, Inode>();
  const descriptors: number[] = [];
  const images = new Map<string, { moment: string; image: Image }>();

  function inodeAt(location: string): Inode {
    // An open file keeps its number from being used again.
    descriptors.push(openSync(location, 'r'));
    const stats = fstatSync(descriptors.at(-1)!);
    if (!inodes.has(stats.ino)) inodes.set(stats.ino, { synced: stats.isFile() ? Buffer.of() : new Map() });
    return inodes.get(stats.ino)!;
  }

  function current(location: string): Inode['synced'] {
    if (Buffer.isBuffer(inodeAt(location).synced)) return readFileSync(location);
    // Another thread may remove a name meanwhile.
    const entry = (name: string) => {
      try {
        return [[name, inodeAt(`${location}/${name}`)] as const];
      } catch {
        return [];
      }
    };
    return new Map(readdirSync(location).flatMap(entry));
  }

  function syncAll(location: string) {
    const synced = (inodeAt(location).synced = current(location));
    if (synced instanceof Map) for (const name of synced.keys()) syncAll(`${location}/${name}`);
  }

  function filesOf({ synced }: Inode, at = ''): [string, Buffer][] {
    if (Buffer.isBuffer(synced)) return [[at, synced]];
    const kept = [...synced].filter(([name]) => !name.endsWith('.tmp'));
    return kept.flatMap(([name, inode]) => filesOf(inode, `${at}/${name}`));
  }

  const top = inodeAt(root);
  const durable = (): Image => new Map(filesOf(top));

  function record(call: string, location: string, content?: Inode) {
    const [image, name] = [durable(), location.slice(root.length)];
    if (content) image.set(name, content.synced as Buffer);
    else image.delete(name);
    const key = [...image].map(([file, bytes]) => `${file} ${bytes.length}`).sort();
    if (!images.has(String(key))) images.set(String(key), { moment: `${call} ${name}`, image });
  }

  const isWatched = (location: unknown): location is string => `${String(location)}/`.startsWith(`${root}/`);
  const real = { ...fs };
  const { fsync, openSync: realOpenSync } = plainFs;
  const opened = new Map<number, unknown>();
  const spies = [
    vi.spyOn(plainFs, 'openSync').mockImplementation((location, ...rest) => {
      const descriptor = realOpenSync(location, ...rest);
      opened.set(descriptor, location);
      return descriptor;
    }),
    vi.spyOn(plainFs, 'fsync').mockImplementation((descriptor, done) => {
      const location = opened.get(descriptor);
      if (!isWatched(location)) return fsync(descriptor, done);
      const [inode, synced] = [inodeAt(location), current(location)];
      fsync(descriptor, (error) => {
        inode.synced = synced;
        done(error);
      });
    }),
    vi.spyOn(fs, 'open').mockImplementation(async (location, ...rest) => {
      const handle = await real.open(location, ...rest);
      if (!isWatched(location)) return handle;
      const sync = handle.sync.bind(handle);
      handle.sync = async () => {
        const [inode, synced] = [inodeAt(location), current(location)];
        await sync();
        inode.synced = synced;
      };
      return handle;
    }),
    ...(['link', 'rename'] as const).map((call) =>
      vi.spyOn(fs, call).mockImplementation(async (from, to) => {
        await real[call](from, to);
        if (isWatched(to)) record(call, to, inodeAt(to));
      }),
    ),
    vi.spyOn(fs, 'unlink').mockImplementation(async (location) => {
      await real.unlink(location);
      if (isWatched(location) && !location.endsWith('.tmp')) record('unlink', location);
    }),
  ];
  syncAll(root);

  return {
    /** Gives the images on the way, and `last`, which has only what was synced by now. */
    stop() {
      for (const spy of spies) spy.mockRestore();
      for (const descriptor of descriptors) closeSync(descriptor);
      return { images: [...images.values()], last: durable() };
    },
  };
}

export async function restoreImage(root: string, image: Image) {
  await fs.rm(root, { recursive: true, force: true });
  for (const [name, content] of image) {
    mkdirSync(path.dirname(root + name), { recursive: true });
    writeFileSync(root + name, content);
  }
}
