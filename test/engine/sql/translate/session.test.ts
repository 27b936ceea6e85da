import { expect, test } from 'vitest';
import { TABLE_KINDS, testWorkspace, using } from '../../../support/workspace.ts';

test('intervals are shown as Spark shows them', async () => {
  const { tuples } = await testWorkspace();
  const sql = `SELECT TIMESTAMP '2024-01-03 01:00:00.5' - TIMESTAMP '2024-01-01', INTERVAL -14 MONTHS, INTERVAL 1 DAY * NULL`;
  expect(await tuples(sql)).toEqual([
    [`INTERVAL '2 01:00:00.5' DAY TO SECOND`, `INTERVAL '-14' MONTH`, null],
  ]);
});

test.each(TABLE_KINDS)('skipping the files of a %s table loses no row', async (kind) => {
  const { sql, tuples } = await testWorkspace();
  await sql(`
    SET spark.sql.session.timeZone = America/New_York;
    CREATE TABLE t (id INT, price DECIMAL(5,2), seen TIMESTAMP, code STRING, day DATE) ${using(kind, `primaryKey = 'id'`)} PARTITIONED BY (day);
    INSERT INTO t VALUES (1, 1.5, TIMESTAMP '2024-01-01 23:00:00', '9', DATE '2024-01-01'),
      (2, 2.5, TIMESTAMP '2024-01-02 01:00:00', '10', DATE '2024-01-02'), (3, NULL, NULL, NULL, DATE '2024-01-03')`);
  const cases = {
    [`day = '2024-1-2'`]: [2],
    [`day < TIMESTAMP '2024-01-02 00:00:01'`]: [1, 2],
    [`seen < '2024-01-02'`]: [1],
    [`seen >= DATE '2024-01-02'`]: [2],
    'price > 1.499 AND price < 2': [1],
    'id IN (NULL, 3, 5000000000)': [3],
    'id < 1.5': [1],
    'code > 9': [2],
    'id = NULL': [],
  };
  for (const [where, ids] of Object.entries(cases)) {
    expect((await tuples(`SELECT id FROM t WHERE ${where} ORDER BY id`)).flat(), where).toEqual(ids);
  }
});
