import { expect, test } from 'vitest';
import { leavesOf } from '../../../engine/merge/leaves.ts';
import { rowHash } from '../../../engine/merge/memory.ts';
import { testJob } from '../../support/job.ts';

test("a row's hash is that of its columns in turn, as stored memory has it", async () => {
  const { duck } = await testJob();
  const { name } = await duck.table(`
    SELECT i, if(i % 3 = 0, NULL, 'é' || i) AS s, [i, NULL] AS l, map([i], ['x']) AS m, i / 7 AS x, 1.5 AS d,
      NULL::DATE AS day FROM range(5000) t(i)`);
  const columns = await duck.describe(`FROM ${name}`);
  const shape = { key: [], sequence: [], absent: [], computed: [], ignoreNulls: false, tracked: undefined };
  const hash = rowHash({ ...shape, columns, leaves: leavesOf(columns) }, 'row');
  const rows = `SELECT t AS row, hash(0, i, s, l, m, x, d, day) >> 32 AS stored FROM ${name} t WHERE i % 2 = 0`;
  expect(await duck.count(`FROM (${rows}) WHERE ${hash} & 4294967295 = stored`)).toBe(2500);
});
