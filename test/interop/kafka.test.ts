import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { kafkaTopic } from '../../engine/pipeline/topics/kafka.ts';
import { testCommand } from '../support/command.ts';
import { startRegistry } from '../support/registry.ts';
import { testWorkspace } from '../support/workspace.ts';
import { python } from './support/engines.ts';
import { type Kafka, send, startKafka } from './support/kafka.ts';

let kafka: Kafka;
beforeAll(async () => void (kafka = await startKafka()), 600_000);
afterAll(() => kafka.stop());

const topic = (name, options = '') =>
  `read_kafka(bootstrapServers => '${kafka.servers}', subscribe => '${name}'${options})`;

function seeded(seed) {
  return (below) => (seed = (seed * 48_271) % 2_147_483_647) % below;
}

/** Two producers' transactions overlap, and a third of them abort. Gives each key's last committed message. */
async function producePayments(name, rounds) {
  const random = seeded(7);
  const producers = [`${name}0`, `${name}1`];
  const lines = [
    `topic ${name} 3`,
    `producer ${name}0 snappy transactional`,
    `producer ${name}1 zstd transactional`,
  ];
  const model = new Map();
  let committed = 0;
  for (let round = 0; round < rounds; round++) {
    const fates = producers.map(() => (random(3) === 0 ? 'abort' : 'commit'));
    lines.push(...producers.map((producer) => `begin ${producer}`));
    for (let turn = 0; turn < 4; turn++) {
      const own = turn % 2;
      for (let i = 0; i < 25; i++) {
        const payment = {
          txn_id: `t${random(400)}`,
          amount: round + 0.25,
          status: `${fates[own]} ${turn} ${i}`,
        };
        lines.push(send(producers[own], name, payment.txn_id, JSON.stringify(payment)));
        if (fates[own] === 'abort') continue;
        model.set(payment.txn_id, payment);
        committed++;
      }
      lines.push(`flush ${producers[own]}`);
    }
    lines.push(...producers.map((producer, i) => `${fates[i]} ${producer}`));
  }
  await kafka.produce(lines);
  return { model, committed };
}

const readDelta = (location) =>
  python(
    `from deltalake import DeltaTable, QueryBuilder
import pyarrow as pa
result = pa.table(QueryBuilder().register("t", DeltaTable(args)).execute("SELECT * FROM t").read_all()).to_pylist()`,
    location,
  );

test('payments survive kill -9 at 30 random moments, aborted transactions and a lost SQLite file', async () => {
  const { model, committed } = await producePayments('payments', 100);
  const { run, start, folder, workspace } = await testCommand();
  const source = topic(
    'payments',
    ", startingOffsets => 'earliest', format => 'json', maxOffsetsPerTrigger => 100",
  );
  const created = await run([
    'sql',
    '-e',
    `CREATE PIPELINE payments AS APPLY CHANGES INTO lake.payments USING delta
    LOCATION '${folder}/payments' FROM STREAM ${source} KEYS (txn_id) SEQUENCE BY _position`,
  ]);
  expect(created).toMatchObject({ code: 0 });

  const random = seeded(11);
  for (let kill = 0; kill < 30; kill++) {
    const { child, output, ended } = start(['pipeline', 'run', 'payments', '--continuous']);
    // Most kills fall inside a batch, whose length the first one shows. The rest fall during start-up.
    const batchMillis =
      kill % 5 === 0
        ? 1500
        : await vi.waitFor(() => Number(/in (\d+) ms/.exec(output.stderr)![1]), {
            timeout: 60_000,
            interval: 5,
          });
    await sleep(random(batchMillis));
    child.kill('SIGKILL');
    expect(await ended).toMatchObject({ code: null });
    if (kill === 17) await rm(`${workspace}/headpond.sqlite`);
  }
  const last = await run(['pipeline', 'run', 'payments']);
  expect(last).toMatchObject({ code: 0, stderr: expect.stringContaining('Batch') });

  const rows = await readDelta(`${folder}/payments`);
  expect(new Map(rows.map(({ _sequence, ...row }) => [row.txn_id, row]))).toEqual(model);
  expect(rows).toHaveLength(model.size);
  // A position counts the messages read, so one that was read twice would show here.
  expect(Math.floor(Math.max(...rows.map(({ _sequence }) => _sequence)) / 10_000)).toBe(committed);
  const status = await run(['pipeline', 'status', 'payments', '--format', 'json']);
  expect(JSON.parse(status.stdout)).toMatchObject([{ lag: 0, error: null }]);
}, 900_000);

