import { appendFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testWorkspace } from '../../../support/workspace.ts';

// Tables that Headpond cannot write, made by changing the properties of ones that it can. A later line wins.

test('logs meet their rows by record key, whatever a key generator made it of', async () => {
  const { sql, tuples, folder } = await testWorkspace();
  await sql(`CREATE TABLE t (id INT, salt INT, seq INT) USING hudi LOCATION 't'
      TBLPROPERTIES (type = 'mor', primaryKey = 'id,salt', preCombineField = 'seq');
    INSERT INTO t VALUES (1, 2, 10), (2, 1, 10); INSERT INTO t VALUES (1, 2, 20)`);
  await appendFile(
    `${folder}/t/.hoodie/hoodie.properties`,
    '\nhoodie.table.recordkey.fields=id\nhoodie.table.keygenerator.class=com.example.Salted\n',
  );
  expect(await tuples('SELECT id, seq FROM t ORDER BY id')).toEqual([
    [1, 20],
    [2, 10],
  ]);
});

test('a dropped partition column that the folders do not give is refused, not null', async () => {
  const { sql, tuples, folder } = await testWorkspace();
  await sql(
    `CREATE TABLE t (id INT, p STRING) USING hudi PARTITIONED BY (p) LOCATION 't'; INSERT INTO t VALUES (1, 'x')`,
  );
  const set = (line: string) => appendFile(`${folder}/t/.hoodie/hoodie.properties`, `\n${line}\n`);
  await set('hoodie.datasource.write.drop.partition.columns=true\nhoodie.table.partition.fields=p,q');
  await expect(sql('SELECT q FROM t')).rejects.toThrow(/drops its partition column q/);
  expect(await tuples('SELECT id, p FROM t')).toEqual([[1, 'x']]);
});
