import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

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
  const worker = async () => {
    for (const [i, item] of queue) {
      if (failures.length > 0) return;
      results[i] = await work(item);
    }
  };
  const workers = Array.from({ length: Math.min(width, items.length) }, worker);
  await Promise.all(workers.map((running) => running.catch((error: unknown) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Repeats `step` until `work` has settled, and ends only once both have. If both fail, `work`'s failure is given. */
export async function meanwhile<T>(work: Promise<T>, everyMs: number, step: () => Promise<void>): Promise<T> {
  const ended = new AbortController();
  const end = () => ended.abort();
  work.then(end, end);
  try {
    while (await sleep(everyMs, true, { signal: ended.signal }).catch(() => false)) await step();
  } finally {
    await work;
  }
  return work;
}

const LONGEST_TURN_MS = 20;

/** Maps items one by one, for work that seldom waits, and lets the event loop turn meanwhile. */
export async function mapYielding<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  let since = performance.now();
  for (const item of items) {
    results.push(await work(item));
    if (performance.now() - since > LONGEST_TURN_MS)
      since = await setImmediate().then(() => performance.now());
  }
  return results;
}