test('[quick] two processes append a transactional topic, and each message lands once', async () => {
  const { committed } = await producePayments('rivals', 20);
  const { run, folder } = await testCommand();
  await run([
    'sql',
    '-e',
    `CREATE TABLE log (p INT, o BIGINT, status STRING) USING delta LOCATION '${folder}/log';
    CREATE PIPELINE log AS INSERT INTO log SELECT _partition, _offset, status
    FROM STREAM ${topic('rivals', ", format => 'json', maxOffsetsPerTrigger => 100")}`,
  ]);
  const runs = await Promise.all([0, 1].map(() => run(['pipeline', 'run', 'log'])));
  expect(runs).toMatchObject([{ code: 0 }, { code: 0 }]);
  const batches = runs.flatMap(({ stderr }) => stderr.match(/^Batch \d+/gm) ?? []);
  expect(new Set(batches).size).toBe(batches.length);
  const rows = await readDelta(`${folder}/log`);
  expect(rows.filter(({ status }) => status.startsWith('commit'))).toHaveLength(rows.length);
  expect([rows.length, new Set(rows.map(({ p, o }) => `${p}@${o}`)).size]).toEqual([committed, committed]);
});

test('[quick] reads every codec, and stops before an open transaction', async () => {
  const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
  await kafka.produce([
    'topic codecs 1',
    ...codecs.flatMap((codec) => [
      `producer ${codec} ${codec}`,
      ...Array(500).fill(send(codec, 'codecs', null, `{"codec":"${codec}"}`)),
      `flush ${codec}`,
    ]),
    'producer open none transactional',
    'begin open',
    send('open', 'codecs', null, '{"codec":"open"}'),
  ]);
  const { tuples } = await testWorkspace();
  const query = `SELECT codec, count(*) FROM ${topic('codecs', ", format => 'json'")} GROUP BY 1 ORDER BY min(_offset)`;
  expect(await tuples(query)).toEqual(codecs.map((codec) => [codec, 500n]));
  await kafka.produce(['abort open']);
  await expect(tuples(`SELECT * FROM ${topic('nowhere')}`)).rejects.toThrow('has no topic named nowhere');
});

test('[quick] logs in over TLS, with a password from the environment', async () => {
  await kafka.produce(['topic secure 1', 'producer secure none', send('secure', 'secure', null, 'hello')]);
  const { tuples } = await testWorkspace();
  vi.stubEnv('KAFKA_PASSWORD', 'secret');
  const read = (
    mechanism,
    password,
    trust = `, \`kafka.ssl.truststore.location\` => '${kafka.certificate}'`,
  ) =>
    tuples(`SELECT CAST(value AS STRING) FROM read_kafka(bootstrapServers => '${kafka.secure}', subscribe => 'secure',
      \`kafka.security.protocol\` => 'SASL_SSL', \`kafka.sasl.mechanism\` => '${mechanism}',
      \`kafka.sasl.jaas.config\` => 'Module required username="app" password="${password}";'${trust})`);
  expect(await read('PLAIN', '${env:KAFKA_PASSWORD}')).toEqual([['hello']]);
  expect(await read('SCRAM-SHA-512', 'secret')).toEqual([['hello']]);
  await expect(read('PLAIN', 'wrong')).rejects.toThrow('refused the login');
  await expect(read('PLAIN', 'secret', '')).rejects.toThrow(/self.signed/);
});

test("a test message joins its key's partition, and an empty one is a tombstone", async () => {
  const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
  await kafka.produce([
    'topic sent 5',
    'producer sent none',
    ...keys.map((key) => send('sent', 'sent', key, 'from Java')),
  ]);
  const own = await kafkaTopic({ servers: kafka.servers }, 'sent');
  await own.produce(keys.map((key) => ({ key, value: null })));
  await own.close();
  const { tuples } = await testWorkspace();
  const query = `SELECT DISTINCT count(*), count(value), count(DISTINCT partition) FROM ${topic('sent')} GROUP BY key`;
  expect(await tuples(query)).toEqual([[2n, 1n, 1n]]);
});

