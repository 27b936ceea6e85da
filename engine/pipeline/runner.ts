import { setTimeout as sleep } from 'node:timers/promises';
import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import type { Context } from '../sql/context.ts';
import type { JobOptions } from '../sql/session.ts';
import { type BatchRecord, mirrorError } from '../state/checkpoints.ts';
import type { Warning } from '../table/job.ts';
import { commitStep, type Moment, standingOf } from './batch.ts';
import { markReplayed, waitingLetters } from './dead-letters.ts';
import type { Flow } from './flow.ts';

const POLL_MS = 500;
const RETRY_MS = [1000, 2000, 5000, 10_000, 30_000];
const WARNINGS_REMEMBERED = 1000;

export interface RunOptions extends JobOptions {
  /** `caught-up` by default. A run until `stopped` ends without an error when its signal aborts. */
  readonly until?: 'one-batch' | 'caught-up' | 'stopped';
  /** The least time from the start of one batch to the next. */
  readonly intervalMillis?: number;
  readonly onBatch?: (record: BatchRecord) => void;
  readonly onMoment?: (moment: Moment) => void;
}

/** Thrown from `onMoment` to end a run as a crash would, recording nothing. */
export class Crash extends HeadpondError {
  constructor(moment: Moment) {
    const when =
      moment === 'before-commit'
        ? 'with its files written but not committed'
        : 'after its commit, before the checkpoint store heard of it';
    super('cancelled', `Crashed on purpose in the middle of a batch, ${when}.`);
  }
}

function inJob<T>(flow: Flow, options: JobOptions, work: (context: Context) => Promise<T>): Promise<T> {
  return flow.session.withContext(flow.text, work, { ...options, file: flow.file });
}

/** Each batch is a job of its own, so nothing but the position outlives it. */
export async function runFlow(flow: Flow, given: RunOptions = {}): Promise<void> {
  const { until = 'caught-up', intervalMillis = 0, signal } = given;
  const options = { ...given, onWarning: once(given.onWarning) };
  const note = (error: string | null) =>
    mirrorError(flow.session.engine.state, flow.name, flow.source.identity, error);
  note(null);
  for (let failures = 0; ;) {
    const started = Date.now();
    let pause: number;
    try {
      const outcome = await inJob(flow, options, (context) => nextBatch(context, flow, options));
      if (typeof outcome === 'object') options.onBatch?.(outcome);
      const isCaughtUp = outcome === 'idle' || (outcome !== 'lost' && outcome.lag === 0);
      if (until === 'one-batch' ? outcome !== 'lost' : until === 'caught-up' && isCaughtUp) return;
      pause = Math.max(started + intervalMillis - Date.now(), isCaughtUp ? POLL_MS : 0);
      failures = 0;
    } catch (caught) {
      const error = asHeadpondError(caught);
      if (until === 'stopped' && signal?.aborted) return;
      // A broker or a bucket may be back soon.
      const delay = until === 'stopped' && error.code === 'storage' ? RETRY_MS[failures++] : undefined;
      if (delay === undefined) {
        if (error.code !== 'cancelled') note([error.place?.file, error.message].filter(Boolean).join(': '));
        throw error;
      }
      given.onWarning?.({ message: `${error.message} Trying again in ${delay / 1000} s.` });
      pause = delay;
    }
    if (pause > 0) await sleep(pause, undefined, { signal }).catch(() => undefined);
  }
}

async function nextBatch(
  context: Context,
  flow: Flow,
  { onMoment }: RunOptions,
): Promise<BatchRecord | 'idle' | 'lost'> {
  const standing = await standingOf(context, flow);
  const batch = await flow.source.next(context, standing.memory);
  if (!batch) return 'idle';
  const advance = {
    source: flow.source.identity,
    position: batch.position,
    checkpoint: batch.checkpoint ?? standing.progress.checkpoint,
  };
  return (
    (await commitStep(context, flow, standing, { ...batch, kind: 'read', advance, onMoment }))?.last ?? 'lost'
  );
}

/** Forgets the position and the stored schema. The table keeps its rows. False when there was nothing to forget. */
export function resetFlow(flow: Flow, options: JobOptions = {}): Promise<boolean> {
  return inJob(flow, options, async (context) => {
    for (;;) {
      const standing = await standingOf(context, flow, { resume: false });
      const { progress } = standing;
      mirrorError(context.engine.state, flow.name, flow.source.identity, null);
      if (progress.position === undefined) return false;
      const forgotten = {
        source: undefined,
        position: undefined,
        checkpoint: undefined,
        schema: undefined,
        conventions: undefined,
      };
      const advance = { ...forgotten, attachments: [], replayed: [], resets: progress.resets + 1 };
      if (
        await commitStep(context, flow, standing, {
          kind: 'reset',
          covers: 'reset',
          consumed: 0,
          lag: 0,
          advance,
        })
      )
        return true;
    }
  });
}

/** Tries the waiting dead letters again, as one batch. Those that still fail go on waiting. */
export function replayFlow(flow: Flow, options: JobOptions = {}): Promise<BatchRecord | undefined> {
  return inJob(flow, options, async (context) => {
    for (;;) {
      const standing = await standingOf(context, flow);
      await markReplayed(context, flow, standing.progress.replayed);
      const input = await waitingLetters(context, flow, standing.progress, standing.memory);
      if (!input) return undefined;
      const step = {
        kind: 'replay',
        covers: 'dead letters',
        consumed: 0,
        lag: 0,
        advance: {},
        input,
      } as const;
      const progress = await commitStep(context, flow, standing, step);
      if (!progress) continue;
      await markReplayed(context, flow, progress.replayed);
      return progress.last;
    }
  });
}

/** A long run would otherwise repeat a warning with every batch. */
function once(onWarning: JobOptions['onWarning']) {
  const said = new Set<string>();
  return (warning: Warning) => {
    if (said.has(warning.message)) return;
    if (said.size === WARNINGS_REMEMBERED) said.clear();
    said.add(warning.message);
    onWarning?.(warning);
  };
}
