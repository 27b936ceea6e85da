import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { app } from 'electron';
import * as z from 'zod';
import { attempt } from '../../engine/core/errors.ts';

const MOST_RECENT = 10;

const stored = z.object({
  version: z.literal(1),
  /** Workspaces, the latest first. */
  recent: z.array(z.string()),
  /** Where the last file or folder was chosen. */
  lastFolder: z.string().optional(),
  window: z
    .object({ x: z.int(), y: z.int(), width: z.int(), height: z.int(), maximized: z.boolean() })
    .optional(),
});

export type Preferences = z.infer<typeof stored>;

const file = () => path.join(app.getPath('userData'), 'preferences.json');

/** These are conveniences, so a missing or damaged file means the defaults. */
export function readPreferences(): Preferences {
  return attempt(() => stored.parse(JSON.parse(readFileSync(file(), 'utf8')))) ?? { version: 1, recent: [] };
}

export function savePreferences(changes: Partial<Preferences>): void {
  try {
    mkdirSync(path.dirname(file()), { recursive: true });
    writeFileSync(`${file()}.tmp`, JSON.stringify({ ...readPreferences(), ...changes }, null, 2));
    renameSync(`${file()}.tmp`, file());
  } catch (error) {
    console.error(error);
  }
}

export function rememberWorkspace(folder: string): void {
  savePreferences({ recent: [...new Set([folder, ...readPreferences().recent])].slice(0, MOST_RECENT) });
}
