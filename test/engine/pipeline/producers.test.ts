import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { change, feedWorkspace, jsonLines, lsn, RULE, WAYS } from './feeds.ts';
import { pipelineWorkspace, TOPIC } from './support.ts';

const TOPIC_PIPELINE = 'a pipeline of a topic';

test("SQL Server's changes rank by commit, and a snapshot holds the commit that it names", async () => {
  const { apply } = await feedWorkspace('statements', 'debezium');
  const at = (commit, own, serial = 1) => ({ commit_lsn: commit, change_lsn: own, event_serial_no: serial });
  const [first, second] = ['00000025:00000d48:0005', '00000026:00000010:0009'];
  const events = [
    change('r', at(first, null, null), 1, 'snapshot'),
    change('u', at(first, '00000025:00000d48:0003', 2), 1, 'in the snapshot'),
    change('c', at(first, '00000025:00000d48:0004'), 2, 'committed first'),
    change('u', at(second, '00000025:00000010:0001', 2), 2, 'made first'),
    change('d', at(second, '00000026:00000010:0002', 1), 3),
    change('c', at(second, '00000026:00000010:0002', 2), 3, 'put back'),
  ];
  expect(await apply(events.toReversed())).toEqual(['1|snapshot', '2|made first', '3|put back']);
});

test("Oracle's changes rank by the commit's SCN, and then by their own", async () => {
  const { apply } = await feedWorkspace('statements', 'debezium');
  const at = (commit, own) => ({ commit_scn: commit && `${commit}`, scn: `${own}`, txId: '0a001f00' });
  const events = [
    change('r', at(null, 1000), 1, 'snapshot'),
    change('u', at(1001, 990), 1, 'open across it'),
    change('u', at(1002, 998), 2, 'a'),
    change('u', at(1002, 999), 2, 'b'),
  ];
  expect(await apply(events.toReversed())).toEqual(['1|open across it', '2|b']);
});

test("MongoDB's documents lose their wrappers, and a delete takes its _id from the key", async () => {
  const { send, run, lines } = await feedWorkspace(TOPIC_PIPELINE, 'debezium', {
    rule: "KEYS (_id) WHERE _source.table = 'items' SEQUENCE BY _position",
  });
  const event = (op, ord, after) => ({ op, after, source: { collection: 'items', ts_ms: 1e12, ord } });
  const doc = (id, n) =>
    `{"_id": {"$oid": "${id}"},"n": {"$numberLong": "${n}"},"at": {"$date": 1700000000000},"s": "{\\"$oid\\": \\"x\\"}"}`;
  await send([
    event('u', 2, doc('a1', '9007199254740993')),
    event('c', 1, doc('a1', 1)),
    event('c', 3, doc('b2', 2)),
  ]);
  await send([event('d', 4, null), null], { key: JSON.stringify({ id: '{"$oid": "b2"}' }) });
  await run();
  expect(await lines('SELECT _id, n, at, s FROM t')).toEqual([
    'a1|9007199254740993|1700000000000|{"$oid": "x"}',
  ]);
  await send([{ ...event('u', 5, null), updateDescription: { updatedFields: '{}' } }]);
  await expect(run()).rejects.toThrow('change_streams_update_full');
});

test('a snapshot row with no position ranks where it arrived, however often it is read', async () => {
  const { apply, sql, lines } = await feedWorkspace('statements', 'debezium');
  const at = (pos) => ({ file: 'bin.000003', pos, row: 0, ts_ms: pos });
  const read = (id, v, ts_ms) => ({ ...change('r', { file: '', pos: 0, row: 0, ts_ms: 0 }, id, v), ts_ms });
  const rows = ['1|changed', '2|repaired'];
  expect(
    await apply(
      [read(1, 'first', 5)],
      [change('u', at(100), 1, 'changed'), change('c', at(200), 2, 'b')],
      [read(2, 'repaired', 900)],
    ),
  ).toEqual(rows);
  await sql(`APPLY CHANGES INTO t FROM read_files('in', format => 'debezium') ${RULE}`);
  expect(await lines('SELECT id, v FROM t ORDER BY id')).toEqual(rows);
  expect(await apply([change('u', at(300), 2, 'later')])).toEqual(['1|changed', '2|later']);
  await expect(apply([change('u', {}, 2, 'nowhere')])).rejects.toThrow('_position is null');
});

