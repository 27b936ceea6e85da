import { describe, expect, test } from 'vitest';
import { COLUMNS, create, engines, ROWS } from './hudi-engines.ts';

const KINDS = [6, 9].flatMap((version) => ['cow', 'mor'].map((type) => ({ version, type })));

describe.each([...KINDS, { version: 8, type: 'mor' }])('version $version, $type', ({ version, type }) => {
  test(`Spark and Headpond take turns${version === 6 && type === 'mor' ? ' [quick]' : ''}`, async () => {
    const { sql, spark, location, attach, agreed } = await engines(version);
    await sql(`${create(COLUMNS, location, type, version)};
      INSERT INTO t VALUES (1, 1, 'a', 'x'), (2, 1, 'b', 'x'), (3, 1, 'c', 'y/z');
      INSERT INTO t VALUES (1, 2, 'a2', 'x'), (2, 0, 'late', 'x'); DELETE FROM t WHERE id = 2`);
    expect(await agreed(ROWS)).toEqual([
      [1, 2, 'a2', 'x'],
      [3, 1, 'c', 'y/z'],
    ]);

    await attach();
    await spark.sql(`INSERT INTO t VALUES (1, 3, 'a3', 'x'), (3, 3, 'c3', 'y/z'), (4, 1, 'd', 'x')`);
    if (type === 'mor') await sql(`CALL run_compaction(op => 'run', table => 't')`);
    await sql(`INSERT INTO t VALUES (4, 2, 'd2', 'x'); CALL run_clean(table => 't', retain_commits => 1)`);
    await spark.sql('REFRESH TABLE t', `DELETE FROM t WHERE id = 1`);
    if (type === 'mor') {
      await sql(
        `CALL run_compaction(op => 'schedule', table => 't'); INSERT INTO t VALUES (4, 3, 'd3', 'x')`,
      );
      expect(await agreed(ROWS, { rust: false })).toEqual([
        [3, 3, 'c3', 'y/z'],
        [4, 3, 'd3', 'x'],
      ]);
      await spark.sql(`CALL run_compaction(op => 'run', table => 't')`);
      expect((await sql(`CALL show_compaction('t')`))[0]).toMatchObject({ state: 'COMPLETED' });
    }
    await sql(`INSERT INTO t VALUES (4, 4, 'd4', 'x')`);
    expect(await spark.sql(`CALL run_clean(table => 't', retain_commits => 1)`)).toHaveLength(1);
    await sql(`INSERT INTO t VALUES (5, 1, 'e', 'x')`);
    expect(await agreed(ROWS)).toEqual([
      [3, 3, 'c3', 'y/z'],
      [4, 4, 'd4', 'x'],
      [5, 1, 'e', 'x'],
    ]);
    expect(await sql(`SHOW TBLPROPERTIES t ('hoodie.table.version')`)).toMatchObject([
      { value: String(version) },
    ]);
  });
});

