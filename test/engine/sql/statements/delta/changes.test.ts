import { expect, test } from 'vitest';
import { testWorkspace } from '../../../../support/workspace.ts';

const FEED = 'delta.enableChangeDataFeed = true';

test.each([FEED, `${FEED}, delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name'`])(
  'the feed has every changed row, with %s',
  async (properties) => {
    const { sql, tuples } = await testWorkspace();
    await sql(`CREATE TABLE t (id INT, p STRING) USING delta PARTITIONED BY (p) TBLPROPERTIES (${properties});
      INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a');
      UPDATE t SET p = 'b' WHERE id = 1;
      DELETE FROM t WHERE id = 2;
      INSERT OVERWRITE t PARTITION (p = 'b') VALUES (4)`);
    const changes = async (range: string) =>
      (
        await tuples(
          `SELECT _commit_version, _change_type, id, p FROM table_changes('t', ${range}) ORDER BY 1, 2, 3`,
        )
      ).map((row) => row.join(' '));
    expect(await changes('2')).toEqual([
      '2 update_postimage 1 b',
      '2 update_preimage 1 a',
      '3 delete 2 a',
      '4 delete 1 b',
      '4 insert 4 b',
    ]);
    expect(await changes('0, 1')).toEqual(['1 insert 1 a', '1 insert 2 a', '1 insert 3 a']);
    const [[time]] = (await tuples(
      `SELECT DISTINCT CAST(_commit_timestamp AS STRING) FROM table_changes('t', 3, 3)`,
    )) as any;
    expect(await changes(`'${time}', '${time}'`)).toEqual(['3 delete 2 a']);
  },
);

test('a restore that only swaps deletion vectors gives just the rows that came back', async () => {
  const { sql, tuples } = await testWorkspace();
  await sql(`CREATE TABLE t (id INT) USING delta TBLPROPERTIES (${FEED}, delta.enableDeletionVectors = true);
    INSERT INTO t VALUES (1), (2), (3); DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 2;
    RESTORE t TO VERSION AS OF 2; RESTORE t TO VERSION AS OF 3`);
  expect(await tuples(`SELECT id, _change_type FROM table_changes('t', 4) ORDER BY _commit_version`)).toEqual(
    [
      [2, 'insert'],
      [2, 'delete'],
    ],
  );
});

test('a range that cannot be given in full is refused', async () => {
  const { sql } = await testWorkspace();
  await sql(`CREATE TABLE t (id INT, v INT) USING delta TBLPROPERTIES (delta.columnMapping.mode = 'name');
    ALTER TABLE t SET TBLPROPERTIES (${FEED}); INSERT INTO t VALUES (1, 1); ALTER TABLE t DROP COLUMN v`);
  const changes = (range: string) => sql(`SELECT * FROM table_changes('t'${range})`);
  expect(await changes(', 1, 2')).toMatchObject([{ id: 1, v: 1 }]);
  await expect(changes(', 0')).rejects.toThrow('not recorded for version 0');
  await expect(changes(', 1')).rejects.toThrow('do not fit its later columns');
  await expect(changes(', 4')).rejects.toThrow('after version 3');
  await expect(changes(', 2, 1')).rejects.toThrow('end before they start');
  await expect(changes(`, 'soon'`)).rejects.toThrow('neither a version nor a timestamp');
  await expect(changes('')).rejects.toThrow('takes a table, a start');
});
