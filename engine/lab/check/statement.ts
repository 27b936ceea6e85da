import { asHeadpondError } from '../../core/errors.ts';
import { emptyRelation, type Relation, relationOf } from '../../duck/relation.ts';
import { RESULT } from '../../sql/statements/inspect/check-table.ts';
import type { ApplyChanges, RuleBody } from '../../sql/syntax/tree.ts';
import type { Context } from '../../workspace/context.ts';
import { checkChanges } from './check.ts';
import type { JobFix, JobReport } from './job-report.ts';
import { checkJob, type Clauses } from './search/check-job.ts';
import { looksAcrossRows } from './search/views.ts';
import { tuple } from './words.ts';

/** CHECK, for a rule or a job. What was tried goes out as a note, since a sound job gives no rows. */
export async function checkStatement(context: Context, body: RuleBody, clauses: Clauses): Promise<Relation> {
  if (body.kind !== 'apply-changes') return rowsOf(context, await checkJob(context, body, clauses));
  const { text, expect } = clauses;
  const order = expect?.orderBy.length ? { text, orderBy: expect.orderBy } : undefined;
  return (await checkChanges(context, body, order)) ?? searchRule(context, body, clauses);
}

/** A rule that sees every event is safe by construction, so the search adds to its checks but is not needed for them. */
async function searchRule(context: Context, apply: ApplyChanges, clauses: Clauses): Promise<Relation> {
  try {
    return rowsOf(context, await checkJob(context, apply, clauses));
  } catch (thrown) {
    const error = asHeadpondError(thrown);
    if (!['unsupported', 'invalid'].includes(error.code) || looksAcrossRows(apply) || clauses.batch)
      throw error;
    const message = `Tried the rule's own events, reordered, re-batched and repeated, and no made-up ones. ${error.message}`;
    context.job.warn({ message, hint: error.hint, isNote: true });
    return emptyRelation(RESULT);
  }
}

function rowsOf({ job }: Context, { findings, fix, remarks, tried }: JobReport): Relation {
  for (const message of remarks) job.warn({ message });
  job.warn({ message: tried, isNote: true });
  return relationOf(
    RESULT,
    findings.map(({ kind, key, headline, detail }) => [
      kind,
      key && tuple(key),
      `${headline} ${detail}`,
      fix && scriptOf(fix),
    ]),
  );
}

function scriptOf({ statements, job }: JobFix): string {
  return [...statements, job].join(';\n');
}
