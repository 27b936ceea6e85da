import { HeadpondError } from '../core/errors.ts';
import type { Job } from '../table/job.ts';
import { readCsv } from './csv.ts';
import { findFiles, formatOfFiles, type FoundFiles } from './find-files.ts';
import { loadDocuments } from './json-documents.ts';
import { exactDocument, typeDocuments } from './json.ts';
import type { FileFormat, FileOptions } from './options.ts';
import { readParquetFiles } from './parquet.ts';
import type { FileRecords } from './records.ts';
import { openTexts } from './text-file.ts';

export async function requireFiles(job: Job, location: string, glob?: string): Promise<FoundFiles> {
  const found = await findFiles(job.storage, location, glob);
  if (found.files.length > 0) return found;
  throw new HeadpondError('not-found', `There are no files at ${location}.`, {
    hint: 'In a folder, names that start with . or _ are skipped.',
  });
}

/** In order of file and then row. A record that cannot be read exactly is marked, and kept. */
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
