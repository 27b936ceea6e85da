import { findField } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { type WriteOptions, writeParquet } from '../../../duck/parquet.ts';
import { text } from '../../../duck/quote.ts';
import type { Job } from '../../../table/job.ts';
import { moveRecoded } from '../../../codecs/parquet/assemble.ts';
import { repeatColumn, repeatedText } from '../../../codecs/parquet/fill.ts';
import { readFooter } from '../../../codecs/parquet/footer.ts';
import type { Filling, Recoder } from '../../../codecs/parquet/recode.ts';
import type { SpliceOptions } from '../../../codecs/parquet/splice.ts';
import type { Struct } from '../../../codecs/parquet/thrift.ts';
import { FILE_NAME, RECORD_KEY } from '../avro/schema.ts';
import { setting } from '../config/settings.ts';
import type { TableConfig } from '../config/table-config.ts';
import { bareKeyField } from '../keys/record-key.ts';
import { bloomFooter } from './bloom.ts';
import { hasDecimal, hudiDecimals } from './decimals.ts';

// A draft is a file as DuckDB wrote it. Finishing it recodes its decimals, and fills in the meta columns that cost
// less to make as bytes than to encode.

export interface FileKind {
  readonly config: TableConfig;
  readonly schema: Schema;
  readonly hasBloomFilter?: boolean;
}

/** By the names of text columns. */
export type Fillings = ReadonlyMap<string, Filling>;

/** SQL for text that every row has. DuckDB writes an enum for next to nothing, and as the same Parquet string. */
export function repeated(value: string): string {
  return `CAST(${text(value)} AS ENUM(${text(value)}))`;
}

/** SQL for a draft's column that is filled in afterwards. */
export const STAND_IN = repeated('');

/** Writes rows as Parquet that Hudi can read and rewrite. */
export async function writeHudiParquet(
  job: Job,
  kind: FileKind,
  rows: string,
  localPath: string,
): Promise<{ rows: number }> {
  if (!kind.hasBloomFilter) return writeFinished(job, kind, rows, localPath);
  // The footer must be known before the file is written, so the rows are held once for both.
  const held = await job.duck.table(rows);
  const footer = await bloomFooter(job.duck, `FROM ${held.name}`, held.count);
  const written = await writeFinished(job, kind, `FROM ${held.name}`, localPath, footer);
  await job.duck.drop(held);
  return written;
}

async function writeFinished(
  job: Job,
  kind: FileKind,
  rows: string,
  localPath: string,
  keyValues?: Record<string, string>,
) {
  const draft = needsRecoding(kind) || keyColumn(kind) ? job.duck.scratchPath('.parquet') : localPath;
  const options = { ...draftOptions(job, kind), keyValues };
  const written = await writeParquet(job.duck, draftRows(kind, rows), draft, options);
  if (draft !== localPath) await finishDraft(kind, draft, localPath);
  return written;
}

/** For copying stored row groups into the base file `name`. */
export function copyingOptions(job: Job, kind: FileKind, name: string): SpliceOptions {
  const recodeKept = filling(new Map([[FILE_NAME, repeatedText(name)]]));
  return { ...draftOptions(job, kind), recodeKept, recodeNew: hudiDecimals };
}

export function draftOptions(job: Job, kind: FileKind): WriteOptions {
  const compression = setting(job, kind.config, 'compression');
  // Recoding must unpack pages, and Node 20 has no zstd.
  return { compression: compression === 'zstd' && needsRecoding(kind) ? 'snappy' : compression };
}

/** A file's rows, as its draft has them. */
export function draftRows(kind: FileKind, rows: string): string {
  return keyColumn(kind) ? `SELECT * REPLACE (${STAND_IN} AS ${RECORD_KEY}) FROM (${rows})` : rows;
}

/** Turns a draft into a file that Hudi can read, and gives its footer. The draft is removed. */
export async function finishDraft(
  kind: FileKind,
  draft: string,
  localPath: string,
  fillings: Fillings = new Map(),
): Promise<Struct> {
  const [footer, key, fill] = [await readFooter(draft), keyColumn(kind), filling(fillings)];
  if (key) repeatColumn(footer, key, RECORD_KEY);
  await moveRecoded(
    draft,
    footer,
    localPath,
    (element, path) => hudiDecimals(element) ?? fill(element, path),
  );
  return footer;
}

/** The column whose values are the record keys, so that its bytes can serve for both. */
export function keyColumn({ config, schema }: FileKind): string | undefined {
  const part = config.populatesMetaFields ? bareKeyField(config, schema) : undefined;
  return part?.type.kind === 'string' ? findField(schema, part.name)?.name : undefined;
}

function filling(fillings: Fillings): Recoder {
  return (_, [name = '']) => fillings.get(name);
}

function needsRecoding({ schema }: FileKind): boolean {
  return schema.some(({ type }) => hasDecimal(type));
}
