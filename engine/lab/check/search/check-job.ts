import { HeadpondError } from '../../../core/errors.ts';
import { materialized } from '../../../duck/relation.ts';
import type { CheckClauses, RuleBody } from '../../../sql/syntax/tree.ts';
import type { Context } from '../../../workspace/context.ts';
import { JOB_FINDING_KINDS, type JobFinding, type JobReport } from '../job-report.ts';
import { listed } from '../words.ts';
import { referenceOf } from './baseline.ts';
import { correctedJob } from './fix.ts';
import { type Meaning, readMeaning, withoutMovingPartitions } from './meaning.ts';
import { findingOf } from './narrate.ts';
import { keepsLog, odditiesOf } from './oddities.ts';
import { type Plan, planOf, type PlanOptions } from './plan.ts';
import { remarksOn } from './remarks.ts';
import { rowsLeft, runTrials } from './run.ts';
import { type Search, search } from './search.ts';
import { withoutLooseSorts } from './sorts.ts';
import { batchLabel, openSubject, type Subject } from './subject.ts';
import { impliedDeletes } from './templates.ts';
import { whatWasTried } from './tried.ts';
import { looksAcrossRows } from './views.ts';

/** What follows the job in a CHECK, and the text that its spans point into. */
export interface Clauses extends CheckClauses {
  readonly text: string;
}

export const MOST_EVENTS_SETTING = 'headpond.check.events';
const MOST_EVENTS = 4;
const UNSORTED =
  'Spark does not promise that a sort reaches dropDuplicates, an aggregate or a window, so the job was tried without it.';

/** Tries a job on every short history and on its own events, and looks for a corrected job. It writes only scratch tables. */
export async function checkJob(context: Context, body: RuleBody, clauses?: Clauses): Promise<JobReport> {
  const opened = await openSubject(context, body, clauses?.batch?.source);
  const subject = (await withoutLooseSorts(opened)) ?? opened;
  try {
    const report = await checkSubject(subject, clauses);
    return subject === opened ? report : { ...report, tried: `${UNSORTED} ${report.tried}` };
  } catch (error) {
    // With its views written out, the job's spans point into text that the user never saw.
    if (subject.text === context.text || !(error instanceof HeadpondError)) throw error;
    throw error.reworded(error.message);
  }
}

export async function checkSubject(opened: Subject, clauses?: Clauses): Promise<JobReport> {
  const { job } = opened.context;
  job.progress('Reading events');
  const subject = { ...opened, rows: await materialized(job.duck, opened.rows) };
  const expect = clauses?.expect && { ...clauses.expect, text: clauses.text };
  const read = await readMeaning(subject, expect);
  const meaning = expect?.keys ? read : await withoutMovingPartitions(subject, read);
  const oddities = await odditiesOf(subject, meaning);
  if (oddities.some(({ kind }) => kind === 'unique-key')) {
    const tried = 'No delivery was tried, since that needs a key that several events can share.';
    return { findings: oddities, fix: undefined, remarks: [], tried, deliveries: 0 };
  }

  const options = {
    most: keepsLog(subject, meaning) ? 1 : mostEvents(subject.context),
    inOrder: clauses?.batch?.inOrder ?? false,
    // A rule's own checks have been through its events, unless its source hides some of them.
    triesUsersEvents: subject.body.kind !== 'apply-changes' || looksAcrossRows(subject.body),
  };
  const plan =
    (await planWithImpliedDeletes(subject, meaning, options)) ?? (await planOf(subject, meaning, options));
  job.progress('Trying every delivery');
  const found = await search(subject, plan);
  const findings: JobFinding[] = oddities.map(({ kind, key, headline, detail }) => ({
    kind,
    key,
    headline,
    detail,
  }));
  for (const fault of found.faults) {
    if (!findings.some(({ kind }) => kind === fault.kind))
      findings.push(await findingOf(subject, plan, found.baseline, fault));
  }
  findings.sort((a, b) => JOB_FINDING_KINDS.indexOf(a.kind) - JOB_FINDING_KINDS.indexOf(b.kind));
  if (findings.length > 0) job.progress('Checking a corrected job');
  else requireEventsToldApart(subject, plan, found);
  return {
    findings,
    fix: findings.length > 0 ? await correctedJob(subject, plan, found, oddities) : undefined,
    remarks: remarksOn(subject, plan, found),
    tried: whatWasTried(subject, plan, found),
    deliveries: found.shared + found.apart,
  };
}

/** A table's own settings may delete on an operation that neither the job nor the user's events mention. */
async function planWithImpliedDeletes(
  subject: Subject,
  meaning: Meaning,
  options: PlanOptions,
): Promise<Plan | undefined> {
  const deleteWhen = impliedDeletes(meaning);
  if (meaning.deleteWhen || !deleteWhen || !subject.judged.snapshot?.key.length) return undefined;
  const plan = await planOf(subject, { ...meaning, deleteWhen }, options);
  const deleted = plan.histories.find(({ events }) => events.at(-1)?.operation === 'delete');
  const run = deleted && (await runTrials(subject, plan, [referenceOf(deleted)]));
  return run && !run.error && (await rowsLeft(subject, run)) === 0 ? plan : undefined;
}

/** If every made-up event stands for the same row, then no delivery could have looked wrong. */
function requireEventsToldApart(
  subject: Subject,
  { roles, most, histories }: Plan,
  { baseline }: Search,
): void {
  const hasUsersChanges = histories.some(({ isUsers, events }) => isUsers && events.length > 1);
  if (most === 1 || baseline?.tellsEventsApart || roles.held.length === 0 || hasUsersChanges) return;
  const names = listed(roles.held.map(({ text }) => text));
  throw new HeadpondError(
    'unsupported',
    `No other values could be made up for ${names}, so an old row would look like a new one.`,
    {
      hint: `Add an update of one of its rows to ${batchLabel(subject)}.`,
    },
  );
}

function mostEvents({ job }: Context): number {
  const typed = job.settings.get(MOST_EVENTS_SETTING) ?? String(MOST_EVENTS);
  if (/^[2-4]$/.test(typed)) return Number(typed);
  throw new HeadpondError('invalid', `${MOST_EVENTS_SETTING} is ${typed}, and may be 2, 3 or 4.`);
}
