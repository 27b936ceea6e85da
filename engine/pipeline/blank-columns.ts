import { findField } from '../core/schema.ts';
import type { Field, Schema } from '../core/types.ts';
import { ident } from '../duck/quote.ts';
import type { Job } from '../table/job.ts';

/** JSON's `null` and `[]` show no type, so a column of them is text until its first value comes. */
export function mayBeBlank({ type }: Field): boolean {
  return (type.kind === 'array' ? type.element : type).kind === 'string';
}

/** Those of `columns` that hold nothing but nulls and empty arrays in `rows`. */
export async function blankColumns(job: Job, rows: string, columns: Schema): Promise<Schema> {
  if (columns.length === 0) return [];
  const tests = columns.map(({ name, type }) =>
    type.kind === 'array' ? `coalesce(max(len(${ident(name)})), 0) = 0` : `count(${ident(name)}) = 0`,
  );
  const blank = await job.duck.value<boolean[]>(`SELECT [${tests.join(', ')}] FROM (${rows})`);
  return columns.filter((_, i) => blank[i]);
}

/** The names of a stream's columns that still have no type after these rows. */
export async function stillBlank(
  job: Job,
  rows: string,
  schema: Schema,
  known: Schema = [],
  blank: readonly string[] = [],
) {
  const open = schema.filter(
    (column) => mayBeBlank(column) && (blank.includes(column.name) || !findField(known, column.name)),
  );
  return (await blankColumns(job, rows, open)).map(({ name }) => name);
}