describe.each(KINDS)('version $version, $type', ({ version, type }) => {
  test('every type survives a rewrite by Spark', async () => {
    const { sql, spark, location, attach, agreed } = await engines(version);
    const values = {
      'b BOOLEAN': 'true',
      'l BIGINT': '9007199254740993',
      'f FLOAT': 'float(1.5)',
      'd DOUBLE': '2.25D',
      'small DECIMAL(5,2)': '-19.99',
      'medium DECIMAL(15,4)': '12345678901.2345',
      'large DECIMAL(25,3)': '-1234567890123456789012.345',
      'day DATE': `DATE'2024-02-29'`,
      'ts TIMESTAMP': `TIMESTAMP'2024-02-29 01:02:03.456789'`,

      'bin BINARY': `X'6162'`,
      'list ARRAY<INT>': 'array(1, 2)',
      'pairs MAP<STRING, INT>': `map('k', 1)`,
      'deep STRUCT<a: ARRAY<STRUCT<x: DECIMAL(5,2)>>, b: STRING>': `named_struct('a', array(named_struct('x', 1.25)), 'b', 's')`,
    };
    const row = (id: number, seq: number) => `(${id}, ${seq}, ${Object.values(values).join()}, 'x')`;
    const shown = Object.keys(values).map((column) => column.replace(/^(\w+).*/, 'string($1) AS $1'));
    const query = `SELECT id, seq, ${shown.join()} FROM t ORDER BY id`;
    await sql(`${create(`id INT, seq INT, ${Object.keys(values).join()}, p STRING`, location, type, version)};
      INSERT INTO t VALUES ${row(1, 1)}, ${row(2, 1)}, ${row(3, 1)}; INSERT INTO t VALUES ${row(2, 2)}`);
    const [[, , ...expected] = []] = await agreed(query);
    await attach();
    await spark.sql(`INSERT INTO t VALUES ${row(3, 3)}`);
    const after = [1, 2, 3].map((id) => [id, id, ...expected]);
    expect(await agreed(query, { rust: false })).toEqual(after);
    if (type === 'mor')
      await spark.sql(
        `CALL run_compaction(op => 'schedule', table => 't')`,
        `CALL run_compaction(op => 'run', table => 't')`,
      );
    await spark.sql(`INSERT INTO t VALUES ${row(4, 4)}`);
    await sql(`INSERT INTO t VALUES ${row(1, 1)}`);
    expect(await agreed(query)).toEqual([...after, [4, 4, ...expected]]);

    // hudi-rs has no type for a timestamp without a zone.
    await sql(
      `ALTER TABLE t ADD COLUMN ntz TIMESTAMP_NTZ; UPDATE t SET ntz = '2024-02-29 01:02:03.456789' WHERE id = 1`,
    );
    const added = await agreed('SELECT string(ntz) AS ntz FROM t WHERE id < 3 ORDER BY id', { rust: false });
    expect(added).toEqual([['2024-02-29 01:02:03.456789'], [null]]);
  });

  test('one script gives the same rows on both', async () => {
    const { sql, spark, location, folder } = await engines(version);
    const columns = 'id INT, seq INT, v STRING, _hoodie_is_deleted BOOLEAN, p STRING';
    await sql(create(columns, location, type, version));
    await spark.sql(create(columns, `${folder}/theirs`, type, version));
    const query = 'SELECT _hoodie_record_key, _hoodie_partition_path, seq, v FROM t ORDER BY id, p';
    for (const statement of [
      `INSERT INTO t VALUES (1, 30, 'shipped', false, 'x'), (2, 10, 'b', false, 'x'), (3, 10, 'c', false, 'x'), (4, 50, 'first', false, 'x'),
        (5, 1, 'e', false, 'x'), (5, 2, NULL, true, 'x'), (6, 10, 'f', false, 'north')`,
      `INSERT INTO t VALUES (1, 20, 'paid', false, 'x'), (2, 40, NULL, true, 'x'), (3, 5, NULL, true, 'x'), (4, 50, 'second', false, 'x'),
        (6, 20, 'f', false, 'south')`,
      `INSERT INTO t VALUES (2, 35, 'back', false, 'x')`,
      `DELETE FROM t WHERE id = 1`,
      `INSERT INTO t VALUES (1, 5, 'older than the deleted row', false, 'x')`,
      `UPDATE t SET v = 'updated', seq = seq + 1 WHERE id = 3`,
      `INSERT OVERWRITE t PARTITION (p = 'north') VALUES (7, 1, 'g', false)`,
    ]) {
      await sql(statement);
      expect.soft(await sql(query), statement).toEqual(await spark.sql(statement, query));
    }
  });

  test('Spark carries on after our clustering, archiving, rollback and restore, and we after its archiving', async () => {
    const { sql, spark, location, attach, agreed } = await engines(version);
    const limits = `, hoodie.keep.min.commits = '3', hoodie.keep.max.commits = '4', hoodie.clean.commits.retained = '2', hoodie.compact.inline.max.delta.commits = '2'`;
    await sql(`${create(COLUMNS, location, type, version, limits)}; SET hoodie.parquet.small.file.limit = 0;
      INSERT INTO t VALUES (0, 0, 'old', 'y'); INSERT INTO t VALUES (1, 0, 'a', 'x'); INSERT INTO t VALUES (2, 0, 'b', 'x');
      CALL run_clustering(table => 't', order => 'id', selected_partitions => 'p=x')`);
    expect(await agreed(ROWS)).toHaveLength(3);
    for (let seq = 1; seq <= 6; seq++) await sql(`INSERT INTO t VALUES (1, ${seq}, 'a', 'x')`);
    await sql(`CALL create_savepoint(table => 't'); DELETE FROM t; CALL rollback_to_savepoint(table => 't')`);
    const [{ commit_time }] = (await sql(
      `SET hoodie.compact.inline = false; INSERT INTO t VALUES (9, 9, 'z', 'x'); CALL show_commits('t', 1)`,
    )) as any;
    await sql(`CALL rollback_to_instant(table => 't', instant_time => '${commit_time}')`);
    const rows = (seq: number) => [
      [0, 0, 'old', 'y'],
      [1, seq, 'a', 'x'],
      [2, 0, 'b', 'x'],
    ];
    expect(await agreed(ROWS)).toEqual(rows(6));

    await attach();
    const archived = async () =>
      (await sql(`CALL show_archived_commits('t', 100)`)).map((row) => row.commit_time);
    const ours = await archived();
    const theirs = await spark.sql(
      `CALL show_archived_commits(table => 't', limit => 100, start_ts => '20000101000000000', end_ts => '30000101000000000')`,
    );
    expect(theirs.map((row) => row.commit_time)).toEqual(ours);
    expect(await spark.sql(`CALL show_savepoints(table => 't')`)).toEqual(
      await sql(`CALL show_savepoints('t')`),
    );
    await spark.sql(`CALL delete_savepoint(table => 't')`, 'SET hoodie.compact.inline = ' + (type === 'mor'));
    for (let seq = 7; seq <= 10; seq++) await spark.sql(`INSERT INTO t VALUES (1, ${seq}, 'a', 'x')`);
    expect((await archived()).length).toBeGreaterThan(ours.length);
    expect(await agreed(ROWS)).toEqual(rows(10));

    // Our archiving now replaces files that Spark wrote.
    for (let seq = 11; seq <= 14; seq++) await sql(`INSERT INTO t VALUES (1, ${seq}, 'a', 'x')`);
    const newest = await spark.sql(
      `CALL show_archived_commits(table => 't', limit => 1, start_ts => '20000101000000000', end_ts => '30000101000000000')`,
    );
    expect(newest[0].commit_time).toBe((await archived())[0]);
  });
});

