import { rename } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { HashSet } from '../../../engine/table/hash-set.ts';
import { testJob } from '../../support/job.ts';
import { testWorkspace } from '../../support/workspace.ts';
import { largeTable, numbers, PROPERTIES } from '../formats/large-table.ts';

const ROWS = 20_000;

/** Two files whose ranges of keys overlap, after enough batches for the first to be indexed. */
async function setUp(kind: keyof typeof PROPERTIES, before?: string) {
  const more = kind.startsWith('hudi') ? ', hoodie.parquet.small.file.limit = 0' : '';
  const table = await largeTable(PROPERTIES[kind](more), 'md5(n::VARCHAR) AS id, n', ROWS);
  const [{ files }] = await table.snapshot();
  await table.apply(numbers('U', ROWS, 2 * ROWS));
  if (before) await table.sql(before);
  for (let batch = 0; batch < 6; batch++) await table.apply(numbers('U', ROWS, ROWS + 5));
  return { ...table, cold: `${table.folder}/t/${files[0].path}` };
}

test.for(['delta', 'delta with vectors', 'hudi-cow', 'hudi-mor'] as const)(
  '%s: an indexed file is searched only for a key that it holds',
  async (kind) => {
    const { apply, expectModel, session, engine, folder } = await setUp(kind);
    const filesFor = (n: number) =>
      session.withContext('', async ({ job }) => {
        const snapshot = await engine.formats[kind.startsWith('hudi') ? 'hudi' : 'delta'].open(
          job,
          `${folder}/t`,
        );
        const keys = { sql: `SELECT md5('${n}') AS id`, schema: snapshot.schema.slice(0, 1) };
        const { sql } = await snapshot.scan(job, { keys });
        return job.duck.row(`SELECT count(*) FILTER (n < ${ROWS})::INT AS cold FROM (${sql})`);
      });
    expect([await filesFor(ROWS + 1), await filesFor(1)]).toEqual([{ cold: 0 }, { cold: ROWS }]);
    expect(await apply(numbers('U', 7, 8))).toMatchObject({ updated: 1n, inserted: 0n });
    expect(await apply(numbers('U', 7, 9))).toMatchObject({ updated: 2n, inserted: 0n });
    await expectModel();
  },
);

test('a row that RESTORE brings back is found, though it was deleted when its file was indexed', async () => {
  const { sql, apply, tuples } = await setUp('delta with vectors', 'DELETE FROM t WHERE n = 7');
  const history = await sql('DESCRIBE HISTORY t');
  await sql(
    `RESTORE TABLE t TO VERSION AS OF ${history.find(({ operation }) => operation === 'DELETE')!.version - 1n}`,
  );
  expect(await apply(numbers('U', 7, 8))).toMatchObject({ updated: 1n, inserted: 0n });
  expect(await tuples('SELECT count(*) FROM t WHERE n = 7')).toEqual([[1n]]);
});

test('MERGE finds its rows through the index, also by a key of another type', async () => {
  const { sql, tuples, cold } = await setUp('delta');
  const merge = (source: string, on: string) =>
    tuples(`MERGE INTO t USING (SELECT ${source}) s ON ${on} WHEN MATCHED THEN UPDATE SET seq = 99`);
  await rename(cold, `${cold}.away`);
  await merge(`md5('${ROWS}') AS id`, 't.id = s.id');
  await rename(`${cold}.away`, cold);
  await merge(`md5('3') AS id`, 't.id = s.id');
  await merge('4 AS n', 't.n = s.n');
  expect(await sql('SELECT n FROM t WHERE seq = 99 ORDER BY n')).toEqual(
    [3n, 4n, BigInt(ROWS)].map((n) => ({ n })),
  );
});

test('a set holds exactly its hashes, across empty runs and at both ends', async () => {
  const { duck } = await testJob();
  const held = [0, 1, 2 ** 32 - 1, 2 ** 32, 5 * 2 ** 32 + 1, 5 * 2 ** 32 + 1, 2 ** 40 - 1];
  const set = await HashSet.of(duck, `SELECT unnest([${held.toReversed().join()}])::DOUBLE`);
  const asked = [...held, 2, 2 ** 32 + 1, 3 * 2 ** 32, 5 * 2 ** 32, 6 * 2 ** 32 + 1, 2 ** 40 - 2];
  expect(asked.filter((hash) => set.has(hash))).toEqual(held);
});

test("Hudi's MERGE still takes empty text for the partition of nulls", async () => {
  const { sql, tuples } = await testWorkspace();
  const rows = (first: number) =>
    `SELECT md5(string(id)) k, 0 v, string(NULL) p FROM range(${first}, ${first + ROWS})`;
  await sql(`CREATE TABLE t USING hudi PARTITIONED BY (p)
    TBLPROPERTIES (primaryKey = 'k', preCombineField = 'v', hoodie.parquet.small.file.limit = 0) AS ${rows(0)};
    INSERT INTO t ${rows(ROWS)}`);
  for (let v = 1; v <= 7; v++)
    await sql(
      `MERGE INTO t USING (SELECT md5('1') k, ${v} v, '' p) s ON t.k = s.k WHEN MATCHED AND s.v = 7 THEN DELETE`,
    );
  expect(await tuples('SELECT count(*) FROM t')).toEqual([[BigInt(2 * ROWS - 1)]]);
});
