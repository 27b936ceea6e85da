import { stat, truncate } from 'node:fs/promises';
import { HeadpondError } from '../../engine/core/errors.ts';
import { localStorage } from '../../engine/storage/local.ts';
import type { Storage } from '../../engine/storage/storage.ts';

/**
 * - `refused`: the call fails and has no effect.
 * - `unanswered`: it takes effect, and then fails.
 * - `killed`: it gets halfway if it is not atomic, and every later call fails, so nothing cleans up.
 */
export const MODES = ['killed', 'unanswered', 'refused'] as const;

export interface Fault {
  readonly mode: (typeof MODES)[number];
  /** Counted from 0: among all calls for `refused`, and among those that change files for the others. */
  readonly at: number;
}

export const INJECTED = 'This failure was injected.';
const CHANGES = ['create', 'write', 'produce', 'copy', 'remove', 'removeFolder'];

/** Local storage with every call passed through `around`. */
export function intercepted(around: (name: string, args: any[]) => Promise<unknown>): Storage {
  const names = Object.keys(localStorage);
  return Object.fromEntries(names.map((name) => [name, (...args) => around(name, args)])) as any;
}

export const perform = (name: string, args: any[]) => localStorage[name](...args);
export const changesFiles = (name: string) => CHANGES.includes(name);

export function faultyStorage(fault?: Fault) {
  const counts = { calls: 0, changes: 0 };
  const running = new Set<Promise<unknown>>();
  let struck: string | undefined;
  let isHealed = false;

  async function call(name: string, args: any[]) {
    if (isHealed) return perform(name, args);
    if (struck && fault?.mode === 'killed') throw new HeadpondError('storage', INJECTED);
    const [nthCall, nthChange] = [counts.calls++, changesFiles(name) ? counts.changes++ : -1];
    if (fault?.at !== (fault?.mode === 'refused' ? nthCall : nthChange)) return perform(name, args);
    struck = `${name} ${String(args[0])}`;
    if (fault.mode === 'unanswered') await perform(name, args);
    if (fault.mode === 'killed') await halfway(name, args);
    throw new HeadpondError('storage', INJECTED);
  }

  return {
    storage: intercepted((name, args) => {
      const result = call(name, args);
      running.add(result);
      return result.finally(() => running.delete(result));
    }),
    counts,
    /** The call that the fault hit. */
    struck: () => struck,
    settled: () => Promise.allSettled(running),
    heal: () => void (isHealed = true),
  };
}

async function halfway(name: string, args: any[]) {
  if (name === 'remove') await localStorage.remove(args[0].slice(0, args[0].length >> 1));
  if (name !== 'produce') return;
  await perform(name, args);
  await truncate(args[0], (await stat(args[0])).size >> 1);
}

/** Every distinct fault. To be killed at a read leaves the same files as to be killed at the next change. */
export function allFaults(mode: Fault['mode'], counts: { calls: number; changes: number }): Fault[] {
  return Array.from({ length: mode === 'refused' ? counts.calls : counts.changes }, (_, at) => ({
    mode,
    at,
  }));
}
