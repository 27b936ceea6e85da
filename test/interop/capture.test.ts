import { execFileSync } from 'node:child_process';
import { readdir, readFile, rm } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { planCapture } from '../../engine/pipeline/postgres/set-up.ts';
import { survey } from '../../engine/pipeline/postgres/survey.ts';
import { Runs } from '../../engine/pipeline/runs.ts';
import { CONFORMING_KINDS, formatOf, hasRecordKey, testWorkspace, using } from '../support/workspace.ts';
import { readWithSpark } from './support/engines.ts';
import { expectMirrored } from './support/mirrors.ts';
import { leftovers, startPostgres } from './support/postgres.ts';

const PATIENT = { timeout: 60_000, interval: 200 };
/** A value that PostgreSQL stores outside its row. */
const LARGE = `(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)`;

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let databases = 0;
beforeAll(async () => {
  postgres = await startPostgres({ max_replication_slots: 40, logical_decoding_work_mem: '64kB' });
});
afterAll(() => postgres.stop());

/** A new database and a new workspace. */
async function setUp(script: string) {
  const name = `db${++databases}`;
  postgres.sql(`CREATE DATABASE ${name}`);
  const psql = (sql: string) => postgres.sql(sql, name);
  psql(script);
  const w = await testWorkspace();
  const url = postgres.url(name);
  return {
    w,
    psql,
    url,
    name,
    capture: (tables: string, clause = '', options = '') =>
      w.sql(
        `CREATE OR REPLACE PIPELINE shop AS CAPTURE INTO shop ${clause} FROM read_postgres('${url}', tables => '${tables}' ${options})`,
      ),
    run: (options = '') => w.sql(`CALL run_pipeline('shop' ${options})`),
    same: async (...tables: string[]) => {
      for (const table of tables) await expectMirrored(psql, w, table, `shop.${table}`);
    },
    /** The reasons for which tables were copied again since the last call. */
    copies: () =>
      w.warnings.splice(0).flatMap(({ message }) => /copied again, because (.*)\./.exec(message)?.[1] ?? []),
  };
}

