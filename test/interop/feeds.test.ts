import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { change, jsonLines, lsn } from '../engine/pipeline/feeds.ts';
import { pipelineWorkspace } from '../engine/pipeline/support.ts';
import { using } from '../support/workspace.ts';
import { exported, twins } from './export-support.ts';
import { python, readWithSpark, sparkSession } from './support/engines.ts';
import { startPostgres } from './support/postgres.ts';

function installWal2json() {
  for (const version of readdirSync('/usr/lib/postgresql')) {
    if (!readdirSync(`/usr/lib/postgresql/${version}/lib`).includes('wal2json.so'))
      execFileSync('apt-get', ['install', '-y', '-qq', `postgresql-${version}-wal2json`]);
  }
}

const STEPS = [
  String.raw`INSERT INTO t SELECT i, i * 1234567890123456.0123456789, '\x00ff', repeat(i::text, 3000), '2024-01-02 03:04:05.678+02', ARRAY[i] FROM generate_series(1, 6) i;
    INSERT INTO other VALUES ('x')`,
  'UPDATE t SET n = -n WHERE id < 3; DELETE FROM t WHERE id = 3',
  'UPDATE t SET id = 10 WHERE id = 1',
  "ALTER TABLE t ADD note text; BEGIN; UPDATE t SET note = 'a' WHERE id = 4; UPDATE t SET note = 'b', big = NULL WHERE id = 4; COMMIT",
];

test("a table fed by wal2json equals PostgreSQL's, in both formats, with and without LSNs", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  installWal2json();
  const { sql, write, lines } = await pipelineWorkspace();
  postgres.sql(`CREATE TABLE t (id int PRIMARY KEY, n numeric(30,10), b bytea, big text, at timestamptz, a int[]);
    ALTER TABLE t ALTER big SET STORAGE EXTERNAL; CREATE TABLE other (id text PRIMARY KEY)`);
  const slots = {
    plain1: "'pretty-print', '1'",
    placed1: "'include-lsn', '1', 'include-timestamp', '1'",
    plain2: "'format-version', '2'",
    placed2: "'format-version', '2', 'include-lsn', '1', 'include-timestamp', '1'",
  };
  for (const slot of Object.keys(slots)) {
    postgres.sql(`SELECT pg_create_logical_replication_slot('${slot}', 'wal2json')`);
    await sql(`CREATE PIPELINE ${slot} AS APPLY CHANGES INTO ${slot} USING delta FROM STREAM read_files('${slot}', format => 'wal2json')
      KEYS (id) WHERE _source.table = 't' SEQUENCE BY _position`);
  }
  for (const [i, step] of STEPS.entries()) {
    postgres.sql(step);
    for (const [slot, options] of Object.entries(slots)) {
      await write({
        [`${slot}/${i}.json`]: postgres.sql(
          `SELECT data FROM pg_logical_slot_get_changes('${slot}', NULL, NULL, ${options})`,
        ),
      });
      await sql(`CALL run_pipeline('${slot}')`);
    }
  }
  const expected = postgres.sql(
    "SELECT concat_ws('|', id, n, upper(encode(b, 'hex')), md5(big), (extract(epoch FROM at) * 1000)::bigint, a, note) FROM t ORDER BY id",
  );
  for (const slot of Object.keys(slots)) {
    const rows = await lines(
      `SELECT concat_ws('|', id, n, hex(b), md5(big), unix_millis(at), a, note) FROM ${slot} ORDER BY id`,
    );
    expect(rows, slot).toEqual(expected.trim().split('\n'));
  }
});

test('Parquet decimals of over 38 digits are read exactly', async () => {
  const { folder, lines } = await pipelineWorkspace();
  await python(
    `import pyarrow as pa, pyarrow.parquet as pq
from decimal import Decimal
wide, value = pa.decimal256(65, 30), Decimal("-12345678901234567890.123456789012345678")
row = pa.struct([("n", wide), ("all", pa.list_(wide))])
pq.write_table(pa.table({"op": ["c"], "n": pa.array([value], wide), "after": pa.array([{"n": value, "all": [value]}], row)}), args)`,
    `${folder}/wide.parquet`,
  );
  const value = '-12345678901234567890.123456789012345678';
  expect(await lines("SELECT string(n), string(after.all[0]) FROM read_files('wide.parquet')")).toEqual([
    `${value}|${value}`,
  ]);
  expect(await lines("SELECT string(n) FROM read_files('wide.parquet', format => 'debezium')")).toEqual([
    value,
  ]);
});

