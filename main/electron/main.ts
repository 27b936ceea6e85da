import { existsSync } from 'node:fs';
import { app, dialog } from 'electron';
import { toLocation } from '../../engine/storage/location.ts';
import manifest from '../../package.json' with { type: 'json' };
import { FOLDER, showFailure } from './dialogs.ts';
import { homeOf, type Launch, readLaunch } from './launch.ts';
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
    const folder = workspace ?? notebooks.map(homeOf).find(Boolean) ?? lastWorkspace(showing);
    const workbench =
      showing.find((each) => folder && each.folder === toLocation(folder)) ?? (await add(folder));
    if (workbench.window.isMinimized()) workbench.window.restore();
    workbench.window.focus();
    for (const path of notebooks) workbench.send({ name: 'open-notebook', path });
  }

  async function add(folder: string | undefined): Promise<Workbench> {
    const workbench = await openWorkbench(folder, first.memoryLimit);
    void workbench.closed.then(() => open.delete(workbench));
    const activate = () => {
      // The set keeps the order in which windows were last in front.
      open.delete(workbench);
      open.add(workbench);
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
    // A launch from now on would be handed to an app that is leaving.
    app.releaseSingleInstanceLock();
    void Promise.all([...open].map(({ closed }) => closed)).then(() => app.exit(0));
  });
  request(first);
}

/** The one in front, or used last. Undefined leaves the choice to the engine, which reads HEADPOND_WORKSPACE. */
function lastWorkspace(showing: readonly Workbench[]): string | undefined {
  if (showing.length > 0) return showing.at(-1)?.folder;
  return process.env['HEADPOND_WORKSPACE'] ? undefined : readPreferences().recent.find(existsSync);
}

app.setName('Headpond');
app.setAboutPanelOptions({ applicationName: 'Headpond', applicationVersion: manifest.version });
const launch = readLaunch(process.argv.slice(1));
if (app.requestSingleInstanceLock(launch)) run(launch);
else app.quit();
