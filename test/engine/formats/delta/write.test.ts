import { rm } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import * as T from '../../../../engine/core/types.ts';
import { text } from '../../../../engine/duck/quote.ts';
import { readSidecar } from '../../../../engine/table/sidecar.ts';
import { write } from '../../../../engine/table/write.ts';
import { drive, newTable } from './support.ts';

const { field, INT, STRING } = T;
const schema = [field('id', INT), field('part', STRING), field('v', STRING)];

describe.each([
  ['plain', [], {}],
  ['partitioned', ['part'], {}],
  ['with deletion vectors', [], { 'delta.enableDeletionVectors': 'true' }],
  [
    'with everything',
    ['part'],
    {
      'delta.enableDeletionVectors': 'true',
      'delta.columnMapping.mode': 'id',
      'delta.enableChangeDataFeed': 'true',
      'delta.enableInCommitTimestamps': 'true',
      'delta.checkpointInterval': '2',
    },
  ],
])('a table %s', (_, partitionBy, properties) => {
  test('takes inserts, updates, moves and deletes, and remembers each version', async () => {
    const table = await newTable(schema, { partitionBy, properties });
    await table.insert(`VALUES (1, 'a', 'x'), (2, 'a', 'y'), (3, NULL, 'z'), (4, 'a', 'w')`);
    expect((await table.update(`'new' AS v`, 'id = 1')).counts).toEqual({
      inserted: 0,
      updated: 1,
      deleted: 0,
    });
    await table.update(`'b' AS part`, 'id = 2');
    await table.delete('id = 3');
    const cold = drive(table.job, table.location);
    expect(await cold.rows()).toEqual([
      [1, 'a', 'new'],
      [2, 'b', 'y'],
      [4, 'a', 'w'],
    ]);
    expect(await cold.rows({ version: '2' })).toEqual([
      [1, 'a', 'new'],
      [2, 'a', 'y'],
      [3, null, 'z'],
      [4, 'a', 'w'],
    ]);
    const history = await table.format.history(table.job, table.location);
    expect(history.map((commit) => commit.operation)).toEqual([
      'DELETE',
      'UPDATE',
      'UPDATE',
      'WRITE',
      'CREATE TABLE',
    ]);
    expect(await cold.rows({ epochMillis: history[3]!.time })).toEqual(await cold.rows({ version: '1' }));

    const { counts } = await table.insert(`VALUES (9, 'a', 'o')`, { overwrite: { scope: 'table' } });
    expect(counts).toEqual({ inserted: 1, updated: 0, deleted: 3 });
    await table.format.restore(table.job, table.location, { version: '3' });
    expect(await table.rows()).toEqual(await table.rows({ version: '3' }));
    expect(table.job.warnings).toEqual([]);
  });
});

test('any text is a partition value, and stays inside the table', async () => {
  const values = [
    'a/b',
    '../../up',
    '..',
    'a b',
    '100%',
    '%2F',
    'x=y',
    'g[1]',
    '*',
    "it's",
    'é😀',
    'a\nb',
    '\0',
    'a\\b',
    '#?+',
    'é'.repeat(300),
  ];
  const table = await newTable(schema, { partitionBy: ['part'] });
  await table.insert(`VALUES ${values.map((value, i) => `(${i}, ${text(value)}, 'old')`)}`);
  await table.update(`'new' AS v`, 'true');
  expect(await table.rows()).toEqual(values.map((value, i) => [i, value, 'new']));
  expect(await (await table.open()).fileGroups(table.job)).toHaveLength(values.length);
  expect((await table.job.storage.list(`${table.location}/..`)).folders).toEqual(['t']);
});

