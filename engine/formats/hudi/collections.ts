const PARALLEL_CALLS = 32;

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number | null | undefined): number {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Maps with a few storage calls in flight, so that a large table does not run out of file handles. */
export async function mapInBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let i = 0; i < items.length; i += PARALLEL_CALLS) {
    results.push(...(await allFinished(items.slice(i, i + PARALLEL_CALLS).map(work))));
  }
  return results;
}

/** As `Promise.all`, but nothing is still running when it fails, so that the caller can clean up. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
