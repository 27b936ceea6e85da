import { text } from '../../duck/quote.ts';
import { shown } from '../../merge/reasons.ts';
import type { Merging } from '../../sql/statements/merge/matching.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { Expression, MergeClause } from '../../sql/syntax/tree.ts';
import { conjunctsOf } from '../../sql/syntax/walk.ts';
import { translateCondition, translateExpression } from '../../sql/translate/index.ts';

/* Why a MERGE's clause took a source row, or none did. The results are SQL over the source `s` and the table `t`. */

const WHEN = {
  matched: 'WHEN MATCHED',
  'not-matched': 'WHEN NOT MATCHED',
  'not-matched-by-source': 'WHEN NOT MATCHED BY SOURCE',
};

const oneLine = (source: string, part: Expression) => textOf(source, part).replace(/\s+/g, ' ');

/** The clause without its assignments. */
export function clauseLabel(source: string, { when, condition, action }: MergeClause): string {
  return `${WHEN[when]}${condition ? ` AND ${oneLine(source, condition)}` : ''} THEN ${action.toUpperCase()}`;
}

interface Test {
  readonly label: string;
  /** Null where the condition is. */
  readonly holds: string;
  /** For a guard such as `s.version > t.version`, its two values, as in `2 < 3`. */
  readonly values?: string;
}

async function testsOf(merging: Merging, { when, condition }: MergeClause): Promise<Test[]> {
  const { own, source, environment, context } = merging;
  const scope = when === 'matched' ? [own, source] : [source];
  const testOf = async (part: Expression): Promise<Test> => {
    const test = {
      label: oneLine(context.text, part),
      holds: await translateCondition(part, scope, environment),
    };
    if (part.kind !== 'binary' || !['<', '<=', '>', '>='].includes(part.operator)) return test;
    const { columns } = await translateExpression(part, scope, environment);
    if (new Set(columns.map(({ relation }) => relation)).size < 2) return test;
    const [left, right] = await Promise.all(
      [part.left, part.right].map(async (side) => {
        const { sql, type } = await translateExpression(side, scope, environment);
        return shown(sql, type);
      }),
    );
    const is = (operator: '<' | '>') => translateCondition({ ...part, operator }, scope, environment);
    const sign = `CASE WHEN ${await is('<')} THEN ' < ' WHEN ${await is('>')} THEN ' > ' WHEN (${test.holds}) IS NULL THEN ' and ' ELSE ' = ' END`;
    return { ...test, values: `${left} || ${sign} || ${right}` };
  };
  return Promise.all(conjunctsOf(condition).map(testOf));
}

const leadOf = (when: MergeClause['when']) => (when === 'matched' ? 'matched' : 'no row matched');

export async function takenBecause(merging: Merging, clause: MergeClause): Promise<string> {
  const tests = await testsOf(merging, clause);
  const said = tests.map(({ label, values }) =>
    values ? `${text(`${label}: `)} || ${values}` : text(label),
  );
  const lead = text(leadOf(clause.when));
  return said.length === 0 ? lead : `${lead} || ', and ' || concat_ws(' and ', ${said.join(', ')})`;
}

/** A row is stale if a guard was the first thing to fail in any clause. Otherwise each clause's failure is named. */
export async function whyNotTaken(merging: Merging, when: MergeClause['when'], all: readonly MergeClause[]) {
  const clauses = await Promise.all(
    all.filter((clause) => clause.when === when).map((clause) => testsOf(merging, clause)),
  );
  const conditional = clauses.filter((tests) => tests.length > 0);
  if (conditional.length === 0)
    return { verdict: "'ignored'", reason: text(`${leadOf(when)}, and there is no ${WHEN[when]}`) };

  const firstFailure = (say: (test: Test) => string) =>
    conditional.map(
      (tests) =>
        `CASE ${tests.map((test) => `WHEN (${test.holds}) IS NOT TRUE THEN ${say(test)}`).join(' ')} END`,
    );
  const failed = ({ label, holds }: Test) =>
    `${text(`${label} is `)} || CASE WHEN (${holds}) IS NULL THEN 'null' ELSE 'false' END`;
  const guards = firstFailure((test) => (test.values ? `${failed(test)} || ': ' || ${test.values}` : 'NULL'));
  const guard = `CAST(coalesce(${guards.join(', ')}) AS VARCHAR)`;
  const failures = `array_to_string(list_sort(list_distinct([${firstFailure(failed).join(', ')}])), ', and ')`;
  return {
    verdict: `CASE WHEN ${guard} IS NULL THEN 'ignored' ELSE 'stale' END`,
    reason: `coalesce(${guard}, ${text(`${leadOf(when)}, but `)} || ${failures})`,
  };
}
