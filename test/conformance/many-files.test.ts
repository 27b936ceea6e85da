import { expect, test } from 'vitest';
import { hasRecordKey, TABLE_KINDS, testWorkspace, using } from '../support/workspace.ts';

const rows = (count: number, seq: number, shop: string) =>
  `SELECT id, ${seq} AS seq, CAST(id / 4 AS DECIMAL(9, 2)) AS price, concat("it's/", ${shop}) AS shop FROM range(${count})`;

test.for(TABLE_KINDS)('%s: files that share a query hold the rows of their own partitions', async (kind) => {
  const { sql, tuples } = await testWorkspace();
  // Shop 3 loses every row, a seventh of the rows move, and twenty shops are new.
  const events = `SELECT *, id % 30 = 3 AS is_gone FROM (${rows(400, 2, 'if(id % 7 = 0, id % 50, id % 30)')})`;
  await sql(`
    CREATE TABLE t ${using(kind, "primaryKey = 'id', preCombineField = 'seq'")} PARTITIONED BY (shop)
    AS ${rows(300, 1, 'id % 30')};
    APPLY CHANGES INTO t FROM (${events} WHERE id % 4 <> 0 OR id % 30 = 3)
    KEYS (id) APPLY AS DELETE WHEN is_gone SEQUENCE BY seq COLUMNS * EXCEPT (is_gone)`);

  const expected = Array.from({ length: 400 }, (_, id) => {
    if (id % 30 === 3) return [];
    if (id % 4 === 0) return id < 300 ? [[id, 1, id / 4, `it's/${id % 30}`]] : [];
    return [[id, 2, id / 4, `it's/${id % 7 === 0 ? id % 50 : id % 30}`]];
  }).flat();
  expect(await tuples('SELECT int(id), seq, double(price), shop FROM t ORDER BY id')).toEqual(expected);
  if (!hasRecordKey(kind)) return;
  const labels = await tuples(
    'SELECT count(DISTINCT _hoodie_commit_seqno), count(DISTINCT _hoodie_partition_path, shop), count(DISTINCT shop) FROM t',
  );
  expect(labels.flat().map(Number)).toEqual([
    expected.length,
    ...Array(2).fill(new Set(expected.map((row) => row[3])).size),
  ]);
});

test.for(TABLE_KINDS)('%s: each of many hundred files keeps its partition through a change', async (kind) => {
  const { sql, tuples } = await testWorkspace();
  await sql(`
    CREATE TABLE t ${using(kind, "primaryKey = 'id', preCombineField = 'seq'")} PARTITIONED BY (shop)
    AS ${rows(1040, 1, 'id % 520')};
    DELETE FROM t WHERE id >= 520`);
  const [counts] = await tuples(`SELECT count(*), count_if(shop = concat("it's/", id)) FROM t`);
  expect(counts?.map(Number)).toEqual([520, 520]);
});
