import { HeadpondError } from '../../../core/errors.ts';
import { findField, requireField, requireUniqueNames, visibleColumns } from '../../../core/schema.ts';
import {
  type DataType,
  field,
  type Field,
  isNested,
  sameType,
  type Schema,
  STRING,
  typeName,
} from '../../../core/types.ts';
import { ident, text } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import { shown, shownKey } from '../../../merge/reasons.ts';
import { END_AT, START_AT } from '../../../table/apply/layout.ts';
import { rowKey } from '../../../table/diff.ts';
import type { Snapshot } from '../../../table/format.ts';
import type { Context } from '../../../workspace/context.ts';
import { sourceRows } from '../../resolve.ts';
import type { CheckTable } from '../../syntax/tree.ts';
import { openTable } from '../../tables.ts';
import { cast, widerType } from '../../translate/index.ts';

/** The columns that every CHECK gives. */
export const RESULT = ['finding', 'key', 'detail', 'fix'].map((name) => field(name, STRING));
const SHOWN_CHARACTERS = 80;

/** A column that both sides have, with the type in which they are compared. */
interface Compared extends Field {
  readonly inTable: Field;
  readonly inSource: Field;
}

/** CHECK TABLE … AGAINST: a row for each key at which the table and the relation disagree. */
export async function checkTable(context: Context, statement: CheckTable): Promise<Relation> {
  const { job } = context;
  const { table, snapshot } = await openTable(context, statement.table);
  const source = await sourceRows(context, statement.against);
  const wanted = visibleColumns(source).filter(({ name }) => !findField(snapshot.metaColumns, name));
  requireUniqueNames(wanted, statement.against.span);

  // A table that has had no write has no columns, and lacks every row.
  const hasColumns = snapshot.schema.length > 0;
  const own = hasColumns ? snapshot.schema : wanted;
  const lacking = wanted.filter(({ name }) => !findField(own, name));
  const columns = wanted.flatMap((column) => compared(findField(own, column.name), column) ?? []);
  if (columns.length === 0)
    throw new HeadpondError('invalid', `${table.label} has none of the source's columns.`, {
      span: statement.against.span,
    });
  if (lacking.length > 0)
    job.warn({
      message: `${table.label} lacks ${lacking.map(({ name }) => name).join(', ')}, which the check therefore leaves out.`,
    });

  // Of a history, the source has only the open versions.
  const isHistory = findField(own, END_AT) !== undefined && !findField(wanted, END_AT);
  const stored = hasColumns
    ? `FROM (${(await snapshot.scan(job)).sql}) ${isHistory ? `WHERE ${ident(END_AT)} IS NULL` : ''}`
    : `FROM (${source.sql}) LIMIT 0`;
  const key = await keyOf(context, statement, snapshot, columns, isHistory);
  const side = (sql: string, pick: (column: Compared) => Field) =>
    `SELECT ${columns.map((column, i) => valueOf(pick(column), column.type, job.timeZone, i)).join(', ')} FROM (${sql})`;
  const ours = side(stored, ({ inTable }) => inTable);
  const theirs = side(source.sql, ({ inSource }) => inSource);
  const { name } = await job.duck.table(findings(ours, theirs, columns, key));
  return { sql: `FROM ${name}`, schema: RESULT };
}

function compared(inTable: Field | undefined, inSource: Field): Compared | undefined {
  if (!inTable) return undefined;
  const types = [inTable.type, inSource.type];
  // Text is read as the other side's type, since Spark's promotion to DOUBLE would hide a decimal's last digits.
  const type = types.some(({ kind }) => kind === 'string')
    ? (types.find((own) => own.kind !== 'string' && own.kind !== 'void' && !isNested(own)) ?? STRING)
    : widerType(inTable.type, inSource.type);
  if (type) return { ...field(inTable.name, type), inTable, inSource };
  throw new HeadpondError(
    'invalid',
    `The column ${inTable.name} is ${typeName(inTable.type)} in the table and ${typeName(inSource.type)} in the source.`,
    { hint: 'Convert it with CAST in a query after AGAINST, or leave it out there.' },
  );
}

