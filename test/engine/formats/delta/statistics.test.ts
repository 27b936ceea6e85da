import { readFile, rm, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import * as T from '../../../../engine/core/types.ts';
import { relationOf } from '../../../../engine/duck/relation.ts';
import { logFile } from '../../../../engine/formats/delta/log/listing.ts';
import { drive, newTable } from './support.ts';

const { field } = T;
const long = (last: string) => `${'x'.repeat(64)}${last}`;

test.each([
  [T.LONG, ['9007199254740993', '-9223372036854775808'], '-9223372036854775808', '9007199254740993'],
  [
    T.decimalOf(38, 18),
    [`'12345678901234567890.000000000000000001'`, `'-2.5'`],
    '-2.500000000000000000',
    '12345678901234567890.000000000000000001',
  ],
  [T.decimalOf(2, 2), ['-0.5', '0.25'], '-0.50', '0.25'],
  [T.FLOAT, ['0.1', '3'], '0.10000000149011612', '3.0'],
  [T.DOUBLE, [`'1'`, `'nan'`], undefined, undefined],
  [T.DOUBLE, [`'1'`, `'inf'`], undefined, undefined],
  [T.STRING, [`'\uFFFD'`, `'😀'`], '"\uFFFD"', '"😀"'],
  [T.STRING, [`'${long('a')}'`, `'${long('é')}'`], `"${long('')}"`, `"${long('\u{10FFFF}')}"`],
  [T.DATE, [`'0001-01-01'`, `'9999-12-31'`], '"0001-01-01"', '"9999-12-31"'],
  [
    T.TIMESTAMP,
    [`'2024-01-01 05:30:00'`, `'2024-01-01 05:30:00.000001'`],
    '"2024-01-01T00:00:00.000Z"',
    '"2024-01-01T00:00:00.000001Z"',
  ],
  [
    T.TIMESTAMP_NTZ,
    [`'2024-01-01 05:30:00.5'`, `'2024-01-02'`],
    '"2024-01-01T05:30:00.500"',
    '"2024-01-02T00:00:00.000"',
  ],
])('bounds of %j are exact or absent', async (type, values, min, max) => {
  const table = await newTable([field('s', T.structOf([field('c', type)]))], {
    job: { timeZone: 'Asia/Kolkata' },
  });
  await table.insert(`VALUES ${values.map((value) => `({c: ${value}})`)}, (NULL)`);
  const nested = (bound?: string) => (bound ? `{"s":{"c":${bound}}}` : '{}');
  expect((await table.actions(1))[1].add.stats).toBe(
    `{"numRecords":3,"minValues":${nested(min)},"maxValues":${nested(max)},"nullCount":{"s":{"c":1}}}`,
  );
});

test.each([{}, { 'delta.columnMapping.mode': 'name' }])(
  'skipped files are never opened, with %j',
  async (properties) => {
    const schema = [field('id', T.LONG), field('day', T.DATE)];
    const table = await newTable(schema, { partitionBy: ['day'], properties });
    await table.insert(`VALUES (1, '2024-01-01'), (5, '2024-01-01')`);
    await table.insert(`VALUES (7, '2024-01-02'), (9, '2024-01-02')`);
    const [gone] = await (await table.open()).fileGroups(table.job);
    await rm(`${table.location}/${gone!.id}`);
    for (const options of [
      { bounds: [{ column: 'id', operator: '>', values: ['5'] }] },
      { bounds: [{ column: 'day', operator: 'in', values: [`DATE '2024-01-02'`] }] },
      { keys: relationOf([schema[0]!], [[0], [6], [9]]) },
    ] as const) {
      expect(await table.rows(undefined, options)).toHaveLength(2);
    }
    await expect(
      table.rows(undefined, { bounds: [{ column: 'id', operator: '>=', values: ['5'] }] }),
    ).rejects.toThrow('is missing');
  },
);

test.each([
  [
    'a timestamp cut to milliseconds',
    T.TIMESTAMP,
    `TIMESTAMPTZ '2024-01-01 00:00:00.1239Z'`,
    '"2024-01-01T00:00:00.123Z"',
  ],
  ['a decimal that went through a double', T.decimalOf(38, 18), '1.000000000000000001', '1.0'],
  ['a cut string', T.STRING, `'${'x'.repeat(32)}😀'`, `"${'x'.repeat(32)}\uFFFD"`],
  ['a double that leaves out NaN', T.DOUBLE, `'nan'::DOUBLE`, '1.0'],
])("another writer's maximum hides no row: %s", async (_, type, value, max) => {
  const { job, location, insert } = await newTable([field('c', type)]);
  await insert(`VALUES (${value})`);
  const stats = `"stats":${JSON.stringify(`{"numRecords":1,"maxValues":{"c":${max}}}`)}}}`;
  await writeFile(
    logFile(location, 1),
    (await readFile(logFile(location, 1), 'utf8')).replace(/"stats":.*/, stats),
  );
  expect(
    await drive(job, location).rows(undefined, {
      bounds: [{ column: 'c', operator: '>=', values: [value] }],
    }),
  ).toHaveLength(1);
});

test('a NaN in an early row group leaves the file without bounds', async () => {
  const table = await newTable([field('x', T.DOUBLE)]);
  await table.insert(`SELECT if(range = 5, 'nan'::DOUBLE, range) FROM range(260000)`);
  expect(JSON.parse((await table.actions(1))[1].add.stats)).toEqual({
    numRecords: 260_000,
    minValues: {},
    maxValues: {},
    nullCount: { x: 0 },
  });
});
