/** Headpond's built library, or plain DuckDB. Plain JavaScript, so that no loader adds to its time or memory. */
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const { library, folder, memoryLimit, profile } = JSON.parse(process.argv[2]);

async function open() {
  if (library) return (await import(library)).openWorkspace(folder, { memoryLimit });
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const duckdb = await DuckDBInstance.create(':memory:', { enable_external_file_cache: 'false' });
  const connection = await duckdb.connect();
  return { sql: (sql) => connection.run(sql).then(() => ({ rows: [] })), close: () => duckdb.closeSync() };
}

function stopwatch() {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    return { ms: performance.now() - start, cpuMs: (user + system) / 1000 };
  };
}

let queries = [];
/** The stretches in which any query ran. Two may run at once. */
let busy = [];
if (profile) {
  let [running, busySince] = [0, undefined];
  // The build has its own copy of DuckDB's JavaScript, and shares only the native module, which is frozen.
  const require = createRequire(import.meta.url);
  const native = require('@duckdb/node-bindings');
  const query = (connection, sql) => {
    const elapsed = stopwatch();
    if (running++ === 0) busySince = stopwatch();
    return native.query(connection, sql).finally(() => {
      queries.push({ ...elapsed(), sql });
      if (--running === 0) busy.push(busySince());
    });
  };
  require.cache[require.resolve('@duckdb/node-bindings')].exports = Object.create(native, {
    query: { value: query },
  });
}

const reply = (answer) =>
  console.log(JSON.stringify(answer, (_, value) => (typeof value === 'bigint' ? Number(value) : value)));

let engine = await open();
reply({});
for await (const line of createInterface(process.stdin)) {
  const { reopen, statements } = JSON.parse(line);
  if (reopen) {
    await engine.close();
    engine = await open();
  }
  [queries, busy] = [[], []];
  const elapsed = stopwatch();
  try {
    const { rows } = await engine.sql(statements.join(';\n'));
    reply({ ...elapsed(), rows, queries, busy });
  } catch (error) {
    reply({ error: error.message });
  }
}
await engine.close();
