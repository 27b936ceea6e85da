import { stat } from 'node:fs/promises';
import { mapConcurrently } from '../../core/concurrently.ts';
import { HeadpondError, required } from '../../core/errors.ts';
import { fillAndRename } from '../local.ts';
import { isRemote } from '../location.ts';
import type { RemoteOptions } from '../router.ts';
import type { FileEntry, Produced, Storage } from '../storage.ts';
import { Bucket, type S3Object } from './bucket.ts';
import { DownloadCache } from './cache.ts';
import { s3Client } from './client.ts';
import { explainS3Error } from './errors.ts';
import { withS3Lock } from './lock.ts';

function splitLocation(location: string): { bucket: string; key: string } {
  const [, bucket, key = ''] = /^s3:\/\/([^/]+)(?:\/([^]*))?$/.exec(location) ?? [];
  if (!bucket)
    throw new HeadpondError('invalid', `${location} names no bucket.`, { hint: 'Write s3://bucket/path.' });
  return { bucket, key };
}

export function s3Storage(options: RemoteOptions): Storage {
  const cache = new DownloadCache(options.cacheFolder);
  const buckets = new Map<string, Promise<Bucket>>();

  async function bucketOf(location: string): Promise<[Bucket, key: string]> {
    const { bucket: name, key } = splitLocation(location);
    const remote = await options.remoteFor(location);
    const id = JSON.stringify([name, remote]);
    const bucket = buckets.get(id) ?? s3Client(remote).then((client) => new Bucket(client, name));
    buckets.set(id, bucket);
    // The user may mend what kept it from being made, such as a CA bundle.
    bucket.catch(() => buckets.delete(id));
    return [await bucket, key];
  }

  async function at<T>(location: string, call: (bucket: Bucket, key: string) => Promise<T>): Promise<T> {
    try {
      return await call(...(await bucketOf(location)));
    } catch (error) {
      throw explainS3Error(location, error);
    }
  }

  const localPath = (location: string) =>
    at(location, async (bucket, key) => {
      const found = await bucket.head(key);
      const path =
        found &&
        ((await cache.find(location, found.etag)) ??
          (await cache.add(location, (to) => bucket.download(key, to))));
      if (path) return path;
      throw missing(location);
    });

  return {
    read: (location) => at(location, async (bucket, key) => (await bucket.get(key))?.content),

    stat: (location) =>
      at(location, async (bucket, key) => {
        const found = key === '' ? undefined : await bucket.head(key);
        return found && entryOf(bucket, found);
      }),

    list: (folder) =>
      at(folder, async (bucket, key) => {
        const prefix = prefixOf(key);
        const { objects, folders } = await bucket.list(prefix, true);
        return {
          files: objects.map((object) => object.key.slice(prefix.length)).sort(),
          folders: folders
            .map((name) => name.slice(prefix.length, -1))
            .filter(Boolean)
            .sort(),
        };
      }),

    walk: (folder, { except } = {}) =>
      at(folder, async (bucket, key) => {
        const { objects } = await bucket.list(
          prefixOf(key),
          false,
          except && prefixOf(splitLocation(except).key),
        );
        return objects
          .map((object) => entryOf(bucket, object))
          .sort((a, b) => (a.location < b.location ? -1 : 1));
      }),

    create: (location, content) =>
      at(location, async (bucket, key) => (await bucket.putIf(key, content)) !== undefined),

    write: (location, content) => at(location, (bucket, key) => bucket.put(key, content)),

    async remove(locations) {
      const parts = locations.map((location) => ({ location, ...splitLocation(location) }));
      for (const { location, bucket: name } of new Map(parts.map((part) => [part.bucket, part])).values()) {
        await at(location, (bucket) =>
          bucket.delete(parts.filter((p) => p.bucket === name).map(({ key }) => key)),
        );
      }
    },

    removeFolder: (folder) =>
      at(folder, async (bucket, key) => {
        await bucket.delete((await bucket.list(prefixOf(key), false)).objects.map((object) => object.key));
      }),

    localPaths: (locations) => mapConcurrently(locations, localPath),

    async produce<T>(location: string, write: (localPath: string) => Promise<T>) {
      let produced: Produced<T> | undefined;
      await cache.add(location, async (draft) => {
        produced = { result: await write(draft), size: (await stat(draft)).size };
        return at(location, (bucket, key) => bucket.upload(key, draft));
      });
      return required(produced, 'a produced file');
    },

    async copy(from, to, signal) {
      if (isRemote(to)) {
        const path = isRemote(from) ? await localPath(from) : from;
        await at(to, (bucket, key) => bucket.upload(key, path, signal));
        return;
      }
      await fillAndRename(to, async (draft) => {
        if ((await at(from, (bucket, key) => bucket.download(key, draft, signal))) === undefined)
          throw missing(from);
      });
    },

    async lock(location, work) {
      // Settled first, so that the work's own errors are not taken for the store's.
      const [outcome] = await at(location, (bucket, key) =>
        withS3Lock(bucket, `${prefixOf(key)}lock`, () => Promise.allSettled([work()])),
      );
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    },
  };
}

function missing(location: string): HeadpondError {
  return new HeadpondError('corrupt', `The file ${location} is missing.`);
}

function prefixOf(key: string): string {
  return key === '' ? '' : `${key}/`;
}

function entryOf(bucket: Bucket, { key, size, modified }: S3Object): FileEntry {
  return { location: `s3://${bucket.name}/${key}`, size, modified };
}
