import { rm } from 'node:fs/promises';
import type { Schema } from '../../../core/types.ts';
import { writeParquet, type WrittenParquet } from '../../../duck/parquet.ts';
import type { Job } from '../../../table/job.ts';
import { setting } from '../config/settings.ts';
import type { TableConfig } from '../config/table-config.ts';
import { hasDecimal, hudiDecimals } from '../parquet/decimals.ts';
import { copyRecoded } from '../parquet/recode.ts';
import { bloomFooter } from './bloom.ts';

export interface FileKind {
  readonly config: TableConfig;
  readonly schema: Schema;
  readonly hasBloomFilter?: boolean;
}

/** Writes rows as Parquet that Hudi can read and rewrite. */
export async function writeHudiParquet(
  job: Job,
  kind: FileKind,
  rows: string,
  localPath: string,
): Promise<WrittenParquet> {
  if (!kind.hasBloomFilter) return writeRecoded(job, kind, rows, localPath);
  // The footer must be known before the file is written, so the rows are held once for both.
  const held = await job.duck.table(rows);
  const footer = await bloomFooter(job.duck, `FROM ${held.name}`, held.count);
  const written = await writeRecoded(job, kind, `FROM ${held.name}`, localPath, footer);
  await job.duck.drop(held);
  return written;
}

async function writeRecoded(
  job: Job,
  { config, schema }: FileKind,
  rows: string,
  localPath: string,
  keyValues?: Record<string, string>,
) {
  const { duck } = job;
  const compression = setting(job, config, 'compression');
  if (!schema.some(({ type }) => hasDecimal(type)))
    return writeParquet(duck, rows, localPath, { compression, keyValues });
  const draft = duck.scratchPath('.parquet');
  // Recoding must unpack pages, and Node 20 has no zstd.
  const written = await writeParquet(duck, rows, draft, {
    compression: compression === 'zstd' ? 'snappy' : compression,
    keyValues,
  });
  await copyRecoded(draft, localPath, hudiDecimals);
  await rm(draft);
  return written;
}
