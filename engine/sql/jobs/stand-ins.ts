import { HeadpondError, unsupported } from '../../core/errors.ts';
import type { Relation } from '../../duck/relation.ts';
import type { TableRef } from '../../table/format.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import { dispatch } from '../dispatch.ts';
import { isWrite, type NamedSource, sourcesOf, statementsOf, writesOf } from '../syntax/jobs.ts';
import { textOf } from '../syntax/place.ts';
import { writtenNames } from '../syntax/rule-body.ts';
import type { BatchJob, QualifiedName, RuleBody, Statement } from '../syntax/tree.ts';
import { requireTable, sourceId, type Table } from '../tables.ts';
import { runJob, type RunStatement } from './block.ts';

/** What a job runs on, in place of the tables and the source that it names. */
export interface Substitutes {
  /** By the location of each table that the job writes. Its reads of that table go there too. */
  readonly tables: ReadonlyMap<string, TableRef>;
  /** `rows` replaces `source` wherever it is read, also inside views and after STREAM. */
  readonly batch?: { readonly source: NamedSource; readonly rows: Rows };
}

/** Runs a job once on substitutes. It writes nothing else, and leaves nothing in the session. */
export async function runJobOn(
  context: Context,
  job: BatchJob,
  substitutes: Substitutes,
  run: RunStatement = dispatch,
): Promise<Relation | undefined> {
  requireOnlyRowChanges(context, job);
  return runJob(withSubstitutes(context, substitutes), job, async (inner, statement) => {
    if (isWrite(statement)) {
      const { location, label } = await requireTable({ ...inner, standIns: undefined }, statement.table);
      if (!substitutes.tables.has(location))
        throw new HeadpondError('internal', `The job would write ${label} itself, which has no substitute.`);
    }
    return run(inner, statement);
  });
}

export function withSubstitutes(context: Context, { tables, batch }: Substitutes): Context {
  const sources = new Map(batch && [[sourceId(context, batch.source), batch.rows]]);
  return { ...context, standIns: { tables, sources } };
}

/** The tables that a job writes, in the order of their first mention. */
export async function targetsOf(context: Context, job: BatchJob): Promise<Table[]> {
  const tables = await Promise.all(writesOf(job).map(({ table }) => requireTable(context, table)));
  return [...new Map(tables.map((table) => [table.location, table])).values()];
}

export function tableId(context: Context, name: QualifiedName): string {
  return sourceId(context, { kind: 'table', name, span: name.span });
}

export function writtenIds(context: Context, body: RuleBody): string[] {
  return writtenNames(body).map((name) => tableId(context, name));
}

/** Each place where a rule or a job reads a relation that it does not write. Its batch is one of them. */
export function inputMentions(context: Context, body: RuleBody): NamedSource[] {
  const written = writtenIds(context, body);
  return sourcesOf(body).filter((source) => !written.includes(sourceId(context, source)));
}

/** Anything else, such as DROP TABLE or CALL, would act on the workspace itself, and once for each batch. */
export function requireOnlyRowChanges({ text }: Pick<Context, 'text'>, job: BatchJob): void {
  const other = statementsOf(job).find((statement) => !staysInJob(statement));
  if (!other) return;
  throw unsupported(`${textOf(text, other).split(/\s+/, 2).join(' ')} in a job`, {
    hint: 'A job changes rows, and may use temporary views, SET and IF. Run other statements before or after it.',
    span: other.span,
  });
}

function staysInJob(statement: Statement): boolean {
  if (statement.kind === 'create-view') return statement.temporary;
  return isWrite(statement) || ['query', 'set', 'reset', 'refresh'].includes(statement.kind);
}
