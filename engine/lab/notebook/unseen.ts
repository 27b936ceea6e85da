import { asHeadpondError, HeadpondError, required } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import { field, INT } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { textRows } from '../../results/text.ts';
import type { Context } from '../../workspace/context.ts';
import type { JobOptions, Session } from '../../workspace/session.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { fieldOf } from '../../table/apply/events.ts';
import { deliveriesOf, everyOrder } from '../check/shrink.ts';
import { type Experiment, openExperiment } from '../preview/experiment.ts';
import { trialOutcomes } from '../preview/outcomes.ts';
import { requireRule } from '../rules/edit.ts';
import { sourceName } from './apply-batches.ts';
import { parseEvents } from './events.ts';
import type { Exercise, UnseenEvents, UnseenScript } from './expectation.ts';
import { inScratchWorkspace } from './scratch-workspace.ts';
import { typedRows } from './typed-rows.ts';
import { compareRows, judgeRows, type ExpectationResult } from './expectation-result.ts';
import { eventsView } from './views.ts';

/* An answer that fits the rows on the page may be right by luck, so it is also tried on cases that are not there. */

/** The verdict on the first case that the answer gets wrong. Nothing in the session's workspace is written. */
export async function firstMistake(
  session: Session,
  { unseen, solution }: Exercise,
  answer: string,
  options: JobOptions = {},
): Promise<ExpectationResult | undefined> {
  for (const one of unseen) {
    const work = (context: Context) =>
      one.kind === 'events' ? tryEvents(context, one, solution) : tryScript(context, one);
    const verdict = await session
      .fork()
      .withContext(answer, work, options)
      .catch((caught: unknown): ExpectationResult => {
        const { code, message, hint } = asHeadpondError(caught);
        if (code === 'cancelled' || code === 'internal') throw caught;
        return { passed: false, message: `On data that you have not seen, it fails: ${message}`, hint };
      });
    if (!verdict.passed) return verdict;
  }
  return undefined;
}

/** The events stand in for the view that the solution reads. */
async function tryEvents(
  context: Context,
  unseen: UnseenEvents,
  solution: string,
): Promise<ExpectationResult> {
  const view = sourceName(requireRule(solution).apply);
  if (view === undefined)
    throw new HeadpondError('invalid', 'Unseen events need a solution whose FROM is a name.');
  context.session.bindView(view, eventsView(unseen.events));
  const experiment = await openExperiment(context, requireRule(context.text).apply);
  const { columns, batches } = parseEvents(unseen.events);
  const events = batches.flat();
  // A rule that reads a query may be given other rows than the events, and any number of them.
  const isDirect = sourceName(experiment.apply) === view;
  const ids = Array.from({ length: experiment.count }, (_, i) => i + 1);
  const orders = experiment.count <= events.length ? everyOrder(ids) : [ids];

  for (const [trial, verdict] of (await verdictsOn(experiment, unseen, orders)).entries()) {
    if (verdict.passed) continue;
    const rows = isDirect ? required(orders[trial], 'an order').map((id) => events[id - 1] ?? []) : events;
    return {
      ...verdict,
      message: unseen.explanation,
      unseen: { columns: columns.map(({ name }) => name), rows },
    };
  }
  return { passed: true, message: unseen.explanation };
}

/** For each order of arrival, how the table that the rule leaves compares with the expected rows. */
async function verdictsOn(
  experiment: Experiment,
  { expected }: UnseenEvents,
  orders: readonly (readonly number[])[],
): Promise<ExpectationResult[]> {
  const { job } = experiment.context;
  const schema = expected.columns.map((name) => {
    const column = findField(experiment.changes.rule.columns, name);
    if (column) return column;
    throw new HeadpondError('invalid', `The rule does not store the column ${name}.`);
  });
  const outcomes = await trialOutcomes(experiment, deliveriesOf(orders));
  const values = schema.map(({ name }) => `${fieldOf('_hp_stored.row', name)} AS ${ident(name)}`);
  const actual = await textRows(job.duck, {
    sql: `SELECT trial AS _hp_trial, ${values.join(', ')} FROM (SELECT trial, unnest(outcome) AS _hp_stored FROM (${outcomes}))`,
    schema: [field('_hp_trial', INT), ...schema],
  });
  const wanted = await textRows(job.duck, typedRows(job, schema, expected.rows));
  return orders.map((_, trial) =>
    compareRows(
      expected.columns,
      wanted,
      actual.filter(([own]) => own === String(trial)).map((row) => row.slice(1)),
    ),
  );
}

function tryScript(context: Context, unseen: UnseenScript): Promise<ExpectationResult> {
  const { signal, settings } = context.job;
  return inScratchWorkspace(context, async (scratch) => {
    const session = scratch.session({ database: context.session.database });
    for (const [key, value] of settings) session.settings.set(key, value);
    const create = `CREATE DATABASE IF NOT EXISTS ${quoteName(session.database)}`;
    for (const script of [create, unseen.before, context.text]) await session.runAll(script, { signal });
    for await (const result of session.run(unseen.after, { signal })) {
      const verdict = result.isLast && (await judgeRows(unseen.expected, result));
      await result.release();
      if (verdict)
        return {
          ...verdict,
          message: unseen.explanation,
          unseen: { script: [unseen.before, '-- Your answer runs here.', unseen.after].join('\n').trim() },
        };
    }
    throw new HeadpondError('syntax', 'An unseen case needs a query after "-- answer".');
  });
}