describe.each(CONFORMING_KINDS)('a capture into %s', (kind) => {
  test(`follows large values, key changes, truncates and tables without keys${kind === 'delta' ? ' [quick]' : ''}`, async () => {
    const { w, psql, capture, run, same, copies } = await setUp(`
      CREATE TABLE orders (tenant text, id bigint, price numeric(20,4), body text, photo bytea, flags boolean[], PRIMARY KEY (tenant, id));
      ALTER TABLE orders ALTER flags SET STORAGE EXTERNAL;
      CREATE TABLE visits (page text, n int, body text); ALTER TABLE visits REPLICA IDENTITY FULL;
      CREATE TABLE codes (code text NOT NULL UNIQUE, n int); ALTER TABLE codes REPLICA IDENTITY USING INDEX codes_code_key;
      CREATE TABLE later (id int PRIMARY KEY);
      INSERT INTO orders SELECT CASE WHEN i % 2 = 0 THEN '' ELSE 'a' END, i, i * 1.0001, ${LARGE} || i, ${LARGE}::bytea, array_fill(i % 2 = 0, ARRAY[9000])
        FROM generate_series(1, 20) i;
      INSERT INTO visits SELECT 'p' || i % 3, NULLIF(i % 2, 0), ${LARGE} FROM generate_series(1, 20) i;
      INSERT INTO codes VALUES ('a', 1), ('b', 2);`);
    const all = ['orders', 'visits', 'codes', 'later'];
    await capture(all.join(), using(kind));
    await run();
    await same(...all);

    psql(`UPDATE orders SET price = -price WHERE id < 10; UPDATE orders SET id = id + 100 WHERE id % 3 = 0;
      UPDATE orders SET id = id + 100 WHERE id > 110; DELETE FROM orders WHERE id = 1;
      UPDATE orders SET body = '__debezium_unavailable_value' WHERE id = 2; UPDATE orders SET body = NULL WHERE id = 4;
      BEGIN; DELETE FROM orders; ROLLBACK;
      DELETE FROM visits WHERE ctid = (SELECT min(ctid) FROM visits); UPDATE visits SET n = 7 WHERE page = 'p0'; INSERT INTO visits VALUES ('p1', 1), ('p1', 1);
      UPDATE codes SET code = 'c' WHERE code = 'a'; INSERT INTO later VALUES (1);`);
    await run();
    await same(...all);

    psql(
      `INSERT INTO visits VALUES ('gone'); TRUNCATE codes, visits, later; INSERT INTO codes VALUES ('b', 3); INSERT INTO visits VALUES ('x');`,
    );
    await run();
    await same(...all);
    expect(await run()).toEqual([]);
    expect(copies()).toEqual([]);
    await w.sql('DROP PIPELINE shop');
    expect(leftovers(psql)).toEqual([]);
  });

  test('tells -0 from 0 in a table without a key', async () => {
    // With few distinct values, DuckDB writes a dictionary, which has one entry for both zeros.
    const { w, psql, capture, run } = await setUp(`
      CREATE TABLE many (n int, x float8, xs real[]); ALTER TABLE many REPLICA IDENTITY FULL;
      CREATE TABLE few (x float8); ALTER TABLE few REPLICA IDENTITY FULL;
      INSERT INTO many VALUES (1, 0, NULL), (2, 0, NULL), (2, '-0', NULL), (3, '-0', NULL), (3, 0, NULL), (4, 1, '{0,1}'),
        (5, 'Infinity'::float8 - 'Infinity', NULL);
      INSERT INTO many SELECT NULL, generate_series(1, 3000);
      INSERT INTO few VALUES (0), ('-0'), ('-0')`);
    await capture('many, few', using(kind));
    await run();
    psql(`UPDATE many SET x = '-0' WHERE n = 1; DELETE FROM many WHERE n IN (2, 3) AND x::text = '-0' OR n = 5;
      UPDATE many SET xs = '{-0,1}' WHERE n = 4; DELETE FROM few WHERE x::text = '-0'`);
    await run();
    expect(await w.tuples('SELECT n, string(x), string(xs) FROM shop.many WHERE n > 0 ORDER BY n')).toEqual([
      [1, '-0.0', null],
      [2, '0.0', null],
      [3, '0.0', null],
      [4, '1.0', '[-0.0, 1.0]'],
    ]);
    expect(await w.tuples('SELECT x FROM shop.few')).toEqual([[0]]);
    await w.sql('DROP PIPELINE shop');
  });

  test('keeps every type exactly, from the copy and from the log', async () => {
    const { w, psql, url, capture, run } = await setUp(String.raw`
      DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET DateStyle = German; ALTER DATABASE %1$I SET TimeZone = ''Asia/Kolkata'';
        ALTER DATABASE %1$I SET bytea_output = escape; ALTER DATABASE %1$I SET extra_float_digits = -5', current_database()); END $$;
      CREATE TYPE mood AS ENUM ('sad', 'so, so'); CREATE DOMAIN cents AS numeric(12,2);
      CREATE TABLE t (id int PRIMARY KEY, small int2, big int8, real4 real, real8 float8, exact numeric(38,10), free numeric, price cents,
        flag bool, day date, at timestamp, zoned timestamptz, clock time, span interval, doc jsonb, uid uuid, bytes bytea, mood mood,
        words text, "Padded Code" char(3), texts text[], moods mood[], prices cents[], days date[], blobs bytea[], grid int[][]);`);
    const insert = (from: number) =>
      psql(String.raw`INSERT INTO t VALUES
        (${from}, -32768, 9223372036854775807, 0.1, 0.1::float8 + 0.2, 9999999999999999999999999999.9999999999, 1e-40, 1.5, true, '2024-02-29',
          '1969-12-31 23:59:59.999999', '2024-03-31 01:30:00.123456+02', '24:00', '1 mon -2 days 00:00:03.5', '{"a": [1.10, "\n"]}',
          'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x005c0a', 'so, so', E'\uFEFF\\N\t"é"\r\n\\n\b\f\013\\U', 'a',
          ARRAY['', 'NULL', NULL, E'a,"b"\\\n', '{}'], '{sad,"so, so"}', '{1.5,NULL}', '{2024-01-02}', ARRAY['\x00ff'::bytea], '{{1,2},{3,4}}');
        INSERT INTO t (id, real4, real8, free, day, at, zoned, words, bytes, texts) VALUES
          (${from + 1}, 'NaN', '-Infinity', 'NaN', 'infinity', '-infinity', 'infinity', '', '', '{}'),
          (${from + 2}, NULL, 5e-324, NULL, '0044-03-15 BC', '0044-03-15 12:00 BC', '12345-01-02 03:04+00', NULL, NULL, NULL)`);
    insert(1);
    await capture('t', using(kind));
    await run();
    insert(11);
    await run();

    const columns = `small, CAST(big AS STRING) big, CAST(real4 AS STRING) real4, real8, CAST(exact AS STRING) exact, free, CAST(price AS STRING) price, flag,
      unix_date(day) day, CAST(unix_micros(CAST(at AS TIMESTAMP)) AS STRING) at, CAST(unix_micros(zoned) AS STRING) zoned,
      clock, span, doc, uid, hex(bytes) bytes, mood, words, Padded_Code, texts, moods, CAST(prices AS STRING) prices, CAST(days AS STRING) days, hex(blobs[0]) blobs, grid`;
    for (const from of ['shop.t', `read_postgres('${url}', table => 't')`]) {
      const rows = await w.sql(`SELECT ${columns} FROM ${from} WHERE id % 10 <> 2 ORDER BY id`);
      expect(rows.slice(2)).toEqual(rows.slice(0, 2));
      expect(rows[0]).toEqual({
        small: -32768,
        big: '9223372036854775807',
        real4: '0.1',
        real8: 0.1 + 0.2,
        exact: '9999999999999999999999999999.9999999999',
        free: `0.${'0'.repeat(39)}1`,
        price: '1.50',
        flag: true,
        day: 19782,
        at: '-1',
        zoned: '1711841400123456',
        clock: '24:00:00',
        span: '1 mon -2 days +00:00:03.5',
        doc: '{"a": [1.10, "\\n"]}',
        uid: 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
        bytes: '005C0A',
        mood: 'so, so',
        words: '\uFEFF\\N\t"é"\r\n\\n\b\f\v\\U',
        Padded_Code: 'a  ',
        texts: ['', 'NULL', null, 'a,"b"\\\n', '{}'],
        moods: ['sad', 'so, so'],
        prices: '[1.50, null]',
        days: '[2024-01-02]',
        blobs: '00FF',
        grid: '{{1,2},{3,4}}',
      });
      const [day, at, zoned] = psql(
        `SELECT day - '1970-01-01', (extract(epoch FROM at) * 1e6)::int8, (extract(epoch FROM zoned) * 1e6)::int8 FROM t WHERE id = 3`,
      )
        .trim()
        .split('|');
      expect(rows[1]).toMatchObject({ real8: 5e-324, day: Number(day), at, zoned, words: null, texts: null });
      const extremes =
        await w.tuples(`SELECT isnan(real4), real8, free, day > DATE'9999-12-31', at < TIMESTAMP_NTZ'0001-01-01 00:00:00',
        zoned > TIMESTAMP'9999-12-31 00:00:00', words, hex(bytes), texts FROM ${from} WHERE id % 10 = 2`);
      expect(extremes).toEqual(Array(2).fill([true, -Infinity, 'NaN', true, true, true, '', '', []]));
    }
    expect(await w.sql(`CHECK TABLE shop.t AGAINST read_postgres('${url}', table => 't')`)).toEqual([]);

    const format = formatOf(kind);
    const location = w.engine.catalog.entry({ database: 'shop', name: 't' }).location;
    const inSpark = await readWithSpark(format, location);
    const duck = await w.engine.duckdb.connect();
    onTestFinished(() => duck.close());
    expect(
      await duck.rows(
        `SELECT id, exact::VARCHAR AS exact, day > DATE '9999-12-31' AS far FROM '${inSpark}' WHERE id > 10 ORDER BY id`,
      ),
    ).toEqual([
      { id: 11, exact: '9999999999999999999999999999.9999999999', far: false },
      { id: 12, exact: null, far: true },
      { id: 13, exact: null, far: false },
    ]);
  });

  test('follows changes of schema, and copies a table again only where the log cannot tell', async () => {
    const { w, psql, capture, run, same, copies } = await setUp(`
      CREATE TYPE mood AS ENUM ('sad', 'ok');
      CREATE TABLE t (id int PRIMARY KEY, n int, label varchar(5), mood mood, old text);
      INSERT INTO t SELECT i, i, 'l' || i, 'sad', 'x' FROM generate_series(1, 9) i`);
    await capture('t', using(kind));
    await run();
    const steps: [string, string?][] = [
      ['UPDATE t SET n = 0 WHERE id = 1; ALTER TABLE t ADD note text; UPDATE t SET note = id WHERE id = 2'],
      ['ALTER TABLE t ADD unused date'],
      ["ALTER TABLE t ALTER label TYPE text; ALTER TYPE mood ADD VALUE 'glad'; CREATE INDEX ON t (n)"],
      ['VACUUM FULL t'],
      ['ALTER TABLE t ADD seven int DEFAULT 7', 'its column seven was added with values'],
      ['ALTER TABLE t ADD serial serial', 'its column serial was added with values'],
      ['ALTER TABLE t ALTER n TYPE int USING n * 100', 'its column n was rewritten'],
      ['ALTER TABLE t ALTER n TYPE numeric(9,2); UPDATE t SET n = n / 3', 'its column n changed its type'],
      ['ALTER TABLE t ALTER label TYPE int USING length(label)', 'its column label changed its type'],
      ["ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", 'a value of its column mood was renamed'],
      ['ALTER TABLE t RENAME note TO remark', 'its column note was renamed to remark'],
      ['ALTER TABLE t DROP old', 'its column old was dropped'],
      [
        'ALTER TABLE t ADD brief int; UPDATE t SET n = 5; ALTER TABLE t DROP brief',
        'it had a column brief for a time',
      ],
      [
        'CREATE TABLE u (LIKE t INCLUDING INDEXES); INSERT INTO u SELECT * FROM t WHERE id > 4; DROP TABLE t; ALTER TABLE u RENAME TO t',
        'it was dropped and created again',
      ],
    ];
    for (const [change, reason] of steps) {
      psql(change);
      await run();
      expect(copies(), change).toEqual(reason ? [reason] : []);
      await same('t');
    }
    psql('UPDATE t SET id = -id WHERE id = 9');
    await run();
    await same('t');
    expect(await w.tuples('SELECT DISTINCT old, note FROM shop.t')).toEqual([[null, null]]);
  });
});

