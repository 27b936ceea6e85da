import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { testWorkspace } from '../../support/workspace.ts';

test('a script that does not parse runs nothing, and a later error keeps what came before', async () => {
  const { sql, tuples } = await testWorkspace();
  await expect(sql('CREATE DATABASE a; SELECT FROM')).rejects.toMatchObject({ code: 'syntax' });
  await expect(sql('CREATE DATABASE b;\nSELECT * FROM nowhere; CREATE DATABASE c')).rejects.toMatchObject({
    code: 'not-found',
    place: { line: 2, column: 15 },
  });
  expect(await tuples('SHOW DATABASES')).toEqual([['b'], ['default']]);
});

test('a statement can be cancelled, and the session goes on', async () => {
  const { session, tuples } = await testWorkspace();
  const stop = new AbortController();
  const script = 'CREATE TABLE big USING delta AS SELECT sum(id % 7) AS n FROM range(100000000000)';
  const running = session
    .run(script, { signal: stop.signal, onProgress: () => setTimeout(() => stop.abort(), 50) })
    .next();
  await expect(running).rejects.toMatchObject({ code: 'cancelled' });
  expect(await tuples('CREATE TABLE big USING delta AS SELECT 1 AS n; SELECT n FROM big')).toEqual([[1]]);
});

describe('names', () => {
  test('USE sets the database, and case never matters', async () => {
    const { sql, tuples } = await testWorkspace();
    await sql('CREATE DATABASE Shop; USE SHOP; CREATE TABLE Orders AS SELECT 1 AS Id; USE default');
    expect(await tuples('SELECT shop.orders.ID FROM spark_catalog.shop.ORDERS')).toEqual([[1]]);
    await expect(sql('SELECT * FROM orders')).rejects.toMatchObject({ hint: 'Did you mean shop.orders?' });
    expect(await tuples("SHOW TABLES IN shop LIKE 'x|o*s'")).toEqual([['shop', 'orders', false]]);
    expect(await tuples("SHOW TABLES IN shop LIKE 'orders*s'")).toEqual([]);
  });

  test.for([
    ['CREATE TABLE `../up` (a INT)', /cannot be the name/],
    ['CREATE DATABASE `a/b`', /cannot be the name/],
    ['CREATE TABLE missing.t (a INT)', /no database named missing/],
    ['CREATE TABLE t (a INT, A INT)', /used twice/],
    ['CREATE TABLE t AS SELECT NULL AS a', /cannot store the column a/],
    ['CREATE TABLE t (a INT) USING orc', /USING orc is not supported/],
    ['CREATE TABLE t (a INT); CREATE TABLE T (a INT)', /already exists/],
    [
      "CREATE TABLE t (a INT) USING hudi LOCATION 't' OPTIONS (primaryKey 'a'); REPLACE TABLE t (a INT)",
      /other columns, keys/,
    ],
    ['DROP DATABASE default', /cannot be dropped/],
    ['CREATE TEMP VIEW v AS SELECT 1; DELETE FROM v', /v is a temporary view/],
    ['SELECT * FROM delta.`/no/such/table`', /no delta table at/],
    ['CREATE TABLE t (a INT); SELECT * FROM STREAM t', /only in a pipeline/],
    ['CALL constructor()', /procedure constructor is not supported/],
  ] as const)('%s is refused', async ([script, message]) => {
    await expect((await testWorkspace()).sql(script)).rejects.toThrow(message);
  });

  test('AS SELECT goes round the files that a crashed one left', async () => {
    const { tuples } = await testWorkspace();
    const left = 'delta.`warehouse/t`';
    expect(
      await tuples(`CREATE TABLE ${left} AS SELECT 1 AS a; CREATE TABLE t AS SELECT 2 AS a; TABLE t`),
    ).toEqual([[2]]);
    expect(await tuples(`DROP TABLE t; TABLE ${left}`)).toEqual([[1]]);
  });

  test('dropping a database takes CASCADE, and deletes only files that are its own', async () => {
    const { sql, folder } = await testWorkspace();
    await sql(`
      CREATE DATABASE d; CREATE TABLE d.own (a INT); CREATE TABLE d.shared (a INT); CREATE TABLE d.outside (a INT) LOCATION 'outside';
      CREATE TABLE borrower LOCATION 'warehouse/d.db/shared'`);
    await expect(sql('DROP DATABASE d')).rejects.toThrow('still holds outside, own, shared');
    await sql('DROP DATABASE d CASCADE');
    const kept = ['warehouse/d.db/own', 'warehouse/d.db/shared', 'outside'].map((path) =>
      existsSync(`${folder}/${path}`),
    );
    expect(kept).toEqual([false, true, true]);
  });
});

