import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { field } from '../core/types.ts';
import { columnList, ident } from '../duck/quote.ts';
import { duckType } from '../duck/types.ts';
import type { Relation } from '../duck/relation.ts';
import type { FileEntry } from '../storage/storage.ts';
import type { Job } from '../table/job.ts';
import { readCsv } from './csv.ts';
import { findFiles, formatOfFiles, type FoundFiles } from './find-files.ts';
import { loadDocuments } from './json-documents.ts';
import { exactDocument, typeDocuments } from './json.ts';
import type { Detection, FileFormat, FileOptions } from './options.ts';
import { readParquetFiles } from './parquet.ts';
import { FILE, type FileRecords, ID, PROBLEM, requireUsable } from './records.ts';
import { openTexts } from './text-file.ts';

export interface Intake extends Relation {
  readonly format: FileFormat;
  readonly files: readonly FileEntry[];
  readonly detected: readonly Detection[];
}

/** A file, folder or glob, in order of file and then row. A value that cannot be read exactly stops it. */
export async function readFiles(job: Job, location: string, options: FileOptions = {}): Promise<Intake> {
  const found = await requireFiles(job, location, options.glob);
  const format = options.format ?? formatOfFiles(found.files);
  const records = await loadFiles(job, found, { ...options, format });
  await requireUsable(job, records);
  requireColumns(records, location);
  const { schema, sql, detected } = records;
  return { schema, sql: `SELECT ${columnList(schema)} FROM (${sql})`, format, files: found.files, detected };
}

export async function requireFiles(job: Job, location: string, glob?: string): Promise<FoundFiles> {
  const found = await findFiles(job.storage, location, glob);
  if (found.files.length > 0) return found;
  throw new HeadpondError('not-found', `There are no files at ${location}.`, {
    hint: 'In a folder, names that start with . or _ are skipped.',
  });
}

export function requireColumns({ schema }: Relation, location: string): void {
  if (schema.length > 0) return;
  throw new HeadpondError('bad-data', `${location} is empty, so its columns are unknown.`, {
    hint: "Name them with schema => 'id INT, name STRING'.",
  });
}

/** Like `readFiles`, but an unusable record is marked and kept. */
export async function loadFiles(job: Job, found: FoundFiles, options: FileOptions): Promise<FileRecords> {
  job.progress('Reading files');
  const format = options.format ?? formatOfFiles(found.files);
  const records = await READERS[format](
    job,
    found.files.map(({ location }) => location),
    options,
  );
  const detected = [{ label: 'Format', value: format, option: 'format' }, ...records.detected];
  return { ...records, detected };
}

type Read = (job: Job, locations: readonly string[], options: FileOptions) => Promise<FileRecords>;

const READERS: Record<FileFormat, Read> = {
  parquet: readParquetFiles,
  csv: async (job, locations, options) =>
    readCsv(job, await openTexts(job, locations, options.encoding), options),
  async json(job, locations, options) {
    const documents = await loadDocuments(
      job,
      await openTexts(job, locations, options.encoding),
      options.multiLine,
    );
    const source = `SELECT *, ${exactDocument('doc')} AS exact FROM (${documents.sql})`;
    return { ...documents, ...(await typeDocuments(job, source, options)) };
  },
};
