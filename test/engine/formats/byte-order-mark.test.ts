import { expect, test } from 'vitest';
import { TABLE_KINDS, testWorkspace, using } from '../../support/workspace.ts';

test.for(TABLE_KINDS)('%s: a key that starts with U+FEFF keeps it, and hides no other', async (kind) => {
  const { sql, tuples } = await testWorkspace();
  const apply = (events: string) =>
    sql(`APPLY CHANGES INTO t FROM (SELECT * FROM VALUES ${events} AS e(k, seq, op))
      KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, seq`);
  await sql(
    `CREATE TABLE t (k STRING, seq INT) ${using(kind, `primaryKey = 'k', preCombineField = 'seq', hoodie.parquet.small.file.limit = 0`)}`,
  );
  await apply(`('b', 1, 'U'), ('\uFEFFb', 1, 'U'), ('m', 1, 'U')`);
  await apply(`('z', 1, 'U')`);
  expect(await tuples(`SELECT k FROM t WHERE k >= 'm' ORDER BY k`)).toEqual([['m'], ['z'], ['\uFEFFb']]);
  await apply(`('m', 2, 'U'), ('\uFEFFb', 2, 'D')`);
  expect(await tuples('SELECT k, seq FROM t ORDER BY k')).toEqual([
    ['b', 1],
    ['m', 2],
    ['z', 1],
  ]);
});
