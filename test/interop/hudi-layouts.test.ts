import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { COLUMNS, create, engines, ROWS } from './hudi-engines.ts';

test.for([
  [9, ' [quick]'],
  [6, ''],
] as const)(
  'logs that Spark compacted into a log are read and written, in version %i%s',
  async ([version]) => {
    const { sql, spark, location, agreed } = await engines(version);
    await sql(`${create(COLUMNS, location, 'mor', version, `, hoodie.compact.inline = 'false'`)};
    INSERT INTO t VALUES (1, 1, 'a', 'x'), (2, 1, 'b', 'x'), (3, 1, 'c', 'x');
    INSERT INTO t VALUES (1, 2, 'a2', 'x'), (3, 2, 'c2', 'x'); DELETE FROM t WHERE id = 2`);
    await spark.sql(
      `CREATE TABLE t USING hudi LOCATION '${location}'`,
      'SET hoodie.log.compaction.inline = true',
      'SET hoodie.log.compaction.enable = true',
      'SET hoodie.log.compaction.blocks.threshold = 2',
      'SET hoodie.optimized.log.blocks.scan.enable = true',
      `INSERT INTO t VALUES (1, 3, 'a3', 'x')`,
    );
    expect((await readdir(`${location}/.hoodie`, { recursive: true })).join()).toContain('.logcompaction.');
    expect(await agreed(ROWS, { rust: false })).toEqual([
      [1, 3, 'a3', 'x'],
      [3, 2, 'c2', 'x'],
    ]);

    const after = [
      [1, 3, 'a3', 'x'],
      [3, 3, 'c3', 'x'],
    ];
    await sql(`INSERT INTO t VALUES (3, 3, 'c3', 'x')`);
    expect(await agreed(ROWS, { rust: false })).toEqual(after);
    await sql(`CALL run_compaction(op => 'run', table => 't')`);
    expect(await agreed(ROWS)).toEqual(after);
  },
);

test.for([
  [9, ' [quick]'],
  [6, ''],
] as const)('dropped partition columns are read, and not written, in version %i%s', async ([version]) => {
  const { sql, spark, location, engine, agreed } = await engines(version);
  const options = {
    'hoodie.table.name': 't',
    'hoodie.datasource.write.recordkey.field': 'id,v',
    'hoodie.datasource.write.precombine.field': 'seq',
    'hoodie.datasource.write.partitionpath.field': 'day,p',
    'hoodie.datasource.write.hive_style_partitioning': String(version === 9),
    'hoodie.datasource.write.drop.partition.columns': 'true',
    'hoodie.write.table.version': String(version),
    'hoodie.metadata.enable': 'false',
  };
  for (const rows of [
    `(1, 1, 'a', DATE'2024-02-29', 'x'), (2, 1, 'b', DATE'2024-03-01', 'y z')`,
    `(1, 2, 'a', DATE'2024-02-29', 'x')`,
  ]) {
    await spark.python(
      'spark.sql(args[0]).write.format("hudi").options(**args[1]).mode("append").save(args[2])',
      [`SELECT * FROM VALUES ${rows} r(id, seq, v, day, p)`, options, location],
    );
  }
  const duck = await engine.duckdb.connect();
  const stored = await duck.describe(
    `FROM read_parquet('${location}/*/*/*.parquet', hive_partitioning = false)`,
  );
  await duck.close();
  expect(stored.map(({ name }) => name)).not.toContain('p');

  await sql(`CREATE TABLE t USING hudi LOCATION '${location}'`);
  expect(await agreed('SELECT id, seq, string(day) AS day, p FROM t ORDER BY id', { rust: false })).toEqual([
    [1, 2, '2024-02-29', 'x'],
    [2, 1, '2024-03-01', 'y z'],
  ]);
  expect(await sql(`SELECT id FROM t WHERE day > '2024-02-29'`)).toEqual([{ id: 2 }]);
  await expect(sql('DELETE FROM t WHERE id = 1')).rejects.toThrow(/drops its partition columns/);
});

test('a streamed load is read by both, and rewritten by Spark', async () => {
  const { sql, spark, location, attach, agreed } = await engines(6);
  await sql(`CREATE TABLE t USING hudi LOCATION '${location}'
    TBLPROPERTIES (primaryKey = 'id', preCombineField = 'seq')
    AS SELECT id, 1 AS seq, CAST(id % 1000 AS DECIMAL(12,2)) AS price FROM range(600000)`);
  const totals = 'SELECT string(count(*)) AS n, string(sum(price)) AS total FROM t';
  expect(await agreed(totals)).toEqual([['600000', '299700000.00']]);
  await attach();
  await spark.sql('INSERT INTO t VALUES (0, 2, 0.5)');
  expect(await agreed(totals)).toEqual([['600000', '299700000.50']]);
  expect(
    await spark.sql(`SELECT count(*) AS n FROM t WHERE NOT endswith(input_file_name(), _hoodie_file_name)`),
  ).toEqual([{ n: 0 }]);
});

