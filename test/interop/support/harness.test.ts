import { expect, onTestFinished, test } from 'vitest';
import { tempFolder } from '../../support/job.ts';
import { expectSameRows } from './compare.ts';
import { readWithRust, readWithSpark, sparkSession } from './engines.ts';
import { startPostgres } from './postgres.ts';

test.each(['delta', 'hudi'] as const)(
  'the judges agree on a %s table of their own, and see a wrong row',
  async (format) => {
    const location = `${await tempFolder()}/t`;
    const spark = sparkSession(format);
    await spark.sql(
      `CREATE TABLE t (id INT, name STRING) USING ${format} LOCATION '${location}' TBLPROPERTIES (primaryKey = 'id')`,
      `INSERT INTO t VALUES (1, 'a'), (2, NULL)`,
    );
    expect(await spark.sql('SELECT id, name FROM t ORDER BY id')).toEqual([
      { id: 1, name: 'a' },
      { id: 2, name: null },
    ]);
    const rows = await readWithSpark(format, location);
    expect(await expectSameRows(await readWithRust(format, location), rows)).toBe(2);
    await expect(expectSameRows(await spark.save(`SELECT id, 'a' AS name FROM t`), rows)).rejects.toThrow();
  },
);

test('PostgreSQL starts with logical decoding', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  expect(postgres.sql('SHOW wal_level').trim()).toBe('logical');
});
