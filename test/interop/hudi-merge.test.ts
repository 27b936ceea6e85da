import { expect, test } from 'vitest';
import { tempFolder } from '../support/job.ts';
import { testWorkspace } from '../support/workspace.ts';
import { sparkSession } from './support/engines.ts';

const UPDATE = 'WHEN MATCHED THEN UPDATE SET ts = s.ts, v = s.v';
const INSERT = 'WHEN NOT MATCHED THEN INSERT (ts, v, p) VALUES (s.ts, s.v, s.p)';
const payload = (name) => `, payloadClass = 'org.apache.hudi.common.model.${name}AvroPayload'`;

test.for([
  ['cow', 9, INSERT],
  ['mor', 6, INSERT],
  ['cow', 6, UPDATE],
  ['mor', 6, UPDATE],
  ['mor', 8, UPDATE],
  ['mor', 9, UPDATE],
  ['mor', 9, UPDATE, `, 'hoodie.index.type' = 'GLOBAL_SIMPLE'`],
  [
    'mor',
    9,
    UPDATE,
    `, 'hoodie.index.type' = 'GLOBAL_SIMPLE', 'hoodie.simple.index.update.partition.path' = 'false'`,
  ],
  ['mor', 9, UPDATE, `, 'hoodie.spark.sql.merge.into.partial.updates' = 'false'`],
  ['mor', 8, UPDATE, payload('PartialUpdate')],
  ['mor', 9, UPDATE, payload('PartialUpdate')],
  ['mor', 9, UPDATE, payload('OverwriteNonDefaultsWithLatest')],
  ['mor', 9, UPDATE, payload('OverwriteWithLatest')],
])(
  'a MERGE that leaves out the key ends as on Spark: %s %s %s %s',
  async ([type, version, clause, more = '']) => {
    const outcome = async (run) => {
      const name = `t${crypto.randomUUID().slice(0, 8)}`;
      await run('SET hoodie.metadata.enable = false');
      await run(`SET hoodie.write.table.version = ${version}`);
      await run(`CREATE TABLE ${name} (id INT, ts INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) LOCATION '${await tempFolder()}/t'
      TBLPROPERTIES (type = '${type}', primaryKey = 'id', preCombineField = 'ts'${more})`);
      await run(`INSERT INTO ${name} VALUES (1, 1, 'a', 'x')`);
      // With a global index that leaves rows in place, Spark fails only once it writes.
      return run(
        `MERGE INTO ${name} t USING (SELECT 1 AS id, 2 AS ts, 'b' AS v, 'x' AS p) s ON t.id = s.id ${clause}`,
      ).then(
        () => run(`SELECT id, ts, v FROM ${name}`),
        ({ message }) => (/record key|Failed to upsert/.test(message) ? 'refused' : message),
      );
    };
    const spark = sparkSession('hudi');
    expect(await outcome((await testWorkspace()).sql)).toEqual(await outcome((text) => spark.sql(text)));
  },
);

test('a MERGE judges each stored copy of a key by itself, as on Spark', async () => {
  const outcome = async (run) => {
    const name = `t${crypto.randomUUID().slice(0, 8)}`;
    await run('SET hoodie.metadata.enable = false');
    await run('SET hoodie.write.table.version = 6');
    await run(`CREATE TABLE ${name} USING hudi LOCATION '${await tempFolder()}/t'
      TBLPROPERTIES (primaryKey = 'id', preCombineField = 'ts') AS SELECT * FROM VALUES (1, 1, 'a'), (1, 1, 'b') r(id, ts, v)`);
    await run(`MERGE INTO ${name} t USING (SELECT 1 AS id, 2 AS ts, 'c' AS v) s ON t.id = s.id
      WHEN MATCHED AND t.v = 'a' THEN UPDATE SET *`);
    return run(`SELECT id, ts, v FROM ${name} ORDER BY v`);
  };
  const spark = sparkSession('hudi');
  expect(await outcome((await testWorkspace()).sql)).toEqual(await outcome((text) => spark.sql(text)));
});
