// What SQL statements cost on a Delta table, next to rewriting it with DuckDB alone.
// Usage: npx tsx test/bench/statements.bench.ts [ROWS]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { text } from '../../engine/duck/quote.ts';
import { openEngine } from '../../engine/engine.ts';

const rows = Number(process.argv[2] ?? 2_000_000);
const folder = await mkdtemp(path.join(tmpdir(), 'headpond-bench-'));
const engine = await openEngine({ folder });
const session = engine.session();

async function seconds(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function run(script: string) {
  for await (const result of session.run(script)) await result.release();
}

try {
  await run(
    `CREATE TABLE t USING delta AS SELECT id, id % 1000 AS qty, concat('item ', id) AS name FROM range(${rows})`,
  );
  const duck = await engine.duckdb.connect();
  const copy = `COPY (FROM ${text(`${folder}/warehouse/t/*.parquet`)}) TO ${text(`${folder}/copy.parquet`)}`;
  const rewrite = await seconds(() => duck.run(copy));
  await duck.close();

  const values = Array.from({ length: 10_000 }, (_, i) => `(${-i - 1}, ${i}, 'typed ${i}')`);
  const statements = {
    'MERGE of 5% of the rows': `MERGE INTO t USING (SELECT id * 21 AS id, 1L AS qty, 'new' AS name FROM range(${Math.floor(rows / 20)})) s
      ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
    'UPDATE of 5%': 'UPDATE t SET qty = 0 WHERE id % 20 = 1',
    'DELETE of 5%': 'DELETE FROM t WHERE id % 20 = 2',
    'INSERT of 10,000 typed rows': `INSERT INTO t VALUES ${values.join(', ')}`,
  };
  console.log(`A plain rewrite of ${rows} rows: ${rewrite.toFixed(2)} s`);
  for (const [label, statement] of Object.entries(statements)) {
    console.log(`${label}: ${((await seconds(() => run(statement))) / rewrite).toFixed(1)} times that`);
  }
} finally {
  await engine.close();
  await rm(folder, { recursive: true, force: true });
}