test.for(['snappy', 'gzip', 'zstd'])(
  'filled, joined and patched columns are read by both, and rewritten by Spark: %s',
  async (codec) => {
    const { sql, spark, location, attach, agreed } = await engines(6);
    const rows = (from: number, to: number) => `SELECT md5(string(id)) AS id, 1 AS seq, id AS n,
      CASE WHEN id % 100 < 90 THEN 'large' WHEN id % 100 < 99 THEN concat('p', id % 13) END AS p FROM range(${from}, ${to})`;
    await sql(`CREATE TABLE t USING hudi PARTITIONED BY (p) LOCATION '${location}'
      TBLPROPERTIES (primaryKey = 'id', preCombineField = 'seq', hoodie.parquet.compression.codec = '${codec}')
      AS ${rows(0, 40_000)};
      SET hoodie.spark.sql.insert.into.operation = bulk_insert; INSERT INTO t ${rows(40_000, 80_000)};
      CALL run_clustering(table => 't', selected_partitions => 'p=large'); UPDATE t SET n = -n WHERE n < 3`);
    const totals = 'SELECT string(sum(n)) AS total, string(count(p)) AS placed FROM t';
    const labels = `SELECT string(count(DISTINCT _hoodie_commit_seqno)) AS numbers, string(count_if(_hoodie_record_key = id)) AS keyed,
      string(sum(crc32(concat(id, _hoodie_commit_seqno, _hoodie_partition_path, _hoodie_file_name)))) AS digest FROM t`;
    const expectTotal = async (total: string) => {
      expect(await agreed(totals)).toEqual([[total, '79200']]);
      expect(await agreed(labels, { rust: false })).toEqual([['80000', '80000', expect.any(String)]]);
    };
    await expectTotal('3199959994');
    await attach();
    await spark.sql('UPDATE t SET n = n + 1 WHERE n BETWEEN 100 AND 199');
    await expectTotal('3199960094');
  },
);

test('[quick] a file with copied row groups is read by both, and rewritten by Spark', async () => {
  const { sql, spark, location, attach, agreed } = await engines(6);
  await sql(`CREATE TABLE t USING hudi LOCATION '${location}' TBLPROPERTIES (primaryKey = 'id', preCombineField = 'seq')
    AS SELECT id, 1 AS seq, CAST(id % 1000 AS DECIMAL(12,2)) AS price FROM range(300000);
    UPDATE t SET price = -0.25 WHERE id = 0; DELETE FROM t WHERE id = 200999; INSERT INTO t VALUES (300000, 1, 7)`);
  const totals = 'SELECT string(count(*)) AS n, string(sum(price)) AS total FROM t';
  expect(await agreed(totals)).toEqual([['300000', '149849007.75']]);
  await attach();
  expect(
    await spark.sql(`SELECT count(*) AS n FROM t WHERE NOT endswith(input_file_name(), _hoodie_file_name)`),
  ).toEqual([{ n: 0 }]);
  await spark.sql('INSERT INTO t VALUES (1, 2, 0.5)');
  expect(await agreed(totals)).toEqual([['300000', '149849007.25']]);
});

test.for([6, 9])(
  'Spark reads what is written and restored under a pending compaction, version %i',
  async (version) => {
    const { sql, location, agreed } = await engines(version);
    const rows = () => agreed('SELECT id, seq FROM t ORDER BY id', { rust: false });
    // A falling ordering value makes APPLY CHANGES rewrite the slice.
    await sql(`CREATE TABLE t (id INT, seq INT) USING hudi LOCATION '${location}' TBLPROPERTIES (type = 'mor',
      primaryKey = 'id', preCombineField = 'seq', hoodie.write.table.version = '${version}',
      hoodie.compact.inline = 'false', hoodie.parquet.small.file.limit = '0');
    INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 1); INSERT INTO t VALUES (1, 2), (2, 2);
    CALL run_compaction(op => 'schedule', table => 't');
    APPLY CHANGES INTO t FROM (SELECT 1 AS id, 0 AS seq, 1 AS n) KEYS (id) SEQUENCE BY n COLUMNS id, seq;
    UPDATE t SET seq = 3`);
    const expected = [
      [1, 3],
      [2, 3],
    ];
    expect(await rows()).toEqual(expected);
    await sql(`CALL create_savepoint('t'); UPDATE t SET seq = 4; CALL rollback_to_savepoint('t')`);
    expect(await rows()).toEqual(expected);
    await sql(`CALL run_compaction(op => 'execute', table => 't')`);
    expect(await rows()).toEqual(expected);
  },
);
