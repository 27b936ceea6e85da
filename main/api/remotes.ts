import * as z from 'zod';
import { sum } from '../../engine/core/collections.ts';
import { mapConcurrently } from '../../engine/core/concurrently.ts';
import { asHeadpondError, HeadpondError } from '../../engine/core/errors.ts';
import { FORMAT_NAMES, FORMATS, tableOfLogFile } from '../../engine/formats/descriptions.ts';
import { tableFromText } from '../../engine/sql/tables.ts';
import { inside, isRemote, toLocation } from '../../engine/storage/location.ts';
import { ENCRYPTIONS } from '../../engine/storage/remote.ts';
import type { Listing, Storage } from '../../engine/storage/storage.ts';
import { push, requireAllPushed } from '../../engine/sync/push.ts';
import { standing } from '../../engine/sync/sync.ts';
import { type Call, feed, handler, inContext } from './handler.ts';
import { type Failures, watcher } from './watcher.ts';

const MOST_ENTRIES = 200;
const url = z.string().refine(isRemote, 'must start with s3://');
const optionalText = z.string().trim().min(1).optional();

/** A folder called `metadata` proves nothing until one of its files does. */
async function formatOf(storage: Storage, location: string, { folders }: Listing) {
  const log = FORMAT_NAMES.map((name) => FORMATS[name].logFolder).find((name) => folders.includes(name));
  if (log === undefined) return undefined;
  const names = tableOfLogFile(`${log}/`) ? [''] : (await storage.list(inside(location, log))).files;
  return names.map((name) => tableOfLogFile(`${log}/${name}`)).find(Boolean)?.format;
}

/** A server that does not answer is tried for minutes. Whoever cancels need not wait for that. */
function untilCancelled<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new HeadpondError('cancelled', 'Cancelled.'));
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    work.then(resolve, reject);
  });
}

export const remotes = {
  /** Never touches the network, and never gives back a key. */
  list: handler(z.void(), async (_, { engine }) => {
    const stored = await engine.remotes.read();
    const names = new Set(engine.catalog.entries().map(({ database, name }) => `${database}.${name}`));
    const links = stored.links.filter((link) => isRemote(link.url) && names.has(link.table));
    const databases = stored.databases.filter(
      (link) => isRemote(link.url) && engine.catalog.database(link.database),
    );
    for (const link of [...links, ...databases]) engine.remotes.follow(link);
    return {
      remotes: stored.remotes.map((remote) => ({ ...remote, hasKeys: engine.remotes.hasKeys(remote.url) })),
      links,
      databases,
    };
  }),

  save: handler(
    z.object({
      url: z.string(),
      endpoint: optionalText,
      region: optionalText,
      profile: optionalText,
      instanceMetadata: z.boolean().optional(),
      sse: z.enum(ENCRYPTIONS).optional(),
      sseKmsKeyId: optionalText,
      keys: z
        .object({
          accessKeyId: z.string().min(1),
          secretAccessKey: z.string().min(1),
          sessionToken: optionalText,
        })
        .optional(),
    }),
    (remote, { engine }) => engine.remotes.save(remote),
  ),

  remove: handler(z.object({ url }), (input, { engine }) => engine.remotes.remove(input.url)),

  /** Rejects if the location cannot be listed. Otherwise says why it cannot be written, if it cannot. */
  test: handler(z.object({ url }), async (input, { engine: { storage }, signal }) => {
    await untilCancelled(signal, storage.list(input.url));
    const probe = inside(input.url, `.headpond-probe-${crypto.randomUUID()}`);
    const written = storage.create(probe, '').then(() => storage.remove([probe]));
    const refusal = written.then(
      () => undefined,
      (error: unknown) => asHeadpondError(error).message,
    );
    return { whyReadOnly: await untilCancelled(signal, refusal) };
  }),

  browse: handler(z.object({ url }), async (input, { engine: { storage }, signal }) => {
    const listing = await untilCancelled(signal, storage.list(input.url));
    const format = await formatOf(storage, input.url, listing);
    const describe = async (name: string) => ({
      name,
      format: format
        ? undefined
        : await formatOf(storage, inside(input.url, name), await storage.list(inside(input.url, name))),
    });
    const folders = await mapConcurrently(listing.folders.slice(0, MOST_ENTRIES), describe);
    const files = listing.files.slice(0, MOST_ENTRIES);
    return {
      format,
      folders,
      files,
      more: listing.folders.length + listing.files.length - folders.length - files.length,
    };
  }),

  standing: handler(z.object({ table: z.string(), url }), (input, call: Call) =>
    inContext(call, async (context) =>
      untilCancelled(call.signal, standing(context, await tableFromText(context, input.table), input.url)),
    ),
  ),

  /** A push or a pull of one table, or a push of each table of a database. */
  sync: handler(
    z.object({
      what: z.union([z.object({ from: z.string() }), z.object({ database: z.string() })]),
      to: z.string(),
      as: z.string().optional(),
      prune: z.boolean().optional(),
      replace: z.boolean().optional(),
      dryRun: z.boolean().optional(),
    }),
    ({ what, to, as, ...options }, call: Call) =>
      inContext(call, async (context) => {
        if (!isRemote(toLocation(to)) && !('from' in what && isRemote(what.from)))
          throw new HeadpondError('invalid', 'One end must be an s3:// location.');
        const request = { ...('from' in what ? { table: what.from } : what), to, as };
        const outcomes = await push(context, request, options);
        for (const each of outcomes)
          if ('synced' in each && !options.dryRun) call.host.use(watcher).mended(each.table);
        requireAllPushed(outcomes);
        const done = outcomes.flatMap((outcome) => ('synced' in outcome ? outcome.synced : []));
        return {
          files: sum(done, ({ files }) => files.length),
          removed: sum(done, ({ removed }) => removed.length),
          commits: sum(done, ({ commits }) => commits),
          losses: done
            .filter(({ discarded }) => discarded.length > 0)
            .map(({ to, discarded }) => ({ to, discarded })),
        };
      }),
  ),

  /** Turns on or off the pushing of a linked table or database after each commit. */
  watch: handler(z.object({ name: z.string(), isOn: z.boolean() }), ({ name, isOn }, { engine }) =>
    engine.remotes.watch(name, isOn),
  ),

  /** Starts that pushing, which then lasts as long as the host. Sends the tables that are failing, after each attempt. */
  watching: feed(z.void(), (_, call: Call<Failures>) => call.host.use(watcher).listen(call.update)),
};
