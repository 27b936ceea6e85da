import type { Schema } from '../../core/types.ts';
import { columnList } from '../../duck/quote.ts';
import { CARRIED, ID, jsonOfRow, PROBLEM } from '../../intake/records.ts';
import type { Job } from '../../table/job.ts';
import { type Input, numbered } from '../input.ts';

/** Rows that already have their types, as an input. `sql` may carry other columns beside them. */
export async function relationInput(job: Job, sql: string, schema: Schema, label: string): Promise<Input> {
  const { sql: rows } = await numbered(job, { sql, schema }, ID, 0);
  const json = jsonOfRow(schema);
  return {
    schema,
    sql: `SELECT ${columnList(schema)}, ${CARRIED}, NULL::VARCHAR AS ${PROBLEM} FROM (${rows})`,
    hidden: [],
    originals: `SELECT ${ID}, ${json} AS payload, encode(${json}) AS bytes FROM (${rows})`,
    placeOf: () => Promise.resolve({ file: label }),
  };
}

/** As `relationInput`, with no other columns. */
export function columnsInput(job: Job, sql: string, schema: Schema, label: string): Promise<Input> {
  return relationInput(job, `SELECT ${columnList(schema)} FROM (${sql})`, schema, label);
}
