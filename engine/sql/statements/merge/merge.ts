import { HeadpondError } from '../../../core/errors.ts';
import { requireUniqueNames } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { hasFewRows, type WorkingTable } from '../../../duck/duck.ts';
import { columnList, ident, text } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import { ACTION, ADDRESS } from '../../../table/change-set.ts';
import type { Context } from '../../../workspace/context.ts';
import { textOf } from '../../syntax/place.ts';
import type { Merge, MergeClause } from '../../syntax/tree.ts';
import { requireTable } from '../../tables.ts';
import { translateExpression, translateSource } from '../../translate/index.ts';
import { countsRow, type NativeChanges, scopeOf, type Target, writeNative } from '../write/target.ts';
import { conditionOf, schemaAfter, valuesOf } from './clauses.ts';
import { ARRIVAL, matchByCondition, type Matching, type Merging } from './matching.ts';

/** True for a row that standard SQL would delete. */
const TO_DELETE = '_hp_to_delete';
const KEYS_SHOWN = 5;

export async function merge(context: Context, statement: Merge): Promise<Relation> {
  const table = await requireTable(context, statement.table);
  return countsRow(await writeNative(context, table, (target) => planMerge(target, statement)), true);
}

/** The source is read once, so that every step sees the same rows. */
export async function readSource(target: Target, statement: Merge) {
  const { context, environment } = target;
  const { duck } = context.job;
  const { sql, schema: columns, hidden, qualifier } = await translateSource(statement.source, environment);
  requireUniqueNames(columns, statement.source.span);
  const rows = await duck.table(`SELECT *, row_number() OVER () AS ${ARRIVAL} FROM (${sql})`);
  const source = { alias: 's', qualifier, schema: columns, hidden };
  const merging: Merging = {
    ...target,
    statement,
    own: scopeOf(target, statement.alias),
    source,
    rows: rows.name,
    hasFewRows: hasFewRows(rows),
  };
  return { merging, rows };
}

async function planMerge(target: Target, statement: Merge): Promise<NativeChanges | undefined> {
  const { context, snapshot } = target;
  const { duck } = context.job;
  const { merging, rows } = await readSource(target, statement);
  const schema = schemaAfter(merging);
  if (schema.length === 0) return undefined;
  const ownMerge = target.table.format.dialect.merge;
  const matching = await (ownMerge ? ownMerge.match(merging) : matchByCondition(merging));
  const outcomes = await duck.table(await outcomesOf(merging, matching, schema));
  // A table with a sidecar may have a rule, which looks the edited rows up again by the source's keys.
  const scanned = (await snapshot.sidecarId(context.job)) ? scanOf(statement, matching) : undefined;
  if (!scanned) await duck.drop(rows);
  await (ownMerge ? warnOfKeptRows : requireSingleMatches)(merging, outcomes);

  const edits = await duck.table(`
    SELECT ${columnList(schema)}, ${ACTION}, ${ADDRESS} FROM ${outcomes.name} WHERE ${ACTION} IS NOT NULL ORDER BY ${ARRIVAL}`);
  await duck.drop(outcomes);
  if (edits.count === 0) return undefined;
  return {
    operation: 'merge',
    schema,
    edits: { ...edits, mayRepeat: ownMerge !== undefined || allowsSeveralMatches(statement) },
    scanned,
    parameters: { predicate: textOf(context.text, statement.on) },
  };
}

function scanOf({ clauses }: Merge, matching: Matching): Matching['scan'] {
  return clauses.some(({ when }) => when === 'not-matched-by-source') ? {} : matching.scan;
}

