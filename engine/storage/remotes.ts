import { decodeText } from '../core/bytes.ts';
import { HeadpondError, unsupported } from '../core/errors.ts';
import { parseUrl } from '../core/url.ts';
import type { FormatName } from '../formats/descriptions.ts';
import { localStorage } from './local.ts';
import { inside, isRemote, toLocation } from './location.ts';
import { type CatalogAddress, encryptionOf, type Remote } from './remote.ts';
import { restoreSecrets, storeSecrets } from './secret-store.ts';

const FORMAT_VERSION = 1;

/** A bucket, or a folder in one, and how to reach it. */
export interface SavedRemote extends Omit<Remote, 'keys'> {
  readonly url: string;
}

/** Where something was last pushed to or pulled from. */
export interface Destination {
  readonly url: string;
  /** `parquet`, or a format's name. */
  readonly as?: string;
  /** The app pushes it after each commit. */
  readonly watch?: boolean;
  /** The flags that it was reached with. Without them, the same URL could be someone else's bucket on AWS. */
  readonly connection?: Omit<Remote, 'keys'>;
}

/** A table is known by its name in the catalog, or else by its location. */
export interface Link extends Destination {
  readonly table: string;
}

export interface DatabaseLink extends Destination {
  readonly database: string;
}

/** A name in Glue or in a Hive metastore, which each push to `location` brings up to date. */
export interface Registration {
  readonly location: string;
  readonly format: FormatName;
  readonly name: { readonly database: string; readonly name: string };
  readonly address: CatalogAddress;
}

interface Stored {
  readonly remotes: readonly SavedRemote[];
  readonly links: readonly Link[];
  readonly databases: readonly DatabaseLink[];
  readonly registrations: readonly Registration[];
  /** Attached tables whose current metadata file is named by their catalog. */
  readonly attachments: readonly Registration[];
}

/** A workspace's `remotes.json`. Keys that are typed in stay in memory, and last until the workspace closes. */
export class Remotes {
  readonly #file: string;
  readonly #lock: string;
  readonly #overrides: Remote;
  readonly #keys = new Map<string, Remote['keys']>();
  readonly #followed = new Map<string, Remote>();

