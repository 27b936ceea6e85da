import { expect, test } from 'vitest';
import { COLUMNS, create, engines, ROWS } from './hudi-engines.ts';

/** Each engine runs the statements on a table of its own. Gives the rows after each, once both have the same. */
async function onBoth(type: string, version: number, properties: string, statements: string[]) {
  const { sql, spark, location, folder, agreed } = await engines(version);
  await sql(create(COLUMNS, location, type, version, properties));
  await spark.sql(create(COLUMNS, `${folder}/theirs`, type, version, properties));
  for (const statement of statements) {
    await sql(statement);
    expect.soft(await sql(ROWS), statement).toEqual(await spark.sql(statement, ROWS));
  }
  return agreed(ROWS, { rust: false });
}

test.for([
  ['mor', 9, ' [quick]'],
  ['cow', 6, ''],
] as const)('commit-time ordering gives Spark’s rows: %s, version %i%s', async ([type, version]) => {
  const mode =
    version === 6
      ? `payloadClass = 'org.apache.hudi.common.model.OverwriteWithLatestAvroPayload'`
      : `recordMergeMode = 'COMMIT_TIME_ORDERING'`;
  // In a batch, Hudi 1.x takes the later row. Headpond keeps to Hudi 0.x in version 6, and takes the higher.
  const twice = version === 6 ? '' : `(2, 20, 'higher', 'x'),`;
  const rows = await onBoth(type, version, `, ${mode}`, [
    `INSERT INTO t VALUES (1, 30, 'new', 'x'), ${twice} (2, 10, 'later', 'x'), (3, 30, 'c', 'x')`,
    `INSERT INTO t VALUES (1, 20, 'late', 'x')`,
    `UPDATE t SET seq = 1, v = 'lowered' WHERE id = 3`,
  ]);
  expect(rows).toEqual([
    [1, 20, 'late', 'x'],
    [2, 10, 'later', 'x'],
    [3, 1, 'lowered', 'x'],
  ]);
});

test.for([
  ['cow', 6, true, ' [quick]'],
  ['mor', 9, true, ''],
  ['cow', 9, false, ''],
  ['mor', 6, false, ''],
] as const)(
  'a global index gives Spark’s rows: %s, version %i, moving %s%s',
  async ([type, version, moves]) => {
    const index = `, hoodie.index.type = 'GLOBAL_SIMPLE', hoodie.simple.index.update.partition.path = '${moves}'`;
    const rows = await onBoth(type, version, index, [
      `INSERT INTO t VALUES (1, 10, 'a', 'x'), (2, 10, 'b', 'x'), (3, 10, 'c', 'x'), (3, 20, 'c2', 'y')`,
      `INSERT INTO t VALUES (1, 20, 'moved', 'y'), (2, 5, 'late', 'y')`,
      `INSERT INTO t VALUES (1, 30, 'back', 'x'), (2, 20, 'moved', 'z')`,
    ]);
    expect(rows).toEqual([
      [1, 30, 'back', 'x'],
      [2, 20, 'moved', moves ? 'z' : 'x'],
      [3, 20, 'c2', 'y'],
    ]);
  },
);

test.for([
  ['mor', ' [quick]'],
  ['cow', ''],
])('a drifting source evolves a %s table or fails by name, and Spark reads it%s', async ([type]) => {
  const { sql, location, agreed } = await engines(6);
  await sql(`${create('id INT, seq INT, qty INT, p STRING', location, type, 6)};
    INSERT INTO t VALUES (1, 1, 5, 'x'), (2, 1, 5, 'x'), (3, 1, 5, 'x'), (4, 1, 5, 'y')`);
  const apply = (id: number, columns: string) =>
    sql(
      `APPLY CHANGES INTO t FROM (SELECT ${id} AS id, 2 AS seq, 'x' AS p, ${columns}) KEYS (id) SEQUENCE BY seq`,
    );

  await expect(sql(`INSERT INTO t VALUES (1, 2, 3000000000, 'x')`)).rejects.toThrow(/qty/);
  await expect(sql(`INSERT INTO t (id, seq, qty, note, p) VALUES (1, 2, 6, 'n', 'x')`)).rejects.toThrow(
    /note/,
  );
  await apply(1, `6 AS QTY, 'new' AS note`);
  await expect(apply(3, '2.9 AS qty')).rejects.toThrow(/qty/);
  await expect(apply(2, '3000000000 AS qty')).rejects.toThrow(/qty/);
  await sql('SET hoodie.schema.on.read.enable = true');
  await apply(2, '3000000000 AS qty');
  await expect(apply(3, '2.9 AS qty')).rejects.toThrow(/qty/);
  expect(await agreed('SELECT id, string(qty) AS qty, note FROM t ORDER BY id', { rust: false })).toEqual([
    [1, '6', 'new'],
    [2, '3000000000', null],
    [3, '5', null],
    [4, '5', null],
  ]);
});
