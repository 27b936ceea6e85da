import { expect, test } from 'vitest';
import { testWorkspace } from '../../../support/workspace.ts';

const rows = (from: number, to: number, more = '') =>
  `SELECT concat('k', id) AS id, CAST(id / 4 AS DECIMAL(9, 2)) AS price${more} FROM range(${from}, ${to})`;

test('clustering copies large row groups, encodes the rest again, and changes only the file name', async () => {
  const { sql, tuples, engine, folder } = await testWorkspace();
  await sql(`SET hoodie.parquet.small.file.limit = 0;
    CREATE TABLE t USING hudi LOCATION 't' TBLPROPERTIES (primaryKey = 'id') AS ${rows(0, 11_000)};
    ALTER TABLE t ADD COLUMN note INT;
    INSERT INTO t ${rows(11_000, 23_000, ', 1')};
    INSERT INTO t ${rows(23_000, 36_000, ', 2')};
    INSERT INTO t ${rows(36_000, 36_005, ', 3')}`);
  const digest = `SELECT count(*), count(DISTINCT _hoodie_commit_seqno), sum(price), sum(note),
    sum(crc32(concat_ws(',', _hoodie_commit_time, _hoodie_commit_seqno, _hoodie_record_key, id))) FROM t`;
  const before = await tuples(digest);
  await sql(`CALL run_clustering(table => 't')`);
  expect(await tuples(digest)).toEqual(before);

  const names = (await tuples('SELECT DISTINCT _hoodie_file_name FROM t')).flat();
  expect(names).toHaveLength(1);
  const duck = await engine.duckdb.connect();
  const groups = await duck.rows(`SELECT row_group_num_rows::INT AS rows
    FROM parquet_metadata('${folder}/t/${String(names[0])}') WHERE column_id = 0 ORDER BY 1`);
  await duck.close();
  expect(groups).toEqual([{ rows: 11_005 }, { rows: 12_000 }, { rows: 13_000 }]);
});
