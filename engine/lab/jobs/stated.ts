import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { parseStatement } from '../../sql/syntax/parse.ts';
import type { Clauses } from '../check/search/check-job.ts';
import { statedClauses } from '../rules/stated.ts';

/** The clauses of CHECK that a job has in its comments. `cell` is the batch unless a comment names another. */
export function statedIn(job: string, cell: string | undefined): Clauses {
  const { batch = cell && `FOR EACH BATCH OF ${quoteName(cell)}`, expect } = statedClauses(job);
  const text = ['CHECK INSERT INTO t VALUES (1)', batch, expect].join('\n');
  try {
    const check = parseStatement(text);
    return { ...(check.kind === 'check-job' && { batch: check.batch, expect: check.expect }), text };
  } catch (error) {
    throw inExpect(asHeadpondError(error));
  }
}

export function inExpect(error: HeadpondError): HeadpondError {
  return error.reworded(`In what the events are taken to mean: ${error.message}`);
}
