/** The Delta format alone, against plain DuckDB doing the least that the same work needs. Prints ratios. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Database } from '../../engine/duck/database.ts';
import { fileList } from '../../engine/duck/quote.ts';
import { deltaFormat } from '../../engine/formats/delta/index.ts';
import { localStorage } from '../../engine/storage/local.ts';
import type { Job } from '../../engine/table/job.ts';
import { write } from '../../engine/table/write.ts';

const ROWS = Number(process.argv[2] ?? 5_000_000);
const folder = await mkdtemp(`${tmpdir()}/headpond-bench-`);
const database = await Database.open();
const format = deltaFormat({ compileExpression: (_job, expression) => expression });

/** Milliseconds for one job. */
async function timed(work: (job: Job) => Promise<unknown>) {
  const duck = await database.connect();
  const { signal } = new AbortController();
  const start = performance.now();
  await work({
    duck,
    storage: localStorage,
    now: Date.now,
    signal,
    timeZone: 'UTC',
    settings: new Map(),
    warn() {},
    progress() {},
  });
  await duck.close();
  return performance.now() - start;
}

const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1]!;
const report = (what: string, time: number, base: number) =>
  console.log(`${what}: ${(time / base).toFixed(2)} (${time.toFixed(1)} ms against ${base.toFixed(1)} ms)`);
const rowsOf = (
  ids: string,
  round = 0,
) => `SELECT id, md5(id::VARCHAR) AS name, (hash(id) % 50)::VARCHAR AS city,
  (hash(id, 1) % 100000 / 100)::DECIMAL(12,2) AS amount, (hash(id, 2) % 1000)::INTEGER AS qty, hash(id, 3) / 1e19 AS score,
  id % 2 = 0 AS flag, DATE '2024-01-01' + (id % 365)::INTEGER AS day, make_timestamptz(id * 1000) AS seen, ${round}::BIGINT AS seq
  FROM (${ids}) t(id)`;

const load = (name: string, sql: string, properties = {}, partitionBy: string[] = []) =>
  timed(async (job) => {
    const schema = await job.duck.describe(sql);
    const location = `${folder}/${name}`;
    await format.create(job, location, { name, schema, partitionBy, properties });
    await write(job, { format, location }, async () => ({
      changes: { operation: 'insert', semantics: 'native', schema, appends: { sql, schema } },
    }));
  });

const upsert = (name: string, ids: string, round: number) =>
  timed((job) =>
    write(job, { format, location: `${folder}/${name}` }, async (snapshot) => {
      const batch = await job.duck.table(rowsOf(ids, round));
      const keys = { sql: `SELECT id FROM ${batch.name}`, schema: snapshot.schema.slice(0, 1) };
      const stored = await snapshot.scan(job, { addresses: true, keys });
      const edits = await job.duck
        .table(`SELECT b.*, _hp_address, if(_hp_address IS NULL, 'insert', 'update') AS _hp_action
        FROM ${batch.name} b LEFT JOIN (${stored.sql}) USING (id)`);
      return { changes: { operation: 'merge', semantics: 'exact', schema: snapshot.schema, edits } };
    }),
  );

async function scan(name: string) {
  const once = () =>
    timed(async (job) => {
      const { sql } = await (await format.open(job, `${folder}/${name}`)).scan(job);
      await job.duck.run(`SELECT city, sum(amount), max(seq) FROM (${sql}) GROUP BY city`);
    });
  return median([await once(), await once(), await once()]);
}

const copy = (query: string, options = '') =>
  timed(({ duck }) => duck.run(`COPY (${query}) TO '${duck.scratchPath()}' (FORMAT parquet${options})`));

try {
  await timed(({ duck }) =>
    duck.run(`COPY (${rowsOf(`FROM range(${ROWS})`)}) TO '${folder}/source.parquet'`),
  );
  const source = `FROM '${folder}/source.parquet'`;
  report('Bulk load / COPY', await load('cow', source), await copy(source));
  report(
    'Partitioned load / COPY',
    await load('parts', source, {}, ['city']),
    await copy(source, ', PARTITION_BY city'),
  );
  await load('vectors', source, { 'delta.enableDeletionVectors': 'true' });

  let floor = 0;
  for (const name of (await localStorage.list(`${folder}/cow`)).files)
    floor += await copy(`FROM read_parquet(${fileList([`${folder}/cow/${name}`])})`);
  const scattered = `SELECT range * ${ROWS / 100_000} FROM range(100000)`;
  const copyOnWrite = await upsert('cow', scattered, 1);
  report('100,000 scattered changes / rewriting the files', copyOnWrite, floor);
  report(
    'The same with deletion vectors / copy-on-write',
    await upsert('vectors', scattered, 1),
    copyOnWrite,
  );
  report('Scan with deletion vectors / without', await scan('vectors'), await scan('cow'));

  for (const [name, properties] of [
    ['small', {}],
    ['small-vectors', { 'delta.enableDeletionVectors': 'true' }],
  ] as const) {
    await load(name, rowsOf('FROM range(1000)'), properties);
    const times = [];
    for (let commit = 1; commit <= 2020; commit++)
      times.push(await upsert(name, `FROM range(${990 + commit * 5}, ${1000 + commit * 5})`, commit));
    report(
      `Ten-row upsert, commit 2,000 / commit 20 (${name})`,
      median(times.slice(-40)),
      median(times.slice(0, 40)),
    );
  }
} finally {
  await database.close();
  await rm(folder, { recursive: true });
}
