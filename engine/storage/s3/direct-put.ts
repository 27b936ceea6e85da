import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { S3 } from '@aws-sdk/client-s3';

type Signer = Awaited<ReturnType<S3['config']['signer']>>;
type Request = Parameters<Signer['sign']>[0];

interface Response {
  readonly statusCode: number;
  readonly headers: Record<string, string>;
  readonly body: Readable;
}

/** A PUT's bytes, with their CRC32 in base64. */
export interface Payload {
  readonly Body: Buffer;
  readonly ChecksumCRC32: string;
}

/** Resolves to the ETag, or to undefined if the SDK must send it. */
export type DirectPut = (
  key: string,
  query: Record<string, string>,
  payload: Payload,
  signal?: AbortSignal,
) => Promise<string | undefined>;

/**
 * The SDK spends more time on preparing a request than a store does on answering it. So once it has put one
 * object in a bucket, more go the same way through its signer and its sockets alone. They get one try: retries,
 * redirects and errors stay the SDK's job.
 */
export function directPut(client: S3): DirectPut {
  let route: { request: Request; prefix: string; region: string; signer: Signer } | undefined;
  const { config } = client;

  client.middlewareStack.add(
    (next, { commandName }) =>
      async (args) => {
        const result = await next(args);
        const { statusCode } = result.response as Response;
        if (commandName !== 'PutObjectCommand' || statusCode !== 200 || route) return result;
        const request = args.request as Request;
        const key = escapeKey((args.input as { Key: string }).Key);
        const region = /Credential=.*?\/([\w-]+)\/s3\/aws4_request/.exec(
          request.headers.authorization ?? '',
        )?.[1];
        if (region && request.path.endsWith(key))
          route = {
            request,
            prefix: request.path.slice(0, -key.length),
            region,
            signer: await config.signer(),
          };
        return result;
      },
    { step: 'deserialize' },
  );

  return async (key, query, { Body: body, ChecksumCRC32 }, abortSignal) => {
    if (!route) return undefined;
    const { request, prefix, region, signer } = route;
    const { protocol, hostname, port } = request;
    const headers = {
      host: request.headers.host ?? hostname,
      'user-agent': request.headers['user-agent'] ?? '',
      'content-length': String(body.length),
      'x-amz-checksum-crc32': ChecksumCRC32,
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    };
    try {
      const signed = await signer.sign(
        { method: 'PUT', protocol, hostname, port, path: prefix + escapeKey(key), query, headers, body },
        { signingRegion: region, signingDate: new Date(Date.now() + config.systemClockOffset) },
      );
      const { response } = (await config.requestHandler.handle(signed, { abortSignal })) as {
        response: Response;
      };
      await finished(response.body.resume());
      return response.statusCode === 200 ? response.headers.etag : undefined;
    } catch {
      return undefined;
    }
  };
}

function escapeKey(key: string): string {
  return encodeURIComponent(key)
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%2F', '/');
}