  /** `overrides`, such as a command's flags, win over what is saved. */
  constructor(workspace: string, overrides: Remote = {}) {
    this.#file = inside(workspace, 'remotes.json');
    this.#lock = inside(workspace, '.cache/remotes-lock');
    this.#overrides = Object.fromEntries(
      Object.entries(overrides).filter(([, value]) => value !== undefined),
    );
  }

  async read(): Promise<Stored> {
    const bytes = await localStorage.read(this.#file);
    if (!bytes) return { remotes: [], links: [], databases: [], registrations: [], attachments: [] };
    const json = decodeText(bytes, this.#file);
    let stored: Partial<Stored> & { version?: unknown };
    try {
      stored = JSON.parse(json) as typeof stored;
    } catch (cause) {
      throw new HeadpondError('corrupt', `${this.#file} is not valid JSON.`, {
        hint: 'Mend it, or delete it and add the remotes again.',
        cause,
      });
    }
    if (stored.version !== FORMAT_VERSION) {
      throw unsupported(`Version ${JSON.stringify(stored.version)} of ${this.#file}`, {
        hint: 'Upgrade Headpond.',
      });
    }
    const { remotes = [], links = [], databases = [], registrations = [], attachments = [] } = stored;
    return { remotes, links, databases, registrations, attachments };
  }

  /** How to reach a location: by the saved remote nearest to it. */
  async remoteFor(location: string): Promise<Remote> {
    const { url, ...saved } = nearest((await this.read()).remotes, (remote) => remote.url, location) ?? {
      url: '',
    };
    const flags = this.#flagsFor(location);
    return layered({ ...saved, keys: flags.profile ? undefined : this.#keys.get(url) }, flags);
  }

  hasKeys(url: string): boolean {
    return this.#keys.get(url) !== undefined;
  }

  /** Resolves to the remote's URL as it is stored. */
  async save({ keys, ...given }: SavedRemote & Remote): Promise<string> {
    const remote = { ...given, url: toLocation(given.url.trim()) };
    if (!isRemote(remote.url))
      throw new HeadpondError('invalid', `${given.url} is not an S3 location.`, {
        hint: 'Write s3://bucket, or s3://bucket/folder.',
      });
    for (const endpoint of [remote.endpoint, remote.glueEndpoint])
      if (endpoint !== undefined) requireEndpoint(endpoint);
    encryptionOf(remote);
    // What is saved now takes the place of the flags that were remembered.
    await this.#change((stored) => ({
      remotes: [...stored.remotes.filter(({ url }) => url !== remote.url), remote],
      ...withLinks(stored, (link) =>
        isWithin(link.url, remote.url) ? { ...link, connection: undefined } : link,
      ),
    }));
    for (const url of this.#followed.keys()) if (isWithin(url, remote.url)) this.#followed.delete(url);
    this.#keys.set(remote.url, keys);
    return remote.url;
  }

  async remove(url: string): Promise<void> {
    await this.#change((stored) => ({
      remotes: stored.remotes.filter((remote) => remote.url !== url),
      registrations: stored.registrations.filter(({ location }) => !isWithin(location, url)),
      ...withLinks(stored, (link) => (isWithin(link.url, url) ? undefined : link)),
    }));
    this.#keys.delete(url);
  }

  /** Notes a push or a pull. What was known of the same destination stays, unless this says otherwise. */
  async link(given: Link | DatabaseLink): Promise<void> {
    const flags = { ...this.#flagsFor(given.url), keys: undefined };
    const endpoint = flags.endpoint && storeSecrets(flags.endpoint);
    const connection =
      isRemote(given.url) && Object.values(flags).some(Boolean) ? { ...flags, endpoint } : undefined;
    const linked = <T extends Link | DatabaseLink>(all: readonly T[], link: T) => {
      const last = all.find((other) => nameOf(other) === nameOf(link));
      const known = last?.url === link.url ? last : undefined;
      const next = { ...known, ...link, as: link.as ?? known?.as, connection };
      return last ? all.map((other) => (other === last ? next : other)) : [...all, next];
    };
    await this.#change(({ links, databases }) =>
      'table' in given ? { links: linked(links, given) } : { databases: linked(databases, given) },
    );
  }

  /** From now on, reaches a destination with the flags that it was last reached with. */
  follow({ url, connection }: Destination): void {
    if (!connection) return void this.#followed.delete(url);
    const { endpoint } = connection;
    this.#followed.set(url, { ...connection, ...(endpoint && { endpoint: restoreSecrets(endpoint) }) });
  }

  /** `name` is a table's or a database's. */
  watch(name: string, watch: boolean): Promise<void> {
    return this.#change((stored) =>
      withLinks(stored, (link) => (nameOf(link) === name ? { ...link, watch: watch || undefined } : link)),
    );
  }

  /** Follows a table to its new name. */
  async rename(name: string, to: string): Promise<void> {
    if (!(await this.read()).links.some(({ table }) => table === name || table === to)) return;
    await this.#change((stored) =>
      withLinks(stored, (link) => {
        if (nameOf(link) === name) return { ...link, table: to };
        return nameOf(link) === to ? undefined : link;
      }),
    );
  }

  /** A name in a catalog leads to one table. */
  noteRegistration(registration: Registration, isKept = true): Promise<void> {
    const idOf = ({ name, address }: Registration) =>
      JSON.stringify([name, address.kind === 'hive' && address.uri]);
    return this.#change(({ registrations }) => ({
      registrations: [
        ...registrations.filter((other) => idOf(other) !== idOf(registration)),
        ...(isKept ? [registration] : []),
      ],
    }));
  }

  noteAttachment(attachment: Registration): Promise<void> {
    return this.#change(({ attachments }) => ({
      attachments: [...attachments.filter(({ location }) => location !== attachment.location), attachment],
    }));
  }

  #flagsFor(location: string): Remote {
    return layered(nearest([...this.#followed], ([url]) => url, location)?.[1] ?? {}, this.#overrides);
  }

  #change(edit: (stored: Stored) => Partial<Stored>): Promise<void> {
    return localStorage.lock(this.#lock, async () => {
      const stored = await this.read();
      const [before, after] = [stored, { ...stored, ...edit(stored) }].map(
        (content) => `${JSON.stringify({ version: FORMAT_VERSION, ...content }, null, 2)}\n`,
      );
      if (after && after !== before) await localStorage.write(this.#file, after);
    });
  }
}

function nameOf(link: Link | DatabaseLink): string {
  return 'table' in link ? link.table : link.database;
}

/** Changes every link of both kinds, and leaves out those that become undefined. */
function withLinks(
  { links, databases }: Stored,
  change: <T extends Link | DatabaseLink>(link: T) => T | undefined,
) {
  return {
    links: links.flatMap((link) => change(link) ?? []),
    databases: databases.flatMap((link) => change(link) ?? []),
  };
}

function isWithin(location: string, folder: string): boolean {
  return `${location}/`.startsWith(`${folder}/`);
}

function nearest<T>(items: readonly T[], urlOf: (item: T) => string, location: string): T | undefined {
  return items
    .filter((item) => isWithin(location, urlOf(item)))
    .sort((a, b) => urlOf(b).length - urlOf(a).length)[0];
}

/** The two settings for encryption are one choice, so either replaces both. */
function layered(under: Remote, over: Remote): Remote {
  const { sse, sseKmsKeyId } = over;
  return { ...under, ...((sse ?? sseKmsKeyId) && { sse, sseKmsKeyId }), ...over };
}

/** The message does not repeat the endpoint, which may hold a password. */
function requireEndpoint(endpoint: string): void {
  const url = parseUrl(endpoint);
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password === '') return;
  throw new HeadpondError(
    'invalid',
    'An endpoint is an http or https address with no user name or password.',
    {
      hint: 'For example: http://127.0.0.1:9000',
    },
  );
}