test('copies again when a type inside a column prints other values', async () => {
  const { psql, capture, run, same, copies } = await setUp(`
    CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (n int, mood mood); CREATE TYPE span AS RANGE (subtype = mood);
    CREATE TABLE t (id int PRIMARY KEY, pair pair); INSERT INTO t VALUES (1, (1, 'sad'));
    CREATE TABLE u (id int PRIMARY KEY, span span); INSERT INTO u VALUES (1, '[sad,ok]')`);
  await capture('t, u');
  await run();
  for (const [change, count] of [
    ['ALTER TYPE pair RENAME ATTRIBUTE n TO m', 0],
    ['ALTER TYPE pair ADD ATTRIBUTE note text', 1],
    ['ALTER TYPE pair DROP ATTRIBUTE m', 1],
    ["ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", 2],
  ] as const) {
    psql(change);
    await run();
    expect(copies(), change).toHaveLength(count);
    await same('t', 'u');
  }
});

test('a copy has the same text as the log, also where a cast to text gives another', async () => {
  const { w, psql, url, capture, run } = await setUp(`
    CREATE FUNCTION concat(inet) RETURNS text LANGUAGE sql AS 'SELECT ''wrong''';
    CREATE TYPE pair AS (a int, b int); CREATE DOMAIN yes AS boolean; CREATE DOMAIN moment AS timestamptz;
    CREATE TABLE t (id int PRIMARY KEY, host inet, pair pair, flag boolean, sure yes, object oid, first date, last date,
      at moment, words text[], hosts inet[])`);
  const insert = (id: number) =>
    psql(`INSERT INTO t VALUES (${id}, '10.0.0.1', (NULL, NULL), true, false, 4294967295, '-infinity', '5874897-12-31',
      '-infinity', ARRAY['a b', '', 'NULL', NULL, '{}'], '{10.0.0.1,NULL}')`);
  insert(1);
  await capture('t', '', ", asText => 'flag'");
  await run();
  insert(2);
  await run();
  expect(await w.tuples('SELECT host, pair, flag, sure, object, words, hosts FROM shop.t')).toEqual(
    Array(2).fill([
      '10.0.0.1',
      '(,)',
      't',
      false,
      4294967295n,
      ['a b', '', 'NULL', null, '{}'],
      ['10.0.0.1', null],
    ]),
  );
  expect(await w.tuples('SELECT count(*) FROM shop.t GROUP BY first, last, at')).toEqual([[2n]]);
  await expect(
    w.sql(
      `SELECT * FROM read_postgres('${url}', query => 'SELECT make_timestamp(294276, 1, 1, 0, 0, 0) AS far')`,
    ),
  ).rejects.toThrow('The column far of the query holds a time after 294247');
  await w.sql('DROP PIPELINE shop');
});

