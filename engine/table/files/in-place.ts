import { sameName } from '../../core/schema.ts';
import { isNested, type Schema } from '../../core/types.ts';
import type { Duck } from '../../duck/duck.ts';
import { ROW_NUMBER } from '../../duck/parquet.ts';
import { ident } from '../../duck/quote.ts';
import { typedNull } from '../../duck/types.ts';
import type { ChangeSet } from '../change-set.ts';

/** A smaller file is encoded again in less time than patching it takes to plan. */
export const WORTH_PATCHING = 2 ** 20;

/** Updates of some of a file's columns, after which its rows keep their places. */
export interface InPlace {
  readonly schema: Schema;
  /** None is nested, since DuckDB moves a row whose nested value it updates. */
  readonly assigned: readonly string[];
  /** A SELECT of all of the file's rows, in order. */
  readonly stored: string;
  /** A SELECT of the updated rows, with ROW_NUMBER. */
  readonly changes: string;
}

/** The only columns that an UPDATE changes, unless one is nested. */
export function assignedColumns({ operation, schema, assigned = [] }: ChangeSet): string[] | undefined {
  const columns = schema.filter(({ name }) => assigned.some(([first = '']) => sameName(first, name)));
  const isKnown = operation === 'update' && columns.length > 0 && !columns.some(({ type }) => isNested(type));
  return isKnown ? columns.map(({ name }) => name) : undefined;
}

/**
 * Works out the assigned columns' new values, and gives a way to select a span of rows in order, with nulls in the
 * other columns. Updating a copy takes a quarter of the time of a join and a sort.
 */
export async function updatedColumns(duck: Duck, { schema, assigned, stored, changes }: InPlace) {
  const copy = await duck.table(
    `SELECT ${assigned.map((name, i) => `${ident(name)} AS v${i}`).join()} FROM (${stored})`,
  );
  await duck.run(`UPDATE ${copy.name} c SET ${assigned.map((name, i) => `v${i} = e.${ident(name)}`).join()}
    FROM (${changes}) e WHERE c.rowid = e.${ROW_NUMBER}`);
  const columns = schema.map(({ name, type }) => {
    const place = assigned.indexOf(name);
    return `${place < 0 ? typedNull(type) : `v${place}`} AS ${ident(name)}`;
  });
  return {
    between: (first: number, last: number) =>
      `SELECT ${columns.join(', ')} FROM ${copy.name} c WHERE c.rowid BETWEEN ${first} AND ${last}`,
    release: () => duck.drop(copy),
  };
}
