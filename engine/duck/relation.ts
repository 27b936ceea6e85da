import type { Schema } from '../core/types.ts';
import type { Duck } from './duck.ts';
import { columnList, ident, text } from './quote.ts';
import { duckType, typedNull } from './types.ts';

/**
 * Rows that stay in DuckDB. `sql` is a SELECT whose columns have the schema's order and `duckType`s, and
 * its names too unless they repeat. Use it as `FROM (${relation.sql})`.
 */
export interface Relation {
  readonly sql: string;
  readonly schema: Schema;
  /** The rows are known to be few enough to fetch at once, and the query stays valid until its job ends. */
  readonly isFew?: boolean;
}

export function emptyRelation(schema: Schema): Relation {
  const columns = schema.map((f) => `${typedNull(f.type)} AS ${ident(f.name)}`);
  return { sql: `SELECT ${columns.join(', ') || 'NULL'} WHERE false`, schema };
}

/** Runs the rows into a working table, so that every later query sees the same ones. */
export async function materialized<T extends Relation>(duck: Duck, rows: T): Promise<T> {
  return { ...rows, sql: `SELECT * FROM ${(await duck.table(rows.sql)).name}` };
}

/** `condition` is DuckDB SQL over the rows' columns. */
export function rowsWhere<T extends Relation>(rows: T, condition: string): T {
  return { ...rows, sql: `SELECT * FROM (${rows.sql}) WHERE ${condition}` };
}

export type Scalar = string | number | bigint | boolean | Date | null | undefined;

/** A few rows that were worked out in JavaScript, such as a listing or a count. */
export function relationOf(schema: Schema, rows: readonly (readonly Scalar[])[]): Relation {
  if (rows.length === 0) return emptyRelation(schema);
  const values = rows.map((row) => `(${schema.map((_, i) => asText(row[i])).join(', ')})`);
  const columns = schema.map((f) => `CAST(${ident(f.name)} AS ${duckType(f.type)}) AS ${ident(f.name)}`);
  const sql = `SELECT ${columns.join(', ')} FROM (VALUES ${values.join(', ')}) v(${columnList(schema)})`;
  return { sql, schema, isFew: true };
}

function asText(value: Scalar): string {
  if (value == null) return 'NULL';
  return text(value instanceof Date ? value.toISOString() : String(value));
}
