import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { textMetadata } from '../../../core/fields.ts';
import { findField, requireField, requireUniqueNames } from '../../../core/schema.ts';
import { defaultOf, identityRule } from '../../../core/supplied-values.ts';
import { type Field, type Schema, typeName } from '../../../core/types.ts';
import { an } from '../../../core/words.ts';
import { raise } from '../../../duck/errors.ts';
import { columnList, ident, text } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { Overwrite } from '../../../table/change-set.ts';
import type { Context } from '../../../workspace/context.ts';
import { evolve, sqlEvolves } from '../../evolve.ts';
import { GENERATED } from '../../metadata.ts';
import { queryRows } from '../../resolve.ts';
import { OVERWRITE_MODE } from '../../setting-policy.ts';
import { textOf } from '../../syntax/place.ts';
import type { Expression, Insert, QualifiedName, Query } from '../../syntax/tree.ts';
import { requireTable } from '../../tables.ts';
import { translateCondition } from '../../translate/index.ts';
import { deletions } from './delete.ts';
import { defaultSql, explicit, markDefaults, type Marked } from './supplied.ts';
import {
  byColumnName,
  countsRow,
  type NativeChanges,
  partitionValues,
  scopeOf,
  stored,
  type Target,
  writeNative,
} from './target.ts';

/** One of the query's columns, under the name of the table's column that it goes to. */
type Arriving = Field & {
  readonly sql: string;
  /** For a column that has the word DEFAULT: in which rows, as SQL. */
  readonly defaulted?: Marked & { readonly when: string };
};

export async function insert(context: Context, statement: Insert): Promise<Relation> {
  const table = await requireTable(context, statement.table);
  const { query, marked } = markDefaults(statement.query);
  const counts = await writeNative(context, table, async (target) =>
    planInsert(target, statement, await queryRows(target.context, query), marked),
  );
  return countsRow(counts, true);
}

export function insertByName(
  target: Target,
  table: QualifiedName,
  query: Query,
  rows: Relation,
): Promise<NativeChanges> {
  const clauses = { overwrite: false, partition: [], columns: [], byName: true };
  return planInsert(target, { kind: 'insert', table, ...clauses, query, span: query.span }, rows);
}

export async function planInsert(
  target: Target,
  statement: Insert,
  rows: Relation,
  marked: readonly Marked[] = [],
): Promise<NativeChanges> {
  if (target.snapshot.schema.length === 0 && statement.partition.length > 0) {
    throw new HeadpondError(
      'invalid',
      `${target.table.label} has no columns yet, so PARTITION cannot name any.`,
      {
        hint: 'Select the partition columns with the others, which gives them their types.',
        span: statement.table.span,
      },
    );
  }
  const fixed = await partitionValues(target, statement.partition);
  const appends = await inTableOrder(target, statement, rows, fixed, marked);
  const changes = { operation: 'insert', schema: appends.schema, appends } as const;
  if (statement.replaceWhere)
    return { ...changes, ...(await replacement(target, statement.replaceWhere, appends)) };
  return statement.overwrite ? { ...changes, overwrite: overwriteOf(target, fixed) } : changes;
}

async function inTableOrder(
  target: Target,
  statement: Insert,
  rows: Relation,
  fixed: ReadonlyMap<Field, string>,
  marked: readonly Marked[],
): Promise<Relation> {
  const { context, snapshot, environment } = target;
  const { byName, query } = statement;
  const numbered = rows.schema.map((column, i) => ({ ...column, sql: `_hp_${i}` }));
  const source = `(${rows.sql}) q(${numbered.map(({ sql }) => sql).join(', ')})`;
  // As in Hudi, SELECT * from another Hudi table may be inserted: its meta columns are dropped.
  const given = withMarks(numbered, marked).filter(({ name }) => !findField(snapshot.metaColumns, name));

  const evolves = sqlEvolves(context.job, snapshot);
  const arriving = named(target, statement, given, fixed, evolves);
  const schema = evolves ? evolvedSchema(target, arriving, byName) : snapshot.schema;

  const constants = byColumnName(fixed);
  const valueOf = async (column: Field) => {
    const value = arriving.find((candidate) => findField([candidate], column.name));
    if (value && !value.defaulted?.isInEveryRow) {
      target.table.format.dialect.checkInsert?.(target, value, column);
      const sql = explicit(stored(target, value, column, { byName, span: query.span }), column, query.span);
      return value.defaulted
        ? `CASE WHEN ${value.defaulted.when} THEN ${await defaultSql(environment, column)} ELSE ${sql} END`
        : sql;
    }
    if (Object.hasOwn(constants, column.name)) return constants[column.name];
    // The format fills in generated and identity columns.
    if (column.nullable || defaultOf(column) || textMetadata(column, GENERATED) || identityRule(column))
      return defaultSql(environment, column);
    throw new HeadpondError('invalid', `The column ${column.name} is NOT NULL, and gets no value.`, {
      span: statement.table.span,
    });
  };
  const columns = await Promise.all(schema.map(valueOf));
  const sql = `SELECT ${schema.map(({ name }, i) => `${columns[i]} AS ${ident(name)}`).join(', ')} FROM ${source}`;
  return { sql, schema };
}

