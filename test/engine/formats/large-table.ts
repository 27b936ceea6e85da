import { expect, onTestFinished } from 'vitest';
import { testWorkspace } from '../../support/workspace.ts';

export const PROPERTIES = {
  delta: (more = '') => `USING delta TBLPROPERTIES (delta.enableDeletionVectors = false ${more})`,
  'delta with vectors': (more = '') =>
    `USING delta TBLPROPERTIES (delta.enableDeletionVectors = true ${more})`,
  'hudi-cow': (more = '') => `USING hudi TBLPROPERTIES (primaryKey = 'id', preCombineField = 'seq' ${more})`,
  'hudi-mor': (more = '') =>
    `USING hudi TBLPROPERTIES (type = 'mor', primaryKey = 'id', preCombineField = 'seq' ${more})`,
};

/** A table `t` beside a model of it in plain DuckDB. `columns` is DuckDB's select list over a number `n` and `seq`. */
export async function largeTable(clauses: string, columns: string, rows: number) {
  const workspace = await testWorkspace();
  const { sql, engine, session, folder } = workspace;
  const duck = await engine.duckdb.connect();
  onTestFinished(() => duck.close());
  let seq = 0;
  const save = async (numbers: string) => {
    const file = `${folder}/batch${seq}.parquet`;
    await duck.run(
      `COPY (SELECT ${columns}, seq, op FROM (SELECT *, ${seq++} AS seq FROM (${numbers}))) TO '${file}'`,
    );
    return file;
  };
  const first = await save(`SELECT range AS n, 'U' AS op FROM range(${rows})`);
  await sql(`CREATE TABLE t ${clauses} LOCATION 't' AS SELECT * EXCEPT (op) FROM parquet.\`${first}\``);

  return {
    ...workspace,
    duck,
    /** `numbers` is a SELECT of `n` and `op`. */
    apply: async (numbers: string) => {
      const [counts] = await sql(`APPLY CHANGES INTO t FROM parquet.\`${await save(numbers)}\`
        KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op)`);
      return counts;
    },
    expectModel: async () => {
      const model = `SELECT * EXCLUDE (op) FROM '${folder}/batch*.parquet'
        QUALIFY seq = max(seq) OVER (PARTITION BY id) AND op <> 'D'`;
      const names = (await duck.describe(model)).map(({ name }) => name).join();
      const digest = (query: string) => duck.row(`SELECT count(*), sum(hash(${names})) FROM (${query})`);
      for await (const result of session.run('SELECT * FROM t')) {
        expect(await digest(result.relation!.sql)).toEqual(await digest(model));
        await result.release();
      }
    },
    snapshot: () =>
      session.withContext('', async ({ job }) => {
        const format = clauses.includes('USING delta') ? engine.formats.delta : engine.formats.hudi;
        return (await format.open(job, `${folder}/t`)).fileGroups(job);
      }),
  };
}

export const numbers = (op: string, ...range: number[]) =>
  `SELECT range AS n, '${op}' AS op FROM range(${range.join()})`;
export const together = (...parts: string[]) => parts.join(' UNION ALL ');