test.each(['delta', 'json'])('captures into a new database called %s, and not into a path', async (name) => {
  const { w, url } = await setUp('CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)');
  await w.sql(
    `CREATE PIPELINE p AS CAPTURE INTO ${name} FROM read_postgres('${url}', tables => 't'); CALL run_pipeline('p')`,
  );
  expect(await w.tuples(`USE ${name}; SELECT id FROM t`)).toEqual([[1]]);
  await w.sql('DROP PIPELINE p');
});

test('finds a column called _sequence before anything is created', async () => {
  const { url } = await setUp(
    'CREATE TABLE a (id int PRIMARY KEY, _sequence int); CREATE TABLE b (id int PRIMARY KEY)',
  );
  const { tables } = await survey(url, { signal: new AbortController().signal });
  expect(tables.map(({ problem }) => problem?.message)).toEqual([
    'public.a has a column _sequence, which its mirror needs for itself.',
    undefined,
  ]);
});

test.each([
  ['_sequence int', 'CAPTURE INTO shop FROM', 'tables', '', 'its mirror needs'],
  ['_hp_x_op text', 'CAPTURE INTO shop FROM', 'tables', '', 'Headpond keeps'],
  ['_hoodie_record_key text', 'CAPTURE INTO shop USING hudi FROM', 'tables', '', 'Hudi needs'],
  ['_hoodie_is_deleted boolean', 'CAPTURE INTO shop USING hudi FROM', 'tables', '', 'Hudi needs'],
  [
    '_sequence int',
    'APPLY CHANGES INTO t USING delta FROM STREAM',
    'table',
    'KEYS (id) SEQUENCE BY _position',
    'this rule needs',
  ],
  [
    '__start_at int',
    'APPLY CHANGES INTO t USING delta FROM STREAM',
    'table',
    'KEYS (id) SEQUENCE BY _position STORED AS SCD TYPE 2',
    'this rule needs',
  ],
])('the column %s stops %s before anything is created', async (column, start, option, end, reason) => {
  const { w, psql, url, run } = await setUp(
    `CREATE TABLE t (id int PRIMARY KEY, ${column}); INSERT INTO t VALUES (1)`,
  );
  await w.sql(`CREATE PIPELINE shop AS ${start} read_postgres('${url}', ${option} => 't') ${end}`);
  await expect(run()).rejects.toThrow(
    new RegExp(`public.t has a column ${column.split(' ')[0]}, .*${reason}`, 'i'),
  );
  expect(leftovers(psql)).toEqual([]);
  expect(w.engine.catalog.entries()).toEqual([]);
});

