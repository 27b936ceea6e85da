import { createStore } from '../ui/index.ts';

/** What the engine is doing for the user, for the status bar. */
export const activities = createStore<readonly { readonly label: string }[]>([]);

/** Names something in the status bar, until the returned function is called. */
export function beginActivity(label: string): () => void {
  const activity = { label };
  activities.set([...activities.get(), activity]);
  return () => activities.set(activities.get().filter((other) => other !== activity));
}

export function whileBusy<T>(label: string, work: Promise<T>): Promise<T> {
  return work.finally(beginActivity(label));
}
