import { existsSync } from 'node:fs';
import { app, dialog } from 'electron';
import { toLocation } from '../../engine/storage/location.ts';
import { FOLDER, showFailure } from './dialogs.ts';
import { type Launch, readLaunch } from './launch.ts';
import { showMenu } from './menu.ts';
import { readPreferences, rememberWorkspace } from './preferences.ts';
import { declareScheme, servePage } from './security.ts';
import { openWorkbench, type Workbench } from './workbench.ts';

/** Runs the one instance. Later launches hand their arguments to it. */
function run(first: Launch): void {
  const open = new Set<Workbench>();
  let turn = app.whenReady().then(servePage);

  async function show({ workspace, notebooks }: Launch): Promise<void> {
    const showing = [...open].filter(({ window }) => !window.isDestroyed());
    const folder = workspace ?? showing.at(-1)?.folder ?? lastWorkspace();
    const workbench =
      showing.find((each) => folder && each.folder === toLocation(folder)) ?? (await add(folder));
    if (workbench.window.isMinimized()) workbench.window.restore();
    workbench.window.focus();
    for (const path of notebooks) workbench.send({ name: 'open-notebook', path });
  }

  async function add(folder: string | undefined): Promise<Workbench> {
    const workbench = await openWorkbench(folder, first.memoryLimit);
    open.add(workbench);
    void workbench.closed.then(() => open.delete(workbench));
    const activate = () => {
      rememberWorkspace(workbench.folder);
      showMenu(workbench, (workspace) => request({ workspace, notebooks: [] }));
    };
    workbench.window.on('focus', activate);
    activate();
    return workbench;
  }

  function request(launch: Launch): void {
    turn = turn
      .then(() => show(launch))
      .catch(async (error: unknown) => {
        showFailure('The workspace cannot be opened', error);
        if (open.size > 0) return;
        // With no window there is no menu, and the next launch would try the same folder.
        const [workspace] = (await dialog.showOpenDialog({ ...FOLDER, title: 'Choose a workspace' }))
          .filePaths;
        if (workspace) request({ ...launch, workspace });
        else app.quit();
      });
  }

  declareScheme();
  app.on('second-instance', (_event, _argv, _folder, launch) => request(launch as Launch));
  app.on('open-file', (event, path) => {
    event.preventDefault();
    request({ notebooks: [path] });
  });
  app.on('window-all-closed', () => app.quit());
  // The windows have closed by now, but a commit may still be under way.
  app.on('will-quit', (event) => {
    event.preventDefault();
    void Promise.all([...open].map(({ closed }) => closed)).then(() => app.exit(0));
  });
  request(first);
}

/** Undefined leaves the choice to the engine, which reads HEADPOND_WORKSPACE. */
function lastWorkspace(): string | undefined {
  return process.env['HEADPOND_WORKSPACE'] ? undefined : readPreferences().recent.find(existsSync);
}

app.setName('Headpond');
const launch = readLaunch(process.argv.slice(1));
if (app.requestSingleInstanceLock(launch)) run(launch);
else app.quit();
