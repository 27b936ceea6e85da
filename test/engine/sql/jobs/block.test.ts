import { expect, test } from 'vitest';
import { inputMentions, runJobOn, targetsOf } from '../../../../engine/sql/jobs/stand-ins.ts';
import { queryRows } from '../../../../engine/sql/resolve.ts';
import { parseQuery, parseScript, parseStatement } from '../../../../engine/sql/syntax/parse.ts';
import { textOf } from '../../../../engine/sql/syntax/place.ts';
import { endsStatement } from '../../../../engine/sql/syntax/tokens.ts';
import { tableFromText } from '../../../../engine/sql/tables.ts';
import { testWorkspace } from '../../../support/workspace.ts';

test('a block is one statement, in a script and at the prompt', () => {
  const block =
    'BEGIN SELECT CASE WHEN a THEN 1 END AS begin FROM t; IF true THEN BEGIN SELECT 1; END; END IF; END';
  expect(parseScript(`SELECT 1; ${block}; SELECT 2`).map(({ kind }) => kind)).toEqual([
    'query',
    'block',
    'query',
  ]);
  const typed = `CHECK ${block};`;
  const ends = [...typed.matchAll(/;/g)].map(({ index }) => endsStatement(typed.slice(0, index + 1)));
  expect(ends).toEqual([false, false, false, false, true]);
  expect(endsStatement('BEGIN;')).toBe(true);
  expect(() => parseScript('BEGIN TRANSACTION')).toThrow('A transaction is not supported');
  expect(() => parseScript('BEGIN SELECT 1;')).toThrow('Expected END');
  expect(() => parseScript('BEGIN WHILE true DO SELECT 1; END WHILE; END')).toThrow('WHILE is not supported');
});

test('each statement of a block sees those before it, and its settings end with it', async () => {
  const { tuples } = await testWorkspace();
  await tuples('CREATE TABLE t (id INT) USING delta');
  const block = `BEGIN
    SET spark.databricks.delta.schema.autoMerge.enabled = true;
    IF NOT EXISTS (SELECT 1 FROM t) THEN INSERT INTO t BY NAME SELECT 1 AS id, 'new' AS note;
    ELSEIF (SELECT count(*) FROM t) = 1 THEN INSERT INTO t SELECT id + 1, 'second' FROM t;
    ELSE DELETE FROM t WHERE id = 1;
    END IF;
    CREATE OR REPLACE TEMPORARY VIEW v AS SELECT * FROM t;
    SELECT * FROM v ORDER BY id;
  END`;
  expect(await tuples(block)).toEqual([[1, 'new']]);
  expect(await tuples(block)).toEqual([
    [1, 'new'],
    [2, 'second'],
  ]);
  expect(await tuples(`${block}; SELECT id FROM v`)).toEqual([[2]]);
  await expect(tuples("INSERT INTO t SELECT 1, 'a', 'extra'")).rejects.toThrow('expects 2 columns');
  await expect(tuples("BEGIN\nSELECT raise_error('stop');\nDELETE FROM t;\nEND")).rejects.toMatchObject({
    place: { line: 2 },
  });
  expect(await tuples('SELECT id FROM t')).toEqual([[2]]);
});

test('a job runs on a substitute table and batch, also through views', async () => {
  const { session, tuples } = await testWorkspace();
  await tuples(`CREATE TABLE t (id INT) USING delta; INSERT INTO t VALUES (100);
    CREATE TABLE scratch (id INT) USING delta; CREATE TABLE changes (id INT) USING delta;
    CREATE VIEW doubled AS SELECT id * 2 AS id FROM default.changes`);
  const text = `BEGIN
    CREATE TEMPORARY VIEW fresh AS WITH c AS (SELECT changes.id FROM changes) SELECT * FROM c;
    INSERT INTO t SELECT * FROM fresh UNION ALL SELECT * FROM doubled;
    INSERT INTO default.t SELECT max(id) + 1 FROM t;
  END`;
  const job = parseStatement(text);
  await session.withContext(text, async (context) => {
    const inputs = inputMentions(context, job);
    expect(inputs.map((source) => textOf(text, source))).toEqual(['changes', 'doubled']);
    const [target, other] = await targetsOf(context, job);
    expect([target.label, other]).toEqual(['default.t', undefined]);
    const tables = new Map([[target.location, await tableFromText(context, 'scratch')]]);
    const batch = { source: inputs[0], rows: await queryRows(context, parseQuery('SELECT 5 AS id')) };
    await runJobOn(context, job, { tables, batch });
    await expect(runJobOn(context, job, { tables: new Map(), batch })).rejects.toThrow('has no substitute');
    await expect(runJobOn(context, parseStatement('BEGIN DROP TABLE t; END'), { tables })).rejects.toThrow(
      'in a job',
    );
  });
  expect(await tuples('SELECT * FROM scratch ORDER BY id')).toEqual([[5], [10], [11]]);
  expect(await tuples('SELECT * FROM t')).toEqual([[100]]);
  expect(session.views.size).toBe(0);
});
