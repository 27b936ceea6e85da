import { findField } from '../core/schema.ts';
import { type DataType, isNested, type Schema } from '../core/types.ts';
import { columnList, ident } from '../duck/quote.ts';
import type { Relation } from '../duck/relation.ts';
import { fittingOf } from '../sql/fitting.ts';
import { planInsert } from '../sql/statements/write/insert.ts';
import type { NativeChanges, Target } from '../sql/statements/write/target.ts';
import type { Insert, QueryBody } from '../sql/syntax/tree.ts';

/** A pipeline's INSERT, which unlike a plain one neither cuts a value down nor trusts an inferred column order. */
export function planStreamedInsert(target: Target, insert: Insert, rows: Relation): Promise<NativeChanges> {
  const statement = matchedByName(target, insert, rows);
  return planInsert(target, statement, exactly(target, statement, rows));
}

/** The query's rows, under the names of the columns that they go to. */
export function inTargetNames(target: Target, insert: Insert, rows: Relation): Relation {
  const names = destinations(target, matchedByName(target, insert, rows), rows);
  const schema = rows.schema.map((own, i) => ({ ...own, name: names[i] ?? own.name }));
  return { schema, sql: `FROM (${rows.sql}) q(${columnList(schema)})` };
}

export function matchedByName(
  { snapshot }: Pick<Target, 'snapshot'>,
  insert: Insert,
  rows: Relation,
): Insert {
  // The order of `*` is that of the keys in whichever record came first.
  const isInferred = insert.columns.length === 0 && hasStar(insert.query);
  const sharesNames = rows.schema.some(({ name }) => findField(snapshot.schema, name));
  return isInferred && sharesNames ? { ...insert, byName: true } : insert;
}

/** For each of the query's columns, the name of the table's column that it goes to, if it has one. */
function destinations({ snapshot }: Target, { byName, columns, partition }: Insert, rows: Relation) {
  const fixed = partition.flatMap(({ column, value }) => (value ? [column.name.toLowerCase()] : []));
  const free = snapshot.schema.filter(({ name }) => !fixed.includes(name.toLowerCase()));
  const given = rows.schema.filter(({ name }) => !findField(snapshot.metaColumns, name));
  const names = byName ? given : columns.length > 0 ? columns : free;
  return rows.schema.map((own) => names[given.indexOf(own)]?.name);
}

function hasStar(body: QueryBody): boolean {
  if (body.kind === 'query') return hasStar(body.body);
  if (body.kind === 'set-operation') return hasStar(body.left);
  return body.kind === 'select' && body.items.some(({ expression }) => expression.kind === 'star');
}

/** INSERT would cut 2.9 down to 2, which ingestion must not. So values take their columns' types first. */
function exactly(target: Target, insert: Insert, rows: Relation): Relation {
  const { context, snapshot } = target;
  const names = destinations(target, insert, rows);
  const fitted = rows.schema.map((own, i) => {
    const column = findField(snapshot.schema, names[i] ?? '') ?? own;
    const type = withLeavesOf(column.type, own.type, insert.byName);
    const sql = fittingOf(context.job).convert(`c${i}`, own.type, { ...column, type });
    return { column: { ...own, type }, sql: `${sql} AS ${ident(own.name)}` };
  });
  return {
    sql: `SELECT ${fitted.map(({ sql }) => sql).join(', ')} FROM (${rows.sql}) q(${fitted.map((_, i) => `c${i}`).join(', ')})`,
    schema: fitted.map(({ column }) => column),
  };
}

/** The shape of `own`, which is for INSERT to judge, with the plain types that `stored` has. */
function withLeavesOf(stored: DataType, own: DataType, byName: boolean): DataType {
  if (own.kind === 'array' && stored.kind === 'array')
    return { ...own, element: withLeavesOf(stored.element, own.element, byName) };
  if (own.kind === 'map' && stored.kind === 'map') {
    const side = (name: 'key' | 'value') => withLeavesOf(stored[name], own[name], byName);
    return { ...own, key: side('key'), value: side('value') };
  }
  if (own.kind === 'struct' && stored.kind === 'struct') {
    const fields: Schema = own.fields.map((member, i) => {
      const other = byName ? findField(stored.fields, member.name) : stored.fields[i];
      return other ? { ...member, type: withLeavesOf(other.type, member.type, byName) } : member;
    });
    return { ...own, fields };
  }
  return isNested(own) || isNested(stored) ? own : stored;
}
