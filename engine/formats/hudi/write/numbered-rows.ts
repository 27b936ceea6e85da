import { findField } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import type { Duck, WorkingTable } from '../../../duck/duck.ts';

const STAND_IN = '_hp_rowid';

/** The column that numbers a working table's rows from 0. DuckDB's own is free, unless a user's column hides it. */
export function rowId(schema: Schema): string {
  return findField(schema, 'rowid') ? STAND_IN : 'rowid';
}

/** A working table whose `rowId` follows the query's order. */
export function numberedTable(duck: Duck, schema: Schema, sql: string): Promise<WorkingTable> {
  if (rowId(schema) !== STAND_IN) return duck.table(sql);
  return duck.table(
    `SELECT COLUMNS(lambda c: c <> '${STAND_IN}'), row_number() OVER () - 1 AS ${STAND_IN} FROM (${sql})`,
  );
}
