import { type Field, isNested, type Schema, STRING, typeName } from '../../core/types.ts';
import { raise } from '../../duck/errors.ts';
import { ident, text } from '../../duck/quote.ts';
import { emptyRelation, type Relation } from '../../duck/relation.ts';
import { duckType } from '../../duck/types.ts';
import { fittingOf } from '../../sql/fitting.ts';
import type { Job } from '../../table/job.ts';
import type { Row } from './pipe-table.ts';

/** Rows written as text, in the schema's types and their own order. A value that does not fit fails the query. */
export function typedRows(job: Job, schema: Schema, rows: readonly Row[]): Relation {
  if (rows.length === 0) return emptyRelation(schema);
  // One JSON constant is planned many times faster than a VALUES list.
  const source = `SELECT unnest(from_json(${text(JSON.stringify(rows))}, '[["VARCHAR"]]')) AS _hp_row`;
  const columns = schema.map(
    (column, i) => `${fromText(job, `_hp_row[${i + 1}]`, column)} AS ${ident(column.name)}`,
  );
  return { sql: `SELECT ${columns.join(', ')} FROM (${source})`, schema };
}

/** Reads what the grid shows: JSON for nested values, and `0x…` for bytes. */
function fromText(job: Job, sql: string, column: Field): string {
  const { name, type } = column;
  if (type.kind === 'binary') {
    return `CASE WHEN regexp_full_match(${sql}, '0x([0-9a-fA-F]{2})*') THEN from_hex(${sql}[3:]) ELSE encode(${sql}) END`;
  }
  if (!isNested(type)) return fittingOf(job).convert(sql, STRING, column);
  const why = `concat('The value ', ${sql}, ${text(` in the column ${name} is not JSON for ${typeName(type)}.`)})`;
  return `CASE WHEN ${sql} IS NULL OR json_valid(${sql}) THEN CAST(CAST(${sql} AS JSON) AS ${duckType(type)}) ELSE ${raise('bad-data', why)} END`;
}
