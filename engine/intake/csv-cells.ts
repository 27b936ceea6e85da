import { randomUUID } from 'node:crypto';
import { HeadpondError, type Place, required } from '../core/errors.ts';
import { type DataType, STRING } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import { duckType } from '../duck/types.ts';
import type { Job } from '../table/job.ts';
import { csvArguments, holdsData, rowsAboveGaps } from './csv-gaps.ts';
import { type CsvLayout, splitRows } from './csv-layout.ts';
import { withOneLineEnding } from './csv-line-endings.ts';
import type { FileOptions } from './options.ts';
import { FILE, findRecord, ID, PROBLEM, runsOf } from './records.ts';
import { linesOf, type TextFile, wrongEncoding } from './text-file.ts';

export interface CsvFile extends TextFile {
  /** Its place in the list of files. */
  readonly index: number;
  readonly layout: CsvLayout;
  /** The column that each cell goes to. */
  readonly columns: readonly number[];
}

/** A first look at so many rows spares most columns a look at all of them. */
export const FIRST_ROWS = 2048;
/** DuckDB's time to plan a query grows with the square of its expressions. */
export const COLUMNS_AT_ONCE = 32;

export interface Cells {
  /** `c0, c1…`, ID, FILE, PROBLEM, and `line` for a row that could not be split. Only plain columns have types. */
  readonly sql: string;
  /** The same with every cell as text, for which the files may be read again. */
  readonly written: string;
  placeOf(id: number): Promise<Place>;
}

interface Reject {
  readonly path: string;
  readonly offset: bigint;
  readonly kind: string;
  readonly line: string;
}

/** `plain` has the types of the plain columns. There are none unless the files share one layout. */
export async function loadCells(
  job: Job,
  given: readonly CsvFile[],
  count: number,
  options: FileOptions,
  plain: readonly (DataType | undefined)[],
): Promise<Cells> {
  const files: CsvFile[] = [];
  for (const file of given) files.push({ ...file, path: await withOneLineEnding(job, file, file.layout) });
  const { duck } = job;
  const all = Array.from({ length: count }, (_, i) => i);
  const nothing = all.map((i) => `NULL::${duckType(plain[i] ?? STRING)} AS c${i}, `).join('');
  const own = `NULL::VARCHAR AS ${PROBLEM}, NULL::VARCHAR AS line`;
  const { name } = await duck.table(`SELECT ${nothing} 0::BIGINT AS ${FILE}, ${own} WHERE false`);
  const torn: string[] = [];

  for (const { first, items } of runsOf(files, arrangementOf)) {
    const rejects = `r_${randomUUID().replaceAll('-', '')}`;
    const keeping = `store_rejects = true, rejects_table = '${rejects}', rejects_scan = '${rejects}_scans'`;
    await duck.run(`INSERT INTO ${name} BY NAME ${scan(first, items, options, plain, keeping)}`);
    const found = await duck.rows<Reject>(`
      SELECT file_path AS path, line_byte_position AS "offset", min(error_type::VARCHAR) AS kind, min(csv_line) AS line
      FROM ${rejects} JOIN ${rejects}_scans USING (scan_id, file_id) GROUP BY file_id, 1, 2 ORDER BY file_id, 2`);
    for (const { key, items: rows } of runsOf(found, ({ path }) => path))
      torn.push(await tornRows(job, items.find(({ path }) => path === key) ?? first, rows, options));
  }

  const values = torn.filter(Boolean).join();
  // A replay goes by a row's place, so one that could not be split must keep its own.
  const whole = values
    ? await duck.table(`
        SELECT * EXCLUDE (above) FROM (
          SELECT *, rowid - min(rowid) OVER (PARTITION BY ${FILE}) AS above FROM ${name}
          UNION ALL BY NAME FROM (VALUES ${values}) v(${FILE}, above, start, ${PROBLEM}, line))
        ORDER BY ${FILE}, above, start NULLS LAST`)
    : { name };

  const sql = `SELECT *, rowid AS ${ID} FROM ${whole.name}`;
  const [first] = files;
  return {
    sql,
    written:
      first && plain.some(Boolean)
        ? `SELECT *, ${own}, row_number() OVER () - 1 AS ${ID} FROM (${scan(first, files, options)})`
        : sql,
    async placeOf(id) {
      const { file: index, before } = await findRecord(job, sql, id);
      const file = required(
        files.find((other) => other.index === index),
        'a file',
      );
      const [reject] = values
        ? await duck.rows<{ start: bigint }>(`SELECT start FROM (${sql}) WHERE ${ID} = ${id} AND start >= 0`)
        : [];
      const line = await (reject ? lineAt(file, Number(reject.start)) : lineOfRow(file, before));
      return { file: file.location, line };
    },
  };
}

