import { asHeadpondError } from '../../../core/errors.ts';
import type { Row } from '../../notebook/pipe-table.ts';
import type { JobFix } from '../job-report.ts';
import type { Baseline } from './baseline.ts';
import { faultInOrder } from './faults.ts';
import { INLINE_ROWS } from './inline-rows.ts';
import { type Mend, mendsFor } from './mends.ts';
import { type Oddity, odditiesOf } from './oddities.ts';
import type { Plan } from './plan.ts';
import { type Search, search } from './search.ts';
import { type Subject, withJob, withJudged } from './subject.ts';

/** The first mended job that passes the whole check, and still gives the rows that the original got right. */
export async function correctedJob(
  subject: Subject,
  plan: Plan,
  found: Search,
  oddities: readonly Oddity[],
): Promise<JobFix | undefined> {
  const seen = new Set<string>();
  for (const mend of mendsFor(subject, plan, found, oddities)) {
    const { label, statements, job } = mend;
    if (seen.has([...statements, job].join())) continue;
    seen.add([...statements, job].join());
    if (await passes(subject, plan, found.baseline, mend))
      return {
        label,
        statements,
        cell: statements
          .map((own) => `${own.replace(' ADD COLUMNS (', ' ADD COLUMNS IF NOT EXISTS (')};`)
          .join('\n'),
        job: job.replaceAll(INLINE_ROWS, () => subject.inlineQuery ?? INLINE_ROWS),
      };
  }
  return undefined;
}

async function passes(
  subject: Subject,
  plan: Plan,
  original: Baseline | undefined,
  mend: Mend,
): Promise<boolean> {
  try {
    const mended = withJudged(await withJob(subject, mend.job), mend.table);
    if ((await odditiesOf(mended, { ...plan.meaning, deleteWhen: mend.deleteWhen })).length > 0) return false;
    const { faults, baseline } = await search(mended, plan, { stopsEarly: true });
    return (
      faults.length === 0 && baseline !== undefined && (!original || givesSameRows(plan, original, baseline))
    );
  } catch (error) {
    // A mend is a guess, and may not even run.
    if (['cancelled', 'storage'].includes(asHeadpondError(error).code)) throw error;
    return false;
  }
}

function givesSameRows(plan: Plan, original: Baseline, mended: Baseline): boolean {
  // A guard may have to keep a time up to date that the original left alone.
  const isClock = (name: string) =>
    plan.meaning.lineage.originsOfStored(name).some((leaf) => plan.roles.clocks.includes(leaf));
  const shared = original.columns.filter(
    ({ name }) => !isClock(name) && mended.columns.some((column) => column.name === name),
  );
  const textOf = ({ columns }: Baseline, rows: readonly Row[]) =>
    rows
      .map((row) =>
        JSON.stringify(shared.map(({ name }) => row[columns.findIndex((column) => column.name === name)])),
      )
      .sort()
      .join();
  return plan.histories
    .filter(({ isUsers }) => !isUsers)
    .every((history) => {
      const [before, after] = [original.inOrder(history), mended.inOrder(history)];
      const newest = history.events.at(-1);
      const row = newest && original.rowOf(newest);
      const wasWrong =
        [history, history.plain].some((one) => one && faultInOrder(plan, original, one)) ||
        (before?.[0] && row && original.isStale(before[0], history));
      return !before || !after || wasWrong || textOf(original, before) === textOf(mended, after);
    });
}
