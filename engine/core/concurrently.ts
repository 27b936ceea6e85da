import { setImmediate } from 'node:timers/promises';

/** Work that never waits would otherwise hold up the event loop. */
const LONGEST_TURN_MS = 20;

/**
 * Maps a few items at a time, in order. After a failure it starts no more, and it rejects only once the rest
 * have settled, so that whoever cleans up is not racing a write.
 */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  width = 16,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  const queue = items.entries();
  let turned = performance.now();
  const worker = async () => {
    for (const [i, item] of queue) {
      if (failures.length > 0) return;
      results[i] = await work(item);
      if (performance.now() - turned > LONGEST_TURN_MS)
        turned = await setImmediate().then(() => performance.now());
    }
  };
  const workers = Array.from({ length: Math.min(width, items.length) }, worker);
  await Promise.all(workers.map((running) => running.catch((error: unknown) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Repeats `step` until `work` has settled, and ends only once both have. If both fail, `work`'s failure is given. */
export async function meanwhile<T>(work: Promise<T>, everyMs: number, step: () => Promise<void>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  let wake: ((isDue: boolean) => void) | undefined;
  let hasEnded = false;
  const end = () => {
    hasEnded = true;
    clearTimeout(timer);
    wake?.(false);
  };
  const pause = () =>
    new Promise<boolean>((resolve) => (timer = setTimeout((wake = resolve), everyMs, true)));
  work.then(end, end);
  try {
    while (!hasEnded && (await pause())) await step();
  } finally {
    await work;
  }
  return work;
}
