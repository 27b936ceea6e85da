/** Hudi through SQL: how opening and small commits age, and large writes against plain DuckDB. Prints ratios. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { openEngine } from '../../engine/engine.ts';
import { hudiFormat } from '../../engine/formats/hudi/index.ts';

const [COMMITS = 2000, ROWS = 5_000_000] = process.argv.slice(2).map(Number);
const folder = await mkdtemp(`${tmpdir()}/headpond-bench-`);
const engine = await openEngine({ folder });
const session = engine.session({ directory: folder });

async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs a script, and reads every value of its results. */
const sql = (script: string) =>
  timed(async () => {
    for await (const result of session.run(script)) {
      if (result.relation) await result.job.duck.run(`SELECT max(COLUMNS(*)) FROM (${result.relation.sql})`);
      await result.release();
    }
  });
const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1]!;
const report = (what: string, time: number, base: number) =>
  console.log(`${what}: ${(time / base).toFixed(2)} (${time.toFixed(1)} ms against ${base.toFixed(1)} ms)`);
const using = (name: string, type: string) =>
  `USING hudi LOCATION '${name}' TBLPROPERTIES (type = '${type}', primaryKey = 'id', preCombineField = 'seq')`;

/** The median of interleaved rounds, for each of two tables. */
async function sideBySide(work: (name: string, round: number) => Promise<number>) {
  const [old, young]: number[][] = [[], []];
  for (let round = 0; round < 33; round++) {
    old!.push(await work('old', round));
    young!.push(await work('young', round));
  }
  return [median(old!), median(young!)] as const;
}

if (COMMITS > 0) {
  const upsert = (name: string, seq: number) => sql(`INSERT INTO ${name} SELECT id, ${seq} FROM range(10)`);
  for (const [name, commits] of Object.entries({ young: 50, old: COMMITS })) {
    await sql(`CREATE TABLE ${name} (id BIGINT, seq INT) ${using(name, 'cow')}`);
    for (let seq = 0; seq < commits; seq++) await upsert(name, seq);
  }
  // A new format has nothing cached.
  const open = (name: string) =>
    session.withContext('', ({ job }) =>
      timed(async () => (await hudiFormat().open(job, `${folder}/${name}`)).scan(job)),
    );
  report(`Opening after ${COMMITS} commits, against 50`, ...(await sideBySide(open)));
  report(
    `A ten-row upsert after ${COMMITS} commits, against 50`,
    ...(await sideBySide((name, round) => upsert(name, COMMITS + round))),
  );
}

if (ROWS > 0) {
  const duck = await engine.duckdb.connect();
  const copy = (query: string, name: string) =>
    timed(() => duck.run(`COPY (${query}) TO '${folder}/${name}.parquet'`));
  const rows = (
    where: string,
    seq: number,
  ) => `SELECT id, md5(id::VARCHAR) AS name, (hash(id) % 50)::VARCHAR AS city,
    (hash(id, 1) % 100000 / 100)::DECIMAL(12,2) AS amount, (hash(id, 2) % 1000)::INTEGER AS qty, hash(id, 3) / 1e19 AS score,
    id % 2 = 0 AS flag, DATE '2024-01-01' + (id % 365)::INTEGER AS day, make_timestamptz(id * 1000) AS seen, ${seq} AS seq
    FROM range(${ROWS}) t(id) WHERE ${where}`;
  await copy(rows('true', 0), 'load');
  await copy(rows('hash(id, 4) % 50 = 0', 1), 'changes');
  const plain = await copy(`FROM '${folder}/load.parquet'`, 'plain');
  const load = (type: string) =>
    sql(`CREATE TABLE ${type} ${using(type, type)} AS SELECT * FROM parquet.\`load.parquet\``);
  report('Bulk load, against COPY', await load('cow'), plain);
  await load('mor');

  const floor = await copy(`FROM '${folder}/cow/*.parquet'`, 'floor');
  const apply = (name: string) =>
    sql(`APPLY CHANGES INTO ${name} FROM parquet.\`changes.parquet\` KEYS (id) SEQUENCE BY seq`);
  const rewrite = await apply('cow');
  report('Changing 2% of the rows, copy-on-write, against a plain rewrite', rewrite, floor);
  report('The same, merge-on-read, against copy-on-write', await apply('mor'), rewrite);
  report(
    'A scan with logs, against one without',
    await sql('SELECT * FROM mor'),
    await sql('SELECT * FROM cow'),
  );
  await duck.close();
}

await engine.close();
await rm(folder, { recursive: true });
