import { shownTuple } from '../../merge/reasons.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { isPresent, trialOutcomes } from '../preview/outcomes.ts';
import { sequenceTexts } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Finding, findingOf, type Fix, orderBy } from './finding.ts';
import { deliveriesOf } from './shrink.ts';
import { byValues, orderingColumns } from './tiebreak.ts';
import type { TrueOrder } from './true-order.ts';
import { article, counted, keyName, phrase, value, when } from './words.ts';

/* Checks for results that depend on how the events arrive. */

/** Every key with a tie is tried in every way, and so are other keys until they have this many events. */
const SAMPLE = 10_000;

/**
 * Each delivery is an ORDER BY over a key's events, and how many batches it cuts them into. Sorting by content
 * both ways puts different events last, so no tie that matters can hide behind a lucky shuffle.
 */
const DELIVERIES = [
  { order: 'id', batches: 1 },
  { order: '-id', batches: 1000 },
  { order: 'digest', batches: 1 },
  { order: '-digest', batches: 2 },
  { order: 'hash(id, copy, 1)', batches: 3, repeats: true },
  { order: 'hash(id, copy, 2)', batches: 1000, repeats: true },
];

export function ties(evidence: Evidence, fix: () => Promise<Fix>): Promise<Finding | undefined> {
  const { k, s, key, sequence } = evidence;
  const from = `
    SELECT ${[...k, ...s].join(', ')}, count(*) AS different, arg_max(op, id) AS last_op, max(id) AS last_id,
      arg_min(op, id) AS first_op, min(id) AS first_id, list(id) AS ids
    FROM (SELECT ${[...k, ...s].join(', ')}, max(id) AS id, arg_max(op, id) AS op FROM ${evidence.contenders}
      GROUP BY ${[...k, ...s].join(', ')}, kind, content)
    GROUP BY ALL HAVING count(*) > 1`;
  const pair = when(
    'first_op = last_op',
    phrase`Two different ${value('last_op')}s (events ${value('first_id')} and ${value('last_id')}) both have`,
    phrase`Events ${value('first_id')} and ${value('last_id')}, ${article('first_op')} and ${article('last_op')}, both have`,
  );
  const subject = when('different = 2', pair, phrase`${counted('different', 'different event')} all have`);
  return findingOf(evidence, {
    kind: 'tie',
    from,
    headline: phrase`${keyName(key, k, { opening: true })} has a tie.`,
    detail: phrase`${subject} the sequence ${value(shownTuple(s, sequence))}, so whichever arrives last wins. This
        time that is ${when('first_op = last_op OR different > 2', phrase`event ${value('last_id')}`, phrase`the ${value('last_op')}`)}.`,
    ids: 'ids',
    fix,
  });
}