test("Hudi's own names are kept by other formats, and stop a Hudi mirror also when they come later", async () => {
  const { w, psql, url, capture, run, same } = await setUp(`
    CREATE TABLE a (id int PRIMARY KEY, _hoodie_record_key text); INSERT INTO a VALUES (1, 'kept');
    CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1)`);
  const plan = await planCapture(
    w.engine,
    url,
    { into: 'shop', using: 'hudi' },
    { signal: new AbortController().signal },
  );
  expect(plan.sql).toContain("tables => 'public.b'");
  await w.sql('CREATE DATABASE shop; CREATE TABLE shop.a (id INT) USING delta');
  await capture('a, b', 'USING hudi');
  await run();
  await same('a', 'b');
  psql("ALTER TABLE b ADD _hoodie_file_name text; UPDATE b SET _hoodie_file_name = 'kept'");
  await expect(run()).rejects.toThrow('public.b has a column _hoodie_file_name');
  psql('ALTER TABLE b RENAME _hoodie_file_name TO file');
  await run();
  await same('b');
  await w.sql('DROP PIPELINE shop');
});

test('a rule may be sequenced by a column called _sequence, or leave it out', async () => {
  const { w, url, run } = await setUp(
    'CREATE TABLE t (id int PRIMARY KEY, _sequence int); INSERT INTO t VALUES (1, 7)',
  );
  for (const [target, clauses] of [
    ['own', '_sequence'],
    ['without', '_position COLUMNS * EXCEPT (_sequence)'],
  ]) {
    await w.sql(`CREATE PIPELINE shop AS APPLY CHANGES INTO ${target} USING delta
      FROM STREAM read_postgres('${url}', table => 't') KEYS (id) SEQUENCE BY ${clauses}`);
    await run();
    await w.sql('DROP PIPELINE shop');
  }
  expect(await w.tuples('SELECT own._sequence, without.id FROM own, without')).toEqual([[7, 1]]);
});

test('follows a partitioned table as its partitions come and go', async () => {
  const { psql, capture, run, same, copies } = await setUp(`
    CREATE TABLE t (id int, part int, body text, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
    CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1);
    CREATE TABLE p2 (body text, part int NOT NULL, id int NOT NULL); ALTER TABLE t ATTACH PARTITION p2 FOR VALUES IN (2);
    INSERT INTO t SELECT i, 1 + i % 2, ${LARGE} FROM generate_series(1, 9) i`);
  await capture('t');
  await run();
  const steps: [string, string?][] = [
    [
      'UPDATE t SET part = 3 - part WHERE id < 4; UPDATE t SET id = -id WHERE id > 6; DELETE FROM p2 WHERE id = 5',
    ],
    ['CREATE TABLE p3 PARTITION OF t FOR VALUES IN (3); INSERT INTO t VALUES (1, 3)'],
    [
      'BEGIN; CREATE TABLE p4 (LIKE t); INSERT INTO p4 VALUES (1, 4); ALTER TABLE t ATTACH PARTITION p4 FOR VALUES IN (4); COMMIT',
      'its partition p4 was attached',
    ],
    ['TRUNCATE p1', 'its partition p1 was truncated or rewritten'],
    ['ALTER TABLE t DETACH PARTITION p2', 'its partition p2 was removed'],
    [
      'CREATE TABLE p5 PARTITION OF t FOR VALUES IN (5); INSERT INTO t VALUES (1, 5); DROP TABLE p5',
      'a partition of it was removed',
    ],
  ];
  for (const [change, reason] of steps) {
    psql(change);
    await run();
    expect(copies(), change).toEqual(reason ? [reason] : []);
    await same('t');
  }
});

test('takes keys of many types, and leaves a table with generated columns writable', async () => {
  const keys = {
    uuid: 'md5(i::text)::uuid',
    date: "date '2024-01-01' + i",
    timestamptz: "timestamptz '2024-01-01' + i * interval '1 us'",
    timestamp: "timestamp '2024-01-01' + i * interval '1 us'",
    'numeric(9,2)': 'i / 4.0',
    bytea: 'int4send(i + 200)',
  };
  const { w, psql, url, same } = await setUp(`${Object.entries(keys)
    .map(
      ([type, value], n) =>
        `CREATE TABLE k${n} (id ${type} PRIMARY KEY, n int); INSERT INTO k${n} SELECT ${value}, i FROM generate_series(1, 5) i;`,
    )
    .join('')}
    CREATE TABLE g (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED, n int); ALTER TABLE g REPLICA IDENTITY FULL; INSERT INTO g (id) VALUES (1)`);
  for (const kind of CONFORMING_KINDS) {
    // A record key cannot be binary.
    const tables = Object.keys(keys).flatMap((type, n) =>
      type === 'bytea' && hasRecordKey(kind) ? [] : `k${n}`,
    );
    await w.sql(
      `CREATE PIPELINE shop AS CAPTURE INTO shop ${using(kind)} FROM read_postgres('${url}', tables => 'g, ${tables.join()}'); CALL run_pipeline('shop')`,
    );
    psql(
      `${tables.map((table) => `UPDATE ${table} SET n = n + 1; DELETE FROM ${table} WHERE n = 6;`).join('')} UPDATE g SET id = id + 1, n = id`,
    );
    await w.sql("CALL run_pipeline('shop')");
    await same(...tables);
    expect(await w.sql(`CHECK TABLE shop.g AGAINST read_postgres('${url}', table => 'g')`)).toEqual([]);
    await w.sql('DROP PIPELINE shop; DROP DATABASE shop CASCADE');
  }
});

