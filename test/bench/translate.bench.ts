/** What giving Spark's answers costs: each translated expression against DuckDB's nearest built-in. */
import { Database } from '../../engine/duck/database.ts';
import { parseExpression } from '../../engine/sql/syntax/parse.ts';
import { type Environment, translateExpression } from '../../engine/sql/translate/index.ts';

const ROWS = Number(process.argv[2] ?? 1_000_000);

const PAIRS = [
  ['n * 2 + 1', 'n * 2 + 1'],
  ['x / n', 'x / n'],
  ['CAST(digits AS INT)', 'CAST(digits AS INT)'],
  ['CAST(digits AS DECIMAL(12,2))', 'CAST(digits AS DECIMAL(12,2))'],
  ['CAST(stamp AS TIMESTAMP)', 'CAST(stamp AS TIMESTAMP)'],
  ['CAST(x AS STRING)', 'CAST(x AS VARCHAR)'],
  ['CAST(x AS DECIMAL(12,2))', 'CAST(x AS DECIMAL(12,2))'],
  ['CAST(ts AS STRING)', 'CAST(CAST(ts AS TIMESTAMP) AS VARCHAR)'],
  ['price * 1.18', 'price * 1.18'],
  ['price / n', 'price / n'],
  ['wide * wide', 'CAST(wide AS DOUBLE) * CAST(wide AS DOUBLE)'],
  ['wide / price', 'wide / price'],
  ['round(x, 2)', 'round(x, 2)'],
  ['round(price, 1)', 'round(price, 1)'],
  ['upper(stamp)', 'upper(stamp)'],
  [`date_format(ts, 'yyyy-MM-dd')`, `strftime(ts, '%Y-%m-%d')`],
  [`to_timestamp(stamp, 'yyyy-MM-dd HH:mm:ss')`, `strptime(stamp, '%Y-%m-%d %H:%M:%S')`],
  [`get_json_object(doc, '$.n')`, `json_extract_string(doc, '$.n')`],
  [`from_json(doc, 'n INT, s STRING')`, `from_json(doc, '{"n": "INT", "s": "VARCHAR"}')`],
  ['hash(n, digits)', 'hash(n, digits)'],
];

const database = await Database.open();
const duck = await database.connect();
const { name } = await duck.table(`
  SELECT CAST(i AS INT) AS n, i / 7 AS x, CAST(i AS VARCHAR) AS digits, CAST(i / 7 AS DECIMAL(10,2)) AS price,
    CAST(i / 7 AS DECIMAL(38,18)) AS wide, to_timestamp(i * 997) AS ts, CAST(make_timestamp(i * 997000000) AS VARCHAR) AS stamp,
    CAST(to_json({'n': i, 's': 'row ' || i}) AS VARCHAR) AS doc
  FROM range(1, ${ROWS + 1}) t(i)`);
const scope = [{ schema: await duck.describe(`SELECT * FROM ${name}`) }];
const environment = { duck, timeZone: 'UTC', now: Date.now(), database: 'default' } as Environment;

async function best(sql: string) {
  const times = [];
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    await duck.run(`SELECT max(hash(${sql})) FROM ${name}`);
    times.push(performance.now() - start);
  }
  return Math.min(...times);
}

for (const [spark, plain] of PAIRS) {
  const { sql } = await translateExpression(parseExpression(spark), scope, environment);
  const [ours, theirs] = [await best(sql), await best(plain)];
  console.log(
    `${(ours / theirs).toFixed(1).padStart(6)}x ${((ours * 1e6) / ROWS).toFixed(0).padStart(6)} ns a row  ${spark}`,
  );
}
await duck.close();
await database.close();
