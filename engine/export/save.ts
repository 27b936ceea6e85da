import { mkdir, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { HeadpondError } from '../core/errors.ts';
import type { SparkJob } from './job-files.ts';

/** A job that was exported earlier may have been edited since, so only `overwrite` writes over one. */
export async function saveJob(
  { files }: SparkJob,
  folder: string,
  { overwrite = false } = {},
): Promise<void> {
  await mkdir(folder, { recursive: true });
  const present = await readdir(folder);
  const taken = present.find((name) => files.some((file) => file.path.split('/')[0] === name));
  if (taken && !overwrite) {
    throw new HeadpondError('already-exists', `${path.join(folder, taken)} already exists.`, {
      hint: 'Choose another folder, or add --overwrite.',
    });
  }
  for (const file of files) {
    const location = path.join(folder, file.path);
    await mkdir(path.dirname(location), { recursive: true });
    await writeFile(location, file.text);
  }
}