test('never commits part of a transaction, and loses nothing to a crash', async () => {
  const { w, psql, capture, run, same } = await setUp(
    'CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int, body text); ALTER TABLE b REPLICA IDENTITY FULL',
  );
  await capture('a, b', '', ', maxChangesPerTrigger => 10');
  await run();
  for (const from of [0, 5000, 10_000])
    psql(
      `BEGIN; INSERT INTO a SELECT generate_series(${from + 1}, ${from + 5000}); INSERT INTO b VALUES (1, repeat('x', 3000000)); COMMIT`,
    );
  const confirmed = () =>
    psql('SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()');
  const before = confirmed();
  await run(", crash => 'before-commit'");
  await run(", crash => 'after-commit'");
  expect(await w.tuples('SELECT (SELECT count(*) FROM shop.a), count(*) FROM shop.b')).toEqual([[5000n, 0n]]);
  expect(confirmed()).toBe(before);
  expect((await run()).map(({ records }) => Number(records))).toEqual([1, 5001, 5001]);
  await same('a', 'b');
});

test('keeps the slot moving while its tables are idle, and goes on after a restart', async () => {
  const { w, psql, capture, same } = await setUp(
    'CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int)',
  );
  await capture('t');
  const runs = new Runs(w.engine);
  onTestFinished(() => runs.close());
  runs.start('shop', { until: 'stopped' });
  await vi.waitFor(() => same('t'), PATIENT);
  const end = psql('INSERT INTO other SELECT generate_series(1, 50000); SELECT pg_current_wal_lsn()').trim();
  const hasPassed = `SELECT confirmed_flush_lsn >= '${end}' FROM pg_replication_slots WHERE database = current_database()`;
  await vi.waitFor(() => expect(psql(hasPassed)).toBe('t\n'), PATIENT);
  expect(
    await w.sql("SELECT batches, lag_unit, retained_bytes > 0 AS holds FROM pipeline_status('shop')"),
  ).toEqual([{ batches: 1n, lag_unit: 'bytes', holds: true }]);
  await expect(w.sql("CALL run_pipeline('shop')")).rejects.toMatchObject({
    hint: 'The pipeline is already running elsewhere.',
  });

  await postgres.restart();
  psql('INSERT INTO t VALUES (1)');
  await vi.waitFor(() => same('t'), PATIENT);
  await w.sql('DROP PIPELINE shop');
  await runs.get('shop')?.ended;
  expect(leftovers(psql)).toEqual([]);
});

test('stops at a slot that is lost or created again, and mends a mirror that is restored or dropped', async () => {
  const { w, psql, capture, run, same, copies } = await setUp(
    'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)',
  );
  await capture('t');
  await run();
  const add = () => psql('INSERT INTO t SELECT max(id) + 1 FROM t');
  add();
  await run();
  await w.sql('RESTORE TABLE shop.t TO VERSION AS OF 1');
  await run();
  expect(copies()).toEqual(['its table here is behind the replication slot']);
  await same('t');
  await w.sql('DROP TABLE shop.t');
  await run();
  await same('t');

  const [slot] = leftovers(psql);
  await rm(`${w.folder}/pipelines/shop.slot.json`);
  add();
  await run();
  expect(leftovers(psql)).toEqual([slot, slot]);
  psql(`SELECT pg_drop_replication_slot('${slot}')`);
  add();
  await expect(run()).rejects.toThrow('is gone, so changes may have been lost');
  psql(`SELECT pg_create_logical_replication_slot('${slot}', 'pgoutput')`);
  await expect(run()).rejects.toThrow('was created again');
  await w.sql("CALL reset_pipeline('shop', rebuild => true)");
  await run();
  await same('t');
  expect(leftovers(psql)).toHaveLength(2);
});

