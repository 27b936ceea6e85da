/**
 * DuckDB has no `let`. A template that mentions an argument twice would double in size at each level of
 * nesting, so a long argument is bound once, as the parameter of a lambda over a list of one element.
 */
import { required } from '../../core/errors.ts';
import type { DataType } from '../../core/types.ts';
import type { Value } from './value.ts';

/** Follows a column of an enclosing query. DuckDB cannot see those, or subqueries, from inside a lambda. */
export const OUTER = '/*outer*/';

const LITERAL = /^(?:\d+|NULL|true|false|'[^']{0,40}'|CAST\((?:-?\d+|NULL|'[^']{0,40}') AS [\w(,)]+\))$/;
const NAME = /^[\w."\0;]+$/;
const VOLATILE = /\b(?:random|uuid)\(\)/;
const REPEAT_BUDGET = 160;

let holesMade = 0;

/** A stand-in for SQL that is filled in later. Quoted text never holds a NUL, so nothing else looks like it. */
function makeHole(): string {
  return `\0${holesMade++};`;
}

function fill(template: string, hole: string, sql: string): string {
  return template.split(hole).join(sql);
}

export function cannotEnterLambda(sql: string): boolean {
  const code = sql.replace(/'[^']*'/g, '');
  return code.includes('(SELECT ') || code.includes(OUTER);
}

/** A parameter name that no lambda inside `body` uses. */
function unusedName(body: string): string {
  let highest = 0;
  for (const [, digits] of body.matchAll(/lambda _hpv(\d{1,4})/g))
    highest = Math.max(highest, Number(digits));
  return `_hpv${highest + 1}`;
}

/** A DuckDB lambda with as many parameters as `body` declares. */
export function lambda(body: (...parameters: string[]) => string): string {
  const holes = Array.from({ length: Math.max(body.length, 1) }, makeHole);
  const template = body(...holes);
  const first = unusedName(template);
  const names = holes.map((_, i) => (i === 0 ? first : `${first}_${i}`));
  const sql = holes.reduce((done, hole, i) => fill(done, hole, required(names[i], 'a name')), template);
  return `lambda ${names.join(', ')}: ${sql}`;
}

/** `position` counts from 1. */
export function mapList(list: string, body: (item: string, position: string) => string): string {
  return `list_transform(${list}, ${lambda(body)})`;
}

/** A map with each key and value changed. */
export function mapEntries(map: string, key: (key: string) => string, value: (value: string) => string) {
  const entry = (own: string) => `{'key': ${key(`${own}.key`)}, 'value': ${value(`${own}.value`)}}`;
  return `map_from_entries(${mapList(`map_entries(${map})`, entry)})`;
}

export function filterList(list: string, keep: (item: string, position: string) => string): string {
  return `list_filter(${list}, ${lambda(keep)})`;
}

/** A fold whose state, of DuckDB type `stateType`, need not be of the items' type. */
export function foldList(
  list: string,
  start: string,
  stateType: string,
  step: (state: string, item: string) => string,
): string {
  const cells = mapList(list, (item) => `{'state': CAST(NULL AS ${stateType}), 'item': ${item}}`);
  const next = lambda((done, cell) => {
    return `{'state': CAST(${step(`${done}.state`, `${cell}.item`)} AS ${stateType}), 'item': ${cell}.item}`;
  });
  return `struct_extract(list_reduce(${cells}, ${next}, {'state': CAST(${start} AS ${stateType}), 'item': NULL}), 'state')`;
}

/** Works out `sql` just once, for when that is costly however short it is. */
export function bind(sql: string, body: (name: string) => string): string {
  return `${mapList(`[${sql}]`, body)}[1]`;
}

type Each<T extends readonly unknown[], Item> = { -readonly [K in keyof T]: Item };

/** `body` may use its arguments any number of times, also inside a lambda or `try`. */
export function share<const T extends readonly string[]>(
  args: T,
  body: (...args: Each<T, string>) => string,
): string {
  const slots = args.map((sql) => ({ sql, hole: LITERAL.test(sql) ? undefined : makeHole() }));
  let template = body(...(slots.map(({ sql, hole }) => hole ?? sql) as Each<T, string>));
  const used = slots.flatMap(({ sql, hole }) => {
    const uses = hole ? template.split(hole).length - 1 : 0;
    return hole && uses > 0 ? [{ sql, hole, uses }] : [];
  });
  if (used.length === 0) return template;

  const hasLambda = template.includes('lambda ');
  // `try` must not swallow an argument's own errors.
  const hasTry = template.includes('try(');
  const needed = used.filter(
    ({ sql, uses }) =>
      (hasTry && !NAME.test(sql)) ||
      (uses - 1) * sql.length > REPEAT_BUDGET ||
      ((uses > 1 || hasLambda) && (VOLATILE.test(sql) || cannotEnterLambda(sql))),
  );
  const binds = needed.length > 0 && !cannotEnterLambda(template);
  // Beside a column of an enclosing query, DuckDB lets the lambda see no column at all.
  const isClosed = used.some(({ sql }) => cannotEnterLambda(sql));
  const bound = binds ? (isClosed ? used : needed) : [];
  for (const slot of used) if (!bound.includes(slot)) template = fill(template, slot.hole, slot.sql);
  const [only] = bound;
  if (!only) return template;
  if (bound.length === 1) return bind(only.sql, (name) => fill(template, only.hole, name));
  const packed = `{${bound.map(({ sql }, i) => `'a${i}': ${sql}`).join(', ')}}`;
  const unpack = (name: string) =>
    bound.reduce((done, { hole }, i) => fill(done, hole, `${name}.a${i}`), template);
  return bind(packed, unpack);
}

/** `share`, for typed values. */
export function shareValues<const T extends readonly Value[]>(
  values: T,
  body: (...values: Each<T, T[number]>) => Value,
): Value {
  let type: DataType | undefined;
  const sql = share(
    values.map((value) => value.sql),
    (...names) => {
      const result = body(...(values.map((value, i) => ({ ...value, sql: names[i] })) as Each<T, T[number]>));
      type = result.type;
      return result.sql;
    },
  );
  return { sql, type: required(type, 'a type') };
}
