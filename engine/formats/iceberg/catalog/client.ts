import { HeadpondError } from '../../../core/errors.ts';
import { networkTimeout } from '../../../core/patience.ts';
import { withSecrets } from '../../../core/secret-references.ts';
import { parseUrl } from '../../../core/url.ts';
import { restoreSecrets } from '../../../storage/secret-store.ts';
import { formatWithIds, parseWithIds } from '../metadata/metadata.ts';

/** How to reach an Iceberg REST catalog. Its secrets are references, so it can be stored. */
export interface CatalogConnection {
  readonly uri: string;
  readonly warehouse?: string;
  readonly token?: string;
  /** For OAuth's client credentials flow: `id:secret`, or the secret alone. */
  readonly credential?: string;
  readonly scope?: string;
  readonly oauthUri?: string;
}

export interface Answer {
  readonly status: number;
  /** The JSON, if there was any. */
  readonly body: unknown;
}

const UNIT_SEPARATOR = '\u001f';
const MAX_PAGES = 1000;

/** The few calls of the REST catalog's API that Headpond needs. */
export class CatalogClient {
  readonly connection: CatalogConnection;
  readonly #base: string;
  #prefix: string | undefined;
  #token: string | undefined;

  constructor(connection: CatalogConnection) {
    for (const address of [connection.uri, connection.oauthUri ?? connection.uri]) {
      const url = parseUrl(address);
      if (url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search === '') continue;
      throw new HeadpondError(
        'invalid',
        "A REST catalog's address is an http or https one, with no password or query.",
        {
          hint: 'For example: http://localhost:8181. Give a login as token or credential.',
        },
      );
    }
    this.connection = connection;
    this.#base = `${connection.uri.replace(/\/+$/, '')}/v1`;
  }

  async tableNames(namespace: readonly string[], signal: AbortSignal): Promise<string[]> {
    const names: string[] = [];
    let query = '';
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const answer = await this.ask(`${tablesPath(namespace)}${query}`, { signal });
      const page = this.bodyOf(answer) as {
        identifiers?: { name: string }[];
        'next-page-token'?: string | null;
      };
      names.push(...(page.identifiers ?? []).map(({ name }) => name));
      if (!page['next-page-token']) return names;
      query = `?pageToken=${encodeURIComponent(page['next-page-token'])}`;
    }
    throw new HeadpondError(
      'limit',
      `The catalog at ${this.connection.uri} lists over ${MAX_PAGES} pages of tables.`,
    );
  }

  /** A GET, or with a body a POST, of a path below the catalog's prefix. */
  async ask(
    path: string,
    options: { readonly body?: unknown; readonly signal?: AbortSignal },
  ): Promise<Answer> {
    if (this.#prefix === undefined) {
      const { warehouse } = this.connection;
      const query = warehouse ? `?warehouse=${encodeURIComponent(warehouse)}` : '';
      const answer = await this.#authorized(`config${query}`, { signal: options.signal });
      const { defaults, overrides } = this.bodyOf(answer) as Record<string, { prefix?: string } | undefined>;
      const prefix = overrides?.prefix ?? defaults?.prefix;
      this.#prefix = prefix ? `${prefix}/` : '';
    }
    return this.#authorized(this.#prefix + path, options);
  }

  /** Throws what the catalog said, unless the call worked. */
  bodyOf({ status, body }: Answer): object {
    if (status === 200 && typeof body === 'object' && body) return body;
    const { error, error_description: described } = (body ?? {}) as {
      error?: { message?: string };
      error_description?: string;
    };
    const said = String(error?.message ?? described ?? 'That is not the answer of a REST catalog.').slice(
      0,
      500,
    );
    throw new HeadpondError(
      status === 404 ? 'not-found' : 'storage',
      `The catalog at ${this.connection.uri} answered ${status}: ${said}`,
      {
        hint:
          status === 401 || status === 403
            ? 'Call attach_iceberg again, with a token or credential that is allowed this.'
            : undefined,
      },
    );
  }

  async #authorized(
    path: string,
    { body, signal }: { readonly body?: unknown; readonly signal?: AbortSignal },
  ) {
    const send = async () => {
      const token = (this.#token ??= await this.#logIn(signal));
      return this.#fetch(`${this.#base}/${path}`, signal, {
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
        ...(body !== undefined && { method: 'POST', body: formatWithIds(body) }),
      });
    };
    const answer = await send();
    if (answer.status !== 401 && answer.status !== 419) return answer;
    // The token may have expired.
    this.#token = undefined;
    return send();
  }

  async #logIn(signal: AbortSignal | undefined): Promise<string> {
    const {
      token = '',
      credential,
      scope = 'catalog',
      oauthUri = `${this.#base}/oauth/tokens`,
    } = this.connection;
    const typed = (stored: string) => withSecrets(restoreSecrets(stored));
    if (!credential) return printable(typed(token).trim());
    const [, id, secret = ''] = /^(?:([^:]*):)?(.*)$/s.exec(typed(credential)) ?? [];
    const form = {
      grant_type: 'client_credentials',
      ...(id && { client_id: id }),
      client_secret: secret,
      scope,
    };
    const answer = await this.#fetch(oauthUri, signal, { method: 'POST', body: new URLSearchParams(form) });
    return printable((this.bodyOf(answer) as { access_token?: string }).access_token ?? '');
  }

  async #fetch(url: string, signal: AbortSignal | undefined, request: RequestInit): Promise<Answer> {
    const timeout = AbortSignal.timeout(networkTimeout());
    try {
      // A redirect could take the login to another host.
      const response = await fetch(url, {
        ...request,
        redirect: 'error',
        signal: AbortSignal.any([timeout, signal ?? timeout]),
      });
      const content = await response.text();
      return { status: response.status, body: /^\s*\{/.test(content) ? parseWithIds(content) : undefined };
    } catch (error) {
      signal?.throwIfAborted();
      const { message, cause } = error as Error;
      const reason = timeout.aborted
        ? `it gave no answer in ${networkTimeout() / 1000} seconds`
        : (cause as Error | undefined)?.message || message;
      throw new HeadpondError(
        'storage',
        `Could not reach the catalog at ${this.connection.uri}: ${reason}.`,
        { cause: error },
      );
    }
  }
}

export function tablesPath(namespace: readonly string[], name?: string): string {
  const tables = `namespaces/${encodeURIComponent(namespace.join(UNIT_SEPARATOR))}/tables`;
  return name === undefined ? tables : `${tables}/${encodeURIComponent(name)}`;
}

/** Otherwise the error about the header would quote the token. */
function printable(token: string): string {
  if (/^[ -~]*$/.test(token)) return token;
  throw new HeadpondError('invalid', "The catalog's token has a character that HTTP cannot send.");
}
