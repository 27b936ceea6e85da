/** What a source database holds after its events, worked out the slow and obvious way. It shares no code with the engine. */

export interface Event {
  op: 'upsert' | 'delete' | 'truncate';
  id: number;
  seq: number;
  region: string | null;
  a: string | null;
  b: number | null;
}

export const PLACEHOLDER = '__debezium_unavailable_value';

export interface Options {
  ignoreNulls?: boolean;
  placeholders?: boolean;
}

/** The sort is stable, so among ties the later arrival is replayed later. */
const inTrueOrder = (events: Event[]) => events.toSorted((x, y) => x.seq - y.seq);

function updated(old: any, event: Event, { ignoreNulls, placeholders }: Options) {
  const kept = (value: unknown) => (ignoreNulls && value === null) || (placeholders && value === PLACEHOLDER);
  return Object.fromEntries(
    Object.entries(event)
      .filter(([name]) => name !== 'op')
      .map(([name, value]) => [name, kept(value) ? (old?.[name] ?? null) : value]),
  );
}

export function currentRows(events: Event[], options: Options = {}) {
  const rows = new Map();
  for (const event of inTrueOrder(events)) {
    if (event.op === 'truncate') rows.clear();
    else if (event.op === 'delete') rows.delete(event.id);
    else rows.set(event.id, updated(rows.get(event.id), event, options));
  }
  return [...rows.values()].sort((x, y) => x.id - y.id);
}

/** SCD type 2, where a change in a `tracked` column opens a version. */
export function versions(events: Event[], tracked: string[], options: Options = {}) {
  const all: any[] = [];
  const distinct = new Map(events.map((event) => [`${event.id} ${event.seq}`, event]));
  for (const event of inTrueOrder([...distinct.values()])) {
    const open = all.find((version) => version.id === event.id && version.__END_AT === null);
    const next = event.op === 'delete' ? undefined : updated(open, event, options);
    if (open && next && tracked.every((name) => open[name] === next[name])) {
      Object.assign(open, next);
      continue;
    }
    if (open) open.__END_AT = event.seq;
    if (next) all.push({ ...next, __START_AT: event.seq, __END_AT: null });
  }
  return all.sort((x, y) => x.id - y.id || x.__START_AT - y.__START_AT);
}

/** Each event's verdict under a plain rule with no truncates. */
export function verdicts(batches: Event[][]) {
  const held = new Map<number, Event>();
  return batches.flatMap((batch) => {
    const before = new Map(held);
    return batch.map((event, i) => {
      const beats = (other: Event, j: number) => other.seq > event.seq || (other.seq === event.seq && j > i);
      if (batch.some((other, j) => other.id === event.id && beats(other, j))) return 'superseded';
      const stored = before.get(event.id);
      if (stored && stored.seq > event.seq) return 'stale';
      held.set(event.id, event);
      const live = stored?.op === 'upsert';
      if (event.op === 'delete') return live ? 'deleted' : 'ignored';
      if (!live) return 'inserted';
      return JSON.stringify(stored) === JSON.stringify(event) ? 'ignored' : 'updated';
    });
  });
}
