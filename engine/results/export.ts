import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { HeadpondError } from '../core/errors.ts';
import type { Duck } from '../duck/duck.ts';
import { writeParquet } from '../duck/parquet.ts';
import { ident } from '../duck/quote.ts';
import type { Relation } from '../duck/relation.ts';
import { duckType } from '../duck/types.ts';
import { replaceFile } from '../storage/local-replace.ts';
import { distinctNames, slot, slotted } from './columns.ts';
import { type ExportFormat, exportFormatOf } from './file-formats.ts';
import { csvLines, jsonLines, writeLines } from './print.ts';

/** Writes the whole file or none of it, in the format that its name ends with. Gives the number of rows. */
export async function exportRelation(duck: Duck, relation: Relation, file: string): Promise<number> {
  const format = exportFormatOf(file);
  const folder = path.dirname(path.resolve(file));
  const draft = path.join(folder, `.${randomUUID()}.tmp`);
  try {
    await mkdir(folder, { recursive: true });
    const rows = await write(duck, relation, format, draft);
    await replaceFile(draft, file);
    return rows;
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined);
    if (cause instanceof HeadpondError && !cause.message.includes(draft)) throw cause;
    const why = (cause as NodeJS.ErrnoException).syscall
      ? /\w+: ([^,]+)/.exec((cause as Error).message)?.[1]
      : (cause as Error).message.split(': ').at(-1);
    const hint = 'Choose a file in a folder that you can write to, on a disk with room.';
    throw new HeadpondError('storage', `Cannot write ${file}: ${why}.`, { hint, cause });
  }
}

async function write(duck: Duck, relation: Relation, format: ExportFormat, file: string): Promise<number> {
  if (format === 'parquet') {
    const columns = distinctNames(relation.schema).map(
      ({ name, type }, i) => `CAST(${slot(i)} AS ${duckType(type)}) AS ${ident(name)}`,
    );
    return (await writeParquet(duck, `SELECT ${columns.join(', ')} FROM ${slotted(relation)}`, file)).rows;
  }
  if (format === 'jsonl') return writeLines(duck, jsonLines(relation), file);
  return (await writeLines(duck, csvLines(relation, { defuse: true }), file)) - 1;
}
