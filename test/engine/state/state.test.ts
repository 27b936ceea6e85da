import { rename, rm, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { openEngine } from '../../../engine/engine.ts';
import { tempFolder } from '../../support/job.ts';
import { testWorkspace } from '../../support/workspace.ts';

async function closedWorkspace() {
  const folder = `${await tempFolder()}/first`;
  const { sql, engine } = await testWorkspace({ folder });
  await sql('CREATE DATABASE d; CREATE TABLE d.t USING delta AS SELECT 1 AS n');
  await engine.close();
  return folder;
}

test('a workspace can be moved', async () => {
  const folder = await closedWorkspace();
  await rename(folder, `${folder}-moved`);
  expect(await (await testWorkspace({ folder: `${folder}-moved` })).tuples('TABLE d.t')).toEqual([[1]]);
});

test('a damaged file is reported, and without it the tables can be attached again', async () => {
  const folder = await closedWorkspace();
  await writeFile(
    `${folder}/headpond.sqlite`,
    'not a database, though long enough to look like one'.repeat(9),
  );
  await expect(openEngine({ folder })).rejects.toMatchObject({
    code: 'corrupt',
    hint: expect.stringContaining('attach'),
  });

  await rm(`${folder}/headpond.sqlite`);
  const { tuples, warnings } = await testWorkspace({ folder });
  expect(await tuples('CREATE DATABASE d; CREATE TABLE d.t USING delta; TABLE d.t')).toEqual([[1]]);
  expect(warnings[0].message).toContain('takes over the table');
});

test('a file from a later release is refused', async () => {
  const { engine, folder } = await testWorkspace();
  engine.state.run('PRAGMA user_version = 1000');
  await expect(openEngine({ folder })).rejects.toMatchObject({
    code: 'unsupported',
    hint: 'Upgrade Headpond.',
  });
});

test('two engines that create one table at once both end up with it', async () => {
  const first = await testWorkspace();
  const second = await testWorkspace({ folder: first.folder });
  const script = 'CREATE TABLE IF NOT EXISTS t (n INT) USING delta; INSERT INTO t VALUES (1)';
  await Promise.all([first.sql(script), second.sql(script)]);
  expect(await first.tuples('SELECT count(*) FROM t')).toEqual([[2n]]);
});
