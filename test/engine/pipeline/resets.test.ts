import { expect, test } from 'vitest';
import { TABLE_KINDS, using } from '../../support/workspace.ts';
import { pipelineWorkspace, TOPIC } from './support.ts';

const RESET = "CALL reset_pipeline('p')";
const REBUILD = "CALL reset_pipeline('p', rebuild => true)";
const rule = (source, clauses = '', name = 'p', target = 't') =>
  `CREATE OR REPLACE PIPELINE ${name} OPTIONS (deadLetterTable 'dead') AS
  APPLY CHANGES INTO ${target} USING delta FROM STREAM ${source} KEYS (id) SEQUENCE BY _position ${clauses}`;

test.each(TABLE_KINDS)('a reset doubles no row of %s, and a rebuild reads them all again', async (kind) => {
  const { sql, write, run, lines, said } = await pipelineWorkspace();
  const create = (item) =>
    `CREATE OR REPLACE PIPELINE p AS INSERT INTO t SELECT ${item} FROM STREAM json.\`in\``;
  await write({ 'in/1.json': '{"n":1}' });
  await sql(`CREATE TABLE t (n BIGINT) ${using(kind)}; ${create('n')}; CALL run_pipeline('p'); ${RESET}`);
  expect(said()).toContain('would be stored twice');
  await write({ 'in/2.json': '{"n":2}' });
  await run();
  expect(await lines('SELECT n FROM t ORDER BY 1')).toEqual(['1', '2']);
  await sql(`${create('n * 10')}; ${REBUILD}; CALL run_pipeline('p')`);
  expect(await lines('SELECT n FROM t ORDER BY 1')).toEqual(['10', '20']);
  await sql(`${create('n')}; ${RESET}; TRUNCATE TABLE t; CALL run_pipeline('p')`);
  expect(await lines('SELECT n FROM t ORDER BY 1')).toEqual(['1', '2']);
});

test('a reset invents no history, and starts afresh on a topic that was made again', async () => {
  const { sql, send, run, lines } = await pipelineWorkspace();
  await send(['a', 'b'].map((v) => ({ id: 1, v })));
  await sql(
    `${rule(`${TOPIC}, format => 'json')`, 'STORED AS SCD TYPE 2')}; CALL run_pipeline('p'); ${RESET}`,
  );
  expect(await run()).toEqual([]);
  await sql("CALL drop_topic('events'); CALL create_topic('events')");
  await send([{ id: 1, v: 'c' }]);
  await run();
  expect(await lines('SELECT v FROM t ORDER BY __START_AT')).toEqual(['a', 'b', 'c']);
  await sql(`${REBUILD}; CALL run_pipeline('p')`);
  expect(await lines('SELECT v FROM t')).toEqual(['c']);
});

test('files are read again in the order that they came in, and leave each dead letter once', async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  await sql(rule("read_files('in', maxFilesPerTrigger => 1)"));
  for (const name of ['c', 'b', 'a'])
    await write({ [`in/${name}.json`]: `{"id":1,"v":"${name}"}\n{` }).then(() => run());
  await sql(RESET);
  expect(await lines('SELECT origin FROM dead')).toEqual([]);
  expect(await run()).toHaveLength(3);
  expect(await lines('SELECT v, (SELECT count(*) FROM dead) FROM t')).toEqual(['a|3']);
});

test('a renamed pipeline keeps its position and letters, through a RESTORE too, and frees its name', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  const create = (name, folder) =>
    `CREATE OR REPLACE PIPELINE ${name} OPTIONS (deadLetterTable 'dead') AS INSERT INTO t SELECT n FROM STREAM json.\`${folder}\``;
  await write({ 'in/1.json': '{"n":1}\n{"n":2', 'other/1.json': '{"n":7}' });
  await sql(`CREATE TABLE t (n BIGINT) USING delta; ${create('p', 'in')}; CALL run_pipeline('p');
    CALL rename_pipeline('p', 'q'); ${create('q', 'in')}; RESTORE TABLE t TO VERSION AS OF 1`);
  expect(await sql("CALL run_pipeline('q')")).toEqual([]);
  expect(await lines('SELECT pipeline FROM dead')).toEqual(['q']);
  await sql(
    `UPDATE dead SET payload = payload || '}'; CALL replay_dead_letters('q'); ${create('p', 'other')}; CALL run_pipeline('p')`,
  );
  expect(await lines('SELECT n FROM t ORDER BY 1')).toEqual(['1', '2', '7']);
  await expect(sql("CALL rename_pipeline('p', 'q')")).rejects.toThrow('q already exists');
});

test('a new pipeline has none of the dead letters of an old one of its name', async () => {
  const { sql, write, lines } = await pipelineWorkspace();
  await write({ 'a/1.json': '{"id":1}\n{"id":2', 'b/2.json': '{"id":9}' });
  await sql(`${rule('json.`a`')}; CALL run_pipeline('p'); DROP PIPELINE p; UPDATE dead SET payload = payload || '}';
    ${rule('json.`b`', '', 'p', 'u')}; CALL replay_dead_letters('p'); CALL run_pipeline('p'); CALL replay_dead_letters('p')`);
  expect(await lines("SELECT id, dead_letters FROM u, pipeline_status('p')")).toEqual(['9|0']);
});

test('a topic is not made again under a name that is taken', async () => {
  const { sql } = await pipelineWorkspace(2);
  await sql("CALL create_topic('events', partitions => 2)");
  await expect(sql("CALL create_topic('events', partitions => 3)")).rejects.toThrow(
    'already exists, with 2 partitions',
  );
});

test.each(['', "LOCATION 'lake'"])(
  'a pipeline stops when its target is renamed, until it is given the new name: %s',
  async (location) => {
    const { sql, write, run, lines } = await pipelineWorkspace();
    const create = (target) =>
      sql(rule('json.`in`', '', 'p', target).replace('USING delta', `USING delta ${location}`));
    await create('t');
    await write({ 'in/1.json': '{"id": 1}' });
    await run();
    await write({ 'in/2.json': '{"id": 2}' });
    await sql("ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO v; SELECT * FROM pipeline_status('p')");
    await expect(run()).rejects.toThrow('has been renamed to default.v');
    await expect(sql('TABLE t')).rejects.toMatchObject({ code: 'not-found' });
    await create('v');
    expect(await run()).toMatchObject([{ inserted: 1n }]);
    expect(await lines('SELECT id FROM v ORDER BY id')).toEqual(['1', '2']);
  },
);

test('a reset lets a pipeline fill a new table in place of one that was renamed', async () => {
  const { sql, write, run, lines } = await pipelineWorkspace();
  await write({ 'in/1.json': '{"id": 1}' });
  await sql(`${rule('json.`in`')}; CALL run_pipeline('p'); ALTER TABLE t RENAME TO backup; ${RESET}`);
  await write({ 'in/2.json': '{"id": 2}' });
  await run();
  expect(await lines('SELECT (SELECT count(*) FROM t), count(*) FROM backup')).toEqual(['2|1']);
});
