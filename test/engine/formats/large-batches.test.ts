import { expect, test } from 'vitest';
import { largeTable, numbers, PROPERTIES, together } from './large-table.ts';

test.for([
  ['delta', ', delta.enableChangeDataFeed = true'],
  ['delta with vectors', ''],
  ['hudi-cow', ''],
  ['hudi-mor', ''],
] as const)('%s: batches that are too large to copy twice give the same table', async ([kind, more]) => {
  // From the third batch on, some rows move to another partition.
  const columns = `n AS id, (n + if(seq > 2 AND n % 7 = 0, 1, 0)) % 2 AS p, 'v' || seq AS rowid`;
  const { apply, expectModel } = await largeTable(
    `${PROPERTIES[kind](more)} PARTITIONED BY (p)`,
    columns,
    40_000,
  );
  const first = together(numbers('U', 0, 45_000, 3), numbers('D', 1, 45_000, 30));
  expect(await apply(first)).toMatchObject({
    updated: 13_334n,
    inserted: 1666n,
    deleted: 1334n,
    ignored: 166n,
  });
  await expectModel();
  // Deleted keys come back.
  await apply(together(numbers('U', 1, 45_000, 3), numbers('D', 0, 45_000, 30)));
  await expectModel();
  await apply(numbers('U', 0, 45_000, 2));
  await expectModel();
});
