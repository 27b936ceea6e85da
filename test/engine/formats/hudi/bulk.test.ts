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

test.for([`primaryKey = 'id'`, `primaryKey = 'id,shop'`, `primaryKey = 'shop'`])(
  'a streamed load stores each partition value as an upsert does: %s',
  async (key) => {
    const { sql, tuples } = await testWorkspace();
    const blanks = key.includes('id') ? `, (5, '', 1), (6, NULL, 1), (7, NULL, NULL)` : '';
    const rows = `SELECT * FROM VALUES (1, 'a', 1), (2, "it's \\"ü\\"", 1), (3, '../x', 2), (4, 'a/b=c', 2)${blanks} v(id, shop, day)`;
    const table = (name: string) =>
      `CREATE TABLE ${name} USING hudi PARTITIONED BY (shop, day) TBLPROPERTIES (${key})`;
    await sql(`${table('loaded')} AS ${rows}; ${table('upserted')} AS ${rows} LIMIT 0;
      SET hoodie.spark.sql.insert.into.operation = upsert; INSERT INTO upserted ${rows}`);
    const stored = (name: string) =>
      tuples(`SELECT _hoodie_record_key, _hoodie_partition_path, id, shop, day FROM ${name} ORDER BY id`);
    expect(await stored('loaded')).toEqual(await stored('upserted'));
    expect(await tuples('SELECT id, shop, day FROM loaded ORDER BY id')).toEqual(await tuples(rows));
  },
);
