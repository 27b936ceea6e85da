import { HeadpondError } from '../../../engine/core/errors.ts';
import type { EventTable } from '../../../engine/lab/notebook/events.ts';
import type { Row, Value } from '../../../engine/lab/notebook/pipe-table.ts';
import { isOperationName } from '../../../engine/lab/preview/operations.ts';
import { appended, pastedOver, type Place, withColumns } from './edits.ts';

const CELL = /(?:"((?:[^"]|"")*)"(?=[\t\r\n]|$)|([^\t\r\n]*))(\t|\r\n?|\n|$)/g;

/** What a spreadsheet copies: tabs between cells, and quotes around a cell that holds a tab or a line break. */
export function readClipboard(text: string): Row[] {
  const rows: Value[][] = [[]];
  for (const [, quoted, bare = '', end] of text.replace(/[\r\n]+$/, '').matchAll(CELL)) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? (/^(null)?$/i.test(bare) ? null : bare));
    if (end === '') break;
    if (end !== '\t') rows.push([]);
  }
  return rows;
}

/**
 * Rows under a header are added by column name, with any new columns. Whole rows without one are added as they
 * are. Anything smaller is written over the cells from `at` on.
 */
export function pasted(table: EventTable, rows: readonly Row[], at?: Place & { column: number }): EventTable {
  const [first = [], ...rest] = rows;
  const isEmpty = table.batches.flat().length === 0;
  const position = (name: Value) =>
    table.columns.findIndex((column) => column.name.toLowerCase() === name?.trim().toLowerCase());
  const namesOnly = first.every((name) => name !== null && /^[\p{L}_][\p{L}\w ]*$/u.test(name));
  const known = first.filter((name) => position(name) >= 0 || isOperationName(name ?? '')).length;
  if (rest.length > 0 && namesOnly && (known > 0 || isEmpty)) {
    const names = first.map((name) => name?.trim() ?? '');
    const fresh = names.flatMap((name, i) =>
      isEmpty || position(name) < 0 ? { name, type: typeOf(rest.map((row) => row[i] ?? null)) } : [],
    );
    const widened = withColumns(table, [
      ...(isEmpty ? [] : table.columns.map((column, from) => ({ ...column, from }))),
      ...fresh,
    ]);
    const sources = widened.columns.map((column) =>
      names.findIndex((name) => name.toLowerCase() === column.name.toLowerCase()),
    );
    return appended(
      widened,
      rest.map((row) => sources.map((i) => row[i] ?? null)),
    );
  }

  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const column = width === table.columns.length ? 0 : (at?.column ?? 0);
  if (column + width > table.columns.length) {
    throw new HeadpondError(
      'invalid',
      `The pasted rows have ${width} columns, and only ${table.columns.length - column} fit here.`,
      {
        hint: 'Copy the row of column names too, and the missing columns will be added.',
      },
    );
  }
  if (at && width < table.columns.length) return pastedOver(table, at, column, rows);
  return appended(
    table,
    rows.map((row) => table.columns.map((_, i) => row[i] ?? null)),
  );
}

/** A number with a leading zero is an identifier, and stays text. */
function typeOf(values: readonly Value[]): string {
  const given = values.filter((value) => value !== null);
  const all = (pattern: RegExp) => given.length > 0 && given.every((value) => pattern.test(value));
  if (all(/^-?(0|[1-9]\d{0,8})$/)) return 'INT';
  if (all(/^-?(0|[1-9]\d{0,17})$/)) return 'BIGINT';
  if (all(/^-?(0|[1-9]\d{0,17})(\.\d{1,18})?$/)) {
    return `DECIMAL(38,${given.reduce((scale, value) => Math.max(scale, value.split('.')[1]?.length ?? 0), 0)})`;
  }
  if (all(/^(true|false)$/i)) return 'BOOLEAN';
  if (all(/^\d{4}-\d\d-\d\d$/)) return 'DATE';
  return all(/^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d/) ? 'TIMESTAMP' : 'STRING';
}
