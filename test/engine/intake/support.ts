import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { typeName } from '../../../engine/core/types.ts';
import { columnList } from '../../../engine/duck/quote.ts';
import { requireFiles } from '../../../engine/intake/read-files.ts';
import { requireUsable } from '../../../engine/intake/records.ts';
import { readFileInput } from '../../../engine/pipeline/sources/file-input.ts';
import { tempFolder, testJob } from '../../support/job.ts';

export async function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(`${folder}/${name}`), { recursive: true });
    await writeFile(`${folder}/${name}`, content);
  }
}

/** Reads a folder of files. Each row comes back as its values' text, joined by `|`. */
export async function read(files, options = {}, at = '') {
  const [job, folder] = [await testJob(), await tempFolder()];
  await (typeof files === 'function' ? files(job, folder) : writeFiles(folder, files));
  const intake = await readFileInput(job, await requireFiles(job, folder + at), options);
  await requireUsable(job, intake);
  const rows = await job.duck.rows<Record<string, string | null>>(
    `SELECT COLUMNS(*)::VARCHAR FROM (SELECT ${columnList(intake.schema)} FROM (${intake.sql}))`,
  );
  return {
    columns: intake.schema.map(({ name, type }) => `${name} ${typeName(type)}`).join(', '),
    rows: rows.map((row) =>
      Object.values(row)
        .map((value) => value ?? '∅')
        .join('|'),
    ),
    detected: Object.fromEntries(intake.detected.map(({ label, value }) => [label, value])),
    warnings: job.warnings.map(({ message }) => message),
  };
}