/** The value as `v0`, and as `u0` any text that does not read as its type, which must not pass for a null. */
function valueOf({ name, type: from }: Field, to: DataType, timeZone: string, i: number): string {
  const own = ident(name);
  const convert = (sql: string, a: DataType, b: DataType) =>
    sameType(a, b) ? sql : cast({ sql, type: a }, b, { timeZone, isTry: true }).sql;
  // A float is taken at its printed value, so that 0.1 equals 0.1.
  const value =
    from.kind === 'float' && to.kind === 'double'
      ? convert(`CAST(${own} AS VARCHAR)`, STRING, to)
      : convert(own, from, to);
  const unread = sameType(from, to)
    ? 'NULL::VARCHAR'
    : `CASE WHEN ${value} IS NULL THEN CAST(${own} AS VARCHAR) END`;
  // A map's entries have no order.
  return `${to.kind === 'map' ? `map_from_entries(list_sort(map_entries(${value})))` : value} AS v${i}, ${unread} AS u${i}`;
}

/** Without KEYS it is the table's own key, and failing that the whole row. */
async function keyOf(
  { job }: Context,
  { keys }: CheckTable,
  snapshot: Snapshot,
  columns: Schema,
  isHistory: boolean,
): Promise<Schema> {
  if (keys) return keys.map(({ name, span }) => requireField(columns, name, span));
  const names = (await rowKey(job, snapshot)).filter((name) => !isHistory || name !== START_AT);
  const key = names.flatMap((name) => findField(columns, name) ?? []);
  return key.length > 0 && key.length === names.length ? key : columns;
}

function findings(ours: string, theirs: string, columns: Schema, key: Schema): string {
  const places = key.map((part) => columns.indexOf(part));
  const keyColumns = places.flatMap((i) => [`v${i}`, `u${i}`]);
  const differs = (i: number) => `(t.v${i} IS DISTINCT FROM s.v${i} OR t.u${i} IS DISTINCT FROM s.u${i})`;
  const show = (side: string, { type }: Field, i: number) => {
    const value = `coalesce(${side}.u${i}, ${shown(`${side}.v${i}`, type)})`;
    const short = `if(length(${value}) > ${SHOWN_CHARACTERS}, left(${value}, ${SHOWN_CHARACTERS}) || '…', ${value})`;
    return type.kind === 'string' ? `if(${side}.v${i} IS NULL, 'null', '''' || ${short} || '''')` : short;
  };
  const differences = columns.map(
    (column, i) =>
      `CASE WHEN ${differs(i)} THEN concat(${text(`${column.name} is `)}, ${show('t', column, i)}, ' in the table and ', ${show('s', column, i)}, ' in the source.') END`,
  );
  const either = places.map((i) => `coalesce(t.v${i}, s.v${i})`);
  // Copies are numbered, so that a key that one side holds twice pairs off one to one.
  const only = (sign: string) => `
    SELECT *, row_number() OVER (PARTITION BY ${keyColumns.join(', ')}) AS copy
    FROM (SELECT COLUMNS('^[uv][0-9]+$'), unnest(range(abs(surplus))) AS nth FROM unmatched WHERE surplus ${sign} 0)`;
  return `
    WITH unmatched AS MATERIALIZED (
      SELECT * EXCLUDE (side), sum(side)::BIGINT AS surplus
      FROM (SELECT *, 1 AS side FROM (${ours}) UNION ALL SELECT *, -1 FROM (${theirs})) GROUP BY ALL HAVING surplus <> 0)
    SELECT CASE WHEN t.copy IS NULL THEN 'missing-row' WHEN s.copy IS NULL THEN 'extra-row' ELSE 'different-row' END AS finding,
      ${shownKey(either, key)} AS key,
      CASE finding WHEN 'missing-row' THEN 'The source has this row, and the table lacks it.'
        WHEN 'extra-row' THEN 'The table has this row, and the source lacks it.'
        ELSE concat_ws(' ', ${differences.join(', ')}) END AS detail,
      'Let the table catch up with the source. If the difference stays, rebuild the table.' AS fix
    FROM (${only('>')}) t FULL JOIN (${only('<')}) s
      ON t.copy = s.copy AND ${keyColumns.map((name) => `t.${name} IS NOT DISTINCT FROM s.${name}`).join(' AND ')}
    ORDER BY ${either.join(', ')}, finding`;
}
