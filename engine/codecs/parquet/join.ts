import { rm } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { mapConcurrently } from '../../core/concurrently.ts';
import type { Duck } from '../../duck/duck.ts';
import { writeParquet } from '../../duck/parquet.ts';
import { assemble } from './assemble.ts';
import { FILE, readFooter } from './footer.ts';
import { recodeSchema } from './recode.ts';
import { copyableFooter, type SpliceOptions } from './splice.ts';
import type { Struct } from './thrift.ts';

/** Smaller row groups are slow to read, so their rows are encoded again in full ones. */
const MIN_GROUP_ROWS = 10_000;

/**
 * Writes stored files as one, by copying the bytes of those that DuckDB wrote with today's columns. `rows` gives a
 * SELECT of the others, and of any file whose path is undefined.
 */
export async function joinFiles<File extends { readonly path: string | undefined }>(
  duck: Duck,
  files: readonly File[],
  rows: (files: readonly File[]) => Promise<string>,
  targetPath: string,
  { recodeKept, recodeNew, ...options }: SpliceOptions,
): Promise<{ rows: number }> {
  const draft = duck.scratchPath('.parquet');
  const draftOf = async (some: readonly File[]) => {
    await writeParquet(duck, await rows(some), draft, options);
    const footer = await readFooter(draft);
    return { footer, recodings: recodeSchema(footer, recodeNew) };
  };
  const model = await draftOf([]);
  const fits = (footer: Struct) =>
    (footer.number(FILE.rows) ?? 0) >= MIN_GROUP_ROWS * footer.structs(FILE.rowGroups).length &&
    isDeepStrictEqual(footer.structs(FILE.schema), model.footer.structs(FILE.schema));
  const parts = await mapConcurrently(files, async ({ path }) => {
    const footer = path && (await copyableFooter(path, options));
    if (!footer || !fits(footer)) return undefined;
    return { path, groups: footer.structs(FILE.rowGroups), recodings: recodeSchema(footer, recodeKept) };
  });
  const others = files.filter((_, i) => !parts[i]);
  const { footer, recodings } = others.length > 0 ? await draftOf(others) : model;
  await assemble(targetPath, async (add) => {
    for (const part of parts) if (part) await add(part);
    await add({ path: draft, groups: footer.structs(FILE.rowGroups), recodings });
    return footer;
  });
  await rm(draft);
  return { rows: footer.number(FILE.rows) ?? 0 };
}