test.each([
  [T.BOOLEAN, 'true', 'true'],
  [T.LONG, '9223372036854775807', '9223372036854775807'],
  [T.DOUBLE, `'-inf'`, '-Infinity'],
  [T.FLOAT, `'nan'`, 'NaN'],
  [T.decimalOf(2, 2), '-0.5', '-0.50'],
  [T.DATE, `'0001-01-01'`, '0001-01-01'],
  [T.TIMESTAMP, `'2024-03-01 05:30:00.000001'`, '2024-03-01T00:00:00.000001Z'],
  [T.TIMESTAMP_NTZ, `'2024-03-01 05:30:00'`, '2024-03-01 05:30:00.000000'],
  [T.BINARY, `'ab'`, 'ab'],
])('a partition of type %j round-trips', async (type, value, stored) => {
  const columns = [field('id', INT), field('p', type)];
  const table = await newTable(columns, { partitionBy: ['p'], job: { timeZone: 'Asia/Kolkata' } });
  const rows = `VALUES (1, ${value}), (2, NULL)`;
  await table.insert(rows);
  expect((await table.actions(1)).flatMap(({ add }) => add?.partitionValues.p ?? [])).toEqual([stored]);
  expect(await table.rows()).toEqual(
    (await table.job.duck.rows(table.typed(columns, rows).sql)).map(Object.values),
  );
});

test('an empty partition value becomes null, with a warning', async () => {
  const table = await newTable(schema, { partitionBy: ['part'] });
  await table.insert(`VALUES (1, NULL, ''), (2, 'a', '')`);
  expect(table.job.warnings).toEqual([]);
  await table.insert(`VALUES (3, '', '')`);
  await table.update(`'' AS part`, 'id = 2');
  expect((await table.rows()).map(([, part]) => part)).toEqual([null, null, null]);
  expect(table.job.warnings).toHaveLength(2);
});

test('a large write finds the rows of many partitions, whatever the columns are called', async () => {
  const names = ['rowid', 'key', 'n', 'r', 'e', 'action', 'file', 'partition', 'count', 'result'];
  const table = await newTable(
    names.map((name) => field(name, INT)),
    { partitionBy: ['n'], properties: { 'delta.enableChangeDataFeed': 'true' } },
  );
  await table.insert(`SELECT ${names.map(() => 'range % 20')} FROM range(250000)`);
  await table.update('key + 1 AS key', 'r >= 1 AND r < 3');
  const { sql } = await (await table.open()).scan(table.job);
  const groups = await table.job.duck.rows(
    `SELECT n, key, count(*)::INT AS c FROM (${sql}) GROUP BY 1, 2 ORDER BY 1`,
  );
  expect(groups).toEqual(
    Array.from({ length: 20 }, (_, n) => ({ n, key: n === 1 || n === 2 ? n + 1 : n, c: 12500 })),
  );
});

test('rows beyond the target size go to more files', async () => {
  const table = await newTable([field('id', INT)], { properties: { 'delta.targetFileSize': '100kb' } });
  expect((await table.insert('FROM range(300000)')).counts.inserted).toBe(300000);
  const groups = await (await table.open()).fileGroups(table.job);
  expect(groups.length).toBeGreaterThan(1);
  const { sql } = await (await table.open()).scan(table.job);
  expect(await table.job.duck.row(`SELECT count(DISTINCT id) AS ids, count(*) AS n FROM (${sql})`)).toEqual({
    ids: 300000n,
    n: 300000n,
  });
});

test('an overwrite removes only its partitions', async () => {
  const table = await newTable(schema, { partitionBy: ['part'] });
  await table.insert(`VALUES (1, 'a', ''), (2, 'b', ''), (3, NULL, '')`);
  await table.insert(`VALUES (4, 'a', '')`, { overwrite: { scope: 'written-partitions' } });
  await table.insert(`VALUES (5, NULL, '')`, {
    overwrite: { scope: 'partitions', values: { PART: 'NULL' } },
  });
  expect((await table.rows()).map(([id]) => id)).toEqual([2, 4, 5]);
});

