import { findField } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { columnList, ident, text } from '../../duck/quote.ts';
import { typedNull } from '../../duck/types.ts';
import { queryRows } from '../../sql/resolve.ts';
import { conditionOf } from '../../sql/statements/merge/clauses.ts';
import { ARRIVAL, equalityIn, matchByCondition, type Merging } from '../../sql/statements/merge/matching.ts';
import { allowsSeveralMatches, readSource } from '../../sql/statements/merge/merge.ts';
import { planInsert } from '../../sql/statements/write/insert.ts';
import type { Target } from '../../sql/statements/write/target.ts';
import type { Expression, Insert, Merge, MergeClause } from '../../sql/syntax/tree.ts';
import { conjunctsOf } from '../../sql/syntax/walk.ts';
import { cast } from '../../sql/translate/index.ts';
import { ADDRESS } from '../../table/change-set.ts';
import { clauseLabel, takenBecause, whyNotTaken } from './clause-reasons.ts';

/** A struct of `verdict`, `clause` and `reason`. */
export const JUDGEMENT = '_hp_judgement';

/** The rows that a MERGE or an INSERT is given, with what its text makes of each. */
export interface SourceRows {
  /** A working table with the columns of `schema`, ARRIVAL, JUDGEMENT, and each row's key as `keyColumns` names it. */
  readonly name: string;
  readonly schema: Schema;
}

export const VERDICT_OF = { insert: 'inserted', update: 'updated', delete: 'deleted' } as const;

export const keyColumns = (key: Schema, alias?: string) =>
  key.map((_, i) => `${alias ? `${alias}.` : ''}_hp_k${i}`);

/** Each argument is SQL. */
export function judgement(verdict: string, clause: string, reason: string): string {
  return `{'verdict': ${verdict}, 'clause': CAST(${clause} AS VARCHAR), 'reason': ${reason}}`;
}

/** Nothing is written. `key` is some of the table's columns. */
export function judgeSourceRows(target: Target, statement: Merge | Insert, key: Schema): Promise<SourceRows> {
  return statement.kind === 'merge'
    ? judgeMerge(target, statement, key)
    : judgeInsert(target, statement, key);
}

async function judgeInsert(target: Target, insert: Insert, key: Schema): Promise<SourceRows> {
  const { context } = target;
  const rows = await queryRows(context, insert.query);
  const { sql, schema } = (await planInsert(target, insert, rows)).appends ?? rows;
  const parts = key.map(({ name }, i) => `, ${ident(name)} AS ${keyColumns(key)[i]}`);
  const { name } = await context.job.duck.table(`
    SELECT *, row_number() OVER () AS ${ARRIVAL}, ${judgement("'inserted'", 'NULL', "'appended'")} AS ${JUDGEMENT} ${parts.join('')}
    FROM (${sql})`);
  return { name, schema };
}

