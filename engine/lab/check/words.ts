import type { Schema } from '../../core/types.ts';
import { capitalized } from '../../core/words.ts';
import { text } from '../../duck/quote.ts';
import { shown } from '../../merge/reasons.ts';

/* Findings are worded in SQL, so that a hundred thousand of them never pass through JavaScript. */

/** A hole in a phrase that DuckDB fills in for each row. Any other hole is plain text. */
export interface Value {
  readonly sql: string;
}

export const value = (sql: string): Value => ({ sql });

/** SQL for a sentence. Line breaks in the template are spaces. */
export function phrase(literals: TemplateStringsArray, ...holes: (string | Value)[]): Value {
  const parts = literals.flatMap((literal, i) => {
    const hole = holes[i] ?? '';
    return [text(literal.replace(/\s*\n\s*/g, ' ')), typeof hole === 'string' ? text(hole) : hole.sql];
  });
  return value(`concat(${parts.filter((part) => part !== "''").join(', ') || "''"})`);
}

export function when(condition: string, then: Value, otherwise: Value = value("''")): Value {
  return value(`CASE WHEN ${condition} THEN ${then.sql} ELSE ${otherwise.sql} END`);
}

/** `train 12951`, or `Train 12951` to open a sentence. A name such as `order_id` keeps its case. */
export function keyName(key: Schema, parts: readonly string[], { opening = false } = {}): Value {
  const pairs = key.map(({ name, type }, i) => {
    const word = opening && i === 0 && /^[a-z]{3,}$/.test(name) ? capitalized(name) : name;
    return `${text(`${word} `)} || ${shown(`${parts[i]}`, type)}`;
  });
  return value(`concat_ws(', ', ${pairs.join(', ')})`);
}

/** `1 event`, `3 events`. */
export function counted(count: string, noun: string): Value {
  return value(`concat(format('{:,}', ${count}), ${text(` ${noun}`)}, CASE WHEN ${count} <> 1 THEN 's' END)`);
}

/** `an update`, `a delete`. */
export function article(noun: string): Value {
  return value(`concat(CASE WHEN regexp_matches(${noun}, '^[aeiou]') THEN 'an ' ELSE 'a ' END, ${noun})`);
}

/** `1 second`, `3 minutes`, from microseconds. It rounds down to the largest unit. */
export function duration(micros: string): Value {
  const units = { day: 864e8, hour: 36e8, minute: 6e7, second: 1e6, millisecond: 1e3, microsecond: 1 };
  const cases = Object.entries(units).map(
    ([unit, size]) => `WHEN ${micros} >= ${size} THEN ${counted(`(${micros} // ${size})`, unit).sql}`,
  );
  return value(`CASE ${cases.join(' ')} END`);
}

/** An expression short enough for a sentence or a button, or else what it is. */
export function brief(expression: string, otherwise: string): string {
  return expression.length <= 32 && !expression.includes('\n') ? expression : otherwise;
}

export function listed(words: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(words);
}

/** One expression bare, or several in brackets. */
export function tuple(parts: readonly string[]): string {
  return parts.length === 1 ? parts.join('') : `(${parts.join(', ')})`;
}
