import { attempt, type Cell, parseEvents, sameName } from '../../../engine/browser.ts';
import { dayOf } from '../events/days.ts';
import { isTimeType } from '../events/edits.ts';

/** The grid leaves out a day that all its times share, so a key typed from it may lack one. */
export function withDay(
  typed: readonly string[],
  names: readonly string[],
  source: Cell | undefined,
): readonly string[] {
  const table = source?.kind === 'events' && attempt(() => parseEvents(source.text));
  if (!table) return typed;
  const day = dayOf(table);
  const isTime = (i: number) =>
    table.columns.some(({ name, type }) => sameName(name, names[i] ?? '') && isTimeType(type));
  return typed.map((value, i) => (day && isTime(i) && /^\d\d:\d\d/.test(value) ? `${day} ${value}` : value));
}
