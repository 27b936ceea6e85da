import type { BrowserWindow } from 'electron';
import { openEngine } from '../../engine/engine.ts';
import { contract } from '../api/contract.ts';
import type { DesktopCommand } from '../api/protocol.ts';
import { serveApi } from '../api/server.ts';
import { desktopShell } from './dialogs.ts';
import { link } from './link.ts';
import { openWindow } from './window.ts';

/** One workspace in one window. */
export interface Workbench {
  readonly folder: string;
  readonly window: BrowserWindow;
  send(command: DesktopCommand): void;
  /** Settles once the window has closed, its work has stopped between commits, and the engine has closed. */
  readonly closed: Promise<void>;
}

export async function openWorkbench(folder?: string, memoryLimit?: string): Promise<Workbench> {
  const engine = await openEngine({ folder, memoryLimit });
  const api = serveApi(engine, contract);
  const window = openWindow();
  const closed = new Promise<void>((resolve) => window.once('closed', () => resolve()))
    .then(() => api.close())
    .then(() => engine.close())
    .catch(console.error);
  return { folder: engine.folder, window, send: link(window.webContents, api, desktopShell(window)), closed };
}
