import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge, DesktopCommand, Reply } from '../api/protocol.ts';
import { CHANNELS } from './channels.ts';

/** Tells this load of the page from the one before a reload, whose replies may still be on their way. */
const page = crypto.getRandomValues(new Uint32Array(2)).join('-');

// Listeners never see Electron's event, which leads to ipcRenderer itself.
const bridge: Bridge = {
  send: (request) => ipcRenderer.send(CHANNELS.request, page, request),
  onReply(listener) {
    ipcRenderer.on(CHANNELS.reply, (_, to: string, reply: Reply) => to === page && listener(reply));
  },
  onCommand(listener) {
    ipcRenderer.on(CHANNELS.command, (_, command: DesktopCommand) => listener(command));
    ipcRenderer.send(CHANNELS.listening);
  },
  pathOf: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld('headpond', bridge);
