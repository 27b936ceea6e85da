import { randomUUID } from 'node:crypto';
import { HeadpondError } from '../core/errors.ts';
import { findField, schemaLine } from '../core/schema.ts';
import { columnList } from '../duck/quote.ts';
import type { Context } from '../sql/context.ts';
import { type BatchRecord, checkpointOf, forgetBatches, mirrorBatch } from '../state/checkpoints.ts';
import { inside } from '../storage/location.ts';
import type { Snapshot } from '../table/format.ts';
import { readSidecar } from '../table/sidecar.ts';
import { write } from '../table/write.ts';
import { acceptedLetters, quarantine } from './dead-letters.ts';
import type { Flow, Prepared } from './flow.ts';
import { type Input, load, type Loaded } from './input.ts';
import { memoryOf, type Progress, progressIn, withProgress } from './progress.ts';
import type { Batch, Memory } from './sources/source.ts';

/** Where a flow stands, by its target. */
export interface Standing {
  readonly snapshot: Snapshot | undefined;
  readonly progress: Progress;
  readonly memory: Memory;
  readonly since: number;
}

/** Reads the position from the target, and corrects the checkpoint store by it. */
export async function standingOf(context: Context, flow: Flow, { resume = true } = {}): Promise<Standing> {
  const { job, engine } = context;
  const since = job.now();
  // Read first, so that a rival's newer batch is not taken for one that the table has lost.
  const mirrored = checkpointOf(engine.state, flow.name)?.batch ?? 0;
  const table = await flow.sink.find(context);
  const snapshot = await table?.format.open(job, table.location);
  const saved = progressIn(snapshot ? await readSidecar(job, snapshot) : {}, flow.stream);
  const { last } = saved;
  if (mirrored > (last?.batch ?? 0)) {
    forgetBatches(engine.state, flow.name, last?.batch);
    if (snapshot)
      job.warn({
        message: `The target has gone back from batch ${mirrored} to ${last?.batch ?? 0}, so what followed is read again.`,
      });
  }
  if (snapshot && last && mirrored !== last.batch) mirror(context, flow, snapshot.location, last);
  const progress = resume ? await flow.sink.resume(job, snapshot, saved) : saved;
  return { snapshot, progress, memory: memoryOf(snapshot, progress, flow.sink.isDirect), since };
}

function mirror({ engine }: Context, flow: Flow, target: string, record: BatchRecord): void {
  mirrorBatch(engine.state, { pipeline: flow.name, source: flow.source.identity, target }, record);
}

export interface Step extends Omit<Batch, 'position' | 'checkpoint'> {
  readonly kind: BatchRecord['kind'];
  /** What changes in the progress. */
  readonly advance: Partial<Progress>;
  /** Called on each side of the commit. A lesson's crash is thrown from here. */
  readonly onMoment?: (moment: Moment) => void;
}

export type Moment = 'before-commit' | 'after-commit';