test('events with no position keep their order of arrival, and a file that is read again keeps its place', async () => {
  const { apply, sql, lines } = await feedWorkspace('statements', 'debezium', {
    rule: `${RULE} STORED AS SCD TYPE 2`,
    columns: '__START_AT, v',
  });
  const versions = await apply([change('c', {}, 1, 'a'), change('u', {}, 1, 'b')], [change('u', {}, 1, 'a')]);
  expect(versions.map((row) => row.at(-1))).toEqual(['a', 'b', 'a']);
  await sql(
    `APPLY CHANGES INTO t FROM read_files('in/1.json', format => 'debezium') ${RULE} STORED AS SCD TYPE 2`,
  );
  expect(await lines('SELECT __START_AT, v FROM t ORDER BY 1')).toEqual(versions);
});

test('a topic with no positions that is read again from its start loses nothing that is new', async () => {
  const { apply, sql, send, run, lines } = await feedWorkspace(TOPIC_PIPELINE, 'debezium');
  await apply([change('c', {}, 1, 'a')], [change('u', {}, 1, 'b')]);
  await sql("CALL reset_pipeline('p')");
  await send([change('u', {}, 1, 'c')]);
  await run();
  expect(await lines('SELECT v FROM t')).toEqual(['c']);
});

test('flattened events are read, and without __deleted a tombstone deletes', async () => {
  const { send, run, lines } = await feedWorkspace(TOPIC_PIPELINE, 'debezium');
  const flat = (id, v, __lsn) => ({ id, v, source: 'web', op: 'x', __op: 'u', __lsn });
  await send([flat(1, 'new', 20), flat(1, 'old', 10), { ts_ms: 5 }, flat(2, 'b', 30)]);
  await run();
  await send([null], { key: '{"id":2}' });
  await run();
  expect(await lines('SELECT id, v, source FROM t')).toEqual(['1|new|web']);
});

test("the console consumers' and kcat's dumps give the messages' rows", async () => {
  const { write, lines } = await pipelineWorkspace();
  const value = JSON.stringify(change('c', lsn(7), 1, 'a\t}{'));
  const avro = String.raw`{"before":null,"after":{"shop.public.t.Value":{"id":1,"v":{"string":"a\t}{"},"p":{"bytes":"\u0007Ï"}}},"source":{"lsn":{"long":7}},"op":"c","ts_ms":{"long":1}}`;
  const dumps = {
    keys: `{"id":1}\t${value}\n{"id":1}\tnull\n`,
    labels: `CreateTime:5\tPartition:0\tOffset:3\tNO_HEADERS\tk\t${value}\r\nProcessed a total of 1 messages\r\n`,
    colon: `{"id":1}:${value}\n% Reached end of topic t [0] at offset 1\n`,
    kcat: jsonLines(
      [value, null].map((payload) => ({ topic: 't', partition: 0, offset: 1, key: '1', payload })),
    ),
    rpk: JSON.stringify({ topic: 't', key: '1', value, timestamp: 5, partition: 0, offset: 1 }, null, 2),
    firehose: `{"status":"BEGIN","id":"7","event_count":null}${value}{"ts_ms":1}`,
    avro: `{"id":1}\t${avro}\n`,
  };
  await write(dumps);
  expect(await lines("SELECT _key, _offset FROM read_files('labels', format => 'debezium')")).toEqual([
    'k|3',
  ]);
  for (const name of Object.keys(dumps))
    expect(
      await lines(`SELECT id, v, _source.lsn FROM read_files('${name}', format => 'debezium')`),
      name,
    ).toEqual(['1|a\t}{|7']);
  expect(
    await lines(
      "SELECT string(p) FROM read_files('avro', format => 'debezium', schemaHints => 'p DECIMAL(9,2)')",
    ),
  ).toEqual(['19.99']);
});