test('names offsets that the broker removed, and reads a new partition from its start', async () => {
  const some = (count, partition) => Array(count).fill(send('gaps', 'gaps', null, '{"n":1}', partition));
  await kafka.produce(['topic gaps 1', 'producer gaps none', ...some(5, 0)]);
  const { sql } = await testWorkspace();
  await sql(`CREATE TABLE log (n INT) USING delta; CREATE PIPELINE p AS INSERT INTO log SELECT * FROM STREAM ${topic('gaps', ", format => 'json'")};
    CALL run_pipeline('p')`);
  await kafka.produce([
    ...some(5, 0),
    'flush gaps',
    'expire gaps 8',
    'grow gaps 2',
    'producer gaps none',
    ...some(3, 1),
  ]);
  await expect(sql("CALL run_pipeline('p')")).rejects.toThrow('Offsets 5 to 7 of gaps, partition 0,');
  expect(await sql("CALL run_pipeline('p', accept_data_loss => true)")).toMatchObject([
    { covers: '0:8-9, 1:0-2' },
  ]);
});

test('reads Avro across a change of schema, in a pipeline and in Streamer', async () => {
  const fields = [
    { name: 'id', type: 'long' },
    { name: 'price', type: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 } },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
  ];
  const versions = [fields, [...fields, { name: 'note', type: ['null', 'string'] }]];
  const { url, encode } = await startRegistry(
    versions.map((own) => ({ type: 'record', name: 'Order', fields: own })),
  );
  const order = (id) => ({ id, price: Buffer.from('B88=', 'base64'), at: 1_704_164_645_123, note: 'new' });
  const values = [encode(1, order(1)), encode(2, order(2))];
  await kafka.produce([
    'topic orders 1',
    'producer orders none',
    ...values.map((value) => send('orders', 'orders', null, value)),
  ]);

  const { sql, tuples, folder } = await testWorkspace();
  const rowsOf = (table) => tuples(`SELECT concat_ws(' ', id, price, at, note) FROM ${table} ORDER BY id`);
  const expected = [['1 19.99 2024-01-02 03:04:05.123'], ['2 19.99 2024-01-02 03:04:05.123 new']];
  const conf = [
    `bootstrap.servers=${kafka.servers}`,
    `schema.registry.url=${url}`,
    'basic.auth.user.info=app:secret',
    'auto.offset.reset=earliest',
  ]
    .concat('hoodie.streamer.source.kafka.topic=orders', 'hoodie.datasource.write.recordkey.field=id')
    .map((pair) => `'--hoodie-conf', '${pair}'`);
  expect(
    await sql(`CALL run_streamer('--target-base-path', 'streamed', '--target-table', 'orders', '--table-type', 'MERGE_ON_READ',
    '--source-class', 'org.apache.hudi.utilities.sources.AvroKafkaSource', ${conf.join()})`),
  ).toMatchObject([{ checkpoint: 'orders,0:2' }]);
  expect(await rowsOf(`hudi.\`${folder}/streamed\``)).toEqual(expected);

  await kafka.produce(
    [Buffer.of(0, 0, 0, 0, 9, 1), values[0].subarray(0, 7), 'text'].map((value) =>
      send('orders', 'orders', null, value),
    ),
  );
  const options = `, format => 'avro', schemaRegistryUrl => '${url}', schemaRegistryUserInfo => 'app:secret', deadLetterTable => 'dead'`;
  await sql(`CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM STREAM ${topic('orders', options)} KEYS (id) SEQUENCE BY _position;
    CALL run_pipeline('p')`);
  expect(await rowsOf('t')).toEqual(expected);
  expect((await tuples('SELECT reason FROM dead ORDER BY origin')).flat()).toEqual([
    'the registry has no schema 9',
    'it does not match its Avro schema',
    'it does not start with a schema id',
  ]);
});
