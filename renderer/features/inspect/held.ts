import { useEffect, useEffectEvent, useState } from 'react';
import { useConnection } from '../../host/index.ts';
import { release } from '../../host/results.ts';

interface Held<T> {
  readonly result?: T;
  readonly error?: unknown;
  /** The request that this answers. */
  readonly key?: string;
}

/**
 * A result that the host holds while it is on screen. It is asked for again when `request` changes, and the
 * last one stays until the next is there, so that scrubbing does not flash. So a result must carry its own title.
 */
export function useHeld<T extends { readonly id: string }>(
  request: unknown,
  load: (signal: AbortSignal) => Promise<T>,
) {
  const key = JSON.stringify([request, useConnection().epoch]);
  const [held, setHeld] = useState<Held<T>>({});
  const start = useEffectEvent(load);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    start(signal).then(
      (result) => (signal.aborted ? release(result) : setHeld({ result, key })),
      (error: unknown) => signal.aborted || setHeld({ error, key }),
    );
    return () => controller.abort();
  }, [key]);

  const { result, error } = held;
  useEffect(() => () => result && release(result), [result]);
  const isStale = held.key !== key;
  return { result, error: isStale ? undefined : error, isStale };
}
