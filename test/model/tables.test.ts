import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyChanges } from '../../engine/table/apply/apply.ts';
import { explainChanges } from '../../engine/table/apply/explain.ts';
import { keyingOf, schemaOf } from '../../engine/table/apply/layout.ts';
import { columnList } from '../../engine/duck/quote.ts';
import { testWorkspace } from '../support/workspace.ts';
import { eventRelation, histories, runs } from './histories.ts';
import { verdicts } from './model.ts';
import { fitting, inModelOrder, RULES } from './rules.ts';

const KINDS = [
  { kind: 'Hudi copy-on-write', format: 'hudi', properties: { type: 'cow' } },
  { kind: 'Hudi merge-on-read', format: 'hudi', properties: { type: 'mor' } },
  { kind: 'Delta', format: 'delta', properties: {} },
] as const;

describe.each(KINDS)('random histories on $kind', ({ format: name, properties }) => {
  test.each(RULES)('equal the model after every batch: $name', async ({ rule, stream, model }) => {
    const { engine, session, folder } = await testWorkspace();
    const format = engine.formats[name];
    let tables = 0;

    const property = fc.asyncProperty(histories(stream), (batches) =>
      session.withContext('', async ({ job }) => {
        const table = { format, location: `${folder}/t${tables++}` };
        const schema = schemaOf(rule);
        const partitionBy = (tables + RULES.findIndex((r) => r.rule === rule)) % 2 ? ['region'] : [];
        await format.create(job, table.location, {
          name: 't',
          schema,
          partitionBy,
          properties,
          rule: keyingOf(rule),
        });

        for (const [n, batch] of batches.entries()) {
          const changes = { rule, fitting, events: eventRelation([batch]) };
          const preview = await explainChanges(job, await format.open(job, table.location), changes);
          const explained = (await job.duck.rows(preview.verdicts.sql)).map((event) => event._verdict);
          const { counts } = await applyChanges(job, table, changes);
          for (const [verdict, count] of Object.entries(counts)) {
            expect(
              explained.filter((v) => v === verdict),
              verdict,
            ).toHaveLength(count);
          }
          const soFar = batches.slice(0, n + 1);
          if (rule === RULES[0].rule) expect(explained).toEqual(verdicts(soFar).slice(-batch.length));

          const scan = await (await format.open(job, table.location)).scan(job);
          const rows = await job.duck.rows(
            inModelOrder(`SELECT ${columnList(schema)} FROM (${scan.sql})`, rule),
          );
          expect(rows).toEqual(model(soFar.flat()));
        }

        if ('ties' in stream) return;
        const replay = await applyChanges(job, table, {
          rule,
          fitting,
          events: eventRelation([batches.flat()]),
        });
        expect(replay).toMatchObject({ committed: false, counts: { inserted: 0, updated: 0, deleted: 0 } });
      }),
    );
    await fc.assert(property, runs(1));
  });
});