/** Rows for VALUES: the file, the whole rows above, the first byte, the problem and the text. */
async function tornRows(job: Job, file: CsvFile, rejects: readonly Reject[], options: FileOptions) {
  const rows: string[] = [];
  for (const reject of rejects) {
    const line = reject.line.replace(/^[\r\n]+|[\r\n]+$/g, '');
    if (isBlank(line, file.layout)) continue;
    const start = Number(reject.offset) + reject.line.indexOf(line);
    rows.push(`${start}, ${text(await describe(file, start, reject.kind, line))}, ${text(line)}`);
  }
  if (rows.length === 0) return '';
  const found = await rowsAboveGaps(job, file.path, file.layout, options.nullValue);
  // If the two reads disagree, the rows go first in their file, where they can undo nothing of it.
  const above = found.length === rows.length ? found : [];
  return rows.map((row, i) => `(${file.index}, ${above[i] ?? 0}, ${row})`).join();
}

/** Files that agree in this are read by one scan. */
export function arrangementOf({ layout, columns }: CsvFile): string {
  return JSON.stringify([layout, columns]);
}

function scan(
  { layout, columns }: CsvFile,
  files: readonly CsvFile[],
  options: FileOptions,
  plain: readonly (DataType | undefined)[] = [],
  ...more: string[]
) {
  const raw = columns.map((_, i) => `f${i}`);
  const marked = raw.map((cell) =>
    options.nullValue ? `nullif(${cell}, ${text(options.nullValue)})` : cell,
  );
  const unpadded = (cell: string) => `CASE WHEN ${cell} = '' OR ltrim(${cell}) <> '' THEN ltrim(${cell}) END`;
  const cells = layout.padded ? marked.map(unpadded) : marked;
  const asText = (each: readonly string[]) => each.map((cell, i) => (plain[i] ? `${cell}::VARCHAR` : cell));
  const isData = `${holdsData(layout, asText(marked))} OR '' IN (${asText(raw).join(', ')})`;
  const firstPlain = raw.find((_, i) => plain[i]);
  const paths = files.map(({ path }) => path);
  const types = raw.map((_, i) => duckType(plain[i] ?? STRING));
  const settings = [
    `nullstr = [${[...new Set(['', options.nullValue ?? ''])].map(text).join(', ')}]`,
    `allow_quoted_nulls = ${!layout.hasEmptyText}`,
    ...more,
  ];
  return `SELECT [${files.map(({ index }) => index).join()}][file_index::BIGINT + 1] AS ${FILE},
      ${cells.map((cell, i) => `${cell} AS c${columns[i]}`).join(', ')}
    FROM read_csv(${csvArguments(paths, layout, types)}, ${settings.join(', ')})
    WHERE ${firstPlain ? `CASE WHEN ${firstPlain} IS NULL THEN ${isData} ELSE true END` : isData}`;
}

async function describe(file: CsvFile, offset: number, kind: string, line: string): Promise<string> {
  const { separator, quote, escape, width } = file.layout;
  if (kind === 'INVALID ENCODING') throw wrongEncoding(file.location, 'utf-8', await lineAt(file, offset));
  if (kind.endsWith('COLUMNS')) {
    const cells = splitRows(line, separator, quote, escape)[0]?.cells.length;
    return `it has ${cells} ${cells === 1 ? 'cell' : 'cells'}, not ${width} (${line.slice(0, 80)})`;
  }
  // These can swallow the rows that follow, so they cannot be set aside as one bad record.
  const message =
    kind === 'UNQUOTED VALUE' ? 'A quote is not closed where its cell ends.' : 'A row is over 2 MB long.';
  throw new HeadpondError('bad-data', message, {
    place: { file: file.location, line: await lineAt(file, offset) },
    hint: `Write a quote inside a cell as "", or pass escape => '\\\\' or quote => ''.`,
  });
}

function isBlank(line: string, { separator, quote, hasEmptyText }: CsvLayout): boolean {
  return (
    line
      .replaceAll(separator, '')
      .replaceAll(hasEmptyText ? '' : quote + quote, '')
      .replaceAll('\x1a', '')
      .trim() === ''
  );
}

async function lineAt(file: CsvFile, offset: number): Promise<number> {
  const ending = file.head.includes('\r\n') ? 2 : 1;
  let end = 0;
  let last = 1;
  for await (const [line, bytes] of linesOf(file)) {
    end += bytes.length + ending;
    last = line;
    if (end > offset) break;
  }
  return last;
}

/** The line on which a row of data starts. */
async function lineOfRow(file: CsvFile, before: number): Promise<number | undefined> {
  const { layout } = file;
  let [skip, left, inQuotes] = [layout.skip, before, false];
  for await (const [line, bytes] of linesOf(file)) {
    const content = bytes.toString();
    if (!inQuotes && skip-- <= 0 && !isBlank(content, layout) && left-- === 0) return line;
    const quotes = layout.quote
      ? content.replaceAll(layout.escape + layout.quote, '').split(layout.quote)
      : [''];
    if (quotes.length % 2 === 0) inQuotes = !inQuotes;
  }
  return undefined;
}
