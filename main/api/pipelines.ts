import { z } from 'zod';
import { HeadpondError } from '../../engine/core/errors.ts';
import { deadLettersOf, editLetter } from '../../engine/pipeline/dead-letters.ts';
import { loadDefinition, pipelineNames } from '../../engine/pipeline/definitions.ts';
import type { Flow } from '../../engine/pipeline/flow.ts';
import { statusOf, withPipeline } from '../../engine/pipeline/pipelines.ts';
import { replayFlow, resetFlow } from '../../engine/pipeline/runner.ts';
import { Runs } from '../../engine/pipeline/runs.ts';
import { browse } from '../../engine/pipeline/topics/browse.ts';
import {
  createLocalTopic,
  dropLocalTopic,
  listLocalTopics,
  localTopic,
} from '../../engine/pipeline/topics/local.ts';
import type { Topic } from '../../engine/pipeline/topics/topic.ts';
import { quoteName } from '../../engine/sql/syntax/names.ts';
import { parseStatement } from '../../engine/sql/syntax/parse.ts';
import { textOf } from '../../engine/sql/syntax/place.ts';
import { labelOf } from '../../engine/sql/tables.ts';
import { batchesOf, checkpointOf } from '../../engine/state/checkpoints.ts';
import { type Call, handler, resource } from './handler.ts';

const SHOWN_LETTERS = 200;

const runs = resource(
  (engine) => new Runs(engine),
  (all) => all.close(),
);

const name = z.string().toLowerCase();
const named = z.object({ name });
/** A local topic, or the topic that a pipeline reads. */
const topicRef = z.union([z.object({ topic: z.string() }), z.object({ pipeline: name })]);

function withTopic<T>(
  { engine }: Call,
  ref: z.output<typeof topicRef>,
  work: (topic: Topic) => Promise<T>,
): Promise<T> {
  if ('topic' in ref) return work(localTopic(engine, ref.topic));
  return withPipeline(engine, ref.pipeline, ({ source }) => {
    if (!source.topic) throw new HeadpondError('invalid', `${ref.pipeline} does not read a topic.`);
    return work(source.topic);
  });
}

async function lettersOf(flow: Flow, { signal }: Call) {
  return flow.session.withContext(
    flow.text,
    async (context) => {
      const letters = await deadLettersOf(context, flow);
      if (!letters) return [];
      return context.job.duck.rows<{
        origin: string;
        status: string;
        reason: string;
        payload: string | null;
      }>(
        `SELECT origin, status, reason, payload FROM (${letters.sql}) ORDER BY status DESC, resets DESC, position DESC LIMIT ${SHOWN_LETTERS}`,
      );
    },
    { signal },
  );
}

export const pipelines = {
  /** From the checkpoint store alone, so that it is cheap to ask often. */
  list: handler(z.void(), async (_, { engine, host }) => ({
    topics: await listLocalTopics(engine),
    pipelines: (await pipelineNames(engine)).map((own) => {
      const { batch = 0, error } = checkpointOf(engine.state, own) ?? {};
      return {
        name: own,
        batch,
        hasFailed: Boolean(error),
        isRunning: host.use(runs).get(own)?.isRunning ?? false,
      };
    }),
  })),

  status: handler(named, async (input, { engine, host, signal }) => {
    const status = await withPipeline(engine, input.name, (flow) => statusOf(flow, { signal }));
    const { isRunning = false, crashAt, warnings = [], error } = host.use(runs).get(input.name) ?? {};
    const failure = error && {
      code: error.code,
      message: error.message,
      hint: error.hint,
      place: error.place,
    };
    const entry = engine.catalog
      .entries()
      .find((own) => own.kind === 'table' && own.location === status.target);
    return {
      ...status,
      table: entry && labelOf(entry),
      batches: batchesOf(engine.state, input.name),
      run: { isRunning, crashAt, warnings, failure },
    };
  }),

  definition: handler(named, async (input, { engine }) => {
    const { text, statement } = await loadDefinition(engine, input.name);
    return textOf(text, statement);
  }),

  /** Runs one CREATE PIPELINE, and gives its name. With `replacing`, in the database and settings of that pipeline. */
  save: handler(
    z.object({ sql: z.string(), replacing: name.optional() }),
    async ({ sql, replacing }, { engine, host, signal }) => {
      const statement = parseStatement(sql);
      if (statement.kind !== 'create-pipeline')
        throw new HeadpondError('invalid', 'Write one CREATE PIPELINE statement.');
      const own = statement.name.name.toLowerCase();
      const session = replacing
        ? (await loadDefinition(engine, replacing)).session
        : engine.session({ directory: engine.folder });
      const result = await session.execute(
        sql,
        { ...statement, orReplace: statement.orReplace || own === replacing },
        { signal },
      );
      await result.release();
      await host.use(runs).stop(own);
      return own;
    },
  ),

  start: handler(
    named.extend({
      until: z.enum(['caught-up', 'stopped']),
      crashAt: z.enum(['before-commit', 'after-commit']).optional(),
      acceptDataLoss: z.boolean().optional(),
    }),
    (input, { host }) => host.use(runs).start(input.name, input),
  ),

  stop: handler(named, (input, { host }) => host.use(runs).stop(input.name)),

  reset: handler(named, async (input, { engine, host, signal }) => {
    await host.use(runs).stop(input.name);
    await withPipeline(engine, input.name, (flow) => resetFlow(flow, { signal }));
  }),

  drop: handler(named, async (input, { engine, host }) => {
    await host.use(runs).stop(input.name);
    for await (const result of engine.session().run(`DROP PIPELINE ${quoteName(input.name)}`))
      await result.release();
  }),

  deadLetters: handler(named, (input, call) =>
    withPipeline(call.engine, input.name, (flow) => lettersOf(flow, call)),
  ),

  editLetter: handler(
    named.extend({ origin: z.string(), payload: z.string() }),
    (input, { engine, signal }) =>
      withPipeline(engine, input.name, (flow) =>
        flow.session.withContext(
          flow.text,
          (context) => editLetter(context, flow, input.origin, input.payload),
          { signal },
        ),
      ),
  ),

  replay: handler(named, (input, { engine, signal }) =>
    withPipeline(engine, input.name, (flow) => replayFlow(flow, { signal })),
  ),

  createTopic: handler(
    z.object({ topic: z.string(), partitions: z.int().min(1) }),
    ({ topic, partitions }, { engine }) => createLocalTopic(engine, topic, partitions),
  ),

  dropTopic: handler(z.object({ topic: z.string() }), ({ topic }, { engine }) =>
    dropLocalTopic(engine, topic),
  ),

  browse: handler(topicRef, (ref, call) => withTopic(call, ref, browse)),

  produce: handler(
    z.object({
      to: topicRef,
      messages: z.array(z.object({ key: z.string().nullable(), value: z.string().nullable() })).max(10_000),
    }),
    ({ to, messages }, call) => withTopic(call, to, (topic) => topic.produce(messages)),
  ),
};
