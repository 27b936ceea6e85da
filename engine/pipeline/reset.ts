import type { Context } from '../workspace/context.ts';
import { forgetBatches, mirrorError } from '../state/checkpoints.ts';
import { commitStep } from './batch.ts';
import { discardEarlierLetters } from './dead-letters.ts';
import type { Flow } from './flow.ts';
import { hasRows, stateOf } from './flow-state.ts';
import { settledState } from './jobs/unfinished.ts';
import { type Progress, requireNotRestored, restarted } from './progress.ts';
import { REBUILD } from './sources/source.ts';

/** What the next run does after a reset. */
export type Reset = 'nothing' | 'rereads' | 'continues' | 'rebuilds';

export function describeReset(name: string, reset: Reset): string {
  return {
    nothing: `${name} has read nothing yet.`,
    rereads: `${name} will read its source from the start. The target keeps its rows.`,
    continues: `${name} will not read again what its target already has, since those rows would be stored twice. ${REBUILD}`,
    rebuilds: `The target is empty, and ${name} will read its source from the start.`,
  }[reset];
}

/**
 * Forgets the stored schema, and the position too unless the target would then take the same records twice. With
 * `rebuild`, the same commit empties the target.
 */
export async function reset(context: Context, flow: Flow, rebuild: boolean): Promise<Reset> {
  const { job, engine } = context;
  const { source, sink } = flow;
  for (;;) {
    const state = await (rebuild ? stateOf : settledState)(context, flow, { resume: false });
    const { progress, snapshot } = state;
    mirrorError(engine.state, flow.name, source.identity, null);
    if (!snapshot) forgetBatches(engine.state, flow.name);
    if (!snapshot || (progress.position === undefined && !rebuild)) return 'nothing';
    const continues =
      !rebuild && !sink.isRepeatable && progress.source === source.identity && (await hasRows(job, snapshot));
    if (continues) await requireNotRestored(job, snapshot, progress);

    const restart: Partial<Progress> = {
      ...restarted(progress),
      checkpoint: undefined,
      ...(rebuild
        ? { attachments: [], earlier: undefined, isShared: false }
        : {
            earlier: { source: progress.source, position: sink.isRepeatable ? progress.position : undefined },
          }),
    };
    const advance = {
      schema: undefined,
      blank: undefined,
      conventions: undefined,
      isReset: true,
      ...(!continues && restart),
    };
    const covers = rebuild ? 'rebuild' : 'reset';
    const next = await commitStep(context, flow, state, {
      kind: 'reset',
      covers,
      consumed: 0,
      lag: 0,
      advance,
      emptiesTarget: rebuild,
    });
    if (!next) continue;
    await discardEarlierLetters(context, flow, next);
    return rebuild ? 'rebuilds' : continues ? 'continues' : 'rereads';
  }
}
