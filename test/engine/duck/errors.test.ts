import { expect, test } from 'vitest';
import { testWorkspace } from '../../support/workspace.ts';

test('an error speaks of Spark’s types, and of no setting or column that the user cannot see', async () => {
  const { sql } = await testWorkspace();
  for (const [query, error] of [
    [
      'SELECT (SELECT id FROM range(2))',
      { message: 'A subquery that is used as a value gave more than one row.' },
    ],
    [
      "SELECT CAST('2024-03-05 06:07:08 Asia/Nowhere' AS TIMESTAMP)",
      { message: 'There is no time zone named Asia/Nowhere.' },
    ],
    ['SELECT 2147483647 + 1', { message: 'Overflow: 2147483647 + 1 does not fit int.' }],
    [
      'SELECT sum(x) FROM VALUES (9223372036854775807), (1) t(x)',
      { message: 'Overflow: 9223372036854775808 does not fit bigint.' },
    ],
    [
      'SELECT 1 FROM range(2) a WHERE EXISTS (SELECT 1 FROM range(3) b FULL JOIN range(2) c ON b.id = a.id)',
      { code: 'unsupported' },
    ],
  ] as const) {
    await expect(sql(query), query).rejects.toMatchObject(error);
  }
});
