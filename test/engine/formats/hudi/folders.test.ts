import { expect, test } from 'vitest';
import { localStorage } from '../../../../engine/storage/local.ts';
import { testWorkspace } from '../../../support/workspace.ts';

const CREATE = `CREATE TABLE t (id INT, a STRING, b STRING) USING hudi PARTITIONED BY (a, b) TBLPROPERTIES (primaryKey = 'id');
  INSERT INTO t VALUES (1, 'eu', 'x')`;

test.for([
  [`(2, 'EU', 'y')`, 'a=eu and a=EU'],
  [`(2, 'eu', 'X')`, 'a=eu/b=x and a=eu/b=X'],
  [`(2, 'US', 'x'), (3, 'us', 'x')`, 'a=US and a=us'],
])('where case is ignored, %s is refused', async ([rows, names]) => {
  const stat = (location: string) =>
    localStorage.stat(location.replace(/\.HOODIE.*/, (end) => end.toLowerCase()));
  const { sql, tuples } = await testWorkspace({ storage: { ...localStorage, stat } });
  await sql(CREATE);
  await expect(sql(`INSERT INTO t VALUES ${rows}`)).rejects.toThrow(
    `The partitions ${names} would share one folder`,
  );
  await sql(`INSERT INTO t VALUES (4, 'eu', 'x'), (5, 'eu', 'y')`);
  expect(await tuples('SELECT id FROM t ORDER BY id')).toEqual([[1], [4], [5]]);
});

test.runIf(process.platform === 'linux')('elsewhere the two spellings are two partitions', async () => {
  const { sql, tuples } = await testWorkspace();
  await sql(`${CREATE}; INSERT INTO t VALUES (1, 'EU', 'x')`);
  expect(await tuples('SELECT a FROM t ORDER BY a')).toEqual([['EU'], ['eu']]);
});
