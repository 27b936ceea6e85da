import { expect } from 'vitest';
import { columnList, text } from '../../../engine/duck/quote.ts';
import { testJob } from '../../support/job.ts';

/** Two Parquet files hold the same rows, in any order of rows and columns. Resolves to how many. */
export async function expectSameRows(actualFile: string, expectedFile: string) {
  const { duck } = await testJob();
  const [actual, expected] = [actualFile, expectedFile].map(
    (file) => `read_parquet(${text(file)}, hive_partitioning = false)`,
  );
  const columns = await duck.describe(`FROM ${expected}`);
  const names = (schema: typeof columns) => schema.map(({ name }) => name).sort();
  expect(names(await duck.describe(`FROM ${actual}`))).toEqual(names(columns));

  const only = (a: string, b: string) =>
    duck.rows(`SELECT CAST(r AS VARCHAR) AS row FROM (
      SELECT ${columnList(columns)} FROM ${a} EXCEPT ALL SELECT ${columnList(columns)} FROM ${b}) r LIMIT 5`);
  expect({ extra: await only(actual, expected), missing: await only(expected, actual) }).toEqual({
    extra: [],
    missing: [],
  });
  return Number((await duck.row(`SELECT count(*) AS n FROM ${expected}`)).n);
}