test('does no harm, and says what to mend', async () => {
  const { w, psql, url, name, capture, run } = await setUp(`
    CREATE TABLE t (id int PRIMARY KEY, price numeric(5,2)); CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (1);
    CREATE TABLE bare (id int); CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE); CREATE ROLE reader LOGIN;`);
  for (const table of ['bare', 'deferred']) {
    await capture(`t, ${table}`);
    await expect(run()).rejects.toMatchObject({
      hint: expect.stringContaining(`ALTER TABLE ${table} REPLICA IDENTITY FULL;`),
    });
    expect(leftovers(psql)).toEqual([]);
  }
  await capture('t');
  await run();
  psql("UPDATE heir SET id = 2; INSERT INTO t VALUES (1, 'NaN')");
  await expect(run()).rejects.toThrow(
    "price of public.t holds NaN, which decimal(5,2) cannot hold. To read the column as text, set asText => 'price'",
  );
  await capture('t', '', ", asText => 't.price'");
  await run();
  expect(await w.tuples('SELECT id, price FROM shop.t')).toEqual([[1, 'NaN']]);
  await expect(
    w.sql(
      `CREATE OR REPLACE PIPELINE shop AS CAPTURE INTO shop FROM read_postgres('${url}x', tables => 't')`,
    ),
  ).rejects.toThrow('would no longer read from there');
  psql('ALTER TABLE t DROP CONSTRAINT t_pkey');
  await expect(run()).rejects.toThrow('has no replica identity');
  psql('UPDATE t SET id = 3; ALTER TABLE t ADD PRIMARY KEY (id)');
  await w.sql('DROP PIPELINE shop; CREATE DATABASE mine; CREATE TABLE mine.t USING delta AS SELECT 1 AS id');
  await w.sql(`CREATE PIPELINE mine AS CAPTURE INTO mine FROM read_postgres('${url}', tables => 't')`);
  await expect(w.sql("CALL run_pipeline('mine')")).rejects.toThrow('mine.t already has rows');

  const asReader = (options = '') =>
    w.sql(
      `CREATE OR REPLACE PIPELINE r AS CAPTURE INTO r FROM read_postgres('${postgres.url(name, 'reader')}', tables => 't', asText => 'price' ${options}); CALL run_pipeline('r')`,
    );
  await expect(asReader()).rejects.toMatchObject({
    hint: expect.stringMatching(
      /ALTER ROLE reader REPLICATION;[^]*GRANT CREATE[^]*GRANT SELECT ON public.t TO reader;/,
    ),
  });
  psql(
    'ALTER ROLE reader REPLICATION; GRANT SELECT ON t TO reader; CREATE PUBLICATION theirs FOR TABLE ONLY t WITH (publish_via_partition_root)',
  );
  await asReader(", publication => 'theirs'");
  expect(await w.tuples('SELECT id FROM r.t; DROP PIPELINE r; SELECT id FROM r.t')).toEqual([[3]]);
  expect(leftovers(psql)).toEqual(['theirs']);
});

test('streams one table through a rule, a history or an INSERT', async () => {
  const { w, psql, url } =
    await setUp(`CREATE TABLE t (id int PRIMARY KEY, n int, body text, scores float8[]);
    ALTER TABLE t ALTER scores SET STORAGE EXTERNAL;
    INSERT INTO t SELECT i, 0, ${LARGE}, array_fill(1.5, ARRAY[900]) FROM generate_series(1, 3) i`);
  const stream = `STREAM read_postgres('${url}', table => 'public.t')`;
  const runAll = (...names: string[]) => w.sql(names.map((name) => `CALL run_pipeline('${name}')`).join(';'));
  await w.sql(`
    CREATE PIPELINE latest AS APPLY CHANGES INTO latest USING delta FROM ${stream} KEYS (id) SEQUENCE BY _position;
    CREATE PIPELINE history AS APPLY CHANGES INTO history USING delta FROM ${stream} KEYS (id) SEQUENCE BY _position STORED AS SCD TYPE 2;
    CREATE TABLE log USING delta;
    CREATE PIPELINE log AS INSERT INTO log SELECT id, _op AS op, _position AS position, _xid AS xid, _commit_time AS time,
      nullif(body, '__debezium_unavailable_value') AS body FROM ${stream}`);
  await runAll('latest', 'history', 'log');
  psql('UPDATE t SET n = 1 WHERE id = 1; UPDATE t SET id = 4 WHERE id = 2; DELETE FROM t WHERE id = 3');
  await w.sql("CALL rename_pipeline('latest', 'current')");
  await runAll('current', 'history', 'log');
  const isCurrent = async (table: string) =>
    expect(await w.sql(`CHECK TABLE ${table} AGAINST read_postgres('${url}', table => 't')`)).toEqual([]);
  await isCurrent('latest');
  await isCurrent('history');
  const log = await w.tuples(
    'SELECT concat(op, id), xid IS NOT NULL, year(time) > 2020 FROM log ORDER BY position, op',
  );
  expect(log).toEqual(['i1', 'i2', 'i3', 'u1', 'd2', 'i4', 'd3'].map((event, i) => [event, i > 2, true]));

  psql('DELETE FROM t WHERE id = 1; ALTER TABLE t ALTER n TYPE bigint USING n + 5000000000');
  await runAll('current');
  await isCurrent('latest');
  await expect(runAll('history')).rejects.toThrow('because its column n changed its type');
  await w.sql(
    "CALL run_pipeline('log', accept_data_loss => true); CALL reset_pipeline('history', rebuild => true)",
  );
  await runAll('history', 'log');
  await isCurrent('history');
  expect(await w.tuples('SELECT op, id FROM log ORDER BY position DESC LIMIT 1')).toEqual([['d', 1]]);

  await w.sql(
    `CREATE PIPELINE by_n AS APPLY CHANGES INTO by_n USING delta FROM ${stream} KEYS (n) SEQUENCE BY _position`,
  );
  await expect(runAll('by_n')).rejects.toThrow('does not give the key (n)');
  await w.sql('DROP PIPELINE current; DROP PIPELINE history; DROP PIPELINE log');
  expect(leftovers(psql)).toEqual([]);
});

