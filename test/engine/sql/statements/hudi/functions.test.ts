import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { testWorkspace } from '../../../../support/workspace.ts';

const logging = (mode: string) =>
  `'hoodie.table.cdc.enabled' = 'true', 'hoodie.table.cdc.supplemental.logging.mode' = '${mode}'`;
const upsert = (
  rows: string,
) => `MERGE INTO t USING (SELECT * FROM VALUES ${rows} s(id, ts, v, p)) s ON t.id = s.id
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`;

/** A table after five commits, whose instants are `times`. `edges` are the same commits as ends of a range. */
async function history(properties: string) {
  const workspace = await testWorkspace();
  await workspace.sql(`CREATE TABLE t (id INT, ts INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) LOCATION './t'
      TBLPROPERTIES (primaryKey = 'id', preCombineField = 'ts', ${properties});
    INSERT INTO t VALUES (1, 5, 'a', 'x'), (2, 5, 'b', 'x'), (3, 5, 'c', 'y');
    ${upsert(`(1, 6, 'new', 'x'), (2, 4, 'late', 'x'), (4, 1, NULL, 'x')`)};
    DELETE FROM t WHERE id = 2;
    UPDATE t SET v = v WHERE id = 1;
    INSERT OVERWRITE t PARTITION (p = 'y') VALUES (3, 1, 'over')`);
  const commits = await workspace.session.withContext('', ({ job }) =>
    workspace.engine.formats.hudi.history(job, `${workspace.folder}/t`),
  );
  const writes = commits.filter(({ changesRows }) => changesRows).reverse();
  const times = writes.map(({ version }) => version);
  const edges = writes.map(({ version, parameters }) => parameters.completionTime ?? version);
  const changes = async (range: string) => {
    const rows = await workspace.sql(`SELECT * FROM hudi_table_changes('t', 'cdc', ${range})`);
    const image = (json: string | null) =>
      json === null ? '-' : Object.values(JSON.parse(json)).slice(0, 3).join();
    return rows
      .map(({ op, ts_ms, before, after }) => `${times.indexOf(ts_ms)} ${op} ${image(before)} ${image(after)}`)
      .sort();
  };
  const latest = async (range: string) =>
    (
      await workspace.tuples(
        `SELECT id, v FROM hudi_table_changes('t', 'latest_state', ${range}) ORDER BY id`,
      )
    ).join(' ');
  return { ...workspace, times, edges, changes, latest };
}

const CHANGES = [
  '0 i - 1,5,a',
  '0 i - 2,5,b',
  '0 i - 3,5,c',
  '1 i - 4,1,',
  '1 u 1,5,a 1,6,new',
  '2 d 2,5,b -',
  '3 u 1,6,new 1,6,new',
  '4 d 3,5,c -',
  '4 i - 3,1,over',
];

test.each([
  `type = 'cow', ${logging('DATA_BEFORE_AFTER')}`,
  `type = 'cow', ${logging('OP_KEY_ONLY')}, 'hoodie.write.table.version' = '9'`,
  `type = 'mor', ${logging('DATA_BEFORE')}`,
  `type = 'mor', ${logging('DATA_BEFORE_AFTER')}, 'hoodie.write.table.version' = '9'`,
])('a range gives its changes and its rows, with %s', async (properties) => {
  const { changes, latest, edges, warnings } = await history(properties);
  expect(await changes(`'earliest'`)).toEqual(CHANGES);
  expect(await changes(`'${edges[0]}', '${edges[2]}'`)).toEqual(CHANGES.slice(3, 6));
  expect(await changes(`'${edges[4]}'`)).toEqual([]);
  expect(await latest(`'earliest', '${edges[1]}'`)).toBe('1,new 2,b 3,c 4,');
  expect(await latest(`'${edges[0]}', '${edges[2]}'`)).toBe('1,new 4,');
  expect(await latest(`'${edges[2]}'`)).toBe('1,new 3,over');
  expect(await latest(`'2999-01-01'`)).toBe('');
  expect(warnings.filter(({ message }) => message.includes('does not log'))).toEqual([]);
});

test('without a change log the changes are still found, with a warning', async () => {
  const { changes, warnings, tuples } = await history(`type = 'mor', 'hoodie.compact.inline' = 'false'`);
  expect(await changes(`'earliest'`)).toEqual(CHANGES);
  expect(warnings.at(-1)?.message).toContain('does not log its changes');
  const value = async (type: string) =>
    (await tuples(`SELECT v FROM hudi_query('t', '${type}') WHERE id = 2`)).flat();
  expect([await value('snapshot'), await value('read_optimized')]).toEqual([[], ['b']]);
});

test('a range whose files are gone fails, and later ranges do not', async () => {
  const { changes, latest, times, engine, folder } = await history(`type = 'cow', ${logging('OP_KEY_ONLY')}`);
  const files = await engine.storage.walk(`${folder}/t/p=x`);
  await rm(files.find(({ location }) => location.endsWith(`${times[0]}.parquet`))!.location);
  await expect(changes(`'${times[0]}'`)).rejects.toThrow('can no longer be read');
  await expect(latest(`'earliest', '${times[0]}'`)).rejects.toThrow('can no longer be read');
  expect(await changes(`'${times[1]}'`)).toEqual(CHANGES.slice(5));
  expect(await latest(`'earliest'`)).toBe('1,new 3,over 4,');
});

test('every type passes through a change log, also after a column is added', async () => {
  const { sql, tuples } = await testWorkspace();
  await sql(`CREATE TABLE t USING hudi TBLPROPERTIES (primaryKey = 'id', ${logging('DATA_BEFORE_AFTER')}) AS
      SELECT 1 AS id, 9007199254740993 AS größe, -12345678901234567890.01 AS d, DATE '1970-01-03' AS day, X'00ff' AS b,
        named_struct('l', array(TIMESTAMP '1970-01-01 00:00:00.000007', NULL)) AS s, map('k', 1.5D) AS m;
    DELETE FROM t WHERE id = 1;
    INSERT INTO t (id) VALUES (2);
    APPLY CHANGES INTO t FROM (SELECT 3 AS id, 1 AS added) KEYS (id) SEQUENCE BY added`);
  const row =
    '{"id":1,"größe":9007199254740993,"d":-12345678901234567890.01,"day":2,"b":"AP8=","s":{"l":[7,null]},"m":{"k":1.5},"added":null}';
  expect(
    await tuples(
      `SELECT op, before, after FROM hudi_table_changes('t', 'cdc', 'earliest') ORDER BY ts_ms LIMIT 2`,
    ),
  ).toEqual([
    ['i', null, row],
    ['d', row, null],
  ]);
});

test.each([
  [`hudi_table_changes('t', 'latest', 'earliest')`, "'latest_state' or 'cdc'"],
  [`hudi_table_changes('t', 'cdc', 'yesterday')`, 'not a Hudi instant'],
  [`hudi_table_changes('d', 'cdc', 'earliest')`, 'on the Delta table'],
  [`hudi_query('t', 'incremental')`, "'snapshot' or 'read_optimized'"],
])('%s is refused', async (call, message) => {
  const { sql } = await testWorkspace();
  await sql('CREATE TABLE t (id INT) USING hudi; CREATE TABLE d (id INT) USING delta');
  await expect(sql(`SELECT * FROM ${call}`)).rejects.toThrow(message);
});
