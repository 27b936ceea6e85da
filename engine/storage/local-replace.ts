import { renameSync } from 'node:fs';
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './local-errors.ts';

const TRIES = 40;

/** Windows refuses a rename while a reader or a virus scanner has either file open, so it is tried for 3 seconds. */
export async function replaceFile(draft: string, location: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await fs.rename(draft, location);
    } catch (error) {
      const isBusy = process.platform === 'win32' && hasCode(error, 'EPERM', 'EACCES', 'EBUSY');
      if (!isBusy || tries === TRIES) throw error;
      await sleep(4 * tries);
    }
  }
}

/** The scratch folder may be on another disk. */
export async function moveFile(from: string, to: string): Promise<void> {
  try {
    renameSync(from, to);
  } catch {
    await fs.copyFile(from, to);
    await fs.unlink(from);
  }
}
