import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HeadpondError } from '../../core/errors.ts';
import type { Bucket } from './bucket.ts';

const PATIENCE_MS = 180_000;
const HEARTBEAT_MS = 5000;
/** Measured by the waiter's own clock, so clocks need not agree. */
const SILENCE_MS = 60_000;

/**
 * The lock is one object, changed only by conditional writes. Its holder keeps rewriting it, and one that has
 * stopped is replaced. It is never deleted, because some stores ignore a delete's condition.
 */
export async function withS3Lock<T>(bucket: Bucket, key: string, work: () => Promise<T>): Promise<T> {
  let held = Promise.resolve<string | undefined>(await acquire(bucket, key));
  const rewrite = (state: string) =>
    (held = held.then((etag) => etag && bucket.putIf(key, stamp(state), etag).catch(() => etag)));
  const heartbeat = setInterval(() => void rewrite('held'), HEARTBEAT_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rewrite('free');
  }
}

/** No two writes are alike, so no ETag comes back. */
function stamp(state: string): string {
  return `${state} ${randomUUID()}`;
}

async function acquire(bucket: Bucket, key: string): Promise<string> {
  const started = performance.now();
  let seen = { etag: '', since: started };
  for (let round = 1; performance.now() - started < PATIENCE_MS; round++) {
    const lock = await bucket.get(key);
    if (lock && lock.etag !== seen.etag) seen = { etag: lock.etag, since: performance.now() };
    if (!lock || lock.content.toString().startsWith('free') || performance.now() - seen.since > SILENCE_MS) {
      const etag = await bucket.putIf(key, stamp('held'), lock?.etag);
      if (etag !== undefined) return etag;
    }
    await sleep(Math.random() * Math.min(50 * round, 1000));
  }
  throw new HeadpondError('conflict', `Another writer still holds the lock s3://${bucket.name}/${key}.`, {
    hint: 'Wait for it to finish, then run this again.',
  });
}
