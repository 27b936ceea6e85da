import { field, STRING } from '../../../core/types.ts';
import { type Relation, relationOf, type Scalar } from '../../../duck/relation.ts';

/** Rows whose columns are all text. */
export function textRows(names: readonly string[], rows: readonly (readonly Scalar[])[]): Relation {
  return relationOf(
    names.map((name) => field(name, STRING)),
    rows,
  );
}

export function textColumn(name: string, values: readonly string[]): Relation {
  const rows = values.map((value) => [value]);
  return textRows([name], rows);
}

/** Spark's patterns for SHOW: `*` matches anything, and `|` separates choices. */
export function matcher(pattern: string | undefined): (name: string) => boolean {
  const choices = (pattern ?? '*').toLowerCase().split('|');
  return (name) => choices.some((choice) => matches(name.toLowerCase(), choice.trim().split('*')));
}

function matches(name: string, [first = '', ...pieces]: readonly string[]): boolean {
  const last = pieces.pop();
  if (last === undefined || !name.startsWith(first)) return name === first;
  let at = first.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}
