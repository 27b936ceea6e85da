import { findField } from '../../../core/schema.ts';
import { type Field, sameType } from '../../../core/types.ts';
import { ident } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { ScanOptions } from '../../../table/format.ts';
import type { Expression, Merge } from '../../syntax/tree.ts';
import { conjunctsOf } from '../../syntax/walk.ts';
import {
  boundsOf,
  type InScope,
  translateCondition,
  translateExpression,
  type Typed,
} from '../../translate/index.ts';
import type { Target } from '../write/target.ts';

/** A source row's place in the source, from 1. */
export const ARRIVAL = '_hp_arrival';

/** One attempt at a MERGE. In the generated SQL the table is `t` and the source is `s`. */
export interface Merging extends Target {
  readonly statement: Merge;
  readonly own: InScope;
  readonly source: InScope;
  /** A working table of the source's rows, with ARRIVAL. */
  readonly rows: string;
  readonly hasFewRows: boolean;
}

/** How source rows find stored rows. */
export interface Matching {
  /** The source rows that take part, for a FROM clause. */
  readonly rows: string;
  readonly on: string;
  /** What holds for every stored row that matches. */
  readonly scan: Pick<ScanOptions, 'bounds' | 'keys'>;
  /** Wraps an updated column's value, to fail the statement where the format cannot change it. */
  readonly guard?: (column: Field, sql: string) => string;
}

/** A stored column, and the source's value that it must equal. */
export interface Equality {
  readonly column: Field;
  readonly value: Typed;
  readonly expression: Expression;
}

export async function matchByCondition(merging: Merging): Promise<Matching> {
  const { statement, own, source, environment, rows } = merging;
  const on = await translateCondition(statement.on, [own, source], environment);
  const bounds = await boundsOf(statement.on, own, [own, source], environment);
  const found = await Promise.all(
    conjunctsOf(statement.on).map((part) => equalityIn(merging, part, (side) => side)),
  );
  // A comparison in a wider type can match values that the column's own type would tell apart.
  const exact = found.flatMap((equality) =>
    equality && sameType(equality.column.type, equality.value.type) ? [equality] : [],
  );
  const keys = keysOf(rows, exact);
  return { rows, on, scan: { bounds, keys: keys && { ...keys, isFew: merging.hasFewRows } } };
}

/** Reads `t.column = expression over the source`, either way round. `unwrap` strips the table's side. */
export async function equalityIn(
  merging: Merging,
  condition: Expression,
  unwrap: (side: Expression) => Expression,
): Promise<Equality | undefined> {
  if (condition.kind !== 'binary' || condition.operator !== '=') return undefined;
  const { own, source, environment, snapshot } = merging;
  const { left, right } = condition;
  for (const [side, expression] of [
    [unwrap(left), right],
    [unwrap(right), left],
  ] as const) {
    if (side.kind !== 'column') continue;
    const stored = await translateExpression(side, [own, source], environment);
    const value = await translateExpression(expression, [own, source], environment);
    const [read] = stored.columns;
    const isColumn = read?.relation === own && sameType(read.field.type, stored.type);
    const column = isColumn ? findField(snapshot.schema, read.field.name) : undefined;
    if (column && value.columns.every(({ relation }) => relation === source))
      return { column, value, expression };
  }
  return undefined;
}

export function keysOf(
  rows: string,
  equalities: readonly Pick<Equality, 'column' | 'value'>[],
): Relation | undefined {
  const values = new Map(equalities.map(({ column, value }) => [column, value.sql]));
  if (values.size === 0) return undefined;
  const columns = [...values].map(([{ name }, sql]) => `${sql} AS ${ident(name)}`);
  return { sql: `SELECT ${columns.join(', ')} FROM ${rows} s`, schema: [...values.keys()] };
}
