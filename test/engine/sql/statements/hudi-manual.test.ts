import { mkdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { text } from '../../../../engine/duck/quote.ts';
import { testWorkspace } from '../../../support/workspace.ts';

// The forms of statement in Hudi's quick start and its SQL DDL, DML and query pages.

test('the quick start: a table without keys', async () => {
  const { sql, tuples } = await testWorkspace();
  await sql(`
    CREATE TABLE loans (ts BIGINT, code STRING, reader STRING, fine DOUBLE, branch STRING) USING HUDI PARTITIONED BY (branch);
    INSERT INTO loans VALUES (100, 'l1', 'reader-1', 1.50, 'quay'), (101, 'l2', 'reader-2', 2.25 , 'quay'), (102, 'l3', 'reader-3', 4.00, 'mill');
    UPDATE loans SET fine = 3.0 WHERE reader = 'reader-2';
    CREATE TABLE extras (ts BIGINT, code STRING, reader STRING, fine DOUBLE, branch STRING) USING HUDI;
    INSERT INTO extras VALUES (103, 'l1', 'reader-1', -0.5, 'quay'), (104, 'l4', 'reader-4', 9.0, 'mill');
    MERGE INTO loans AS target USING extras AS source ON target.code = source.code
    WHEN MATCHED THEN UPDATE SET target.fine = target.fine + source.fine
    WHEN NOT MATCHED THEN INSERT *;
    DELETE FROM loans WHERE code = 'l3';`);
  const now = [
    ['l1', 1],
    ['l2', 3],
    ['l4', 9],
  ];
  expect(await tuples('SELECT code, fine FROM loans WHERE fine > 0.5 ORDER BY code')).toEqual(now);
  expect(
    await tuples(
      "SELECT code, fine FROM hudi_table_changes('loans', 'latest_state', 'earliest') ORDER BY code",
    ),
  ).toEqual(now);

  const [[instant]] = await tuples('SELECT min(_hoodie_commit_time) FROM loans');
  expect(await tuples(`SELECT count(*) FROM loans TIMESTAMP AS OF '${instant}'`)).toEqual([[3n]]);
  for (const time of ['2099-01-01 10:00:00.100', '2099-01-01']) {
    expect(await tuples(`SELECT code, fine FROM loans TIMESTAMP AS OF '${time}' ORDER BY code`)).toEqual(now);
  }
});

test('the DDL page', async () => {
  const { sql, tuples, engine, folder } = await testWorkspace();
  await mkdir(`${folder}/books`);
  const duck = await engine.duckdb.connect();
  await duck.run(
    `COPY (SELECT 1 AS id, 5::BIGINT AS ts, 'may' AS dt) TO ${text(`${folder}/books/a.parquet`)}`,
  );
  await duck.close();
  await sql(`
    set hoodie.insert.shuffle.parallelism = 4;
    set hoodie.parquet.small.file.limit=0;
    CREATE TABLE IF NOT EXISTS shelves (id BIGINT, title STRING, dt STRING, hh STRING) USING hudi
      TBLPROPERTIES (type = 'cow', primaryKey = 'id, title', hoodie.cleaner.fileversions.retained = '20', hoodie.keep.max.commits = '40')
      PARTITIONED BY (dt, hh);
    CREATE TABLE indexed (id STRING, n INT) USING hudi
      OPTIONS (primaryKey = 'id', hoodie.metadata.record.index.enable = 'true', -- an index that only speeds reads
        hoodie.datasource.write.payload.class = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload")
      LOCATION 'file://${folder}/indexed';
    CREATE TABLE again USING hudi LOCATION 'file://${folder}/indexed/';
    CREATE TABLE files USING parquet LOCATION 'file://${folder}/books/*.parquet';
    CREATE TABLE loaded USING hudi TBLPROPERTIES (type = 'cow', preCombineField = 'ts') PARTITIONED BY (dt) AS SELECT * FROM files;
    CREATE TABLE keyed USING hudi TBLPROPERTIES (primaryKey = 'id') PARTITIONED BY (dt) AS SELECT 1 AS id, 'b' AS title, 2024 AS dt;
    INSERT INTO shelves VALUES (1, 'a', '2024-05-01', '09'), (2, 'b', '2024-05-01', '10');
    ALTER TABLE shelves RENAME TO racks;
    ALTER TABLE racks ADD COLUMNS(remark STRING);
    ALTER TABLE racks SET TBLPROPERTIES ("note" = "don't move");
    ALTER TABLE racks UNSET TBLPROPERTIES IF EXISTS (hoodie.keep.max.commits);
    ALTER TABLE racks SET SERDEPROPERTIES ('key1' = 'value1');
    ALTER TABLE racks DROP PARTITION (dt='2024-05-01', hh='10');
    DROP TABLE files;`);
  expect(await tuples('SHOW PARTITIONS racks')).toEqual([['dt=2024-05-01/hh=09']]);
  expect(await tuples('SELECT l.ts, k.dt FROM loaded l JOIN keyed k USING (id)')).toEqual([[5n, 2024]]);
  expect((await tuples('SHOW CREATE TABLE racks'))[0][0]).toContain("'note' = 'don\\'t move'");
});

test('the DML page', async () => {
  const { sql, tuples } = await testWorkspace();
  await sql(`
    create table parts (id bigint, name string, ts bigint, dt string, hh string) using hudi
      tblproperties (type = 'cow', primaryKey = 'id', preCombineField = 'ts') partitioned by (dt, hh);
    INSERT INTO parts PARTITION(dt = '2024-05-01', hh='11') SELECT 2, 'bolt', 10;
    INSERT INTO parts PARTITION(dt, hh) SELECT 1 AS id, 'nut' AS name, 10 AS ts, '2024-05-01' AS dt, '10' AS hh;
    INSERT OVERWRITE parts PARTITION(dt = '2024-05-01', hh='12') SELECT 4, 'pin', 10;
    update parts set ts = '11' where name = 'nut';
    create table feed (id int, name string, flag string, dt string, hh string) using parquet;
    insert into feed values (1, "new nut", 'update', '2024-05-01', '10'), (2, "bolt", 'delete', '2024-05-01', '11'), (3, "cog", 'insert', '2024-05-01', '12');
    MERGE into parts as target using (select id, name, '20' as ts, flag, dt, hh from feed) source on target.id = source.id
    when matched and flag != 'delete' then update set id = source.id, name = source.name, ts = source.ts, dt = source.dt, hh = source.hh
    when matched and flag = 'delete' then delete
    when not matched then insert (id, name, ts, dt, hh) values(source.id, source.name, source.ts, source.dt, source.hh);
    SET hoodie.enable.data.skipping=true; SET hoodie.metadata.record.index.enable=true; SET hoodie.metadata.enable=true;
    DELETE FROM parts WHERE id % 4 = 0;`);
  expect(await tuples('SELECT name, ts FROM parts ORDER BY id')).toEqual([
    ['new nut', 20n],
    ['cog', 20n],
  ]);
  const bulk = await tuples(`
    set hoodie.sql.bulk.insert.enable=true; set hoodie.sql.insert.mode=non-strict;
    insert into parts select 3, 'twin', 30, '2024-05-01', '12'; SELECT count(*) FROM parts WHERE id = 3`);
  expect(bulk).toEqual([[2n]]);
});

test('the DML page: a partial update', async () => {
  const { tuples } = await testWorkspace();
  const rows = await tuples(`
    SET hoodie.write.lock.provider = org.apache.hudi.client.transaction.lock.InProcessLockProvider;
    CREATE TABLE goods (id INT, name STRING, price DOUBLE, _ts LONG) USING hudi
      TBLPROPERTIES (type = 'mor', primaryKey = 'id', orderingFields = '_ts');
    INSERT INTO goods VALUES (1, 'kettle', 10, 100), (2, 'pan', 20, 100);
    MERGE INTO goods t0 USING (SELECT 1 AS id, 'x' AS name, 12 AS price, 101 AS ts UNION ALL SELECT 3, 'y', 1, 1) s0
      ON t0.id = s0.id WHEN MATCHED THEN UPDATE SET price = s0.price, _ts = s0.ts;
    SELECT name, price FROM goods ORDER BY id`);
  expect(rows).toEqual([
    ['kettle', 12],
    ['pan', 20],
  ]);
});

test.for([
  ['EXPLAIN COST SELECT * FROM goods', /EXPLAIN/],
  [`SELECT key FROM hudi_metadata('goods')`, /hudi_metadata/],
  [
    `CREATE TABLE own (id INT) USING hudi
      TBLPROPERTIES (primaryKey = 'id', recordMergeMode = 'CUSTOM', 'hoodie.record.merge.strategy.id' = '1234')`,
    /merge/,
  ],
] as const)('what does not run is refused by name: %s', async ([statement, name]) => {
  const { sql } = await testWorkspace();
  await sql('CREATE TABLE goods (id INT, name STRING) USING hudi');
  await expect(sql(statement)).rejects.toMatchObject({
    code: 'unsupported',
    message: expect.stringMatching(name),
  });
});

test.for([
  ['CREATE INDEX by_name ON goods (name)', /^CREATE INDEX is not/, /Remove this statement/],
  ['show indexes from goods', /^SHOW INDEXES is not/, /Remove this statement/],
  ['DROP INDEX by_name ON goods', /^DROP INDEX is not/, /Remove this statement/],
  ['# list the goods\nSELECT * FROM goods', /found "#"/, /starts with --/],
  ['SELECT * FROM goods WHERE id > 1\nSET a = 1', /found "SET"/, /semicolons/],
] as const)('a pasted script runs nothing, and says what to mend: %s', async ([line, message, hint]) => {
  const { sql, tuples } = await testWorkspace();
  await expect(sql(`CREATE TABLE goods (id INT, name STRING) USING hudi;\n${line}`)).rejects.toMatchObject({
    message: expect.stringMatching(message),
    hint: expect.stringMatching(hint),
  });
  expect(await tuples('SHOW TABLES')).toEqual([]);
});

test.for([
  [`hoodie.write.record.merge.mode = "COMMIT_TIME_ORDERING"`, "(1, 'late', 5, 2.0)", ['late', 2]],
  ["recordMergeMode = 'EVENT_TIME_ORDERING'", "(1, 'late', 5, 2.0)", ['kettle', 1]],
  ["recordMergeMode = 'COMMIT_TIME_ORDERING'", "(1, 'late', 5, 2.0)", ['late', 2]],
  [
    "recordMergeMode = 'CUSTOM', 'hoodie.datasource.write.payload.class' = 'org.apache.hudi.common.model.PartialUpdateAvroPayload'",
    '(1, null, 20, 2.0)',
    ['kettle', 2],
  ],
] as const)('the query page: %s', async ([mode, second, expected]) => {
  const { tuples } = await testWorkspace();
  const rows = await tuples(`
    SET hoodie.metadata.column.stats.enable=true;
    CREATE TABLE goods (id INT, name STRING, ts LONG, price DOUBLE) USING hudi
      TBLPROPERTIES (type = 'mor', primaryKey = 'id', precombineField = 'ts', ${mode});
    INSERT INTO goods VALUES (1, 'kettle', 10, 1.0);
    INSERT INTO goods VALUES ${second};
    SELECT name, price FROM goods`);
  expect(rows).toEqual([expected]);
});

test('the query page: change data capture', async () => {
  const { tuples } = await testWorkspace();
  const operations = await tuples(`
    CREATE TABLE goods (id INT, price INT) USING hudi TBLPROPERTIES (primaryKey = 'id', 'hoodie.table.cdc.enabled' = 'true');
    INSERT INTO goods VALUES (1, 1); UPDATE goods SET price = 2; DELETE FROM goods;
    SELECT op FROM hudi_table_changes('goods', 'cdc', 'earliest') ORDER BY ts_ms`);
  expect(operations.flat()).toEqual(['i', 'u', 'd']);
});
