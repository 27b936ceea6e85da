import type { EventColumn, EventTable } from '../../../engine/lab/notebook/events.ts';
import type { Row, Value } from '../../../engine/lab/notebook/pipe-table.ts';
import { isOperationName, type Operation, operationOf } from '../../../engine/lab/preview/operations.ts';

/* What the grid does to a table of events. Each edit returns a new table. */

/** Where an event is, or would go. */
export interface Place {
  readonly batch: number;
  readonly index: number;
}

export interface Edit {
  readonly table: EventTable;
  /** Where the event that was added or moved now is. */
  readonly place: Place;
}

export function eventAt({ batches }: EventTable, { batch, index }: Place): Row | undefined {
  return batches[batch]?.[index];
}

function spliced(
  table: EventTable,
  { batch, index }: Place,
  remove: number,
  ...rows: readonly Row[]
): EventTable {
  const batches = batch < table.batches.length ? table.batches : [...table.batches, []];
  return {
    ...table,
    batches: batches.map((events, i) => (i === batch ? events.toSpliced(index, remove, ...rows) : events)),
  };
}

export function withValue(table: EventTable, place: Place, column: number, value: Value): EventTable {
  const row = eventAt(table, place);
  return row ? spliced(table, place, 1, row.with(column, value)) : table;
}

export function withoutEvent(table: EventTable, place: Place): EventTable {
  return spliced(table, place, 1);
}

export function duplicated(table: EventTable, place: Place): Edit {
  const next = { ...place, index: place.index + 1 };
  const row = eventAt(table, place);
  return row ? { table: spliced(table, next, 0, row), place: next } : { table, place };
}

/** `to` is a gap as the table is now. A batch past the last is a new one. */
export function moved(table: EventTable, from: Place, to: Place): Edit {
  const row = eventAt(table, from);
  if (!row) return { table, place: from };
  const place = to.batch === from.batch && to.index > from.index ? { ...to, index: to.index - 1 } : to;
  return { table: spliced(withoutEvent(table, from), place, 0, row), place };
}

/** One step earlier or later. At the edge of a batch that is into the next, which may be new. */
export function nudged(table: EventTable, from: Place, step: 1 | -1): Edit {
  const { batch, index } = from;
  const size = table.batches[batch]?.length ?? 0;
  if (step === 1) {
    if (index < size - 1) return moved(table, from, { batch, index: index + 2 });
    const isAlone = size === 1 && batch === table.batches.length - 1;
    return isAlone ? { table, place: from } : moved(table, from, { batch: batch + 1, index: 0 });
  }
  if (index > 0) return moved(table, from, { batch, index: index - 1 });
  const earlier = table.batches[batch - 1];
  return earlier ? moved(table, from, { batch: batch - 1, index: earlier.length }) : { table, place: from };
}

/** Its events join the batch before it, or for the first batch the one after. */
export function withoutBatch(table: EventTable, batch: number): EventTable {
  const start = Math.max(0, batch - 1);
  return {
    ...table,
    batches: table.batches.toSpliced(start, 2, table.batches.slice(start, start + 2).flat()),
  };
}

/** Another order of arrival, in batches of the same sizes. */
export function reordered(table: EventTable, order: (rows: readonly Row[]) => readonly Row[]): EventTable {
  const rows = order(table.batches.flat());
  let taken = 0;
  return { ...table, batches: table.batches.map(({ length }) => rows.slice(taken, (taken += length))) };
}

/** `from` is each new column's old position, if it had one. */
export function withColumns(
  table: EventTable,
  columns: readonly (EventColumn & { from?: number })[],
): EventTable {
  return {
    columns: columns.map(({ name, type }) => ({ name, type })),
    batches: table.batches.map((rows) =>
      rows.map((row) => columns.map(({ from }) => row[from ?? -1] ?? null)),
    ),
  };
}

export function isTimeType(type: string): boolean {
  return /^timestamp/i.test(type);
}

export function isNumberType(type: string): boolean {
  return /^(tinyint|smallint|int|bigint|long|short|byte|float|real|double|dec|numeric)/i.test(type);
}

export function operationIndex({ columns }: EventTable): number {
  return columns.findIndex(({ name }) => isOperationName(name));
}

