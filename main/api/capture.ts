import * as z from 'zod';
import { HeadpondError } from '../../engine/core/errors.ts';
import { withAnyPipeline } from '../../engine/pipeline/pipelines.ts';
import { inJob } from '../../engine/pipeline/runner.ts';
import { handler } from './handler.ts';

// Loaded on first use, with the PostgreSQL client.
const surveys = () => import('../../engine/pipeline/postgres/survey.ts');
const recent = () => import('../../engine/pipeline/postgres/recent.ts');

const named = z.object({ name: z.string().toLowerCase() });

/** Captures are saved, run and dropped as other pipelines are. */
export const capture = {
  /** What could be captured from a database. It changes nothing there. */
  survey: handler(
    z.object({ url: z.string(), publication: z.string().optional() }),
    async ({ url, publication }, { signal }) => (await surveys()).survey(url, { publication, signal }),
  ),

  statement: handler(
    z.object({
      url: z.string(),
      into: z.string(),
      tables: z.array(z.string()),
      using: z.string(),
      publication: z.string().optional(),
    }),
    async ({ publication, ...request }) =>
      (await surveys()).captureSql({ ...request, options: { publication } }),
  ),

  overview: handler(named, ({ name }, { engine, signal }) =>
    withAnyPipeline(engine, name, async (pipeline) => {
      if ('sink' in pipeline) throw new HeadpondError('invalid', `${name} is not a capture.`);
      const { overviewOf } = await import('../../engine/pipeline/postgres/overview.ts');
      return inJob(pipeline, { signal }, (context) => overviewOf(context, pipeline));
    }),
  ),

  /** The last changes of each table. Only a run in this app keeps them, from the first call on. */
  recent: handler(
    named,
    async ({ name }, { engine }) => new Map((await recent()).watchChanges(engine, name)),
  ),
};
