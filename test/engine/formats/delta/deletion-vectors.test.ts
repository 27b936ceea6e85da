import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeadpondError } from '../../../../engine/core/errors.ts';
import { field, INT } from '../../../../engine/core/types.ts';
import { encodeVectors, readVectors } from '../../../../engine/formats/delta/files/deletion-vectors.ts';
import { decodeZ85, encodeZ85 } from '../../../../engine/formats/delta/files/z85.ts';
import { newTable } from './support.ts';

const holding = (content: Buffer): any => ({ storage: { read: async () => content } });
const rowSets = fc.uniqueArray(fc.oneof(fc.nat(200), fc.nat(300_000)), { minLength: 1, maxLength: 200 });

test("Z85 matches its specification's example", () => {
  const bytes = Buffer.from('864FD26FB559F75B', 'hex');
  expect([encodeZ85(bytes), decodeZ85('HelloWorld')]).toEqual(['HelloWorld', bytes]);
});

test('vectors that share a file read back as written', () =>
  fc.assert(
    fc.asyncProperty(fc.array(rowSets, { minLength: 1, maxLength: 4 }), async (sets) => {
      const { content, vectors } = await encodeVectors(sets.map((rows) => [rows]));
      const read = await readVectors(holding(content), '/t', vectors);
      expect(read.map((rows) => [...rows])).toEqual(sets.map((rows) => rows.toSorted((a, b) => a - b)));
    }),
    { seed: 1, numRuns: 50 },
  ));

test('a damaged file is always refused, and a damaged inline vector never crashes the reader', () =>
  fc.assert(
    fc.asyncProperty(rowSets, fc.nat(), fc.integer({ min: 1, max: 255 }), async (rows, at, flip) => {
      const { content, vectors } = await encodeVectors([[rows]]);
      content[at % content.length]! ^= flip;
      await expect(readVectors(holding(content), '/t', vectors)).rejects.toBeInstanceOf(HeadpondError);

      const data = content.subarray(5, -4);
      const pathOrInlineDv = encodeZ85(Buffer.concat([data], Math.ceil(data.length / 4) * 4));
      await readVectors(holding(content), '/t', [{ ...vectors[0]!, storageType: 'i', pathOrInlineDv }]).then(
        ([read]) => expect(read).toHaveLength(rows.length),
        (error) => expect(error).toBeInstanceOf(HeadpondError),
      );
    }),
    { seed: 1, numRuns: 1000 },
  ));

test('deletes build up in vectors across row groups, and an emptied file is dropped', async () => {
  const table = await newTable([field('id', INT)], { properties: { 'delta.enableDeletionVectors': 'true' } });
  for (const range of ['0, 250000', '250000, 250010', '250010, 250020'])
    await table.insert(`FROM range(${range})`);
  await table.delete('id % 7 = 0 AND id < 250010');
  await table.delete('id BETWEEN 60000 AND 130000 OR id >= 250010');
  const snapshot = await table.open();
  expect(
    (await snapshot.fileGroups(table.job)).map(({ files }) => files.map(({ role }) => role).join()),
  ).toEqual(Array(2).fill('base,deletion-vector'));
  const expected =
    'SELECT range FROM range(250010) WHERE range % 7 <> 0 AND range NOT BETWEEN 60000 AND 130000';
  const { sql } = await snapshot.scan(table.job);
  expect(
    await table.job.duck.rows(
      `((${sql}) EXCEPT ALL (${expected})) UNION ALL ((${expected}) EXCEPT ALL (${sql}))`,
    ),
  ).toEqual([]);
});