describe('views', () => {
  test('a view follows its table, and a stored one outlives the session', async () => {
    const { sql, tuples, folder } = await testWorkspace();
    await sql(`
      CREATE DATABASE d; USE d; CREATE TABLE t (a INT);
      CREATE VIEW kept (twice) AS SELECT a * 2 FROM t; CREATE TEMP VIEW fleeting AS SELECT twice + 1 AS n FROM kept;
      INSERT INTO t VALUES (5); USE default`);
    expect(await tuples('SELECT n FROM fleeting')).toEqual([[11]]);
    const later = await testWorkspace({ folder });
    expect(await later.sql('CREATE TEMP VIEW t AS SELECT 0 AS a; SELECT * FROM d.kept')).toEqual([
      { twice: 10 },
    ]);
    expect(await later.tuples('SHOW VIEWS IN d')).toEqual([
      ['d', 'kept', false],
      ['', 't', true],
    ]);
  });

  test('a broken view is named, at the place where it is used', async () => {
    const { sql } = await testWorkspace();
    await sql('CREATE TABLE t (a INT); CREATE VIEW v AS SELECT a FROM t; DROP TABLE t');
    await expect(sql('SELECT *\nFROM v')).rejects.toMatchObject({
      message: 'In the view default.v: There is no table or view named default.t.',
      place: { line: 2, column: 6 },
    });
  });

  test('a view may not read itself, nor a stored one a temporary one', async () => {
    const { sql, tuples } = await testWorkspace();
    await sql('CREATE TEMP VIEW a AS SELECT 1 AS n; CREATE TEMP VIEW b AS SELECT * FROM a');
    await expect(sql('CREATE OR REPLACE TEMP VIEW a AS SELECT * FROM b')).rejects.toThrow(
      'a reads b reads a',
    );
    await expect(sql('CREATE VIEW c AS SELECT * FROM a')).rejects.toThrow('no table or view named default.a');
    expect(await tuples('TABLE b')).toEqual([[1]]);
  });

  test('files are read by path, or through a name with its own types', async () => {
    const { sql, tuples, folder } = await testWorkspace();
    await writeFile(`${folder}/rows.csv`, 'id,name\n1,a\n');
    expect(await sql('SELECT * FROM csv.`rows.csv`')).toEqual([{ id: 1n, name: 'a' }]);
    expect(
      await tuples(
        "CREATE TEMP VIEW v (id STRING, name STRING) USING csv OPTIONS (path 'rows.csv', header true); TABLE v",
      ),
    ).toEqual([['1', 'a']]);
    expect(await tuples("CREATE TABLE t USING csv LOCATION 'rows.csv'; SELECT name FROM t")).toEqual([['a']]);
    await sql('DROP TABLE t');
    expect(existsSync(`${folder}/rows.csv`)).toBe(true);
  });
});

describe('settings', () => {
  test.for([
    'spark.sql.catalog.spark_catalog = org.apache.spark.sql.hudi.catalog.HoodieCatalog',
    'spark.serializer = org.apache.spark.serializer.KryoSerializer',
    'spark.sql.shuffle.partitions = 8',
    'spark.sql.ansi.enabled = TRUE',
    'spark.databricks.delta.optimizeWrite.enabled = true',
    'hoodie.upsert.shuffle.parallelism = 2',
    'hive.exec.dynamic.partition.mode = nonstrict',
  ])('%s is accepted', async (setting) => {
    const [key, value] = setting.split(' = ');
    expect(await (await testWorkspace()).tuples(`SET ${setting}; SET ${key}`)).toEqual([[key, value]]);
  });

  test.for([
    'spark.sql.ansi.enabled = false',
    'spark.sql.caseSensitive = true',
    'spark.sql.legacy.timeParserPolicy = LEGACY',
    'spark.sql.session.timezone = UTC',
    'spark.sql.session.timeZone = Mars/Olympus',
    'spark.sql.sources.partitionOverwriteMode = sometimes',
    'hoodie.write.record.merge.custom.implementation.classes = com.example.Merger',
  ])('%s is refused', async (setting) => {
    await expect((await testWorkspace()).sql(`SET ${setting}`)).rejects.toThrow(/not supported|no time zone/);
  });

  test.for([
    ['Asia/Kolkata', '05:30'],
    ['-08:00', '16:00'],
    ['UTC+2', '02:00'],
  ])('the time zone can be %s', async ([zone, time]) => {
    const { tuples } = await testWorkspace();
    const clock = "SELECT date_format(timestamp_seconds(0), 'HH:mm')";
    expect(await tuples(`SET TIME ZONE '${zone}'; ${clock}`)).toEqual([[time]]);
    expect(await tuples(`RESET spark.sql.session.timeZone; ${clock}`)).toEqual([['00:00']]);
  });

  test('a Hudi setting may start with spark.', async () => {
    const { tuples } = await testWorkspace();
    expect(await tuples('SET spark.hoodie.index.type = BLOOM; SET hoodie.index.type')).toEqual([
      ['hoodie.index.type', 'BLOOM'],
    ]);
  });

  test('an S3 endpoint is not ignored silently', async () => {
    const { sql, warnings } = await testWorkspace();
    await sql('SET spark.hadoop.fs.s3a.endpoint = http://localhost:9000');
    expect(warnings).toMatchObject([{ hint: expect.stringContaining('AWS_ENDPOINT_URL') }]);
  });

  test('secrets are not shown', async () => {
    expect(
      JSON.stringify(await (await testWorkspace()).sql('SET fs.s3a.secret.key = hunter2; SET')),
    ).not.toContain('hunter2');
  });
});
