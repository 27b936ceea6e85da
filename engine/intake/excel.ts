import { readFile, stat, writeFile } from 'node:fs/promises';
import { sum } from '../core/collections.ts';
import { HeadpondError } from '../core/errors.ts';
import type { Job } from '../table/job.ts';
import { TOTAL_LABEL } from './csv-doubts.ts';
import { readCsv } from './csv.ts';
import type { FileOptions } from './options.ts';
import type { FileRecords } from './records.ts';
import { openText, type TextFile } from './text-file.ts';

/** The library holds a whole workbook in memory, at some thirty times its size. */
const MAX_MEGABYTES = 50;
const MOST_SHOWN = 10;
const OLD_OR_LOCKED = 'd0cf11e0';

type Cell = string | boolean | Date | null;

/** A sheet is read as the CSV of its cells, so titles, headers and types are found in the same way. */
export async function readWorkbooks(
  job: Job,
  locations: readonly string[],
  options: FileOptions,
): Promise<FileRecords> {
  const texts: TextFile[] = [];
  for (const [i, path] of (await job.storage.localPaths(locations)).entries()) {
    const location = locations[i] ?? path;
    const csv = job.duck.scratchPath();
    await writeFile(csv, asCsv(await rowsOf(job, location, path, options.sheet)));
    texts.push(await openText(job, location, csv));
  }
  const records = await readCsv(job, texts, {
    ...options,
    separator: ',',
    quote: '"',
    escape: '"',
    decimal: '.',
  });
  const detected = records.detected.filter(({ option }) => option !== 'sep' && option !== 'decimal');
  return { ...records, detected };
}

async function rowsOf(
  job: Job,
  location: string,
  path: string,
  wanted: string | undefined,
): Promise<Cell[][]> {
  if ((await stat(path)).size > MAX_MEGABYTES * 1024 ** 2) {
    throw new HeadpondError('limit', `${location} is a workbook of over ${MAX_MEGABYTES} MB.`, {
      hint: 'Save its sheet as CSV.',
    });
  }
  const bytes = await readFile(path);
  const { default: readSheets } = await import('read-excel-file/node');
  // Excel writes 19.99 as 19.989999999999998. A whole number may have more digits than a double holds.
  const parseNumber = (text: string) => (/^-?\d+$/.test(text) ? text : String(Number(text)));
  const sheets = await readSheets(bytes, { trim: false, parseNumber }).catch((cause: unknown) => {
    const isOld = bytes.toString('hex', 0, 4) === OLD_OR_LOCKED;
    const what = isOld ? 'an .xls workbook, or has a password' : 'not an .xlsx workbook, or is damaged';
    throw new HeadpondError('bad-data', `${location} is ${what}.`, {
      hint: 'Save it as .xlsx without a password, or as CSV.',
      cause,
    });
  });
  const filled = sheets.filter(({ data }) => data.length > 0);
  const tables = filled.filter(({ data }) => isTable(data as Cell[][]));
  const [chosen, other] =
    wanted === undefined
      ? tables.length > 0
        ? tables
        : filled
      : sheets.filter(({ sheet }) => sheet.toLowerCase() === wanted.toLowerCase());
  if (chosen && !other) {
    if (wanted === undefined && filled.length > 1)
      job.warn({
        message: `Only the sheet '${chosen.sheet}' of ${location} holds a table, and only it is read.`,
      });
    const { totalRows } = await import('./excel-totals.ts');
    return withoutTotals(job, location, chosen.data as Cell[][], totalRows(bytes, chosen.sheet));
  }
  if (wanted === undefined && !chosen) return [];
  const names = sheets.map(({ sheet }) => `'${sheet}'`);
  const problem = wanted === undefined ? 'several sheets' : `no sheet '${wanted}'`;
  throw new HeadpondError('invalid', `${location} has ${problem}.`, {
    hint: `Choose one of ${names.join(', ')}, as in sheet => ${names[0]}.`,
  });
}

/** Totals become blank rows, so that the others keep their numbers. `known` are those that the workbook marks. */
function withoutTotals(job: Job, location: string, rows: Cell[][], known: readonly number[]): Cell[][] {
  const totals = new Set(known);
  if (totals.size === 0 && endsWithTypedTotal(rows)) totals.add(rows.length);
  if (totals.size === 0) return rows;
  const shown = [...totals].slice(0, MOST_SHOWN).join(', ') + (totals.size > MOST_SHOWN ? '…' : '');
  job.warn({ message: `Skipped as totals in ${location}: ${totals.size > 1 ? 'rows' : 'row'} ${shown}.` });
  return rows.map((row, i) => (totals.has(i + 1) ? row.map(() => null) : row));
}

/** A program's report has no formulas. Its last row is a total if it starts by saying so, and a column adds up to it. */
function endsWithTypedTotal(rows: readonly Cell[][]): boolean {
  const last = rows.at(-1) ?? [];
  if (!new RegExp(`^${TOTAL_LABEL}$`, 'i').test(String(last.find((cell) => cell !== null)))) return false;
  const numberOf = (cell: Cell | undefined) => (typeof cell === 'string' ? Number(cell) : NaN);
  return last.some((cell, column) => {
    const above = rows
      .slice(0, -1)
      .map((row) => numberOf(row[column]))
      .filter(Boolean);
    // The total may have been rounded to cents.
    return above.length > 1 && Math.abs(sum(above, (value) => value) - numberOf(cell)) < 0.01;
  });
}

/** As against a cover or a sheet of notes. */
function isTable(rows: readonly Cell[][]): boolean {
  return rows.filter((row) => row.filter((cell) => cell !== null).length > 1).length > 1;
}

function* asCsv(rows: readonly Cell[][]): Generator<string> {
  const ROWS_AT_ONCE = 1000;
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    const lines = rows.slice(start, start + ROWS_AT_ONCE).map((row) => `${row.map(textOf).join()}\n`);
    yield lines.join('');
  }
}

function textOf(cell: Cell): string {
  if (cell instanceof Date) return timeOf(cell);
  const text = String(cell ?? '');
  return /[",\r\n]|^\s/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Excel counts days in a double, so a whole second may come out a millisecond short. Day zero marks a time of day. */
function timeOf(date: Date): string {
  const rounded = new Date(date.getTime() + (date.getUTCMilliseconds() === 999 ? 1 : 0));
  return rounded.toISOString().replace(/^1899-12-3[01]T|(T00:00:00)?\.000Z$|Z$/g, '');
}
