import { homedir } from 'node:os';
import path from 'node:path';

/** The folder that was named, else HEADPOND_WORKSPACE, else `fallback`. */
export function chooseWorkspace(named?: string, fallback = path.join(homedir(), 'Headpond')): string {
  return named ?? (process.env['HEADPOND_WORKSPACE'] || fallback);
}
