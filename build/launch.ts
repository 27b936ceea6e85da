import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { downloadElectron, installedElectron } from './electron-binary.ts';

/** A failure this early means that Electron never ran, as when a system library is missing. */
const START_UP_MS = 10_000;

export interface Machine {
  readonly platform: NodeJS.Platform;
  readonly env: NodeJS.ProcessEnv;
  readonly isRoot: boolean;
  readonly electronPackage: string;
}

/** Runs the desktop app, and gives its exit code, or why it cannot start. */
export async function runDesktop(machine: Machine, args: readonly string[]): Promise<number | string> {
  const { platform, env, isRoot, electronPackage } = machine;
  if (platform === 'linux' && !env['DISPLAY'] && !env['WAYLAND_DISPLAY']) return 'there is no display';
  if (platform === 'linux' && isRoot) return "Electron's sandbox does not run as root";
  if (!existsSync(path.join(electronPackage, 'install.js'))) return 'Electron is not installed';

  let binary = installedElectron(electronPackage);
  if (!binary) {
    if (env['ELECTRON_SKIP_BINARY_DOWNLOAD']) return 'ELECTRON_SKIP_BINARY_DOWNLOAD is set';
    console.error('Downloading Electron, which is needed only once.');
    binary = await downloadElectron(electronPackage);
    if (!binary) return 'Electron could not be downloaded';
  }

  const started = Date.now();
  // Editors built on Electron leave this set in their terminals.
  const code = await runToEnd(binary, args, { ...env, ELECTRON_RUN_AS_NODE: undefined });
  return code !== 0 && Date.now() - started < START_UP_MS ? 'Electron stopped as it started' : code;
}

/** Passes on signals. One that was stopped by them counts as a success. */
export async function runToEnd(program: string, args: readonly string[], env = process.env): Promise<number> {
  const child = spawn(program, args, { stdio: 'inherit', env });
  const pass = (signal: NodeJS.Signals) => void child.kill(signal);
  process.on('SIGINT', pass).on('SIGTERM', pass);
  const [code] = (await once(child, 'exit').catch(() => [1])) as [number | null];
  process.off('SIGINT', pass).off('SIGTERM', pass);
  return code ?? (child.killed ? 0 : 1);
}
