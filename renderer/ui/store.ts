import { useSyncExternalStore } from 'react';

/** State that lives outside React, so that commands and components share it. */
interface Store<T> {
  readonly get: () => T;
  readonly set: (value: T) => void;
  readonly subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(initial: T): Store<T> {
  const listeners = new Set<() => void>();
  let current = initial;
  return {
    get: () => current,
    set(value) {
      if (Object.is(value, current)) return;
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** `pick` must return part of the state, or a primitive: a new object would render for ever. */
export function useStore<T, Part = T>(store: Store<T>, pick?: (state: T) => Part): Part {
  return useSyncExternalStore(store.subscribe, () =>
    pick ? pick(store.get()) : (store.get() as unknown as Part),
  );
}
