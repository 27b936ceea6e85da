import * as z from 'zod';
import { HeadpondError } from '../../engine/core/errors.ts';
import { deadLettersOf } from '../../engine/pipeline/dead-letters.ts';
import { loadAnyDefinition, pipelineNames } from '../../engine/pipeline/definitions.ts';
import type { Flow } from '../../engine/pipeline/flow.ts';
import { stateOf } from '../../engine/pipeline/flow-state.ts';
import { statusOf, withAnyPipeline, withPipeline } from '../../engine/pipeline/pipelines.ts';
import { rename } from '../../engine/pipeline/rename.ts';
import { editLetter } from '../../engine/pipeline/replay.ts';
import { describeReset } from '../../engine/pipeline/reset.ts';
import { discardWaiting, inJob, replayFlow, resetFlow } from '../../engine/pipeline/runner.ts';
import { Runs } from '../../engine/pipeline/runs.ts';
import { checkPipeline } from '../../engine/pipeline/statements.ts';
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

function lettersOf(flow: Flow, { signal }: Call) {
  return inJob(flow, { signal }, async (context) => {
    const { progress } = await stateOf(context, flow, { resume: false });
    const letters = await deadLettersOf(context, flow, progress);
    if (!letters) return [];
    return context.job.duck.rows<{ origin: string; status: string; reason: string; payload: string | null }>(
      `SELECT origin, status, reason, payload FROM (${letters}) ORDER BY status DESC, position DESC LIMIT ${SHOWN_LETTERS}`,
    );
  });
}

function renamePipeline({ engine, signal }: Call, from: string, to: string): Promise<void> {
  return withPipeline(engine, from, (flow) =>
    inJob(flow, { signal }, (context) => rename(context, flow, to)),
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
    const status = await withAnyPipeline(engine, input.name, async (flow) => ({
      ...(await statusOf(flow, { signal })),
      isCapture: !('sink' in flow),
    }));
    const batches = batchesOf(engine.state, input.name);
    const run = host.use(runs).get(input.name);
    // What a run said is out of date once a replay, a notebook or a terminal has taken the pipeline further.
    const isOvertaken = (batches.at(-1)?.time ?? 0) > (run?.endedAt ?? Infinity);
    const { isRunning = false, crashAt, warnings = [], error } = (!isOvertaken && run) || {};
    const failure = error && {
      code: error.code,
      message: error.message,
      hint: error.hint,
      place: error.place,
    };
    const entry = engine.catalog.tableAt(status.target ?? '');
    return {
      ...status,
      table: entry && labelOf(entry),
      batches,
      run: { isRunning, crashAt, warnings, failure },
    };
  }),

  definition: handler(named, async (input, { engine }) => {
    const { text, statement } = await loadAnyDefinition(engine, input.name);
    return textOf(text, statement);
  }),

  /** Runs one CREATE PIPELINE, and gives its name. It takes the place of `replacing`, with its settings and position. */
  save: handler(
    z.object({ sql: z.string(), replacing: name.optional() }),
    async ({ sql, replacing }, call) => {
      const { engine, host, signal } = call;
      const statement = parseStatement(sql);
      if (statement.kind !== 'create-pipeline' && statement.kind !== 'create-capture')
        throw new HeadpondError('invalid', 'Write one CREATE PIPELINE statement.');
      const own = statement.name.name.toLowerCase();
      const session = replacing
        ? (await loadAnyDefinition(engine, replacing)).session
        : engine.session({ directory: engine.folder });
      const isRename = replacing !== undefined && replacing !== own;
      if (isRename) {
        // A statement that cannot be saved must leave the old pipeline as it is.
        await session.withContext(sql, (context) => checkPipeline(context, statement), { signal });
        await host.use(runs).stop(replacing);
        await renamePipeline(call, replacing, own);
      }
      const orReplace = statement.orReplace || replacing !== undefined;
      await (await session.execute(sql, { ...statement, orReplace }, { signal })).release();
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

  /** Gives a sentence that says what the next run will do. */
  reset: handler(
    named.extend({ rebuild: z.boolean().optional() }),
    async (input, { engine, host, signal }) => {
      await host.use(runs).stop(input.name);
      const { rebuild } = input;
      return describeReset(
        input.name,
        await withAnyPipeline(engine, input.name, (flow) => resetFlow(flow, { signal, rebuild })),
      );
    },
  ),

  drop: handler(named, async (input, { engine, host }) => {
    await host.use(runs).stop(input.name);
    await engine.session().runAll(`DROP PIPELINE ${quoteName(input.name)}`);
  }),

  deadLetters: handler(named, (input, call) =>
    withPipeline(call.engine, input.name, (flow) => lettersOf(flow, call)),
  ),

  editLetter: handler(
    named.extend({ origin: z.string(), payload: z.string() }),
    (input, { engine, signal }) =>
      withPipeline(engine, input.name, (flow) =>
        inJob(flow, { signal }, (context) => editLetter(context, flow, input.origin, input.payload)),
      ),
  ),

  /** Without `origins`, all that are waiting. */
  discardLetters: handler(
    named.extend({ origins: z.array(z.string()).optional() }),
    (input, { engine, signal }) =>
      withPipeline(engine, input.name, (flow) => discardWaiting(flow, input.origins, { signal })),
  ),

  replay: handler(named, (input, { engine, signal }) =>
    withPipeline(engine, input.name, (flow) => replayFlow(flow, { signal })),
  ),

  createTopic: handler(
    z.object({ topic: z.string(), partitions: z.int().min(1) }),
    async ({ topic, partitions }, { engine }) => {
      if (await createLocalTopic(engine, topic, partitions)) return;
      throw new HeadpondError('already-exists', `The topic ${topic} already exists.`, {
        hint: 'Choose another name.',
      });
    },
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
