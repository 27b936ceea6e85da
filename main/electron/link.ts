import type { IpcMainEvent, WebContents } from 'electron';
import type { Shell } from '../api/handler.ts';
import type { DesktopCommand } from '../api/protocol.ts';
import type { ApiServer, Connection } from '../api/server.ts';
import { CHANNELS } from './channels.ts';
import { isOurs } from './security.ts';

/** Connects a window to the API, anew for each load of its page. Returns how to send it a command. */
export function link(contents: WebContents, api: ApiServer, shell: Shell): (command: DesktopCommand) => void {
  let current: { page: unknown; connection: Connection } | undefined;
  /** Commands wait here until the page listens. */
  let waiting: DesktopCommand[] | undefined = [];

  const post = (channel: string, ...values: unknown[]) => {
    if (!contents.isDestroyed()) contents.send(channel, ...values);
  };
  const isTrusted = ({ senderFrame }: IpcMainEvent) =>
    senderFrame?.parent === null && isOurs(senderFrame.url);
  const disconnect = () => {
    void current?.connection.close();
    current = undefined;
  };

  contents.ipc.on(CHANNELS.request, (event, page: unknown, request: unknown) => {
    if (!isTrusted(event)) return;
    if (current?.page !== page) disconnect();
    current ??= { page, connection: api.connect(shell, (reply) => post(CHANNELS.reply, page, reply)) };
    current.connection.receive(request);
  });
  contents.ipc.on(CHANNELS.listening, (event) => {
    if (!isTrusted(event)) return;
    for (const command of waiting ?? []) post(CHANNELS.command, command);
    waiting = undefined;
  });
  contents.on('did-navigate', () => (waiting ??= []));
  contents.on('render-process-gone', disconnect);
  contents.on('destroyed', disconnect);

  return (command) => (waiting ? void waiting.push(command) : post(CHANNELS.command, command));
}
