import { localStorage } from './local.ts';
import { isRemote } from './location.ts';
import type { Remote } from './remote.ts';
import type { Storage } from './storage.ts';

export interface RemoteOptions {
  /** Where copies of remote files are kept. */
  readonly cacheFolder: string;
  /** Asked on every call, so a change takes effect at once. */
  remoteFor(location: string): Remote | Promise<Remote>;
}

/** Local files and S3 behind one interface. The AWS SDK loads when the first `s3://` location is used. */
export function routedStorage(options: RemoteOptions): Storage {
  let s3: Promise<Storage> | undefined;
  const at = async (location: string) =>
    isRemote(location)
      ? (s3 ??= import('./s3/s3.ts').then(({ s3Storage }) => s3Storage(options)))
      : localStorage;

  return {
    read: async (location) => (await at(location)).read(location),
    stat: async (location) => (await at(location)).stat(location),
    list: async (folder) => (await at(folder)).list(folder),
    walk: async (folder, walking) => (await at(folder)).walk(folder, walking),
    create: async (location, content) => (await at(location)).create(location, content),
    write: async (location, content, durability) => (await at(location)).write(location, content, durability),
    removeFolder: async (folder) => (await at(folder)).removeFolder(folder),
    produce: async (location, write) => (await at(location)).produce(location, write),
    copy: async (from, to, signal) => (await at(isRemote(from) ? from : to)).copy(from, to, signal),
    lock: async (location, work) => (await at(location)).lock(location, work),

    async remove(locations, durability) {
      const remote = locations.filter(isRemote);
      await localStorage.remove(
        locations.filter((location) => !isRemote(location)),
        durability,
      );
      if (remote[0]) await (await at(remote[0])).remove(remote);
    },

    async localPaths(locations) {
      const remote = locations.filter(isRemote);
      const copies = remote[0] ? (await (await at(remote[0])).localPaths(remote)).reverse() : [];
      return locations.map((location) => (isRemote(location) && copies.pop()) || location);
    },
  };
}
