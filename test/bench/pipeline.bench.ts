/**
 * Pipelines of JSON events into Delta, against DuckDB copying the same JSON to Parquet.
 * Run with `files [events]`, `kafka [events]` (it starts a broker, so it needs Java and Maven) or `memory [batches]`.
 */
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { openEngine } from '../../engine/engine.ts';
import { withPipeline } from '../../engine/pipeline/pipelines.ts';
import { runFlow, type RunOptions } from '../../engine/pipeline/runner.ts';
import { createLocalTopic, localTopic } from '../../engine/pipeline/topics/local.ts';
import { send, startKafka } from '../interop/support/kafka.ts';

const [mode = 'files', size] = process.argv.slice(2);
const folder = await mkdtemp(`${tmpdir()}/headpond-bench-`);
const engine = await openEngine({ folder });
const session = engine.session({ directory: folder });
const duck = await engine.duckdb.connect();

const event = (i: number, keys: number) =>
  `{"txn_id":"t${i % keys}","amount":${i % 9973}.25,"status":"paid","seq":${i}}`;

async function timed(work: () => Promise<unknown>) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { wall: (performance.now() - start) / 1000, cpu: (user + system) / 1e6 };
}

async function run(source: string, options?: RunOptions) {
  const create = `CREATE PIPELINE p AS APPLY CHANGES INTO t USING delta FROM STREAM ${source} KEYS (txn_id) SEQUENCE BY _position`;
  for await (const result of session.run(create)) await result.release();
  return timed(() => withPipeline(engine, 'p', (flow) => runFlow(flow, options)));
}

/** Each key comes twice. */
async function throughput(events: number, source: string) {
  await mkdir(`${folder}/in`);
  await duck.run(`COPY (SELECT 't' || i % ${events / 2} AS txn_id, i % 9973 + 0.25 AS amount, 'paid' AS status, i AS seq
    FROM range(${events}) r(i)) TO '${folder}/in/events.json'`);
  const plain = await timed(() =>
    duck.run(`COPY (FROM '${folder}/in/events.json') TO '${folder}/plain.parquet'`),
  );
  let read = 0;
  const { wall, cpu } = await run(source, { onBatch: ({ records }) => (read += records) });
  if (read !== events) throw new Error(`Read ${read} of ${events} events.`);
  console.log(
    `${mode}: ${Math.round(events / wall)} events a second, ${Math.round(events / cpu)} a second of CPU`,
  );
  console.log(
    `${(wall / plain.wall).toFixed(1)} times the plain copy, ${(cpu / plain.cpu).toFixed(1)} times its CPU`,
  );
}

async function fromKafka(events: number) {
  const kafka = await startKafka();
  try {
    await kafka.produce(['topic events 3', 'producer p lz4']);
    for (let first = 0; first < events; first += 10_000) {
      const some = Array.from({ length: Math.min(10_000, events - first) }, (_, i) => first + i);
      await kafka.produce(some.map((i) => send('p', 'events', `t${i % (events / 2)}`, event(i, events / 2))));
    }
    await throughput(
      events,
      `read_kafka(bootstrapServers => '${kafka.servers}', subscribe => 'events', format => 'json')`,
    );
  } finally {
    await kafka.stop();
  }
}

async function memory(batches: number) {
  await createLocalTopic(engine, 'events', 1);
  await localTopic(engine, 'events').produce(
    Array.from({ length: batches * 10 }, (_, i) => ({ key: null, value: event(i, 500) })),
  );
  const { cpu } = await run(
    "read_kafka(bootstrapServers => 'local', subscribe => 'events', format => 'json', maxOffsetsPerTrigger => 10)",
    {
      onBatch({ batch }) {
        if (batch % Math.ceil(batches / 10) !== 0) return;
        globalThis.gc?.();
        const { rss, heapUsed } = process.memoryUsage();
        console.log(
          `batch ${batch}: ${Math.round(rss / 1e6)} MB resident, ${Math.round(heapUsed / 1e6)} MB of heap`,
        );
      },
    },
  );
  console.log(`${Math.round((cpu * 1000) / batches)} ms of CPU a batch`);
}

try {
  if (mode === 'memory') await memory(Number(size ?? 1000));
  else if (mode === 'kafka') await fromKafka(Number(size ?? 1_000_000));
  else await throughput(Number(size ?? 1_000_000), "read_files('in')");
} finally {
  await duck.close();
  await engine.close();
  await rm(folder, { recursive: true, force: true });
}
