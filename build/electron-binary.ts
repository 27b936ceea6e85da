import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';

const STALLED_MS = 20_000;

/** Undefined until it has been downloaded. Importing `electron` to ask would download it, with no time limit. */
export function installedElectron(packageFolder: string): string | undefined {
  const pointer = path.join(packageFolder, 'path.txt');
  if (!existsSync(pointer)) return undefined;
  const binary = path.join(packageFolder, 'dist', readFileSync(pointer, 'utf8'));
  return existsSync(binary) ? binary : undefined;
}

/** Runs Electron's own installer, and gives up once nothing has arrived for a while. */
export async function downloadElectron(packageFolder: string, stalledMs = STALLED_MS) {
  const temp = await mkdtemp(path.join(tmpdir(), 'headpond-electron-'));
  const installer = spawn(process.execPath, [path.join(packageFolder, 'install.js')], {
    env: { ...process.env, TMPDIR: temp, TEMP: temp },
    stdio: 'ignore',
  });
  let arrived = 0;
  const watch = setInterval(() => {
    void Promise.all([temp, path.join(packageFolder, 'dist')].map(sizeOf)).then(([zip = 0, unpacked = 0]) => {
      if (zip + unpacked === arrived) installer.kill('SIGKILL');
      arrived = zip + unpacked;
    });
  }, stalledMs);
  await once(installer, 'exit');
  clearInterval(watch);
  await rm(temp, { recursive: true, force: true });
  return installedElectron(packageFolder);
}

async function sizeOf(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const files = await Promise.all(names.map((name) => stat(path.join(folder, name)).catch(() => undefined)));
  return files.reduce((sum, file) => sum + (file?.isFile() ? file.size : 0), 0);
}
