import fc from 'fast-check';
import { expect, test } from 'vitest';
import { field, INT } from '../../../../engine/core/types.ts';
import { readChangeFeed } from '../../../../engine/formats/delta/change-feed.ts';
import { optimize } from '../../../../engine/formats/delta/upkeep/optimize.ts';
import { write } from '../../../../engine/table/write.ts';
import { drive, newTable } from './support.ts';

type Row = [id: number, part: number];
const schema = [field('id', INT), field('part', INT)];
const part = fc.nat(2);
const step = fc.oneof(
  { weight: 1, arbitrary: fc.constant({ kind: 'optimize' as const }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('restore' as const), back: fc.nat() }) },
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant('write' as const),
      appended: fc.array(part, { maxLength: 5 }),
      inserted: fc.array(part, { maxLength: 2 }),
      // What happens to the stored rows, in turn: nothing, a delete, or an update into a partition.
      fates: fc.array(fc.oneof(fc.constant('keep'), fc.constant('delete'), part), { maxLength: 6 }),
      overwrites: fc.option(part, { freq: 2 }),
    }),
  },
);
const sorted = (rows: any[]) => rows.map(String).sort();
const values = (rows: unknown[][]) =>
  `FROM (VALUES (NULL, NULL), ${[...rows, ['NULL', 'NULL']].map((row) => `(${row})`)}) v(a, b) WHERE a IS NOT NULL`;

test.each([false, true])(
  'rows, counts and the change feed follow a model, with deletion vectors %s',
  (vectors) =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 7 }), async (steps) => {
        const properties = {
          'delta.enableChangeDataFeed': 'true',
          'delta.enableDeletionVectors': `${vectors}`,
          'delta.checkpointInterval': '3',
        };
        const table = await newTable(schema, { partitionBy: ['part'], properties });
        const { job, format, location } = table;
        const versions: Row[][] = [[]];
        let nextId = 0;

        for (const each of steps) {
          const rows = versions.at(-1)!;
          if (each.kind === 'optimize') {
            const { removed } = await optimize(job, await format.table(job, location), { zorderBy: [] });
            if (removed.length > 0) versions.push(rows);
          } else if (each.kind === 'restore') {
            const version = each.back % versions.length;
            await format.restore(job, location, { version: `${version}` });
            versions.push(versions[version]!);
          } else {
            const [appended, inserted] = [each.appended, each.inserted].map((parts) =>
              parts.map((p): Row => [nextId++, p]),
            );
            const fate = (i: number) => each.fates[i] ?? 'keep';
            const edited = rows.flatMap(([id], i) =>
              fate(i) === 'keep' ? [] : [[id, fate(i) === 'delete' ? 'NULL' : fate(i)]],
            );
            const { counts } = await write(job, table, async (snapshot) => {
              const { sql } = await snapshot.scan(job, { addresses: true });
              const edits = await job.duck.table(`SELECT a::INT AS id, b::INT AS part, _hp_address,
              CASE WHEN _hp_address IS NULL THEN 'insert' WHEN b IS NULL THEN 'delete' ELSE 'update' END AS _hp_action
              FROM (${values([...edited, ...inserted!])}) LEFT JOIN (${sql}) ON a = id`);
              const overwrite =
                each.overwrites === null
                  ? undefined
                  : { scope: 'partitions' as const, values: { part: `${each.overwrites}` } };
              return {
                changes: {
                  operation: 'merge',
                  semantics: 'exact',
                  schema,
                  edits,
                  overwrite,
                  appends: table.typed(schema, values(appended!)),
                },
              };
            });
            const kept = rows.flatMap(([id, p], i): Row[] => {
              if (typeof fate(i) === 'number') return [[id, fate(i) as number]];
              return fate(i) === 'keep' && p !== each.overwrites ? [[id, p]] : [];
            });
            versions.push([...kept, ...appended!, ...inserted!]);
            expect(counts).toEqual({
              inserted: appended!.length + inserted!.length,
              updated: edited.filter(([, p]) => p !== 'NULL').length,
              deleted: rows.length - kept.length,
            });
          }
          expect(sorted(await drive(job, location).rows())).toEqual(sorted(versions.at(-1)!));
        }

        const feed = await readChangeFeed(job, await format.table(job, location), { version: '0' });
        const net = await job.duck
          .rows(`SELECT id, part, sum(if(_change_type IN ('insert', 'update_postimage'), 1, -1))::INT AS n
        FROM (${feed.sql}) GROUP BY ALL HAVING n <> 0`);
        expect(sorted(net.map(Object.values))).toEqual(sorted(versions.at(-1)!.map((row) => [...row, 1])));
      }),
      { seed: 4, numRuns: 4 },
    ),
);
