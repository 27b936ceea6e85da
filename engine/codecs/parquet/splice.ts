import { rm, stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { version } from '@duckdb/node-api';
import { sum } from '../../core/collections.ts';
import type { Duck } from '../../duck/duck.ts';
import { ROW_GROUP, type WriteOptions, writeParquet } from '../../duck/parquet.ts';
import { assemble } from './assemble.ts';
import { CODEC, COLUMN, columnsOf, FILE, readFooter, rowsOf, writerOf } from './footer.ts';
import { type Recoder, recodeSchema } from './recode.ts';
import type { Struct } from './thrift.ts';

/** Smaller row groups are written again with the changed ones, so that they never pile up. */
const MIN_KEPT_ROWS = ROW_GROUP / 2;
/** With less to keep, copying the new rows a second time costs what keeping saves. */
const MIN_KEPT_SHARE = 0.25;

/** A stored file's next version. */
export interface Revision {
  readonly storedPath: string;
  /** The name that both queries give to a row's place in the stored file. */
  readonly rowNumber: string;
  /** A SELECT of that, for every row that changes or goes. */
  readonly changed?: string;
  /** A SELECT of the new rows, and of the unchanged ones that pass `test`. */
  readonly rows: (test: string) => string;
}

export interface SpliceOptions extends WriteOptions {
  readonly recodeKept?: Recoder;
  readonly recodeNew?: Recoder;
}

/** Whether a file of so many rows can have one row group to keep beside one to change. */
export function maySplice(rows = 0): boolean {
  return rows > ROW_GROUP;
}

/**
 * Writes a revision by copying the bytes of the row groups that it leaves alone, which is several times as fast
 * as decoding and encoding them. Resolves to undefined, with nothing written, where that cannot or need not be done.
 */
export async function splice(
  duck: Duck,
  revision: Revision,
  targetPath: string,
  { recodeKept, recodeNew, ...options }: SpliceOptions,
): Promise<{ rows: number } | undefined> {
  const stored = await copyableFooter(revision.storedPath, options);
  if (!stored) return undefined;
  const spans = spansOf(stored);
  const changed = await changedSpans(duck, revision, spans);
  const kept = spans.filter((span, i) => !changed.has(i) && rowsOf(span.group) >= MIN_KEPT_ROWS);
  const groups = kept.map(({ group }) => group);
  if (sum(groups, rowsOf) <= MIN_KEPT_SHARE * (spans.at(-1)?.end ?? 0)) return undefined;

  const tests = spans
    .filter((span) => !kept.includes(span))
    .map(({ start, end }) => `${revision.rowNumber} BETWEEN ${start} AND ${end - 1}`);
  const draft = duck.scratchPath('.parquet');
  const drafting = writeParquet(duck, revision.rows(`(${tests.join(' OR ') || 'false'})`), draft, options);
  const drafted = drafting.catch(() => undefined);
  try {
    const written = await assemble(targetPath, async (add) => {
      const copying = async () =>
        add({ path: revision.storedPath, groups, recodings: recodeSchema(stored, recodeKept) });
      // A damaged file is left to DuckDB, whose error names it. A failing disk will fail it too.
      const isCopied = await copying().then(
        () => true,
        () => false,
      );
      await drafting;
      if (!isCopied) return undefined;
      const footer = await readFooter(draft);
      const recodings = recodeSchema(footer, recodeNew);
      if (!isDeepStrictEqual(stored.structs(FILE.schema), footer.structs(FILE.schema))) return undefined;
      await add({ path: draft, groups: footer.structs(FILE.rowGroups), recodings });
      return footer;
    });
    return written && { rows: written.number(FILE.rows) ?? 0 };
  } finally {
    await drafted;
    await rm(draft, { force: true });
  }
}

/** Only this DuckDB's files, whose pages and statistics are known. The query that reads any other will say if it is damaged. */
export async function copyableFooter(
  path: string,
  { compression = 'snappy' }: WriteOptions,
): Promise<Struct | undefined> {
  try {
    const [footer, { size }] = await Promise.all([readFooter(path), stat(path)]);
    const columns = footer.structs(FILE.rowGroups).flatMap(columnsOf);
    const isCopyable =
      writerOf(footer).startsWith(`DuckDB version ${version()} `) &&
      columns.every((column) => column.number(COLUMN.codec) === CODEC[compression]) &&
      columns.every((column) => column.number(COLUMN.bloomOffset) === undefined) &&
      sum(columns, (column) => Math.abs(column.number(COLUMN.size) ?? 0)) < size;
    return isCopyable ? footer : undefined;
  } catch {
    return undefined;
  }
}

/** A row group, and the numbers of its first row and of the one after its last. */
interface Span {
  readonly group: Struct;
  readonly start: number;
  readonly end: number;
}

export function spansOf(footer: Struct): Span[] {
  let end = 0;
  return footer.structs(FILE.rowGroups).map((group) => ({ group, start: end, end: (end += rowsOf(group)) }));
}

export async function changedSpans(duck: Duck, { changed, rowNumber }: Revision, spans: readonly Span[]) {
  if (!changed || spans.length === 0) return new Set<number>();
  const cases = spans.map(({ end }, i) => `WHEN ${rowNumber} < ${end} THEN ${i}`);
  const found = await duck.rows<{ i: number }>(
    `SELECT DISTINCT CASE ${cases.join(' ')} END AS i FROM (${changed})`,
  );
  return new Set(found.map(({ i }) => i));
}