async function judgeMerge(target: Target, statement: Merge, key: Schema): Promise<SourceRows> {
  const { context, snapshot, table } = target;
  const { merging } = await readSource(target, statement);
  const { schema } = merging.source;
  const ownMerge = table.format.dialect.merge;
  const matching = await (ownMerge ? ownMerge.match(merging) : matchByCondition(merging));
  const clauses = (ownMerge?.order(statement.clauses) ?? statement.clauses).filter(
    ({ when }) => when !== 'not-matched-by-source',
  );

  const isMatched = `t.${ADDRESS} IS NOT NULL`;
  const cases: string[] = [];
  if (!ownMerge && !allowsSeveralMatches(statement)) {
    const several = `count(*) OVER (PARTITION BY t.${ADDRESS})`;
    const reason = `${several} || ' source rows match one stored row, so the MERGE fails'`;
    cases.push(`WHEN ${isMatched} AND ${several} > 1 THEN ${judgement("'rejected'", 'NULL', reason)}`);
  }
  for (const clause of clauses) {
    const taken = judgement(
      text(VERDICT_OF[clause.action]),
      text(clauseLabel(context.text, clause)),
      await takenBecause(merging, clause),
    );
    cases.push(`WHEN ${await conditionOf(merging, clause)} THEN ${taken}`);
  }
  const untaken = async (when: MergeClause['when']) => {
    const { verdict, reason } = await whyNotTaken(merging, when, clauses);
    return judgement(verdict, 'NULL', reason);
  };
  const scan = await snapshot.scan(context.job, { addresses: true, ...matching.scan });
  const judged = `
    SELECT s.${ARRIVAL}, CASE ${cases.join(' ')} WHEN ${isMatched} THEN ${await untaken('matched')}
      ELSE ${await untaken('not-matched')} END AS ${JUDGEMENT}
    FROM ${matching.rows} s LEFT JOIN (${scan.sql}) t ON ${matching.on}`;
  // A source row may match several stored rows, and then a failure or a change speaks for it.
  const rank = `${JUDGEMENT}.verdict = 'rejected' DESC, ${JUDGEMENT}.clause NULLS LAST`;
  const dropped = judgement(
    "'superseded'",
    'NULL',
    text(`${table.format.title} keeps one source row for each key`),
  );
  const parts = (await keyValues(merging, key)).map((sql, i) => `, ${sql} AS ${keyColumns(key)[i]}`);
  const { name } = await context.job.duck.table(`
    SELECT ${columnList(schema, 's')}, s.${ARRIVAL}, coalesce(j.${JUDGEMENT}, ${dropped}) AS ${JUDGEMENT} ${parts.join('')}
    FROM ${merging.rows} s LEFT JOIN (
      FROM (${judged}) QUALIFY row_number() OVER (PARTITION BY ${ARRIVAL} ORDER BY ${rank}) = 1) j USING (${ARRIVAL})`);
  return { name, schema };
}

/** For each WHEN NOT MATCHED BY SOURCE that takes any stored rows, SQL for a JUDGEMENT that says how many. */
export async function sweptRows(target: Target, statement: Merge): Promise<string[]> {
  const { context, snapshot } = target;
  const clauses = statement.clauses.filter(({ when }) => when === 'not-matched-by-source');
  if (clauses.length === 0) return [];
  const { merging } = await readSource(target, statement);
  const cases: string[] = [];
  for (const [i, clause] of clauses.entries())
    cases.push(`WHEN ${await conditionOf(merging, clause)} THEN ${i}`);
  const scan = await snapshot.scan(context.job, { addresses: true });
  const { name } = await context.job.duck.table(`
    SELECT CASE ${cases.join(' ')} END AS taken_by, count(*) AS taken
    FROM ${merging.rows} s RIGHT JOIN (${scan.sql}) t ON ${(await matchByCondition(merging)).on} GROUP BY 1`);
  return clauses.map((clause, i) => {
    const [verdict, label] = [text(VERDICT_OF[clause.action]), text(clauseLabel(context.text, clause))];
    const reason = `'stored rows that no source row matches: ' || taken`;
    return `SELECT ${judgement(verdict, label, reason)} AS ${JUDGEMENT} FROM ${name} WHERE taken_by = ${i}`;
  });
}

const withoutCasts = (side: Expression): Expression =>
  side.kind === 'cast' ? withoutCasts(side.operand) : side;

/** What ON compares each key column with. Where that is null, as for the new versions of SCD type 2, the column of its name. */
async function keyValues(merging: Merging, key: Schema): Promise<string[]> {
  const equalities = await Promise.all(
    conjunctsOf(merging.statement.on).map((part) =>
      equalityIn(
        merging,
        part.kind === 'binary' && part.operator === '<=>' ? { ...part, operator: '=' } : part,
        withoutCasts,
      ),
    ),
  );
  return key.map(({ name, type }) => {
    const compared = equalities.find((equality) => equality?.column.name === name)?.value;
    const named = findField(merging.source.schema, name);
    const values = [compared, named && { sql: `s.${ident(named.name)}`, type: named.type }].flatMap((value) =>
      value ? cast(value, type, { timeZone: merging.environment.timeZone }).sql : [],
    );
    return `coalesce(${[...values, typedNull(type)].join(', ')})`;
  });
}
