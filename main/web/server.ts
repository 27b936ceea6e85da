import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import { attempt, HeadpondError } from '../../engine/core/errors.ts';
import { fromFrame, toFrame } from '../api/frames.ts';
import type { Shell } from '../api/handler.ts';
import { readAsset, RENDERER_FOLDER, securityHeaders } from '../api/page.ts';
import type { ApiServer } from '../api/server.ts';
import { Downloads } from './downloads.ts';
import { admit } from './guard.ts';
import { launchToken } from './token.ts';

const LARGEST_MESSAGE_BYTES = 128 * 2 ** 20;
const PROTOCOL_ERROR = 1002;

export interface WebHost {
  /** Holds this launch's token. */
  readonly url: string;
  close(): Promise<void>;
}

/** Serves the renderer and the API on loopback, to those who have the URL. Port 0 takes any free port. */
export async function startWebHost(
  api: ApiServer,
  port: number,
  { folder = RENDERER_FOLDER, secret = randomBytes(32) }: { folder?: string; secret?: Uint8Array } = {},
): Promise<WebHost> {
  const downloads = new Downloads();
  const shell: Shell = { kind: 'web', save: (name, write) => downloads.offer(name, write) };

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const refuse = (status: number, why: string) =>
      response.writeHead(status, { 'Content-Type': 'text/plain' }).end(why);
    const { below, hasToken } = admit(request, token) ?? {};
    // A page from an earlier launch needs the nonce, and loads the rest of the app from its old address.
    const isPublic = request.url === '/nonce' || below?.startsWith('/assets/');
    if (below === undefined || !(hasToken || isPublic))
      return refuse(403, 'Open the whole address that `headpond serve` printed.');
    const headers = {
      ...securityHeaders(`'self' ws://${request.headers.host}`),
      'Cache-Control': 'no-store',
    };
    response.setHeaders(new Headers(headers));
    if (request.method !== 'GET') return refuse(405, 'Only GET is served.');
    if (request.url === '/nonce' || below === '/key')
      return response.writeHead(200, { 'Content-Type': 'text/plain' }).end(below === '/key' ? key : nonce);
    if (below === '') return response.writeHead(302, { Location: `/${token}/` }).end();
    if (await downloads.send(below.slice(1), response)) return undefined;
    const asset = await readAsset(folder, below.slice(1));
    if (!asset) return refuse(404, 'Not found.');
    return response.writeHead(200, { 'Content-Type': asset.type }).end(asset.bytes);
  }

  function attach(socket: WebSocket): void {
    const connection = api.connect(shell, (reply) => socket.send(toFrame(reply)));
    socket.on('message', (frame: Buffer) => {
      if (!connection.receive(attempt(() => fromFrame(frame)))) socket.close(PROTOCOL_ERROR);
    });
    socket.on('error', () => socket.terminate());
    socket.on('close', () => void connection.close());
  }

  const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_MESSAGE_BYTES });
  const server = createServer((request, response) => {
    respond(request, response).catch(() => response.destroy());
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const { below, hasToken } = admit(request, token) ?? {};
    if (hasToken && below === '/api') sockets.handleUpgrade(request, socket, head, attach);
    else socket.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n', () => socket.destroy());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${cause.code})`;
    const hint = 'Choose another with --port, or leave it out to take any free port.';
    throw new HeadpondError('invalid', `Port ${port} ${why}.`, { hint, cause });
  });
  const taken = (server.address() as AddressInfo).port;
  const { key, nonce, token } = launchToken(secret, taken);

  return {
    url: `http://127.0.0.1:${taken}/${token}/`,
    async close() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets.clients) socket.terminate();
      server.closeAllConnections();
      await closed;
      await downloads.close();
    },
  };
}
