import {
  type EventTable,
  hasName,
  type Operation,
  operationOf,
  OPERATIONS,
  type Row,
  type Value,
} from '../../../engine/browser.ts';
import { appended, type Edit, isNumberType, isTimeType, operationIndex } from './edits.ts';

/** The operation as this table spells it: `D` where its other events say `I` and `U`. */
function spelling(table: EventTable, operation: Operation): string {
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

/** A lone `i`, `u` or `d` stands for its operation. Anything else is kept as typed. */
export function typedOperation(table: EventTable, typed: Value): Value {
  const operation = OPERATIONS.find((name) => name[0] === typed);
  return operation ? spelling(table, operation) : typed;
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
  const named = table.columns.flatMap(({ name }, i) => (hasName(key, name) ? i : []));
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
  return { table: appended(table, [event]), place };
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
  // Counting on their last digits would take -5 to -6, and 1.9 to 1.10.
  if (isNumberType(type) && values.some((value) => /^-|\./.test(value))) {
    const numbers = values.map(Number).filter(Number.isFinite);
    return String(Math.floor(numbers.reduce((a, b) => Math.max(a, b), numbers[0] ?? 0)) + 1);
  }
  const numbered = values.flatMap((value) => {
    const [, stem = '', digits] = /^(.*?)(\d+)$/.exec(value) ?? [];
    return digits === undefined ? [] : [{ stem, digits, number: BigInt(digits) }];
  });
  const last = numbered.reduce((a, b) => (a && a.number > b.number ? a : b), numbered[0]);
  if (last) return last.stem + String(last.number + 1n).padStart(last.digits.length, '0');
  return isNumberType(type) ? '1' : `key-${values.length + 1}`;
}