test("Maxwell's rows follow a change of key, in the binlog's order where they give it", async () => {
  const row = (type, id, v, more = {}) => ({
    database: 'shop',
    table: 't',
    type,
    ts: 5,
    data: { id, v },
    ...more,
  });
  const plain = await feedWorkspace(TOPIC_PIPELINE, 'maxwell');
  expect(
    await plain.apply(
      [row('bootstrap-start'), row('bootstrap-insert', 1, 'a'), row('insert', 2, 'b'), row('table-alter')],
      [row('update', 3, 'a', { old: { id: 1 }, ts: 4 }), row('delete', 2, 'b')],
    ),
  ).toEqual(['3|a']);
  const placed = await feedWorkspace('statements', 'maxwell');
  const position = 'master.000006:800911';
  expect(
    await placed.apply([
      row('update', 1, 'last', { position, commit: true }),
      row('insert', 1, 'first', { position, xoffset: 0 }),
    ]),
  ).toEqual(['1|last']);
});

test("Canal's text takes MySQL's types, and a message may hold several rows", async () => {
  const { apply } = await feedWorkspace('a pipeline of files', 'canal', { columns: 'id + 0, string(v), at' });
  const mysqlType = { id: 'bigint(20) unsigned', v: 'decimal(10,2)', at: 'datetime' };
  const message = (type, rows, old = null) => ({
    data: rows?.map(([id, v]) => ({ id, v, at: '0000-00-00 00:00:00' })) ?? null,
    old,
    type,
    mysqlType,
    isDdl: !rows,
    database: 'shop',
    table: 't',
  });
  expect(
    await apply([
      message('INSERT', [['9', '0']]),
      message('TRUNCATE', null),
      message('ALTER', null),
      message('INSERT', [
        ['1', '1.5'],
        ['2', '2.5'],
      ]),
      message(
        'UPDATE',
        [
          ['3', '2.5'],
          ['2', '1.5'],
        ],
        [{ id: '2' }, { id: '1' }],
      ),
    ]),
  ).toEqual(['2|1.50|null', '3|2.50|null']);
});

test("wal2json's update keeps a TOAST value that it leaves out", async () => {
  const { apply } = await feedWorkspace('statements', 'wal2json');
  const id = (value) => ({ name: 'id', type: 'integer', value });
  const first = {
    kind: 'insert',
    table: 't',
    columnnames: ['id', 'v'],
    columntypes: ['integer', 'text'],
    columnvalues: [1, 'long'],
  };
  expect(
    await apply(
      [{ change: [] }, { change: [first] }],
      [{ action: 'B' }, { action: 'U', table: 't', columns: [id(2)], identity: [id(1)] }, { action: 'C' }],
    ),
  ).toEqual(['2|long']);
});

test('a decimal of over 38 digits is read where its value fits, and infinity is the last time', async () => {
  const { write, lines } = await pipelineWorkspace();
  const parameters = { scale: '30', 'connect.decimal.precision': '65' };
  const fields = [
    { field: 'n', type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters },
    { field: 'at', type: 'string', name: 'io.debezium.time.ZonedTimestamp' },
  ];
  const event = (unscaled) => ({
    schema: { type: 'struct', name: 'shop.t.Value', fields },
    payload: {
      n: Buffer.from(BigInt.asUintN(224, unscaled).toString(16).padStart(56, '0'), 'hex').toString('base64'),
      at: 'infinity',
    },
  });
  await write({
    fits: jsonLines([event(2500000005n * 10n ** 29n), event(-(10n ** 45n))]),
    fine: jsonLines([event(1n)]),
  });
  const read = (name, more = '') =>
    lines(`SELECT string(n), at > '9999-01-01' FROM read_files('${name}', format => 'debezium'${more})`);
  expect(await read('fits')).toEqual([
    `250000000.5${'0'.repeat(17)}|true`,
    `-1${'0'.repeat(15)}.${'0'.repeat(18)}|true`,
  ]);
  await expect(read('fine')).rejects.toThrow('does not fit decimal(38,18)');
  expect(await read('fine', ", schemaHints => 'n STRING'")).toEqual([`0.${'0'.repeat(29)}1|true`]);
});

