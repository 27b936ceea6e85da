import * as z from 'zod';
import { asHeadpondError } from '../../engine/core/errors.ts';
import type { JobCheck } from '../../engine/import/check/check.ts';
import { parseSchema } from '../../engine/sql/syntax/parse.ts';
import { handler } from './handler.ts';

const pairs = z.record(z.string(), z.string());

export const imports = {
  /** `columns` has the user's own for some of the job's inputs: `id INT, name STRING`. */
  read: handler(
    z.object({ text: z.string(), file: z.string().optional(), variables: pairs, columns: pairs }),
    async ({ text, columns: typed, ...options }) => {
      const [{ readJob }, { checkOf }] = await Promise.all([
        import('../../engine/import/import.ts'),
        import('../../engine/import/check/check.ts'),
      ]);
      const [valid, columns, mistakes] = [
        new Map<string, string>(),
        new Map<string, string[]>(),
        new Map<string, string>(),
      ];
      for (const [input, list] of Object.entries(typed).filter(([, value]) => value.trim() !== '')) {
        try {
          columns.set(
            input,
            parseSchema(list).map(({ name }) => name),
          );
          valid.set(input, list);
        } catch (error) {
          mistakes.set(input, asHeadpondError(error).message);
        }
      }
      const job = readJob(text, { ...options, isLaterRun: true, columns: Object.fromEntries(columns) });
      let check: JobCheck | undefined;
      let obstacle = 'No statement here applies a batch of rows to a table, so there is nothing to check.';
      try {
        check = checkOf(job, Object.fromEntries(valid));
      } catch (error) {
        obstacle = `This job cannot be checked. ${asHeadpondError(error).message}`;
      }
      const inputs = check?.inputs ?? (job.inputs ?? []).map((input) => ({ text: input, columns: '' }));
      return {
        ...job,
        check,
        obstacle: check ? undefined : obstacle,
        inputs: inputs.map((input) => ({ ...input, mistake: mistakes.get(input.text) })),
      };
    },
  ),
};
