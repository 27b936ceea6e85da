import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainChanges } from '../../engine/table/apply/explain.ts';
import { testJob } from '../support/job.ts';
import { eventRelation, histories, runs } from './histories.ts';
import { verdicts } from './model.ts';
import { fitting, inModelOrder, RULES } from './rules.ts';

test.each(RULES)(
  'a preview of many batches ends with the rows of the model: $name',
  async ({ rule, stream, model }) => {
    const job = await testJob();
    const property = fc.asyncProperty(histories(stream), async (batches) => {
      const preview = await explainChanges(job, undefined, {
        rule,
        fitting,
        events: eventRelation(batches),
        batch: 'batch',
      });
      expect(await job.duck.rows(inModelOrder((await preview.rows()).sql, rule))).toEqual(
        model(batches.flat()),
      );

      const judged = await job.duck.rows(preview.verdicts.sql);
      expect(judged.filter((event) => event._verdict && event._reason)).toHaveLength(batches.flat().length);
      if (rule === RULES[0].rule) expect(judged.map((event) => event._verdict)).toEqual(verdicts(batches));
    });
    await fc.assert(property, runs(3));
  },
);
