import { createStore, useStore } from '../ui/index.ts';

/** What the right panel is about. */
interface Selection {
  /** As SQL spells it: `station.schedule`, or a path such as ``delta.`/p` ``. */
  readonly table?: string;
  /** A row, as its values in text by column. It may hold more columns than the key's. */
  readonly key?: Readonly<Record<string, string | null>>;
  /** The cell in which the choice was made. */
  readonly cellId?: string;
  /** A commit of the table. Absent for the newest. */
  readonly version?: string;
}

export const selection = createStore<Selection>({});

export function useSelection(): Selection {
  return useStore(selection);
}

/** Replaces the whole selection. */
export function select(chosen: Selection): void {
  selection.set(chosen);
}

/** Chooses a row of a table, and stays at the commit that is being looked at. */
export function selectRow(table: string, key: Selection['key']): void {
  const { table: before, version } = selection.get();
  select({ table, key, version: before === table ? version : undefined });
}