/** A row for each pair that matched and each row that a clause took, with what becomes of it. */
async function outcomesOf(merging: Merging, matching: Matching, schema: Schema): Promise<string> {
  const { statement, snapshot, context } = merging;
  const ownMerge = merging.table.format.dialect.merge;
  const conditions = new Map<MergeClause, string>();
  for (const clause of statement.clauses) conditions.set(clause, await conditionOf(merging, clause));

  const branches: string[] = [];
  for (const clause of ownMerge?.order(statement.clauses) ?? statement.clauses) {
    const guard = clause.action === 'update' ? matching.guard : undefined;
    const values = (await valuesOf(merging, clause, schema)).map((sql, i) =>
      guard && schema[i] ? guard(schema[i], sql) : sql,
    );
    const members = [...values.map((value, i) => `c${i} := ${value}`), `action := ${text(clause.action)}`];
    branches.push(`WHEN ${conditions.get(clause)} THEN struct_pack(${members.join(', ')})`);
  }
  const asWritten = [...conditions].map(
    ([{ action }, condition]) => `WHEN ${condition} THEN ${action === 'delete'}`,
  );

  const has = (when: MergeClause['when']) => statement.clauses.some((clause) => clause.when === when);
  const [keepsSource, keepsTable] = [has('not-matched'), has('not-matched-by-source')];
  const join = keepsSource ? (keepsTable ? 'FULL' : 'LEFT') : keepsTable ? 'RIGHT' : 'INNER';
  const scan = await snapshot.scan(context.job, { addresses: true, ...scanOf(statement, matching) });
  return `
    SELECT ${schema.map(({ name }, i) => `edit.c${i} AS ${ident(name)}`).join(', ')}, edit.action AS ${ACTION}, ${ADDRESS}, ${ARRIVAL}, ${TO_DELETE}
    FROM (
      SELECT CASE ${branches.join(' ')} END AS edit, t.${ADDRESS}, s.${ARRIVAL},
        ${ownMerge ? `CASE ${asWritten.join(' ')} END` : 'false'} AS ${TO_DELETE}
      FROM ${matching.rows} s ${join} JOIN (${scan.sql}) t ON ${matching.on}) joined
    WHERE joined.edit IS NOT NULL OR (${ADDRESS} IS NOT NULL AND ${ARRIVAL} IS NOT NULL)`;
}

/** Standard SQL allows several matches only where their order cannot matter. */
export function allowsSeveralMatches({ clauses }: Merge): boolean {
  const [first, second] = clauses.filter(({ when }) => when === 'matched');
  const onlyInserts = clauses.every(({ when }) => when === 'not-matched');
  return onlyInserts || (first?.action === 'delete' && !first.condition && !second);
}

async function requireSingleMatches(merging: Merging, outcomes: WorkingTable): Promise<void> {
  const { statement, snapshot, context, own, source, environment } = merging;
  const { job } = context;
  if (allowsSeveralMatches(statement)) return;

  const repeated = await job.duck.table(`
    SELECT ${ADDRESS}, count(*) AS _hp_matches FROM ${outcomes.name} WHERE ${ADDRESS} IS NOT NULL GROUP BY 1 HAVING count(*) > 1`);
  if (repeated.count === 0) return;

  const read = (await translateExpression(statement.on, [own, source], environment)).columns;
  const named = snapshot.schema.filter((column) =>
    read.some(({ relation, field }) => relation === own && field.name === column.name),
  );
  const parts = (named.length > 0 ? named : snapshot.schema).map(
    ({ name }) => `${text(`${name} = `)} || coalesce(CAST(t.${ident(name)} AS VARCHAR), 'NULL')`,
  );
  const { sql } = await snapshot.scan(job, { addresses: true });
  const keys = await job.duck.rows<{ key: string }>(`
    SELECT concat(left(concat_ws(', ', ${parts.join(', ')}), 200), ' (', _hp_matches, ' rows)') AS key
    FROM (${sql}) t JOIN ${repeated.name} USING (${ADDRESS}) ORDER BY 1 LIMIT ${KEYS_SHOWN}`);
  const more = repeated.count > KEYS_SHOWN ? `; and ${repeated.count - KEYS_SHOWN} more` : '';
  throw new HeadpondError(
    'bad-data',
    `Several source rows match one row of ${merging.table.label}: ${keys.map(({ key }) => key).join('; ')}${more}.`,
    {
      hint: 'Nothing was written. Keep one source row for each key, or use APPLY CHANGES, which picks the newest.',
      span: statement.source.span,
    },
  );
}

async function warnOfKeptRows({ context: { job }, table }: Merging, outcomes: WorkingTable): Promise<void> {
  const { kept } = await job.duck.row<{ kept: bigint }>(
    `SELECT count(*) AS kept FROM ${outcomes.name} WHERE ${TO_DELETE} AND ${ACTION} = 'update'`,
  );
  if (kept === 0n) return;
  job.warn({
    message: `${table.format.title} tries UPDATE clauses before DELETE, so rows that met both were updated and not deleted: ${kept}.`,
    hint: 'Give the UPDATE clause a condition that leaves out the deletes.',
  });
}