/** Takes off the columns that `markDefaults` added. */
function withMarks(columns: readonly Arriving[], marked: readonly Marked[]): Arriving[] {
  const width = columns.length - marked.length;
  const marks = marked.map((mark, i) => ({ ...mark, when: `_hp_${width + i}` }));
  return columns
    .slice(0, width)
    .map((column, i) => ({ ...column, defaulted: marks.find(({ position }) => position === i) }));
}

function named(
  target: Target,
  statement: Insert,
  given: readonly Arriving[],
  fixed: ReadonlyMap<Field, string>,
  evolves: boolean,
): Arriving[] {
  const { schema } = target.snapshot;
  const { span } = statement.query;
  const listed = statement.byName ? given.map(({ name }) => ({ name, span })) : statement.columns;
  const isByPosition = listed.length === 0;
  const names = isByPosition ? schema.filter((column) => !fixed.has(column)) : listed;
  if (given.length < names.length || (given.length > names.length && !(isByPosition && evolves))) {
    const wanted = `${names.length} column${names.length === 1 ? '' : 's'} (${names.map(({ name }) => name).join(', ')})`;
    throw new HeadpondError(
      'invalid',
      `${target.table.label} expects ${wanted}, but each row has ${given.length}.`,
      {
        hint: 'Give a value for each, or list the columns that you fill: INSERT INTO t (a, b) …',
        span,
      },
    );
  }
  for (const { name, span: at } of listed) {
    const column = evolves ? findField(schema, name) : requireField(schema, name, at);
    if (column && fixed.has(column))
      throw new HeadpondError('invalid', `The PARTITION clause already gives ${name} a value.`, { span: at });
  }
  const arriving = given.map((column, i) => ({ ...column, name: names[i]?.name ?? column.name }));
  requireUniqueNames(arriving, listed[0]?.span ?? span);
  return arriving;
}

/** Matched by position, a struct's field names mean nothing, so it cannot gain fields. */
function evolvedSchema({ context, snapshot }: Target, arriving: Schema, byName: boolean): Schema {
  const isPositionalStruct = ({ name, type }: Field) =>
    !byName && typeName(type).includes('struct<') && findField(snapshot.schema, name);
  const evolving = arriving.filter((column) => !isPositionalStruct(column));
  return evolve(context.job, snapshot, evolving, { addColumns: true, widenTypes: true });
}

function overwriteOf(target: Target, fixed: ReadonlyMap<Field, string>): Overwrite {
  const { context, snapshot, table } = target;
  if (snapshot.partitionBy.length === 0 && !snapshot.hiddenPartitioning) return { scope: 'table' };
  const standard = (mode = context.job.settings.get(OVERWRITE_MODE)): Overwrite => {
    if (mode?.toLowerCase() === 'dynamic') return { scope: 'written-partitions' };
    return fixed.size > 0 ? { scope: 'partitions', values: byColumnName(fixed) } : { scope: 'table' };
  };
  return table.format.dialect.overwrite?.(target, standard) ?? standard();
}

async function replacement(
  target: Target,
  where: Expression,
  rows: Relation,
): Promise<Partial<NativeChanges>> {
  const { context, table, environment } = target;
  if (!table.format.dialect.hasReplaceWhere) {
    throw unsupported(`REPLACE WHERE on ${an(table.format.title)} table`, {
      hint: 'Use INSERT OVERWRITE … PARTITION, or DELETE and then INSERT.',
      span: where.span,
    });
  }
  const { schema } = rows;
  const scope = scopeOf(target);
  const predicate = textOf(context.text, where);
  const condition = await translateCondition(where, [{ ...scope, schema }], environment);
  const message = `concat(${text(`A new row does not match REPLACE WHERE ${predicate}: `)}, left(CAST(row(${columnList(schema, 't')}) AS VARCHAR), 200))`;
  const sql = `SELECT * FROM (${rows.sql}) t WHERE CASE WHEN ${condition} THEN true ELSE ${raise('bad-data', message)} END`;
  const deleted = await deletions(target, scope, where, schema);
  return { appends: { sql, schema }, ...deleted, parameters: { mode: 'Overwrite', predicate } };
}
