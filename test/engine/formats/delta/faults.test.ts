import { cp } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { field, INT } from '../../../../engine/core/types.ts';
import { optimize } from '../../../../engine/formats/delta/upkeep/optimize.ts';
import { vacuum } from '../../../../engine/formats/delta/upkeep/vacuum.ts';
import { localStorage } from '../../../../engine/storage/local.ts';
import { drive, newTable } from './support.ts';

const WRITES = ['create', 'write', 'produce', 'remove'];

/** Storage whose nth write takes effect but reports failure, and which is dead from then on. */
function dyingAt(nth: number) {
  let writes = 0;
  const call =
    (name: string) =>
    async (...args: unknown[]) => {
      if (writes >= nth) throw new Error('The disk is gone.');
      const isLast = WRITES.includes(name) && ++writes === nth;
      const result = await (localStorage as any)[name](...args);
      if (isLast) throw new Error('The disk is gone.');
      return result;
    };
  return {
    storage: new Proxy(localStorage, { get: (_, name: string) => call(name) }),
    hasDied: () => writes >= nth,
  };
}

type Table = ReturnType<typeof drive>;
const opener =
  ({ format, job, location }: Table) =>
  () =>
    format.table(job, location);

test.each<[string, (table: Table) => Promise<unknown>, number[]]>([
  ['an update', (table) => table.update('id + 10 AS id', 'id = 3'), [2, 4, 13]],
  ['a restore', ({ format, job, location }) => format.restore(job, location, { version: '1' }), [1, 2, 3]],
  ['OPTIMIZE', async (table) => optimize(table.job, await opener(table)(), { zorderBy: [] }), [2, 3, 4]],
  ['VACUUM', (table) => vacuum(table.job, table.format, opener(table), 0), [2, 3, 4]],
])(
  '%s that dies at any write leaves the table before or after, and writable',
  async (_, operation, after) => {
    const properties = {
      'delta.enableDeletionVectors': 'true',
      'delta.enableChangeDataFeed': 'true',
      'delta.checkpointInterval': '4',
    };
    const settings = new Map([['spark.databricks.delta.retentionDurationCheck.enabled', 'false']]);
    const origin = await newTable([field('id', INT)], { properties, job: { settings } });
    await origin.insert('VALUES (1), (2), (3)');
    await origin.insert('VALUES (4)');
    await origin.delete('id = 1');

    for (let nth = 1; ; nth++) {
      const location = `${origin.location}-${nth}`;
      await cp(origin.location, location, { recursive: true });
      const { storage, hasDied } = dyingAt(nth);
      const isAcknowledged = await operation(drive({ ...origin.job, storage }, location)).then(
        () => true,
        () => false,
      );
      const survivor = drive(origin.job, location);
      await survivor.insert('VALUES (99)');
      const allowed = isAcknowledged ? [after] : [[2, 3, 4], after];
      expect(allowed.map((ids) => [...ids, 99])).toContainEqual((await survivor.rows()).flat());
      if (hasDied()) continue;
      expect([isAcknowledged, nth > 2]).toEqual([true, true]);
      return;
    }
  },
);
