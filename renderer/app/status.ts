import { createStore } from '../ui/index.ts';

/** What the engine is doing for the user, for the status bar. */
export const activities = createStore<readonly { readonly label: string }[]>([]);

/** Names `work` in the status bar while it lasts. */
export async function whileBusy<T>(label: string, work: Promise<T>): Promise<T> {
  const activity = { label };
  activities.set([...activities.get(), activity]);
  try {
    return await work;
  } finally {
    activities.set(activities.get().filter((other) => other !== activity));
  }
}
