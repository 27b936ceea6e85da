import { expect, test, vi } from 'vitest';
import { planPatch } from '../../../../engine/codecs/parquet/patch.ts';
import { testWorkspace } from '../../../support/workspace.ts';

vi.mock('../../../../engine/codecs/parquet/patch.ts', { spy: true });

const rows = (qty: string, note = 'string(id % 9)', more = '') =>
  `SELECT id AS rowid, md5(string(id)) AS code, ${qty} AS qty, ${note} AS note, array(id) AS list ${more} FROM range(130000)`;

test.for(["delta TBLPROPERTIES ('delta.columnMapping.mode' = 'id')", 'iceberg'])(
  '%s: an UPDATE copies the columns that it leaves alone',
  async (format) => {
    const { sql, tuples } = await testWorkspace();
    const patches = async (update: string, expected: string) => {
      vi.mocked(planPatch).mockClear();
      await sql(update);
      expect(
        await tuples(
          `(SELECT * FROM t EXCEPT ALL ${expected}) UNION ALL (${expected} EXCEPT ALL SELECT * FROM t) LIMIT 1`,
        ),
      ).toEqual([]);
      return vi.mocked(planPatch).mock.settledResults.some(({ value }) => value !== undefined);
    };
    await sql(`CREATE TABLE t USING ${format} AS ${rows('id % 10')}`);

    const [qty, note] = ['if(id % 10 = 3, NULL, id % 10)', "if(id % 10 = 3, 'new', string(id % 9))"];
    expect(await patches("UPDATE t SET NOTE = 'new', qty = NULL WHERE qty = 3", rows(qty, note))).toBe(true);
    const later = `if(id = 129999, 77, ${qty})`;
    expect(await patches('UPDATE t SET qty = 77 WHERE rowid = 129999', rows(later, note))).toBe(true);
    expect(await tuples('SELECT int(rowid) FROM t WHERE qty > 50')).toEqual([[129_999]]);

    await sql('ALTER TABLE t ADD COLUMNS (extra INT)');
    const added = rows(later, note, ', if(id = 5, 1, NULL)');
    expect(await patches('UPDATE t SET extra = 1 WHERE rowid = 5', added)).toBe(false);
  },
);

test('Hudi: an UPDATE copies the columns that it leaves alone, and stamps only the rows that it changes', async () => {
  const { sql, tuples } = await testWorkspace();
  const [qty, price] = ['id % 10', (value: string) => `, CAST(${value} AS DECIMAL(9, 2)) AS price`];
  await sql(`CREATE TABLE t USING hudi TBLPROPERTIES (primaryKey = 'code', preCombineField = 'qty')
    AS ${rows(qty, undefined, price('id / 4'))}`);
  await sql(`CREATE TABLE earlier USING delta AS SELECT code, _hoodie_commit_seqno AS seqno FROM t`);
  vi.mocked(planPatch).mockClear();
  await sql('UPDATE t SET price = -price WHERE qty = 3 AND rowid < 1000');
  expect(vi.mocked(planPatch).mock.settledResults.map(({ value }) => value !== undefined)).toEqual([true]);

  const isChanged = 'qty = 3 AND rowid < 1000';
  const [counts] = await tuples(`
    SELECT count(*), count(DISTINCT _hoodie_commit_seqno), count(DISTINCT _hoodie_file_name),
      count_if(price = if(${isChanged}, -1, 1) * rowid / 4 AND _hoodie_record_key = md5(string(rowid))),
      count_if((_hoodie_commit_seqno <> seqno) = (${isChanged}) AND startswith(_hoodie_commit_seqno, _hoodie_commit_time)),
      count_if(contains(_hoodie_file_name, _hoodie_commit_time))
    FROM t JOIN earlier USING (code)`);
  expect(counts?.map(Number)).toEqual([130_000, 130_000, 1, 130_000, 130_000, 100]);
});