test.each([6, 9])('every reader sees what APPLY CHANGES wrote to logs, in version %i', async (version) => {
  for (const ordering of ['', `, preCombineField = 'seq'`, `, preCombineField = 'v'`]) {
    const { sql, location, agreed } = await engines(version);
    await sql(`CREATE TABLE t (${COLUMNS}) USING hudi PARTITIONED BY (p) LOCATION '${location}'
      TBLPROPERTIES (type = 'mor', primaryKey = 'id', hoodie.write.table.version = '${version}', hoodie.compact.inline = 'false'${ordering})`);
    const apply = (events: string) =>
      sql(
        `APPLY CHANGES INTO t FROM (SELECT * FROM VALUES ${events} e(id, seq, v, p)) KEYS (id) APPLY AS DELETE WHEN v = 'D' SEQUENCE BY seq`,
      );
    await apply(`(1, 1, 'm', 'x'), (2, 1, 'm', 'x'), (3, 1, 'm', 'x'), (4, 1, 'm', 'y')`);
    await apply(`(1, 2, 'z', 'x'), (2, 2, 'D', 'x'), (3, 2, 'm', 'w'), (4, 2, 'z', 'y')`);
    await apply(`(4, 3, 'a', 'y')`);
    expect(await agreed(ROWS)).toEqual([
      [1, 2, 'z', 'x'],
      [3, 2, 'm', 'w'],
      [4, 3, 'a', 'y'],
    ]);
    await apply(`(2, 3, 'a', 'x'), (3, 3, 'a', 'x')`);
    expect(await agreed(ROWS)).toEqual([
      [1, 2, 'z', 'x'],
      [2, 3, 'a', 'x'],
      [3, 3, 'a', 'x'],
      [4, 3, 'a', 'y'],
    ]);
  }
});

test('Spark’s metadata table stops our writes until it is dropped, and its partial updates are read', async () => {
  const { sql, spark, location, agreed } = await engines(9);
  await spark.sql(
    'SET hoodie.metadata.enable = true',
    create(COLUMNS, location, 'mor', 9),
    `INSERT INTO t VALUES (1, 1, 'a', 'x'), (2, 1, 'b', 'x')`,
    `MERGE INTO t USING (SELECT 1 AS id, 2 AS seq, 'x' AS p) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.seq = s.seq`,
  );
  await sql(`CREATE TABLE t USING hudi LOCATION '${location}'`);
  const write = () => sql(`INSERT INTO t VALUES (3, 1, 'c', 'y')`);
  await expect(write()).rejects.toThrow(/metadata table/);
  await sql(`CALL delete_metadata_table(table => 't')`);
  await write();
  await spark.sql('REFRESH TABLE t', `INSERT INTO t VALUES (3, 2, 'c2', 'y')`);
  expect(await agreed(ROWS, { rust: false })).toEqual([
    [1, 2, 'a', 'x'],
    [2, 1, 'b', 'x'],
    [3, 2, 'c2', 'y'],
  ]);
  await expect(write()).rejects.toThrow(/metadata table/);
});

const GENERATOR = `hoodie.table.keygenerator.class = 'org.apache.hudi.keygen.`;
const BY_MONTH = `hoodie.keygen.timebased.timestamp.type = 'DATE_STRING', hoodie.keygen.timebased.timezone = 'GMT+8:00',
  hoodie.keygen.timebased.input.dateformat = 'yyyy-MM-dd HH:mm', hoodie.keygen.timebased.output.dateformat = 'yyyy/MM'`;

