import { asHeadpondError, HeadpondError, required } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import { field, INT, type Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { relationOf } from '../../duck/relation.ts';
import { textRows } from '../../results/text.ts';
import { sourceRows } from '../../sql/resolve.ts';
import type { JobOptions, Result, Session } from '../../workspace/session.ts';
import { bindRule } from '../../sql/statements/apply/bind.ts';
import { type NamedSource, sourcesOf } from '../../sql/syntax/jobs.ts';
import { located } from '../../sql/syntax/place.ts';
import type { ApplyChanges, BatchJob, RuleBody } from '../../sql/syntax/tree.ts';
import { BATCH } from './notebook.ts';
import { requireUsable } from './rejected.ts';

/** The name that a rule reads, if its FROM is just a name. */
export function sourceName({ from: { source } }: ApplyChanges): string | undefined {
  return source.kind === 'table' && source.name.parts.length === 1
    ? source.name.parts.join().toLowerCase()
    : undefined;
}

/** Applies a rule to the view `name` a batch at a time, each in its own commit. Gives a row of counts for each. */
export async function applyBatches(
  session: Session,
  text: string,
  statement: RuleBody,
  name: string,
  options: JobOptions,
): Promise<Result> {
  const context = await session.open(text, options);
  const { duck } = context.job;
  try {
    const events = await sourceRows(
      context,
      statement.kind === 'apply-changes'
        ? statement.from.source
        : required(viewNamed(statement, name), 'the source of a job'),
    );
    const held = await duck.table(events.sql);
    const found = await duck.rows<{ batch: number | bigint }>(
      `SELECT DISTINCT ${ident(BATCH)} AS batch FROM ${held.name} ORDER BY 1`,
    );
    // With no events the rule still runs, to create its table.
    const batches = found.length > 0 ? found.map(({ batch }) => Number(batch)) : [1];
    if (batches.length > 1 && statement.kind === 'apply-changes' && !statement.from.snapshot) {
      const rows = { ...events, sql: `SELECT * FROM ${held.name}` };
      await requireUsable(context.job, await bindRule(context, statement, rows));
    }
    const counts = [];
    let schema: Schema = [];
    for (const [done, batch] of batches.entries()) {
      context.job.progress(`Applying batch ${done + 1} of ${batches.length}`);
      const fork = session.fork();
      fork.bindView(name, { ...events, sql: `SELECT * FROM ${held.name} WHERE ${ident(BATCH)} = ${batch}` });
      const result = await fork
        .execute(text, statement, {
          ...options,
          onProgress: undefined,
          onWarning: (w) => context.job.warn(w),
        })
        .catch((error: unknown) => Promise.reject(done > 0 ? partWay(asHeadpondError(error), batch) : error));
      try {
        // A block's rows are those of whichever statement last gave any, so they are no counts of the batch.
        const relation = statement.kind === 'block' ? undefined : result.relation;
        schema = relation?.schema ?? [];
        const rows = relation ? await textRows(result.job.duck, relation) : [[]];
        counts.push(...rows.map((row) => [batch, ...row]));
      } finally {
        await result.release();
      }
    }
    return { ...context, statement, relation: relationOf([field('batch', INT), ...schema], counts) };
  } catch (error) {
    await context.release();
    throw located(asHeadpondError(error), text, options.file);
  }
}

export function viewNamed(job: BatchJob, name: string): NamedSource | undefined {
  const source = sourcesOf(job).find(
    (own) => own.kind === 'table' && sameName(own.name.parts.join('.'), name),
  );
  return source && { ...source, alias: undefined };
}

function partWay({ code, message, hint, span, place }: HeadpondError, batch: number): HeadpondError {
  const note = `This was batch ${batch}. The batches before it are committed.`;
  return new HeadpondError(code, message, { hint: hint ? `${hint} ${note}` : note, span, place });
}
