import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export type Fault = 'drop-request' | 'drop-response' | 'ignore-conditions' | { status: number; code: string };

/** A loopback proxy in front of a test's own server. `faultFor` decides what becomes of each request. */
export async function startProxy(target: string, faultFor: (request: IncomingMessage) => Fault | undefined) {
  const { hostname, port } = new URL(target);
  const server = createServer((incoming, outgoing) => {
    const fault = faultFor(incoming);
    if (fault === 'drop-request') return void incoming.socket.destroy();
    if (typeof fault === 'object') {
      incoming.resume();
      return void outgoing
        .writeHead(fault.status)
        .end(`<Error><Code>${fault.code}</Code><Message>injected</Message></Error>`);
    }
    if (fault === 'ignore-conditions') {
      incoming.resume();
      return void outgoing.writeHead(200, { etag: '"1"' }).end();
    }
    const { method, url: path, headers } = incoming;
    const upstream = request({ hostname, port, method, path, headers, agent: false }, (answer) => {
      if (fault === 'drop-response') return void answer.resume().on('end', () => incoming.socket.destroy());
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
    });
    incoming.pipe(upstream.on('error', () => incoming.socket.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
