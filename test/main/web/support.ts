import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { createClient } from '../../../renderer/host/client.ts';
import { socketTransport } from '../../../renderer/host/transports.ts';

/** The renderer's own client, on Node's sockets. */
export function connectTo<Contract>(url: string) {
  const sockets: WebSocket[] = [];
  let finished = false;
  const client = createClient<Contract>(
    socketTransport(() => {
      if (finished) return new EventTarget() as never;
      sockets.push(new WebSocket(`${url.replace('http', 'ws')}api`).on('error', () => undefined));
      return sockets.at(-1) as never;
    }),
  );
  onTestFinished(() => {
    finished = true;
    sockets.at(-1)?.terminate();
  });
  return { ...client, sockets };
}
