/** Each side's result against what plain DuckDB computes from the source files. */
import { deepStrictEqual } from 'node:assert';
import { fileList, text } from '../../../engine/duck/quote.ts';
import { openEngine } from '../../../engine/engine.ts';
import { newPath } from './scratch.ts';
import { byPath, scanOf, type Task } from './tasks.ts';
import type { Sample } from './worker.ts';

export const engine = await openEngine({ folder: newPath('workspace') });
export const duck = await engine.duckdb.connect();

export async function run(statement: string) {
  for await (const result of engine.session().run(statement)) await result.release();
}

/** A SELECT of the source's rows after the files of changes. */
export function expectedRows(source: string, changes: readonly string[] = []) {
  if (changes.length === 0) return `FROM ${text(source)}`;
  const events = `read_parquet(${fileList(changes)})`;
  return `FROM ${text(source)} ANTI JOIN ${events} USING (id) UNION ALL SELECT * EXCLUDE (op)
    FROM (FROM ${events} QUALIFY row_number() OVER (PARTITION BY id ORDER BY seq DESC) = 1) WHERE op <> 'D'`;
}

const digestOf = (rows: string) =>
  `SELECT count(*), sum(hash(id, name, city, amount, qty, score, flag, day, seen, seq)) FROM (${rows})`;

const known = new Map<string, Promise<Record<string, unknown>[]>>();
const answerTo = (query: string) => known.get(query) ?? known.set(query, duck.rows(query)).get(query)!;

/** Throws unless a scan gave the totals of `expected`, or a write left the table with exactly those rows. */
export async function check(task: Task, { rows }: Sample, expected: string) {
  if (task.action === 'scan') {
    const totals = (groups: typeof rows) =>
      groups?.map(({ city, n, qty, seq, id, name, flags }) => [city, n, qty, seq, id, name, flags].join());
    return deepStrictEqual(totals(rows), totals(await answerTo(scanOf(`(${expected})`))));
  }
  for await (const result of engine.session().run(`SELECT * FROM ${byPath(task)}`)) {
    const actual = await result.job.duck.rows(digestOf(result.relation!.sql)).finally(() => result.release());
    deepStrictEqual(actual, await answerTo(digestOf(expected)));
  }
}
