import { Menu, type MenuItemConstructorOptions as Item, type OpenDialogOptions, shell } from 'electron';
import { choosePath, FILE, FOLDER } from './dialogs.ts';
import { readPreferences } from './preferences.ts';
import type { Workbench } from './workbench.ts';

const NOTEBOOK: OpenDialogOptions = { ...FILE, filters: [{ name: 'Notebooks', extensions: ['md'] }] };
const SEPARATOR: Item = { type: 'separator' };

export function showMenu(workbench: Workbench, openWorkspace: (folder: string) => void): void {
  const choosing = (options: OpenDialogOptions, use: (path: string) => void) => () => {
    choosePath(workbench.window, options).then((path) => path && use(path), console.error);
  };
  const opening = (name: 'open-notebook' | 'import-file' | 'open-table', options: OpenDialogOptions) =>
    choosing(options, (path) => workbench.send({ name, path }));
  const recent = readPreferences().recent.filter((folder) => folder !== workbench.folder);
  const isMac = process.platform === 'darwin';

  const file: Item[] = [
    {
      label: 'New Notebook',
      accelerator: 'CmdOrCtrl+N',
      click: () => workbench.send({ name: 'new-notebook' }),
    },
    { label: 'Open Notebook…', accelerator: 'CmdOrCtrl+O', click: opening('open-notebook', NOTEBOOK) },
    { label: 'Import File…', click: opening('import-file', FILE) },
    { label: 'Open Table…', click: opening('open-table', FOLDER) },
    SEPARATOR,
    { label: 'Open Workspace…', accelerator: 'CmdOrCtrl+Shift+O', click: choosing(FOLDER, openWorkspace) },
    {
      label: 'Recent Workspaces',
      enabled: recent.length > 0,
      // One ampersand would mark a shortcut.
      submenu: recent.map((folder) => ({
        label: folder.replaceAll('&', '&&'),
        click: () => openWorkspace(folder),
      })),
    },
    { label: 'Show Workspace Folder', click: () => void shell.openPath(workbench.folder) },
    SEPARATOR,
    { role: isMac ? 'close' : 'quit' },
  ];
  const view: Item[] = [
    { label: 'Command Palette…', click: () => workbench.send({ name: 'command-palette' }) },
    SEPARATOR,
    ...(['resetZoom', 'zoomIn', 'zoomOut', 'togglefullscreen'] as const).map((role) => ({ role })),
    SEPARATOR,
    { role: 'reload' },
    { role: 'toggleDevTools' },
  ];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(isMac ? [{ role: 'appMenu' } as const] : []),
      { label: '&File', submenu: file },
      { role: 'editMenu' },
      { label: '&View', submenu: view },
      { role: 'windowMenu' },
      ...(isMac ? [] : [{ role: 'help', submenu: [{ role: 'about' }] } satisfies Item]),
    ]),
  );
}
