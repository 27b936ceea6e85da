import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testWorkspace } from '../../../support/workspace.ts';

const ROWS = 500_001;
const load = (
  key: string,
  { id = 'id', partitioning = '' } = {},
) => `CREATE TABLE t USING hudi ${partitioning}
  LOCATION 't' TBLPROPERTIES (${key && `primaryKey = '${key}', `}hoodie.parquet.max.file.size = '${2 ** 24}')
  AS SELECT ${id} AS id, CAST(id % 1000 - 500 AS DECIMAL(5,1)) AS price, sha2(string(id), 256) AS name,
    concat('shop ', id % 20) AS shop FROM range(${ROWS})`;

test.for([
  ['id', ''],
  ['name', ''],
  ['', ''],
  ['name', 'PARTITIONED BY (shop)'],
  ['', 'PARTITIONED BY (shop)'],
] as const)('a streamed load gives each row its file, key and number: %s %s', async ([key, partitioning]) => {
  const { sql, tuples, engine, folder } = await testWorkspace();
  await sql(load(key, { partitioning }));
  const duck = await engine.duckdb.connect();
  const paths = `'${folder}/t/**/*.parquet'`;
  const { files, ...stored } = await duck.row(`
    SELECT count(DISTINCT filename) AS files, count(DISTINCT _hoodie_commit_seqno) AS numbers, sum(price)::BIGINT AS total,
      bool_and(_hoodie_file_name = parse_filename(filename)) AS named,
      bool_and(_hoodie_partition_path = ${partitioning ? `'shop=' || shop` : `''`}) AS placed,
      bool_and(_hoodie_record_key = ${key ? `${key}::VARCHAR` : '_hoodie_commit_seqno'}) AS keyed
    FROM read_parquet(${paths}, hive_partitioning = false)`);
  expect(stored).toEqual({ numbers: BigInt(ROWS), total: -250_500n, named: true, placed: true, keyed: true });
  expect(files).toBeGreaterThan(1);
  const misnamed = `FROM parquet_metadata(${paths}) WHERE path_in_schema = '_hoodie_file_name'
    AND (stats_min_value, stats_max_value) <> (parse_filename(file_name), parse_filename(file_name))`;
  expect(await duck.rows(misnamed)).toEqual([]);
  await duck.close();
  expect(await tuples('SELECT count(*) FROM t')).toEqual([[BigInt(ROWS)]]);
});

test('a streamed load names its bad row, and leaves nothing', async () => {
  const { sql, folder } = await testWorkspace();
  await expect(sql(load('id', { id: 'nullif(id, 400000)' }))).rejects.toThrow(
    'The record key id is null or empty in row 400001.',
  );
  expect((await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.parquet'))).toEqual(
    [],
  );
});
