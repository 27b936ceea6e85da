import { HeadpondError, unsupported } from '../../core/errors.ts';
import { parseUrl } from '../../core/url.ts';
import { badOption } from '../../intake/options.ts';

const TIMEOUT_MS = 30_000;

/** A Confluent-compatible schema registry. */
export interface Registry {
  /** An Avro schema's JSON, or undefined when there is none. */
  byId(id: number): Promise<string | undefined>;
}

/** `userInfo` is `user:password`. It may also be part of the URL. */
export function openRegistry(url: string, userInfo?: string): Registry {
  return { byId: (id) => fetchSchema(`${url.replace(/\/+$/, '')}/schemas/ids/${id}`, userInfo) };
}

export async function fetchSchema(typed: string, userInfo?: string): Promise<string | undefined> {
  const url = parseUrl(typed);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw badOption(
      'The schema registry',
      typed.replace(/^(\w+:\/\/)?.*@/s, '$1'),
      'Use an http:// or https:// URL, with any of @ : / ? # % in its password percent-encoded.',
    );
  }
  const login = userInfo ?? (url.username && decodeURIComponent(`${url.username}:${url.password}`));
  [url.username, url.password] = ['', ''];
  const failed = (why: string, cause?: unknown) =>
    new HeadpondError('storage', `The schema registry at ${url.origin} ${why}.`, {
      hint: 'Check its address and its user and password. No message was skipped.',
      cause,
    });
  const response = await fetch(url, {
    headers: login ? { authorization: `Basic ${Buffer.from(login).toString('base64')}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: unknown) => {
    throw failed('cannot be reached', cause);
  });
  const body = (await response.json().catch(() => ({}))) as {
    schema?: string;
    schemaType?: string;
    error_code?: number;
    references?: unknown[];
  };
  // A plain 404 may be a wrong address, which must not send good messages to the dead letters.
  if (response.status === 404 && String(body.error_code).startsWith('404') && body.error_code !== 404)
    return undefined;
  if (!response.ok || typeof body.schema !== 'string')
    throw failed(`answered ${response.status} with no schema`);
  if (body.schemaType && body.schemaType !== 'AVRO') throw unsupported(`A ${body.schemaType} schema`);
  if (body.references?.length) throw unsupported('An Avro schema with references');
  return body.schema;
}
