import { HeadpondError } from '../core/errors.ts';
import type { Context } from '../workspace/context.ts';
import { type BatchRecord, checkpointOf, forgetBatches, mirrorBatch } from '../state/checkpoints.ts';
import type { Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import { readSidecar } from '../table/sidecar.ts';
import type { Flow } from './flow.ts';
import { hasOtherStreams, type Progress, progressIn, sourceStateOf } from './progress.ts';
import type { SourceState } from './sources/source.ts';

/** Where a flow stands, by its target. */
export interface FlowState {
  readonly snapshot: Snapshot | undefined;
  readonly progress: Progress;
  readonly sourceState: SourceState;
  readonly since: number;
}

/** Reads the position from the target, and corrects the checkpoint store by it. */
export async function stateOf(context: Context, flow: Flow, { resume = true } = {}): Promise<FlowState> {
  const { job, engine } = context;
  const since = job.now();
  // Read first, so that a rival's newer batch is not taken for one that the table has lost.
  const { batch: mirrored = 0, target } = checkpointOf(engine.state, flow.name) ?? {};
  const renamed = target && flow.sink.renamedTo?.(context, target);
  if (renamed && resume) {
    throw new HeadpondError('not-found', `The target of ${flow.name} has been renamed to ${renamed}.`, {
      hint: 'Give the pipeline that name with CREATE OR REPLACE PIPELINE, which keeps its position. To fill a new table instead, reset it.',
    });
  }
  const table = await flow.sink.find(context);
  const snapshot = await table?.format.open(job, table.location);
  const sidecar = snapshot ? await readSidecar(job, snapshot) : {};
  // A rename removes the definition before it moves the position, so a missing position is never taken for a new one.
  await flow.requireSaved?.();
  const saved = progressIn(sidecar, flow);
  const { last } = saved;
  if (mirrored > (last?.batch ?? 0) && !renamed) {
    forgetBatches(engine.state, flow.name, last?.batch);
    if (snapshot)
      job.warn({
        message: `The target has gone back from batch ${mirrored} to ${last?.batch ?? 0}, so what followed is read again.`,
      });
  }
  if (snapshot && last && mirrored !== last.batch) mirror(context, flow, snapshot.location, last);
  const resumed = resume ? await flow.sink.resume(job, snapshot, saved) : saved;
  const isNewSource =
    resumed.token === '' || (resumed.earlier?.source ?? flow.source.identity) !== flow.source.identity;
  const progress = resume && isNewSource ? { ...resumed, isShared: await hasRows(job, snapshot) } : resumed;
  const ownsTarget = !progress.isShared && !hasOtherStreams(sidecar, flow);
  return { snapshot, progress, sourceState: sourceStateOf(snapshot, progress, flow, ownsTarget), since };
}

export function mirror({ engine }: Context, flow: Flow, target: string, record: BatchRecord): void {
  mirrorBatch(engine.state, { pipeline: flow.name, source: flow.source.identity, target }, record);
}

export async function hasRows(job: Job, snapshot: Snapshot | undefined): Promise<boolean> {
  if (!snapshot?.schema.length) return false;
  return (await job.duck.rows(`SELECT 1 FROM (${(await snapshot.scan(job)).sql}) LIMIT 1`)).length > 0;
}
