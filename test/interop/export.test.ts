import { expect, test } from 'vitest';
import { pipelineWorkspace } from '../engine/pipeline/support.ts';
import { exported, jsonLines, twins, unrulyEvents } from './export-support.ts';
import { sparkSession } from './support/engines.ts';

const EVENTS = "STREAM read_files('in', format => 'json')";

const rule = (using, clauses) => (name) =>
  `APPLY CHANGES INTO ${name} USING ${using} FROM ${EVENTS} KEYS (id) ${clauses}`;
const PLAIN = "APPLY AS DELETE WHEN op = 'D' SEQUENCE BY at COLUMNS * EXCEPT (op)";
const TRUNCATING = PLAIN.replace('SEQUENCE', "APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE");
const hudi = (properties) => `hudi PARTITIONED BY (region) TBLPROPERTIES (${properties})`;

test.each([
  ['truncates on Delta', 'delta PARTITIONED BY (region)', TRUNCATING],
  ['partial updates on Delta', 'delta', `IGNORE NULL UPDATES ${PLAIN.replace('BY at', 'BY at, _position')}`],
  ['moving partitions on merge-on-read', hudi("type = 'mor', 'hoodie.index.type' = 'SIMPLE'"), PLAIN],
  [
    'history on Hudi 9',
    hudi("'hoodie.write.table.version' = '9'"),
    `${PLAIN.replace('BY at', 'BY timestamp_seconds(at)')} STORED AS SCD TYPE 2 TRACK HISTORY ON status`,
  ],
])('Spark and Headpond take turns: %s', async (_, using, clauses) => {
  const { write, here, there } = await twins(rule(using, clauses));
  const events = unrulyEvents(1, { truncates: clauses === TRUNCATING });
  // Names that sort otherwise as plain text.
  for (const [i, turn] of [here, here, there, here].entries()) {
    await write({ [`in/${i}-9.json`]: jsonLines(events(30)), [`in/${i}-10.json`]: jsonLines(events(30)) });
    const { rows, tombstones } = await turn();
    expect(Math.min(rows.length, tombstones.length)).toBeGreaterThan(0);
  }
});

test('Spark makes a Hudi table, and a crash between its two commits loses nothing', async () => {
  const { write, here, engine, lines } = await twins(
    rule('hudi', "APPLY AS DELETE WHEN op = 'D' SEQUENCE BY at COLUMNS id, status STORED AS SCD TYPE 2"),
  );
  const event = (id, at) => ({ op: 'U', id, at, status: 'new' });
  await write({ 'in/1.json': jsonLines([event(1, 10)]) });
  await (
    await exported(engine, 'shared')
  )();

  // The late event opens the version earlier, which is an insert and a delete.
  await write({ 'in/2.json': jsonLines([event(1, 5)]) });
  const crashing = `
edit = job.target.edit
job.target.edit = lambda *given: [edit(*given)[0], lambda *_: 1 / 0]
job.run(spark)`;
  await expect((await exported(engine, 'shared'))(crashing)).rejects.toThrow('ZeroDivisionError');
  await here();
  expect(await lines('SELECT id, __START_AT, __END_AT FROM shared')).toEqual(['1|5|null']);
  await write({ 'in/3.json': jsonLines([{ ...event(1, 7), op: 'D' }]) });
  await here();
  expect(await lines('SELECT __START_AT, __END_AT FROM shared ORDER BY 1')).toEqual(['5|7', '10|null']);
});

test('an INSERT with a join lands once, through a crash, a rival and a restore', async () => {
  const { write, here, there, engine, sql, folder } = await twins(
    (name) =>
      `INSERT INTO ${name} SELECT e.*, n.name, _position AS place FROM ${EVENTS} e LEFT JOIN names n USING (id)`,
    `CREATE TABLE names USING delta AS SELECT 1L AS id, 'one' AS name;
     ${['alone', 'shared'].map((name) => `CREATE TABLE ${name} (place BIGINT, id INT, name STRING) USING delta LOCATION '${name}'`).join(';')}`,
  );
  await write({ 'in/1.json': jsonLines([{ id: 1 }, { id: 2 }]) });
  await here();
  const job = await exported(engine, 'shared');
  await write({ 'in/2.json': jsonLines([{ id: 1 }, { id: 3 }]) });
  await expect(job('job.target.append = lambda *_: [lambda *_: 1 / 0]\njob.run(spark)')).rejects.toThrow(
    'ZeroDivisionError',
  );
  expect((await there()).rows).toHaveLength(4);
  expect(await job()).toBe('Nothing new, so nothing was committed.\n');

  await expect(job('job.target.append(spark, job.target.read(spark))[0](1, 2)')).rejects.toThrow(
    'Another runner',
  );
  await sparkSession('delta').sql(`RESTORE TABLE delta.\`${folder}/shared\` TO VERSION AS OF 1`);
  await expect(job()).rejects.toThrow('restored to before the last batch');
  await expect(sql("CALL run_pipeline('shared')")).rejects.toThrow("to before the pipeline's last batch");
});

test('a saved rule over a table applies once, and stops at a tie that nothing decides', async () => {
  const { sql, engine, lines } = await pipelineWorkspace();
  await sql(`CREATE TABLE changes USING delta AS SELECT * FROM VALUES (1, 1, 'a', map('k', 1)), (1, 2, 'b', NULL), (2, 1, 'it\\'s \${x}', NULL) t(id, at, v, m);
    CREATE RULE r AS APPLY CHANGES INTO t USING delta FROM changes KEYS (id)
    APPLY AS DELETE WHEN changes.v = 'it\\'s \${x}' SEQUENCE BY at + 1`);
  const job = await exported(engine, 'r');
  expect(await job()).toBe('1 inserted.\n');
  expect(await sql('RUN RULE r')).toMatchObject([{ inserted: 0n, updated: 0n, ignored: 2n }]);
  expect(await lines('SELECT id, v, _sequence FROM t')).toEqual(['1|b|3']);
  expect(await lines('SHOW TOMBSTONES FROM t')).toEqual(['2|2']);
  await sql("INSERT INTO changes VALUES (1, 2, 'c', NULL)");
  await expect(job()).rejects.toThrow('Two different events for the key 1 tie');
});
