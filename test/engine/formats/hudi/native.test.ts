import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { testWorkspace } from '../../../support/workspace.ts';

describe.each(['cow', 'mor'])('native writes to %s', (type) => {
  async function table(columns = 'id STRING, seq BIGINT, v STRING', properties = '', clauses = '') {
    const workspace = await testWorkspace();
    const defaults = /primaryKey/.test(properties) ? '' : `, primaryKey = 'id', preCombineField = 'seq'`;
    await workspace.sql(`CREATE TABLE t (${columns}) USING hudi ${clauses} LOCATION 'lake/t'
      TBLPROPERTIES (type = '${type}'${defaults}${properties && `, ${properties}`})`);
    return {
      ...workspace,
      insert: (...commits: string[]) =>
        workspace.sql(commits.map((rows) => `INSERT INTO t VALUES ${rows}`).join(';')),
      rows: (list = 'id, v') => workspace.tuples(`SELECT ${list} FROM t ORDER BY ${list}`),
      said: () => workspace.warnings.map(({ message, hint }) => `${message} ${hint}`).join('\n'),
    };
  }
  const withDeletes = 'id STRING, seq INT, v STRING, _hoodie_is_deleted BOOLEAN';

  test('a null ordering value is rejected, naming field and key', async () => {
    const t = await table();
    await expect(t.insert(`('b', 1, 'x'), ('a', NULL, 'x')`)).rejects.toThrow(
      /ordering field seq is null.*'a'/,
    );
    expect(await t.rows()).toEqual([]);
  });

  test('numbers held as text compare as text, with a warning', async () => {
    const t = await table('id STRING, seq STRING, v STRING');
    await t.insert(`('a', '9', 'old')`, `('a', '10', 'new')`);
    expect(await t.rows()).toEqual([['a', 'old']]);
    expect(t.said()).toMatch(/CAST\(seq AS BIGINT\)/);
    t.warnings.length = 0;
    await t.insert(`('b', '9', 'old'), ('b', '10', 'new')`);
    expect(t.said()).toMatch(/the key b/);
  });

  test('ties go to the later arrival, and a late update loses', async () => {
    const t = await table();
    await t.insert(
      `('a', 50, 'first'), ('b', 1, 'first'), ('b', 1, 'second')`,
      `('a', 50, 'second')`,
      `('a', 20, 'late')`,
    );
    expect(await t.rows()).toEqual([
      ['a', 'second'],
      ['b', 'second'],
    ]);
    expect(t.said()).toBe('');
  });

  test('commit-time ordering lets a late update win, and says so', async () => {
    const t = await table(undefined, `recordMergeMode = 'COMMIT_TIME_ORDERING'`);
    await t.insert(`('a', 30, 'shipped')`, `('a', 20, 'paid')`);
    expect(await t.rows()).toEqual([['a', 'paid']]);
    expect(t.said()).toMatch(/merges by commit time/);
  });

  test.for([
    [6, 'shipped', /^$/],
    [9, 'paid', /older seq overwrote a newer one for the key a/],
  ] as const)('commit-time ordering within a batch, in version %i', async ([version, winner, warning]) => {
    const t = await table(
      undefined,
      `recordMergeMode = 'COMMIT_TIME_ORDERING', hoodie.write.table.version = '${version}'`,
    );
    await t.insert(`('a', 30, 'shipped'), ('a', 20, 'paid')`);
    expect(await t.rows()).toEqual([['a', winner]]);
    expect(t.said()).toMatch(warning);
  });

  test('a late delete loses, even at zero, but DELETE ignores ordering', async () => {
    const t = await table(withDeletes);
    await t.insert(`('c', 10, 'x', false)`, `('c', 5, NULL, true)`, `('c', 0, NULL, true)`);
    expect(await t.rows()).toEqual([['c', 'x']]);
    await t.sql(`DELETE FROM t WHERE id = 'c'`);
    expect(await t.rows()).toEqual([]);
  });

  test('an update after a delete revives the row, until logs remember the delete', async () => {
    const t = await table(withDeletes);
    await t.insert(`('b', 10, 'x', false)`, `('b', 40, NULL, true)`, `('b', 35, 'y', false)`);
    expect(await t.rows()).toEqual(type === 'cow' ? [['b', 'y']] : []);
    expect(t.said()).toMatch(/the key b, which was deleted earlier/);
  });

  test('a key created and deleted in one batch leaves nothing', async () => {
    const t = await table(withDeletes);
    await t.insert(`('a', 1, 'x', false), ('a', 2, NULL, true), ('b', 1, NULL, true), ('b', 2, 'y', false)`);
    expect(await t.rows()).toEqual([['b', 'y']]);
  });

  test.each([
    ['SIMPLE', '', ['east', 'north', 'south']],
    ['GLOBAL_SIMPLE', '', ['south']],
    ['GLOBAL_SIMPLE', `, hoodie.simple.index.update.partition.path = 'false'`, ['north']],
  ])('a changed partition value under %s%s', async (index, more, regions) => {
    const t = await table(undefined, `hoodie.index.type = '${index}'${more}`, 'PARTITIONED BY (v)');
    await t.insert(`('a', 10, 'north')`, `('a', 20, 'south')`, `('a', 15, 'east')`);
    expect((await t.rows('v')).flat()).toEqual(regions);
    expect(/more than one partition/.test(t.said())).toBe(index === 'SIMPLE');
  });

  test('blank keys are rejected, unless another part has a value', async () => {
    const t = await table();
    await expect(t.insert(`(NULL, 1, 'x')`)).rejects.toThrow(/record key id is null or empty/);
    await expect(t.insert(`('', 1, 'x')`)).rejects.toThrow(/record key id is null or empty/);
    await t.insert(`('007', 1, 'x'), ('7', 1, 'y')`);
    expect(await t.rows()).toHaveLength(2);
    const pair = await table(
      'k1 STRING, k2 STRING, seq INT',
      `primaryKey = 'k1,k2', preCombineField = 'seq'`,
    );
    await pair.insert(`('x', NULL, 1), ('x', '', 1)`, `('x', NULL, 2)`);
    expect(await pair.rows('_hoodie_record_key, seq')).toEqual([
      ['k1:x,k2:__empty__', 1],
      ['k1:x,k2:__null__', 2],
    ]);
  });

  test('keys that encode alike are refused, in a batch and against stored rows', async () => {
    const t = await table('k1 STRING, k2 STRING, seq INT', `primaryKey = 'k1,k2', preCombineField = 'seq'`);
    const both = /\("x", "y,k2:z"\) and \("x,k2:y", "z"\)/;
    await expect(t.insert(`('x,k2:y', 'z', 1), ('x', 'y,k2:z', 1)`)).rejects.toThrow(both);
    await t.insert(`('x,k2:y', 'z', 1)`, `('x,k2:y', 'z', 2)`);
    await expect(t.insert(`('x', 'y,k2:z', 3)`)).rejects.toThrow(both);
    expect(await t.rows('k1, seq')).toEqual([['x,k2:y', 2]]);
  });

  test.each([
    ['true', 'true'],
    ['false', 'false'],
  ])('awkward partition values round-trip (hive style %s, escaped %s)', async (hive, escaped) => {
    const style = `hoodie.datasource.write.hive_style_partitioning = '${hive}', hoodie.datasource.write.partitionpath.urlencode = '${escaped}'`;
    const t = await table(undefined, style, 'PARTITIONED BY (v)');
    const values = [
      'a/b',
      'a',
      '..',
      '../../out',
      '.hoodie',
      '50%',
      '%2F',
      'g[1]',
      'x=y',
      'é 漢😀',
      'a\\b',
      '/',
      '',
      null,
    ];
    const literal = (v: string | null) => (v === null ? 'NULL' : `r'${v}'`);
    const batch = (seq: number) => values.map((v, i) => `('k${i + 10}', ${seq}, ${literal(v)})`).join();
    await t.insert(batch(1), batch(2));
    expect(await t.rows('id, v, int(seq)')).toEqual(values.map((v, i) => [`k${i + 10}`, v, 2]));
    for (const v of ['a/b', '..', '%2F', ''])
      expect(await t.sql(`SELECT id FROM t WHERE v = '${v}'`)).toHaveLength(1);
    expect(existsSync(`${t.folder}/out`)).toBe(false);
  });

  test('without an ordering field INSERT keeps duplicates, or drops or refuses them on request', async () => {
    const t = await table(undefined, `primaryKey = 'id'`);
    await t.insert(`('a', 1, 'x')`, `('a', 1, 'y')`);
    await t.sql(
      `SET hoodie.datasource.insert.dup.policy = drop; INSERT INTO t VALUES ('a', 1, 'z'), ('b', 1, 'z')`,
    );
    expect(await t.rows()).toEqual([
      ['a', 'x'],
      ['a', 'y'],
      ['b', 'z'],
    ]);
    await expect(
      t.sql(`SET hoodie.datasource.insert.dup.policy = fail; INSERT INTO t VALUES ('b', 1, 'w')`),
    ).rejects.toThrow(/key b/);
  });

  test('a MERGE that inserts under a stored key upserts it, beside updates that win and lose', async () => {
    const t = await table('id INT, seq INT, v STRING');
    await t.insert(`(1, 5, 'old'), (2, 5, 'old'), (3, 5, 'old')`);
    const merge = (rows: string) =>
      t.sql(`MERGE INTO t USING (VALUES ${rows}) s(id, seq, v) ON t.id = s.id WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT (id, seq, v) VALUES (s.id - 10, s.seq, s.v)`);
    await merge(`(1, 4, 'late'), (2, 6, 'new'), (14, 1, 'added')`);
    expect(t.said()).toMatch(/ignored the change to the key 1/);
    await merge(`(13, 6, 'upserted')`);
    expect((await t.rows()).join(' ')).toBe('1,old 2,new 3,upserted 4,added');
  });

  test('a table without a key takes updates and deletes', async () => {
    const t = await table(undefined, `primaryKey = ''`);
    await t.insert(`('a', 1, 'x'), ('a', 1, 'y'), ('b', 1, 'z')`);
    await t.sql(`UPDATE t SET v = 'w' WHERE v = 'y'; DELETE FROM t WHERE id = 'b'`);
    expect(await t.rows()).toEqual([
      ['a', 'w'],
      ['a', 'x'],
    ]);
  });

  test('overwrites replace a partition or the table', async () => {
    const t = await table(undefined, '', 'PARTITIONED BY (v)');
    await t.insert(`('a', 5, 'x'), ('b', 5, 'y')`);
    await t.sql(`INSERT OVERWRITE t PARTITION (v = 'x') VALUES ('c', 1)`);
    expect(await t.rows()).toEqual([
      ['b', 'y'],
      ['c', 'x'],
    ]);
    await t.sql('TRUNCATE TABLE t');
    expect(await t.rows()).toEqual([]);
  });

  test('the partial-update payload fills nulls, whichever record is newer', async () => {
    const payload = `payloadClass = 'org.apache.hudi.common.model.PartialUpdateAvroPayload'`;
    const t = await table('id STRING, seq INT, a STRING, b STRING, c STRING', payload);
    await t.insert(
      `('k', 2, 'a2', NULL, NULL)`,
      `('k', 3, NULL, 'b3', NULL), ('k', 4, NULL, NULL, NULL)`,
      `('k', 1, 'a1', 'b1', 'c1')`,
    );
    expect(await t.rows('seq, a, b, c')).toEqual([[4, 'a2', 'b3', 'c1']]);
  });

  test('the DMS payload deletes on Op = D', async () => {
    const t = await table(
      'id STRING, seq INT, v STRING, Op STRING',
      `payloadClass = 'org.apache.hudi.common.model.AWSDmsAvroPayload'`,
    );
    await t.insert(
      `('a', 5, 'x', 'I'), ('b', 5, 'x', 'I')`,
      `('a', 1, 'y', 'U'), ('b', 1, NULL, 'D'), ('c', 1, NULL, 'D')`,
    );
    expect(await t.rows()).toEqual([['a', 'y']]);
  });

  test('the Debezium payload orders by log position and keeps unavailable values', async () => {
    const t = await table(
      'id STRING, _event_lsn BIGINT, v STRING, _change_operation_type STRING',
      `primaryKey = 'id', preCombineField = '_event_lsn', payloadClass = 'org.apache.hudi.common.model.debezium.PostgresDebeziumAvroPayload'`,
    );
    await t.insert(
      `('a', 5, 'big', 'c'), ('b', 5, 'x', 'c')`,
      `('a', 6, '__debezium_unavailable_value', 'u'), ('b', 6, NULL, 'd')`,
      `('a', 4, 'late', 'u')`,
    );
    expect(await t.rows('id, v, int(_event_lsn)')).toEqual([['a', 'big', 6]]);
  });

  test('several ordering fields compare from the left', async () => {
    const t = await table(
      'id STRING, a INT, b INT',
      `primaryKey = 'id', orderingFields = 'a,b', hoodie.write.table.version = '9'`,
    );
    await t.insert(`('k', 2, 1)`, `('k', 1, 9)`, `('k', 2, 2)`, `('k', 2, 0)`);
    expect(await t.rows('a, b')).toEqual([[2, 2]]);
  });
});
