import { writeFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { HeadpondError, openWorkspace } from '../../engine/index.ts';
import { tempFolder } from '../support/job.ts';

async function open() {
  const workspace = await openWorkspace(`${await tempFolder()}/new`);
  onTestFinished(() => workspace.close());
  return workspace;
}

test('sql gives the last result, with every digit, and the session lasts', async () => {
  const workspace = await open();
  expect(
    await workspace.sql('SELECT 1; CREATE TEMP VIEW v AS SELECT 9007199254740993 AS id, 19.99 AS price'),
  ).toEqual({ columns: [], rows: [] });
  expect(await workspace.sql('TABLE v')).toEqual({
    columns: [
      { name: 'id', type: 'bigint' },
      { name: 'price', type: 'decimal(4,2)' },
    ],
    rows: [{ id: 9_007_199_254_740_993n, price: '19.99' }],
  });
});

test('a query that fails while it runs stops the script', async () => {
  const workspace = await open();
  const error = await workspace
    .sql('SELECT 1;\nSELECT 1 DIV id FROM range(2); CREATE DATABASE d')
    .catch((caught) => caught);
  expect(error).toBeInstanceOf(HeadpondError);
  expect(error.place.line).toBe(2);
  expect((await workspace.sql('SHOW DATABASES')).rows).toHaveLength(1);
});

test('a stream can be left half-way', async () => {
  const workspace = await open();
  const ids = [];
  for await (const { id } of workspace.stream('SELECT id FROM range(100000)')) if (ids.push(id) === 2) break;
  expect(ids).toEqual([0n, 1n]);
});

test('closing cancels what is running, and what comes later', async () => {
  const workspace = await open();
  const running = workspace.sql('SELECT sum(id % 7) FROM range(100000000000)').catch((error) => error);
  await workspace.close();
  expect(await running).toMatchObject({ code: 'cancelled' });
  await expect(workspace.sql('SELECT 1')).rejects.toMatchObject({ code: 'cancelled' });
});

test('a workspace cannot be a file', async () => {
  const file = `${await tempFolder()}/file`;
  await writeFile(file, '');
  await expect(openWorkspace(file)).rejects.toThrow('a file is in the way');
});
