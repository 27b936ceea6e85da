import { tableFromIPC } from 'apache-arrow';

/** Decimals, dates, times and binary come as the text to show, and nested values as JSON. */
export type Cell = null | boolean | number | bigint | string;

export function readCells(arrow: Uint8Array): Cell[][] {
  const table = tableFromIPC(arrow);
  const columns = table.schema.fields.map((_, i) => Array.from<Cell>(table.getChildAt(i) ?? []));
  return Array.from({ length: table.numRows }, (_, row) => columns.map((column) => column[row] ?? null));
}