test('the first write sets the schema and the partitioning, and later ones evolve it', async () => {
  const table = await newTable([], { partitionBy: ['part'] });
  await write(table.job, table, async () => ({
    changes: { operation: 'apply-changes', semantics: 'exact', schema: [] },
    sidecar: () => Promise.resolve({}),
  }));
  expect(await table.rows()).toEqual([]);
  await table.insert(`VALUES (1, 'a', 'x')`, { schema });
  await table.insert(`VALUES (2, 'b', 'y', 7)`, { schema: [...schema, field('n', INT)] });
  expect(await table.rows()).toEqual([
    [1, 'a', 'x', null],
    [2, 'b', 'y', 7],
  ]);
  expect(await table.open()).toMatchObject({ partitionBy: ['part'], properties: {} });
  const wider = [field('id', T.LONG), ...schema.slice(1), field('n', INT)];
  await expect(table.insert(`VALUES (3, 'b', 'y', 7)`, { schema: wider })).rejects.toThrow(
    'id cannot change from int to bigint',
  );
});

test('an empty change set commits its sidecar, which outlives checkpoints and follows a restore', async () => {
  const table = await newTable(schema, { properties: { 'delta.checkpointInterval': '1' } });
  const { job } = table;
  for (const position of [1, 2]) {
    const changes = { operation: 'apply-changes', semantics: 'exact', schema } as const;
    await write(job, table, async () => ({
      changes,
      sidecar: () => Promise.resolve({ streams: { position } }),
      metadata: { by: 'test' },
    }));
  }
  const sidecar = async () => readSidecar(job, await drive(job, table.location).open());
  expect(await sidecar()).toEqual({ streams: { position: 2 } });
  expect((await table.format.history(job, table.location, 1))[0]).toMatchObject({
    metadata: { by: 'test' },
    changesRows: false,
  });
  await table.format.restore(job, table.location, { version: '1' });
  expect(await sidecar()).toEqual({ streams: { position: 1 } });
  await table.format.restore(job, table.location, { version: '0' });
  expect(await sidecar()).toEqual({});
});

test('a lost race is a conflict whose files go, unless the write was a blind append', async () => {
  const table = await newTable(schema);
  const { job } = table;
  const snapshot = await table.open();
  const staged = (operation: 'insert' | 'merge', id: number) =>
    snapshot.stage(job, {
      operation,
      semantics: 'native',
      schema,
      appends: table.typed(schema, `VALUES (${id}, '', '')`),
    });
  const [winner, loser, blind] = [
    await staged('merge', 1),
    await staged('merge', 2),
    await staged('insert', 3),
  ];
  expect(await winner.commit({})).toEqual({ status: 'committed', version: '1' });
  expect(await loser.commit({})).toMatchObject({ status: 'conflict' });
  expect(await blind.commit({})).toEqual({ status: 'committed', version: '2' });
  for (const each of [winner, loser, blind]) await each.discard();
  expect((await job.storage.list(table.location)).files).toHaveLength(2);
  expect((await table.rows()).map(([id]) => id)).toEqual([1, 3]);
  // This job has now read the table, so its next insert may depend on what it saw.
  expect(await (await staged('insert', 4)).commit({})).toMatchObject({ status: 'conflict' });
});

test('a table that is dropped and made again is not mistaken for the old one', async () => {
  const table = await newTable(schema);
  await table.insert(`VALUES (1, 'a', 'x')`);
  const stale = await (
    await table.open()
  ).stage(table.job, { operation: 'merge', semantics: 'exact', schema });
  await rm(table.location, { recursive: true });
  const again = drive(table.job, table.location);
  await again.format.create(table.job, table.location, {
    name: 't',
    schema,
    partitionBy: [],
    properties: {},
  });
  await again.insert(`VALUES (2, 'b', 'y')`);
  expect(await stale.commit({})).toMatchObject({ status: 'conflict' });
  expect(await table.rows()).toEqual([[2, 'b', 'y']]);
});
