import { expect, test } from 'vitest';
import { testWorkspace } from '../support/workspace.ts';
import { sparkSession } from './support/engines.ts';

test("Spark's bloom index finds the keys in files that we wrote and rewrote", async () => {
  const { sql, folder } = await testWorkspace();
  const keys = ['a', 'ab', 'abc', 'abcd', 'é', 'aé', 'abcé', '😀', '\uFFEE', 'k😀x'];
  const rows = (seq: number) => keys.map((key) => `('${key}', ${seq})`).join();
  await sql(`
    CREATE TABLE t (id STRING, seq INT) USING hudi LOCATION '${folder}/t'
    TBLPROPERTIES (primaryKey = 'id', preCombineField = 'seq', 'hoodie.index.type' = 'BLOOM');
    INSERT INTO t VALUES ${rows(1)};
    UPDATE t SET seq = 2 WHERE id = 'ab'`);

  const spark = sparkSession('hudi');
  await spark.python(
    `spark.sql(args[0]).write.format("hudi").options(**args[1]).mode("append").save(args[2])`,
    [
      `SELECT * FROM VALUES ${rows(3)} AS t(id, seq)`,
      {
        'hoodie.index.type': 'BLOOM',
        'hoodie.datasource.write.operation': 'upsert',
        'hoodie.metadata.enable': 'false',
        'hoodie.write.table.version': '6',
        'hoodie.write.auto.upgrade': 'false',
        // A key that the index missed then lands in a file of its own, as a duplicate.
        'hoodie.parquet.small.file.limit': '0',
      },
      `${folder}/t`,
    ],
  );
  expect(await sql('SELECT seq, count(*) AS n FROM t GROUP BY seq')).toEqual([
    { seq: 3, n: BigInt(keys.length) },
  ]);
});