/** Commits rows and position together. Undefined when a rival runner got there first. */
export async function commitStep(
  context: Context,
  flow: Flow,
  standing: Standing,
  step: Step,
): Promise<Progress | undefined> {
  const { job } = context;
  const { progress } = standing;
  const loaded = step.input && (await admit(context, flow, standing, step.input));
  const prepared = await prepare(context, flow, standing, loaded);
  let next: Progress | undefined;

  const written = await write(job, prepared.table, async (snapshot) => {
    const sidecar = await readSidecar(job, snapshot);
    const saved = progressIn(sidecar, flow.stream);
    const isUnchanged = snapshot.version === standing.snapshot?.version || step.kind === 'reset';
    const current = isUnchanged
      ? { ...progress, token: saved.token }
      : await flow.sink.resume(job, snapshot, saved);
    if (current.token !== progress.token || current.checkpoint !== progress.checkpoint) return undefined;

    const plan = await prepared.plan(snapshot, sidecar);
    const rejected = plan.counts?.rejected ? plan.rejected : undefined;
    if (loaded && (loaded.bad > 0 || rejected)) await quarantine(context, flow, progress, loaded, rejected);
    const advanced = { ...progress, ...step.advance };
    const own: Progress = {
      ...advanced,
      token: randomUUID(),
      after: snapshot.version,
      counted: saved.counted + (loaded?.count ?? 0),
      ...(hasRows(loaded) && {
        schema: loaded.schema,
        conventions: { ...progress.conventions, ...settled(loaded) },
      }),
      ...(step.attachments && { attachments: [...step.attachments.keys()] }),
      ...(step.kind === 'replay' &&
        loaded && { replayed: await acceptedLetters(context, progress, loaded, rejected) }),
      last: {
        batch: (progress.last?.batch ?? 0) + 1,
        kind: step.kind,
        covers: step.covers,
        consumed: step.consumed,
        lag: step.lag,
        checkpoint: advanced.checkpoint,
        time: job.now(),
        millis: job.now() - standing.since,
        records: loaded?.count ?? 0,
        counts: {
          ...plan.counts,
          rejected: (plan.counts?.rejected ?? 0) + (loaded?.bad ?? 0),
        },
      },
    };
    next = own;
    return {
      changes: plan.changes,
      metadata: flow.sink.metadata?.(snapshot, own),
      async sidecar() {
        for (const [name, content] of step.attachments ?? []) {
          if (content !== undefined) await job.storage.write(inside(snapshot.sidecarFolder, name), content);
        }
        step.onMoment?.('before-commit');
        return withProgress((await plan.sidecar?.()) ?? sidecar, flow.stream, own);
      },
    };
  }).catch(async (error: unknown) => {
    await prepared.undo();
    throw error;
  });
  if (!written.committed || !next?.last) return undefined;

  step.onMoment?.('after-commit');
  // A native write knows what it did to rows only once they are staged.
  const last = { ...next.last, counts: { ...written.counts, ...next.last.counts } };
  mirror(context, flow, prepared.table.location, last);
  if (!progress.schema && next.schema && !flow.source.hasSchema) {
    job.warn({
      message: `The schema of ${flow.source.identity} is ${schemaLine(next.schema)}. It is now stored with the table.`,
    });
  }
  return { ...next, last };
}

/** A header with no rows under it says nothing about types. */
function hasRows(loaded: Loaded | undefined): loaded is Loaded {
  return loaded !== undefined && loaded.count > loaded.bad && loaded.schema.length > 0;
}

function settled({ conventions = {} }: Loaded) {
  return Object.fromEntries(Object.entries(conventions).filter(([, value]) => value !== undefined));
}

/** Loads the records, and applies the source's policy for new columns. */
async function admit(
  context: Context,
  flow: Flow,
  { progress, snapshot }: Standing,
  input: Input,
): Promise<Loaded> {
  const { schemaEvolutionMode = 'addNewColumns', deadLetters } = flow.source.policy;
  // A first batch with no columns, such as a lone truncate, must still reach a target that has rows.
  const borrowed =
    input.schema.length === 0 ? snapshot?.schema.filter(({ name }) => !name.startsWith('_')) : undefined;
  const known = progress.schema ?? borrowed;
  const added = known ? input.schema.filter(({ name }) => !findField(known, name)) : [];
  if (added.length > 0 && schemaEvolutionMode === 'failOnNewColumns') {
    throw new HeadpondError('bad-data', `The source has a new column: ${schemaLine(added)}.`, {
      hint: "Set schemaEvolutionMode to 'addNewColumns' to take it, or to 'none' to leave it out.",
    });
  }
  const leavesOut = added.length > 0 && schemaEvolutionMode === 'none';
  if (leavesOut) context.job.warn({ message: `New columns are left out: ${columnList(added)}.` });
  const schema = input.schema.filter((column) => !leavesOut || !added.includes(column));
  const loaded = await load(context.job, { ...input, schema }, progress.counted, known);
  // Before any table is made for them.
  if (loaded.bad > 0 && deadLetters === undefined) await quarantine(context, flow, progress, loaded);
  return loaded;
}

async function prepare(
  context: Context,
  { sink }: Flow,
  { snapshot }: Standing,
  loaded: Loaded | undefined,
): Promise<Prepared> {
  if (hasRows(loaded)) return sink.prepare(context, loaded);
  return {
    table: snapshot
      ? { format: snapshot.format, location: snapshot.location, label: snapshot.location }
      : await sink.createEmpty(context),
    undo: () => Promise.resolve(),
    plan: ({ schema }) => Promise.resolve({ changes: { operation: 'insert', semantics: 'exact', schema } }),
  };
}