test("a rule's WHERE lets through a delete that has only its key, and a query that would drop one stops", async () => {
  const { apply, sql } = await feedWorkspace('a pipeline of files', 'debezium', {
    rule: "KEYS (id) WHERE v = 'eu' SEQUENCE BY _position",
  });
  const created = [1, 2, 3].map((id) => change('c', lsn(id), id, 'eu'));
  const deleted = [change('d', lsn(4), 1, null), change('d', lsn(5), 2, ''), change('d', lsn(6), 3, 'us')];
  expect(await apply(created, deleted.with(0, change('d', lsn(4), 1)))).toEqual(['3|eu']);
  const query = "(SELECT *, _op, _position FROM read_files('in', format => 'debezium') WHERE v = 'eu')";
  await expect(
    sql(
      `APPLY CHANGES INTO u USING delta FROM ${query} KEYS (id) APPLY AS DELETE WHEN _op = 'd' SEQUENCE BY _position`,
    ),
  ).rejects.toThrow('carries only its key');
});

test('a view, a renamed column or a join cannot drop a delete that has only its key', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  const created = [1, 2].map((id) => change('c', lsn(id), id, 'eu'));
  await write({
    'feed.json': jsonLines([...created, change('d', lsn(3), 1, null)]),
    'plain.csv': 'op,_position,id,v\ni,1,1,eu\ni,2,2,eu\nd,3,1,\n',
  });
  const feed = "read_files('feed.json', format => 'debezium')";
  await sql(`CREATE TEMPORARY VIEW feed AS SELECT *, _op, _position, _op AS op FROM ${feed};
    CREATE VIEW eu AS SELECT *, _op AS op, _position FROM ${feed} WHERE v = 'eu';
    CREATE VIEW joined AS SELECT *, _op AS op, _position FROM ${feed} NATURAL JOIN (SELECT 'eu' AS v);
    CREATE TABLE plain USING delta AS SELECT * FROM read_files('plain.csv')`);
  const apply = (from, where = '') =>
    sql(`DROP TABLE IF EXISTS t; APPLY CHANGES INTO t USING delta FROM ${from} KEYS (id) ${where}
      APPLY AS DELETE WHEN op = 'd' SEQUENCE BY _position COLUMNS id`);
  await expect(apply('eu')).rejects.toThrow('a condition in the view eu');
  await expect(apply('plain', "WHERE v = 'eu'")).rejects.toThrow('carries only its key');
  for (const query of [
    "SELECT * FROM (SELECT id, op, _position, upper(v) AS region FROM feed) WHERE region = 'EU'",
    "SELECT * FROM feed WHERE _op <> 't' AND v = 'eu'",
    "SELECT * FROM feed JOIN (SELECT 'eu' AS v) USING (v)",
    "SELECT * FROM feed NATURAL JOIN (SELECT 'eu' AS v)",
    "SELECT * FROM feed CROSS JOIN (SELECT 'eu' AS w) ON v = w",
    "SELECT id, op, _position FROM feed GROUP BY id, op, _position HAVING max(v) = 'eu'",
    "SELECT id, op, _position, max(v) AS region FROM feed GROUP BY ALL HAVING region = 'eu'",
    "SELECT * FROM feed LATERAL VIEW explode(split(v, ',')) AS part",
    'SELECT * FROM joined',
    "SELECT * FROM plain p WHERE p.v = 'eu'",
    'SELECT * FROM feed QUALIFY row_number() OVER (PARTITION BY id ORDER BY v DESC) = 1',
  ])
    await expect(apply(`(${query})`), query).rejects.toThrow('carries only its key');
  for (const [query, ids] of [
    ["SELECT * FROM feed WHERE v = 'eu' OR op = 'd'", ['2']],
    ['SELECT * FROM feed QUALIFY row_number() OVER (PARTITION BY id ORDER BY _position DESC) = 1', ['2']],
    ['SELECT * FROM feed NATURAL JOIN (SELECT explode(array(1, 2)) AS id)', ['2']],
    ['SELECT id, op, _position FROM feed GROUP BY ALL HAVING count(*) = 1', ['2']],
    ["SELECT * FROM feed LATERAL VIEW OUTER explode(split(v, ',')) AS part", ['2']],
    ["SELECT * FROM plain p WHERE p.v IS NULL OR p.v = 'eu'", ['2']],
    ["SELECT * FROM plain WHERE op <> 'd' AND v = 'eu'", ['1', '2']],
  ]) {
    await apply(`(${query})`);
    expect(await lines('SELECT id FROM t ORDER BY id'), query).toEqual(ids);
  }
});