test.each([
  ['typed parts', 'day, at', `primaryKey = 'id,d,price,day,at'`],
  [
    'one key and two partitions',
    'day, n',
    `primaryKey = 'id', hoodie.datasource.write.partitionpath.urlencode = 'false'`,
  ],
  ['a time-based generator', 'n', `primaryKey = 'id', ${GENERATOR}TimestampBasedKeyGenerator', ${BY_MONTH}`],
])('keys and partition paths are Spark’s: %s', async (_, partitions, properties) => {
  const { sql, spark, folder } = await engines(9);
  const row = `SELECT 1 AS id, 1e7D AS d, 0.50 AS price, DATE'2024-02-29' AS day, TIMESTAMP'2024-02-29 01:02:03' AS at, '2024-02-29 23:30' AS n`;
  const script = (name: string) => [
    `CREATE TABLE t USING hudi PARTITIONED BY (${partitions}) LOCATION '${folder}/${name}'
     TBLPROPERTIES (${properties}, preCombineField = 'id', hoodie.write.table.version = '9')
     AS ${row}`,
    `INSERT INTO t (id, d, price, day, at, n) ${row}`,
    'SELECT _hoodie_record_key, _hoodie_partition_path FROM t',
  ];
  expect(await sql(script('ours').join(';'))).toEqual(await spark.sql(...script('theirs')));
});

test('Spark reads widened columns, and the DMS and partial-update payloads as we do', async () => {
  for (const payload of ['DefaultHoodieRecordPayload', 'AWSDmsAvroPayload', 'PartialUpdateAvroPayload']) {
    const { sql, spark, location, attach, agreed } = await engines(6);
    await sql(`${create('id INT, seq INT, n INT, v STRING, Op STRING, p STRING', location, 'mor', 6, `, payloadClass = 'org.apache.hudi.common.model.${payload}'`)};
      INSERT INTO t VALUES (1, 5, 1, 'a', 'I', 'x'), (2, 5, 2, 'b', 'I', 'x'), (3, 5, 3, 'c', 'I', 'x');
      ALTER TABLE t ALTER COLUMN n TYPE BIGINT; INSERT INTO t VALUES (1, 6, 3000000000, NULL, 'U', 'x')`);
    await attach();
    await spark.sql(`INSERT INTO t VALUES (2, 6, NULL, 'b2', 'U', 'x'), (3, 4, NULL, NULL, 'D', 'x')`);
    const rows = await agreed('SELECT id, seq, string(n) AS n, v FROM t ORDER BY id', { rust: false });
    expect(rows[0]).toEqual([1, 6, '3000000000', payload.startsWith('Partial') ? 'a' : null]);
    expect(rows).toHaveLength(payload.startsWith('AWS') ? 2 : 3);
  }
});

test('log-only slices are read and written, and a bucket index is refused', async () => {
  const { sql, spark, location, agreed } = await engines(6);
  await spark.sql(
    create(COLUMNS, location, 'mor', 6, `, hoodie.index.type = 'INMEMORY'`),
    `INSERT INTO t VALUES (1, 1, 'a', 'x'), (2, 1, 'b', 'x')`,
  );
  await sql(`CREATE TABLE t USING hudi LOCATION '${location}'; INSERT INTO t VALUES (1, 2, 'a2', 'x')`);
  expect(await sql(`CALL show_fsview_latest('t')`)).toMatchObject([{ data_file: null }]);
  expect(await agreed(ROWS, { rust: false })).toEqual([
    [1, 2, 'a2', 'x'],
    [2, 1, 'b', 'x'],
  ]);

  await spark.sql(
    create(COLUMNS, `${location}b`, 'cow', 6, `, hoodie.index.type = 'BUCKET'`).replace('TABLE t', 'TABLE b'),
    `INSERT INTO b VALUES (1, 1, 'a', 'x')`,
  );
  await expect(sql(`INSERT INTO hudi.\`${location}b\` VALUES (2, 1, 'b', 'x')`)).rejects.toThrow(
    /bucket index/,
  );
});

test('a commit of tombstones alone is readable, and they outlast Spark’s commits', async () => {
  const { sql, spark, location, attach, agreed } = await engines(6);
  const apply = (events: string) =>
    sql(
      `APPLY CHANGES INTO t FROM (SELECT * FROM VALUES ${events} e(id, seq, v, p)) KEYS (id) APPLY AS DELETE WHEN v = 'D' SEQUENCE BY seq`,
    );
  await sql(`${create(COLUMNS, location, 'mor', 6)}; INSERT INTO t VALUES (1, 1, 'a', 'x')`);
  await apply(`(2, 9, 'D', 'x')`);
  expect(await agreed(ROWS)).toEqual([[1, 1, 'a', 'x']]);
  await attach();
  await spark.sql(`INSERT INTO t VALUES (1, 2, 'a2', 'x')`);
  await apply(`(2, 5, 'late', 'x')`);
  expect(await agreed(ROWS)).toEqual([[1, 2, 'a2', 'x']]);
});
