import { crc32 } from 'node:zlib';
import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import type { Schema } from '../core/types.ts';
import type { Context, Engine } from '../workspace/context.ts';
import type { JobOptions } from '../workspace/session.ts';
import { type BatchRecord, checkpointOf } from '../state/checkpoints.ts';
import { deadLettersOf } from './dead-letters.ts';
import { type Definition, loadAnyDefinition, loadDefinition } from './definitions.ts';
import type { Flow } from './flow.ts';
import { stateOf } from './flow-state.ts';
import type { Capture } from './postgres/capture.ts';
import { inJob } from './runner.ts';
import { sinkOf } from './sinks.ts';
import { openSource, type Overrides } from './sources/open.ts';

/** Opens a saved pipeline for as long as `work` takes. */
export async function withPipeline<T>(
  engine: Engine,
  name: string,
  work: (flow: Flow) => Promise<T>,
  overrides?: Overrides,
): Promise<T> {
  const flow = await openFlow(await loadDefinition(engine, name), overrides);
  try {
    return await work(flow);
  } finally {
    await flow.source.close?.();
  }
}

/** The same for what a capture can do too. */
export async function withAnyPipeline<T>(
  engine: Engine,
  name: string,
  work: (pipeline: Flow | Capture) => Promise<T>,
  overrides?: Overrides,
): Promise<T> {
  const { statement, ...definition } = await loadAnyDefinition(engine, name);
  if (statement.kind === 'create-pipeline') return withPipeline(engine, name, work, overrides);
  const { openCapture } = await import('./postgres/capture.ts');
  const capture = await openCapture({ ...definition, statement }, overrides);
  try {
    return await work(capture);
  } finally {
    await capture.source.close();
  }
}

async function openFlow(
  { name, file, text, statement, session, formerly }: Definition,
  overrides?: Overrides,
): Promise<Flow> {
  const source = await session.withContext(text, (context) => openSource(context, statement, overrides), {
    file,
  });
  const stat = () => session.engine.storage.stat(file);
  return {
    name,
    stream: name,
    formerly,
    // Two runners that start at once must agree on it.
    id: `${Math.round((await stat())?.modified ?? 0)}-${crc32(text)}`,
    async requireSaved() {
      if (!(await stat()))
        throw new HeadpondError('cancelled', `The pipeline ${name} was dropped or renamed.`);
    },
    session,
    text,
    file,
    source,
    sink: sinkOf(statement, source),
  };
}

export interface Status {
  readonly name: string;
  readonly source: string;
  /** Its location, once it exists. */
  readonly target: string | undefined;
  readonly checkpoint: string | undefined;
  readonly last: BatchRecord | undefined;
  readonly schema: Schema | undefined;
  /** Undefined when the source cannot be asked. */
  readonly lag: number | undefined;
  readonly unit: string;
  readonly readsTopic?: boolean;
  /** Bytes of log that the source's server keeps for the pipeline, where it keeps any. */
  readonly retained?: number;
  /** How many are waiting. Undefined without a dead-letter table. */
  readonly deadLetters: number | undefined;
  /** Why the last run stopped, or why the next one would. */
  readonly error: string | undefined;
}

/** From the target and the source themselves. */
export function statusOf(flow: Flow | Capture, options: JobOptions = {}): Promise<Status> {
  if (!('sink' in flow))
    return flow.session.withContext(flow.text, (context) => flow.status(context), options);
  return inJob(flow, options, (context) => flowStatus(context, flow));
}

async function flowStatus(context: Context, flow: Flow): Promise<Status> {
  const { name, source, session } = flow;
  const { snapshot, progress, sourceState } = await stateOf(context, flow, { resume: false });
  let error = checkpointOf(session.engine.state, name)?.error ?? undefined;
  let backlog: Pick<Status, 'lag' | 'retained'> = { lag: undefined };
  try {
    const { position } = await flow.sink.resume(context.job, snapshot, progress);
    backlog = (await source.backlog?.(context.job.signal)) ?? {
      lag: await source.lag(context, { ...sourceState, position }),
    };
  } catch (caught) {
    error = asHeadpondError(caught).message;
  }
  const letters = await deadLettersOf(context, flow, progress);
  const count = letters ? await context.job.duck.count(`${letters} AND status = 'waiting'`) : 0;
  const { checkpoint, last, schema } = progress;
  const deadLetters = source.policy.deadLetters === undefined ? undefined : count;
  return {
    name,
    source: source.identity,
    target: snapshot?.location,
    checkpoint,
    last,
    schema,
    ...backlog,
    unit: source.unit,
    readsTopic: source.topic !== undefined,
    deadLetters,
    error,
  };
}