test('offsets are not compared across partitions', async () => {
  const { sql, send, run } = await pipelineWorkspace(2);
  const rule = (stream) =>
    `APPLY CHANGES INTO t USING delta FROM ${stream} ${TOPIC}, format => 'json') KEYS (id) SEQUENCE BY _offset`;
  await sql(`CREATE PIPELINE p AS ${rule('STREAM')}`);
  await send([
    { id: 2, v: 'x' },
    { id: 1, v: 'old' },
  ]);
  await run();
  await send([{ id: 1, v: 'new' }], { partition: 1 });
  await expect(run()).rejects.toThrow('offsets order nothing across partitions');
  await expect(sql(rule(''))).rejects.toThrow('turned up in partitions 1 and 0');
});

test.each([
  ['STREAM % KEYS (id) SEQUENCE BY _offset'],
  ['STREAM % KEYS (id) SEQUENCE BY _partition, _offset'],
  ['(SELECT *, _offset AS at FROM STREAM %) KEYS (id) SEQUENCE BY at'],
])('a backlog never lets a key’s message in its old partition win: %s', async (rule) => {
  const { sql, send, run, lines } = await pipelineWorkspace(2);
  const topic = `${TOPIC}, format => 'json', maxOffsetsPerTrigger => 2)`;
  await sql(`CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM ${rule.replace('%', topic)}`);
  await send(
    [5, 4, 3, 2, 1].map((id) => ({ id, v: 'old' })),
    { partition: 1 },
  );
  await setTimeout(5);
  await send(
    [1, 6, 7].map((id) => ({ id, v: 'new' })),
    { partition: 0 },
  );
  await expect(run()).rejects.toThrow('offsets order nothing across partitions');
  expect(await lines("SELECT id FROM t WHERE v = 'new'")).toEqual([]);
});

test('a backlog whose keys stay in their partitions is read whole by a rule that orders by offset', async () => {
  const { sql, send, run, lines } = await pipelineWorkspace(3);
  await sql(`CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta
    FROM STREAM ${TOPIC}, format => 'json', maxOffsetsPerTrigger => 2) KEYS (id) SEQUENCE BY _offset`);
  for (const [v, id] of [2, 0, 0, 1, 0, 2, 0].entries()) await send([{ id, v }], { partition: id });
  await run();
  expect(await lines('SELECT id, v FROM t ORDER BY id')).toEqual(['0|6', '1|3', '2|5']);
});

/** An update has its key and the columns that it set, and only its key among its old values. */
const MINIMAL = {
  maxwell: (pos, row, id) => ({
    type: id ? 'update' : 'insert',
    data: row,
    ...(id && id !== row.id && { old: { id } }),
  }),
  canal: (pos, row, id) => ({ type: id ? 'UPDATE' : 'INSERT', data: [row], old: id ? [{ id }] : null }),
  debezium: (pos, row, id) => ({
    op: id ? 'u' : 'c',
    source: { file: 'b.000001', pos },
    before: id ? { id } : null,
    after: row,
  }),
};

test.each(WAYS.flatMap((way) => Object.keys(MINIMAL).map((format) => [format, way])))(
  "%s's minimal updates keep the columns that they leave out, through %s",
  async (format, way) => {
    const event = MINIMAL[format];
    const { apply } = await feedWorkspace(way, format, { columns: 'id, v, n' });
    const moves = format === 'debezium' ? [] : [[event(6, { id: 4 }, 3)]];
    expect(
      await apply(
        [1, 2, 3].map((id) => event(id, { id, v: 'a', n: 7 })),
        [event(4, { id: 1, v: 'b' }, 1), event(5, { id: 2, n: null }, 2)],
        ...moves,
      ),
    ).toEqual(['1|b|7', '2|a|null', `${3 + moves.length}|a|7`]);
  },
);

