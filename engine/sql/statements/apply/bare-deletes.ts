import { findField, sameName } from '../../../core/schema.ts';
import { type DataType, type Field, isNumeric, type Schema } from '../../../core/types.ts';
import type { Rule } from '../../../merge/rule.ts';
import type { Context, Rows } from '../../../workspace/context.ts';
import { environmentOf } from '../../resolve.ts';
import { quoteName } from '../../syntax/names.ts';
import { parseExpression } from '../../syntax/parse.ts';
import type { ApplyChanges, Expression } from '../../syntax/tree.ts';
import { conjunctsOf, partsOf } from '../../syntax/walk.ts';
import { type InScope, translateCondition } from '../../translate/index.ts';

/*
 * A *bare* delete has only its row's key. A tombstone is one, and so is PostgreSQL's delete without REPLICA IDENTITY FULL.
 * A filter on another column cannot judge it, and would leave the row in the table for good.
 */

/** The columns by which an event says that it is a delete, unwrapped or flattened. */
export const MARKS = ['_op', '__op', '__deleted'];

/** Columns that only a topic or flattened events have. */
const SIGNS = ['_offset', '__op', '__deleted'];

export const looksLikeFeed = (schema: Schema) => SIGNS.some((name) => findField(schema, name));

export function dataColumns({ schema, hidden = [] }: Omit<Rows, 'sql'>, key: readonly string[]): Schema {
  return schema.filter(
    ({ name }) =>
      !hidden.includes(name) &&
      !/^_(_|op$|source$|position$)/.test(name) &&
      !key.some((own) => sameName(own, name)),
  );
}

/** Debezium fills a NOT NULL column of a bare delete with its type's zero. */
const ZEROS: Partial<Record<DataType['kind'], string>> = {
  boolean: 'false',
  date: "DATE '1970-01-01'",
  timestamp: 'timestamp_micros(0)',
  timestamp_ntz: "TIMESTAMP_NTZ '1970-01-01 00:00:00'",
  binary: "X''",
  string: "'', '{}', '0', 'AA==', '1970-01-01T00:00:00Z', '1970-01-01T00:00:00.000000Z'",
};

function isBlank({ name, type }: Field): string {
  const column = quoteName(name);
  if (type.kind === 'array' || type.kind === 'map') return `coalesce(size(${column}) <= 0, true)`;
  const zeros = isNumeric(type) ? '0' : ZEROS[type.kind];
  return zeros ? `coalesce(${column} IN (${zeros}), true)` : `${column} IS NULL`;
}

export const isAllBlank = (data: Schema) => data.map(isBlank).join(' AND ');

/** The columns and fields that a condition reads, apart from where the event came from. */
export function namesIn(condition: unknown): string[] {
  return partsOf(condition, 'column').flatMap(({ parts }) => (parts.includes('_source') ? [] : parts));
}

/** Spark SQL for whether a delete lacks a value that a condition reads. Undefined if it reads none, or sees to deletes itself. */
export function lacksValueFor(names: readonly string[], data: Schema): string | undefined {
  const read = data.filter((column) => names.some((name) => sameName(name, column.name)));
  if (read.length === 0 || names.some((name) => MARKS.includes(name.toLowerCase()))) return undefined;
  return `(${[...read.map(({ name }) => `${quoteName(name)} IS NULL`), isAllBlank(data)].join(' OR ')})`;
}

/** The same SQL for DuckDB or for Spark. `generated` takes Spark SQL. */
export interface Dialect {
  condition(condition: Expression): string | Promise<string>;
  generated(sql: string): string | Promise<string>;
}

export function duckDialect(context: Context, scope: readonly InScope[]): Dialect {
  const condition = (own: Expression) => translateCondition(own, scope, environmentOf(context));
  return { condition, generated: (sql) => condition(parseExpression(sql)) };
}

/** The rule's WHERE. It lets through the deletes that it cannot judge: one for a row that it left out removes nothing. */
export async function filterOf(
  { where }: ApplyChanges,
  { key, deleteWhen }: Pick<Rule, 'key' | 'deleteWhen'>,
  rows: Rows,
  readsFeed: boolean,
  dialect: Dialect,
): Promise<string | undefined> {
  if (!where) return undefined;
  const isFeed = readsFeed || looksLikeFeed(rows.schema);
  const mayBeBare = isFeed && deleteWhen !== undefined;
  const conditions = conjunctsOf(where.condition);
  const lacking = conditions.map((own) => mayBeBare && lacksValueFor(namesIn(own), dataColumns(rows, key)));
  if (!lacking.some(Boolean)) return dialect.condition(where.condition);
  const parts: string[] = [];
  for (const [i, condition] of conditions.entries()) {
    const [sql, lacks] = [await dialect.condition(condition), lacking[i]];
    parts.push(
      lacks
        ? `CASE WHEN (${deleteWhen}) AND ${await dialect.generated(lacks)} THEN true ELSE ${sql} END`
        : `(${sql})`,
    );
  }
  return parts.join(' AND ');
}