/** The operation as this table spells it: `D` where its other events say `I` and `U`. */
export function spelling(table: EventTable, operation: Operation): string {
  const known = table.batches
    .flat()
    .map((row) => row[operationIndex(table)] ?? '')
    .filter(operationOf);
  const [model = operation] = known;
  const word = model.length === 1 ? operation.charAt(0) : operation;
  return (
    known.find((used) => operationOf(used) === operation) ??
    (model === model.toUpperCase() ? word.toUpperCase() : word)
  );
}

/**
 * Appends the next thing to happen: an insert of a new key, or an update or delete of `model`'s key one second
 * after that key's last event.
 */
export function withNewEvent(
  table: EventTable,
  operation: Operation,
  key: readonly string[],
  model?: Row,
): Edit {
  const rows = table.batches.flat();
  const op = operationIndex(table);
  const named = table.columns.flatMap(({ name }, i) =>
    key.some((part) => part.toLowerCase() === name.toLowerCase()) ? i : [],
  );
  const keyColumns = named.length > 0 ? named : [op === 0 ? 1 : 0];
  const base = model ?? rows.at(-1);
  const history =
    operation === 'insert' ? rows : rows.filter((row) => keyColumns.every((i) => row[i] === base?.[i]));

  const event = table.columns.map(({ name, type }, i): Value => {
    const values = (of: readonly Row[]) => of.flatMap((row) => row[i] ?? []);
    if (i === op) return spelling(table, operation);
    if (keyColumns.includes(i))
      return operation === 'insert' && i === keyColumns.at(-1)
        ? after(values(rows), type)
        : (base?.[i] ?? after([], type));
    if (isTimeType(type)) return after(values(history), type);
    if (/(^|_)(lsn|seq|sequence|version|offset|ts)$/i.test(name)) return after(values(rows), type);
    if (/(^|_)(weight|rank|priority)$/i.test(name))
      return values(rows.filter((row) => operationOf(row[op]) === operation))[0] ?? base?.[i] ?? null;
    return operation === 'delete' ? null : (values(history).at(-1) ?? null);
  });
  const batch = Math.max(0, table.batches.length - 1);
  const place = { batch, index: table.batches[batch]?.length ?? 0 };
  return { table: spliced(table, place, 0, event), place };
}

/** A value that follows all of these. */
function after(values: readonly string[], type: string): string {
  if (isTimeType(type) || /^date/i.test(type)) {
    const times = values
      .map((value) => Date.parse(`${value.replace(' ', 'T').slice(0, 19)}Z`))
      .filter(Number.isFinite);
    const step = isTimeType(type) ? 1000 : 86_400_000;
    const next = new Date(times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) + step : Date.now());
    return next
      .toISOString()
      .slice(0, isTimeType(type) ? 19 : 10)
      .replace('T', ' ');
  }
  const numbered = values.flatMap((value) => {
    const [, stem = '', digits] = /^(.*?)(\d+)$/.exec(value) ?? [];
    return digits === undefined ? [] : [{ stem, digits, number: BigInt(digits) }];
  });
  const last = numbered.reduce((a, b) => (a && a.number > b.number ? a : b), numbered[0]);
  if (last) return last.stem + String(last.number + 1n).padStart(last.digits.length, '0');
  return isNumberType(type) ? '1' : `key-${values.length + 1}`;
}

/** Values go over the cells from `place` on, and past the last event into new ones. */
export function pastedOver(
  table: EventTable,
  place: Place,
  column: number,
  rows: readonly Row[],
): EventTable {
  const start = table.batches.slice(0, place.batch).flat().length + place.index;
  const over = (row: Row, values: Row = []) =>
    row.map((old, i) => (i >= column && i - column < values.length ? (values[i - column] ?? null) : old));
  const changed = reordered(table, (all) => all.map((row, i) => over(row, rows[i - start])));
  const blank = table.columns.map(() => null);
  return appended(
    changed,
    rows.slice(table.batches.flat().length - start).map((values) => over(blank, values)),
  );
}

export function appended(table: EventTable, rows: readonly Row[]): EventTable {
  return { ...table, batches: [...table.batches.slice(0, -1), [...(table.batches.at(-1) ?? []), ...rows]] };
}