test('a minimal update stops a rule that would take a left-out column for null', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  const inserted = { type: 'insert', data: { id: 1, v: 'a', n: 7 } };
  await write({
    minimal: jsonLines([inserted, { type: 'update', data: { id: 1, v: 'b' } }]),
    keyless: jsonLines([inserted, { type: 'update', data: { v: 'b' } }]),
    // With output_nulls=false.
    full: jsonLines([inserted, { type: 'update', data: { id: 1, v: 'a' }, old: { n: 7 } }]),
  });
  const feed = (name) => `read_files('${name}', format => 'maxwell')`;
  const query = (name) => `(SELECT *, _op, _position FROM ${feed(name)})`;
  const apply = async (from, clause = '') => {
    await sql(
      `DROP TABLE IF EXISTS t; APPLY CHANGES INTO t USING delta FROM ${from} KEYS (id) ${clause} SEQUENCE BY _position`,
    );
    return lines('SELECT id, v, n FROM t');
  };
  await expect(apply(query('minimal'))).rejects.toThrow(/leaves out n, .* would store null/);
  await expect(apply(feed('minimal'), 'WHERE n > 0')).rejects.toThrow('a condition would take it for null');
  await expect(apply(feed('keyless'))).rejects.toThrow('without its key column id');
  expect(await apply(query('minimal'), 'IGNORE NULL UPDATES')).toEqual(['1|b|7']);
  for (const from of [feed, query]) expect(await apply(from('full'))).toEqual(['1|a|null']);
});

test("a query can turn a placeholder of the user's own into Debezium's", async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  await write({ feed: jsonLines([change('c', lsn(1), 1, 'long'), change('u', lsn(2), 1, 'mine')]) });
  await sql(`APPLY CHANGES INTO t USING delta FROM (
    SELECT id, CASE v WHEN 'mine' THEN '__debezium_unavailable_value' ELSE v END AS v, _op, _position
    FROM read_files('feed', format => 'debezium')) ${RULE}`);
  expect(await lines('SELECT v FROM t')).toEqual(['long']);
});

test('a run in which every record is unusable stops, even with a dead-letter table', async () => {
  const { sql, send, run, lines } = await pipelineWorkspace();
  await sql(
    `CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM STREAM ${TOPIC}, format => 'debezium', deadLetterTable => 'dead') ${RULE}`,
  );
  await send([{ id: 1 }, 'torn']);
  await expect(run()).rejects.toThrow('Every record of this run is unusable');
  await send([change('c', lsn(1), 1, 'a')]);
  await run();
  expect(await lines('SELECT count(*) FROM dead')).toEqual(['2']);
});

test('a delete that comes through a query is never stored as a row', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  await write({
    'feed.json': jsonLines([
      change('c', lsn(1), 1, 'a'),
      change('c', lsn(2), 2, 'a'),
      change('d', lsn(3), 1, null),
    ]),
  });
  await sql(
    "CREATE VIEW feed AS SELECT *, _op, _position FROM read_files('feed.json', format => 'debezium')",
  );
  const apply = (table, from) => sql(`APPLY CHANGES INTO ${table} USING delta FROM ${from} ${RULE}`);
  await apply('t', 'feed');
  expect(await lines('SELECT id FROM t')).toEqual(['2']);
  await expect(apply('u', '(SELECT id, v, _position FROM feed)')).rejects.toThrow('does not look at _op');
  await sql(`CREATE PIPELINE p AS APPLY CHANGES INTO u USING delta FROM (SELECT id, v, _position
    FROM (SELECT *, _op, _position FROM STREAM read_files('feed.json', format => 'debezium'))) ${RULE}`);
  await expect(sql("CALL run_pipeline('p')")).rejects.toThrow('does not look at _op');
  await apply('flagged', "(SELECT id, _op = 'd' AS gone, _position FROM feed)");
  expect(await lines('SELECT id, gone FROM flagged ORDER BY id')).toEqual(['1|true', '2|false']);
});

test('a change of key removes the old row where a view or two queries rename the key', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  await write({
    'm.json': jsonLines([
      { type: 'insert', data: { id: 1 } },
      { type: 'update', data: { id: 2 }, old: { id: 1 } },
    ]),
  });
  await sql(`CREATE VIEW m AS SELECT id AS k, _op, _position FROM read_files('m.json', format => 'maxwell');
    APPLY CHANGES INTO t USING delta FROM (SELECT k AS code, _op, _position FROM m) KEYS (code)
    APPLY AS DELETE WHEN _op = 'd' SEQUENCE BY _position`);
  expect(await lines('SELECT code FROM t')).toEqual(['2']);
});