test('connects with TLS and SCRAM, and keeps the password out of the workspace', async () => {
  const own = await startPostgres({ wal_level: 'replica' });
  onTestFinished(() => own.stop());
  const w = await testWorkspace();
  const [certificate, key] = [`${w.folder}/certificate.pem`, `${w.folder}/key.pem`];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', certificate, ...subject],
    { stdio: 'ignore' },
  );
  await own.write('server.crt', await readFile(certificate));
  await own.write('server.key', await readFile(key));
  await own.write(
    'pg_hba.conf',
    'host all postgres 127.0.0.1/32 trust\nhostssl all app 127.0.0.1/32 scram-sha-256\n',
  );
  own.sql(`SET password_encryption = 'scram-sha-256'; CREATE ROLE app LOGIN SUPERUSER PASSWORD 'p@ss/hunter2'; ALTER SYSTEM SET ssl = on;
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)`);
  await own.restart();

  const at = (user: string, query = '') => own.url('postgres', user) + query;
  const read = (url: string) =>
    w.tuples(
      `SELECT * FROM read_postgres('${url}', query => 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')`,
    );
  const app = 'app:p%40ss%2Fhunter2';
  vi.stubEnv('SHOP_PASSWORD', 'p@ss/hunter2');
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const url of [
    at(app),
    at(app, `?sslmode=verify-full&sslrootcert=${certificate}`),
    at('app:${env:SHOP_PASSWORD}'),
  ])
    expect(await read(url)).toEqual([[true]]);
  await expect(read(at(app, '?sslmode=verify-full'))).rejects.toThrow('self-signed certificate');
  await expect(read(at('app:wrong'))).rejects.toThrow('password authentication failed');
  await expect(read(at('app'))).rejects.toThrow('asks for a password');

  await w.sql(`CREATE PIPELINE shop AS CAPTURE INTO shop FROM read_postgres('${at(app)}', tables => 't')`);
  await expect(w.sql("CALL run_pipeline('shop')")).rejects.toMatchObject({
    hint: expect.stringContaining('ALTER SYSTEM SET wal_level = logical;'),
  });
  await own.restart('SIGINT', { wal_level: 'logical' });
  await w.sql("CALL run_pipeline('shop')");
  own.sql('INSERT INTO t VALUES (2)');
  expect(await w.tuples("CALL run_pipeline('shop'); SELECT id FROM shop.t ORDER BY id")).toEqual([[1], [2]]);
  for (const file of await readdir(w.folder, { recursive: true, withFileTypes: true })) {
    if (file.isFile())
      expect(await readFile(`${file.parentPath}/${file.name}`, 'latin1')).not.toContain('hunter2');
  }
});

test("Streamer's JdbcSource reads the rows above its checkpoint, and splits no tie", async () => {
  const { w, psql, name } = await setUp(`CREATE TABLE t (id int PRIMARY KEY, rate numeric, changed timestamp);
    INSERT INTO t SELECT i, i / 4.0, timestamp '2025-01-01' + i / 3 * interval '1.5 s' FROM generate_series(1, 7) i`);
  const settings = {
    url: `jdbc:postgresql://127.0.0.1:${postgres.port}/${name}?tcpKeepAlive=true`,
    user: 'postgres',
    password: 'unused',
    'driver.class': 'org.postgresql.Driver',
    'table.name': 't',
    'incr.pull': true,
    'table.incr.column.name': 'changed',
  };
  const flags = [
    ...'--target-base-path out --target-table t --table-type COPY_ON_WRITE --source-ordering-field changed --source-limit 3'.split(
      ' ',
    ),
    '--source-class',
    'org.apache.hudi.utilities.sources.JdbcSource',
    '--hoodie-conf',
    'hoodie.datasource.write.recordkey.field=id',

    ...Object.entries(settings).flatMap(([key, value]) => [
      '--hoodie-conf',
      `hoodie.streamer.jdbc.${key}=${value}`,
    ]),
  ];
  const stream = async () =>
    (await w.sql(`CALL run_streamer(${flags.map((flag) => `'${flag}'`).join()})`)).map(
      ({ records, checkpoint }) => [Number(records), checkpoint],
    );
  expect(await stream()).toEqual([[5, '2025-01-01 00:00:01.5']]);
  psql("UPDATE t SET rate = 9, changed = '2025-01-02' WHERE id = 1");
  expect(await stream()).toEqual([[3, '2025-01-02 00:00:00']]);
  expect(await stream()).toEqual([]);
  expect(
    await w.tuples(
      'SELECT count(*), CAST(sum(rate) AS DOUBLE), min(typeof(rate)), min(typeof(changed)) FROM hudi.`out`',
    ),
  ).toEqual([[7n, 15.75, 'decimal(38,18)', 'timestamp']]);
});