test.each(['hudi-cow', 'hudi-mor'] as const)(
  'Spark reads and updates a %s history whose sequence has two parts',
  async (kind) => {
    const { sql, folder, lines } = await pipelineWorkspace();
    const apply = (rows) =>
      sql(`APPLY CHANGES INTO t ${using(kind)} LOCATION 't' FROM (SELECT * FROM VALUES ${rows} AS e(id, v, ts, k))
      KEYS (id) SEQUENCE BY ts, k STORED AS SCD TYPE 2`);
    await apply("(1, 'a', 1, 1), (1, 'c', 2, 0)");
    await apply("(1, 'b', 1, 2)");
    const versions = (source) => lines(`SELECT v, __START_AT.k, __END_AT.k FROM ${source} ORDER BY v`);
    expect(await versions(`parquet.\`${await readWithSpark('hudi', `${folder}/t`)}\``)).toEqual([
      'a|1|2',
      'b|2|0',
      'c|0|null',
    ]);
    await sparkSession('hudi').python(
      `rows = spark.read.format("hudi").load(args).where("v = 'b'").selectExpr("id", "'edited' AS v", "ts", "k", "__START_AT", "__END_AT")
rows.localCheckpoint().write.format("hudi").option("hoodie.metadata.enable", "false").mode("append").save(args)`,
      `${folder}/t`,
    );
    expect(await versions('t')).toEqual(['a|1|2', 'c|0|null', 'edited|2|0']);
  },
);

test("an exported job's WHERE also lets through a delete that has only its key", async () => {
  const { write, here, there } = await twins(
    (name) => `APPLY CHANGES INTO ${name} USING delta
      FROM STREAM read_files('in', format => 'debezium', schemaHints => 'day DATE, at TIMESTAMP, raw BINARY')
      KEYS (id) WHERE v = 'eu' SEQUENCE BY _position`,
  );
  const row = { v: 'eu', n: 1, ok: true, tags: ['a'], day: 5, at: '2024-01-02T03:04:05Z', raw: 'AQI=' };
  const zeros = { v: '', n: 0, ok: false, tags: [], day: 0, at: '1970-01-01T00:00:00Z', raw: '' };
  await write({ 'in/1.json': jsonLines([1, 2, 3].map((id) => change('c', lsn(id), id, row))) });
  await here();
  const deletes = [{}, zeros, { ...row, v: 'us' }].map((old, i) => change('d', lsn(10 + i), i + 1, old));
  await write({ 'in/2.json': jsonLines(deletes) });
  expect((await there()).rows).toEqual([expect.stringContaining('["id","3"]')]);
});

test.each([
  [
    "(SELECT *, _op, _position FROM STREAM read_files('in', format => 'debezium') e WHERE e.v = 'eu') KEYS (id)",
    'after',
  ],
  [
    "(SELECT *, _op, _position FROM STREAM read_files('in', format => 'debezium') NATURAL JOIN (SELECT 'eu' AS v)) KEYS (id)",
    'after',
  ],
  [
    "STREAM read_files('in', format => 'json') KEYS (id) WHERE v = 'eu' APPLY AS DELETE WHEN op = 'd'",
    'flat',
  ],
])('an exported job stops at a delete that has only its key, and that %s would drop', async (from, form) => {
  const { write, here, there, lines, engine } = await twins(
    (name) => `APPLY CHANGES INTO ${name} USING delta FROM ${from} SEQUENCE BY _position`,
  );
  const event = (op, at, id, v) => (form === 'flat' ? { op, id, v } : change(op, lsn(at), id, v));
  await write({ 'in/1.json': jsonLines([1, 2].map((id) => event('c', id, id, 'eu'))) });
  await here();
  await write({ 'in/2.json': jsonLines([event('d', 3, 1, 'eu'), event('d', 4, 3, 'us')]) });
  await there();
  await write({ 'in/3.json': jsonLines([event('d', 5, 2, null)]) });
  await expect((await exported(engine, 'shared'))()).rejects.toThrow('carries only its key');
  expect(await lines('SELECT id FROM shared')).toEqual(['2']);
});

test("an exported job stops at one of MySQL's updates that leaves out columns", async () => {
  const { write, here, there, engine } = await twins(
    (name) => `APPLY CHANGES INTO ${name} USING delta
      FROM STREAM read_files('in', format => 'debezium') KEYS (id) SEQUENCE BY _position`,
  );
  const row = { id: 1, v: 'a', n: 7 };
  const event = (pos, before, after) =>
    jsonLines([{ op: before ? 'u' : 'c', source: { file: 'b.000001', pos }, before, after }]);
  await write({ 'in/1.json': event(1, null, row) });
  await here();
  await write({ 'in/2.json': event(2, row, { ...row, v: 'b' }) });
  await there();
  await write({ 'in/3.json': event(3, { id: 1 }, { id: 1, v: 'c' }) });
  await expect((await exported(engine, 'shared'))()).rejects.toThrow('leaves out columns');
});