export async function orderDependence(
  evidence: Evidence,
  truth: TrueOrder | undefined,
  tiebreak: () => Promise<Fix>,
): Promise<Finding | undefined> {
  const { k, s, key, duck, experiment } = evidence;
  const by = k.join(', ');
  const arrival = arrivalParts(evidence);
  const tried = await duck.table(`
    WITH keys AS (
      SELECT ${by}, sum(events) AS events, bool_or(tied) AS tied FROM (
        SELECT ${by}, count(*) AS events, min(hash(kind, content)) <> max(hash(kind, content))
          OR (${s.join(', ')}) IN (SELECT (${s.join(', ')}) FROM ${evidence.events} WHERE kind = 'truncate') AS tied
        FROM ${evidence.contenders} GROUP BY ${[...k, ...s].join(', ')}) GROUP BY ALL)
    FROM keys WHERE events > 1 OR tied
    QUALIFY tied OR ${arrival.length > 0} OR sum(events) OVER (ORDER BY hash(${by}), ${by}) <= ${SAMPLE}`);
  if (tried.count === 0) return undefined;

  const events = `
    SELECT id, CAST(hash(kind, content) >> 1 AS BIGINT) AS digest FROM ${evidence.events}
    WHERE problem IS NULL AND (kind = 'truncate' OR (${by}) IN (SELECT (${by}) FROM ${tried.name}))`;
  const deliveries = DELIVERIES.map(({ order, batches, repeats }, trial) => {
    const copies = `FROM (${events}), (VALUES (1), (2)) v(copy) WHERE copy = 1 OR (${!!repeats} AND hash(id, ${trial}) % 3 = 0)`;
    const inOrder = `OVER (ORDER BY ${order}, id)`;
    return `SELECT ${trial} AS trial, id, row_number() ${inOrder} AS position, ntile(${batches}) ${inOrder} AS batch FROM (${copies})`;
  });
  const outcomes = await trialOutcomes(
    experiment,
    `FROM ${(await duck.table(deliveries.join(' UNION ALL '))).name}`,
  );
  const from = `
    SELECT ${by}, count(DISTINCT outcome) + CAST(count(*) < ${DELIVERIES.length} AS INTEGER) AS endings,
      count(*) FILTER (${isPresent('outcome')}) BETWEEN 1 AND ${DELIVERIES.length - 1} AS vanishes
    FROM (${outcomes}) GROUP BY ALL HAVING endings > 1`;

  const cause =
    arrival.length > 0 ? 'Its sequence comes from the order of arrival itself' : 'Some of them tie';
  const finding = await findingOf(evidence, {
    kind: 'order-dependent',
    from,
    headline: phrase`${keyName(key, k, { opening: true })} depends on the order of arrival.`,
    detail: phrase`Reordered, re-batched and repeated in ${String(DELIVERIES.length)} ways, its events gave
        ${value('endings')} different results${when('vanishes', phrase`, and in some the row is gone`)}. ${cause}.`,
    ids: 'CAST([] AS BIGINT[])',
    fix: () => (arrival.length > 0 ? withoutArrival(evidence, arrival, truth) : tiebreak()),
  });
  return finding && { ...finding, shows: (sets) => dependsOnOrder(evidence, sets) };
}

/** The parts of the sequence that read `_position` or `_batch`, where those only record arrival. */
function arrivalParts({ experiment }: Evidence): string[] {
  return experiment.staged
    ? sequenceTexts(experiment).filter((part) => /\b_(position|batch)\b/i.test(part))
    : [];
}

function withoutArrival(evidence: Evidence, arrival: readonly string[], truth: TrueOrder | undefined): Fix {
  const rest = sequenceTexts(evidence.experiment).filter((part) => !arrival.includes(part));
  const better =
    truth?.parts ??
    orderingColumns(evidence.experiment)
      .slice(0, 1)
      .map(({ name }) => quoteName(name));
  const added = better.filter((part) => !arrival.includes(part) && !rest.includes(part));
  if (added.length > 0) return orderBy([...rest, ...added]);
  const { part, names } = byValues(evidence);
  return orderBy([...rest, part], `Go by the values of ${names}, not by arrival`);
}

/** Each set arrives once for each of its events, with that event last, or for a long set a few of them. */
async function dependsOnOrder({ experiment, duck }: Evidence, sets: readonly (readonly number[])[]) {
  const trials = sets.flatMap((ids, set) => {
    const turns = ids.length <= 8 ? ids.map((_, i) => [...ids.slice(i), ...ids.slice(0, i)]) : [ids];
    return [...turns, ids.toReversed()].map((order) => ({ set, order }));
  });
  const outcomes = await trialOutcomes(experiment, deliveriesOf(trials.map(({ order }) => order)));
  const rows = await duck.rows<{ trial: bigint; digest: bigint }>(
    `SELECT trial, hash(outcome) AS digest FROM (${outcomes})`,
  );
  const digests = new Map(rows.map(({ trial, digest }) => [Number(trial), digest]));
  const endings = sets.map(() => new Set<bigint | undefined>());
  for (const [trial, { set }] of trials.entries()) endings[set]?.add(digests.get(trial));
  return endings.map(({ size }) => size > 1);
}
