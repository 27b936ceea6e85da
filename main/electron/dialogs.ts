import path from 'node:path';
import { type BrowserWindow, dialog, type OpenDialogOptions } from 'electron';
import { asHeadpondError } from '../../engine/core/errors.ts';
import type { Shell } from '../api/handler.ts';

export const FOLDER: OpenDialogOptions = { properties: ['openDirectory', 'createDirectory'] };
export const FILE: OpenDialogOptions = { properties: ['openFile'] };

export async function choosePath(window: BrowserWindow, options: OpenDialogOptions) {
  const { canceled, filePaths } = await dialog.showOpenDialog(window, options);
  return canceled ? undefined : filePaths[0];
}

export function desktopShell(window: BrowserWindow): Shell {
  return {
    kind: 'desktop',
    choose: (what) => choosePath(window, what === 'folder' ? FOLDER : FILE),
    async save(name, write) {
      const extension = path.extname(name).slice(1);
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: name,
        filters: extension ? [{ name: extension.toUpperCase(), extensions: [extension] }] : [],
        properties: ['createDirectory', 'showOverwriteConfirmation'],
      });
      if (canceled) return { kind: 'cancelled' };
      await write(filePath);
      return { kind: 'saved', path: filePath };
    },
  };
}

export function showFailure(title: string, thrown: unknown): void {
  const { message, hint } = asHeadpondError(thrown);
  dialog.showErrorBox(title, hint ? `${message}\n\n${hint}` : message);
}

export function confirm(window: BrowserWindow, message: string, action: string): boolean {
  const buttons = [action, 'Cancel'];
  return (
    dialog.showMessageBoxSync(window, { type: 'warning', message, buttons, defaultId: 1, cancelId: 1 }) === 0
  );
}
