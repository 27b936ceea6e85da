import { text } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { RESULT } from '../../sql/statements/inspect/check-table.ts';
import type { Context } from '../../workspace/context.ts';
import type { ApplyChanges, SortKey } from '../../sql/syntax/tree.ts';
import { type Experiment, openExperiment } from '../preview/experiment.ts';
import { orderDependence, ties } from './arrival.ts';
import { keyCollisions } from './collisions.ts';
import { type Evidence, gather } from './evidence.ts';
import { smallestExample } from './example.ts';
import { type Finding, FINDING_KINDS, type Fix, fixText } from './finding.ts';
import { mixedTimeUnits, textOrdering } from './ordering-types.ts';
import { movingPartitions, partitionsInKey } from './partitions.ts';
import { targetOf } from './target.ts';
import { tiebreak } from './tiebreak.ts';
import { expectedBy, orderedBy, type TrueOrder, weightedSum } from './true-order.ts';
import { nullKeys, nullOrdering, unappliedDeletes } from './unusable.ts';
import { summedOrdering, wrongWinners } from './winners.ts';
import { listed } from './words.ts';

export interface Checked {
  readonly evidence: Evidence;
  /** The worst first. */
  readonly findings: readonly Finding[];
}

export async function check(experiment: Experiment, truth: TrueOrder | undefined): Promise<Checked> {
  const { job } = experiment.context;
  const evidence = await gather(experiment);
  const target = await targetOf(experiment);
  const sum = await weightedSum(experiment);
  let fix: Promise<Fix> | undefined;
  const breakTies = () => (fix ??= tiebreak(evidence, truth));

  job.progress('Checking keys and sequences');
  const found = [
    await nullKeys(evidence, target),
    await nullOrdering(evidence),
    await unappliedDeletes(evidence),
  ];
  if (target)
    found.push(
      await keyCollisions(evidence, target),
      await partitionsInKey(evidence, target),
      await movingPartitions(evidence, target),
    );
  for (const part of evidence.sequence.keys()) {
    found.push(await textOrdering(evidence, part), await mixedTimeUnits(evidence, part));
  }
  // The other checks run the rule, which would stop.
  if (evidence.unordered) {
    if (!found.some((finding) => finding?.kind === 'text-ordering')) throw evidence.unordered;
    return { evidence, findings: worstFirst(found) };
  }
  if (truth) found.push(await wrongWinners(evidence, truth, sum));
  else if (sum)
    found.push(
      await summedOrdering(evidence, await orderedBy(experiment, [sum.time]), sum, 'summed-ordering'),
    );

  job.progress('Reordering, re-batching and repeating the events');
  const tied = await ties(evidence, breakTies);
  const dependent = await orderDependence(evidence, truth, breakTies);
  return { evidence, findings: worstFirst([...found, tied, dependent]) };
}

function worstFirst(found: readonly (Finding | undefined)[]): Finding[] {
  const rank = ({ kind }: Finding) => FINDING_KINDS.indexOf(kind);
  return found.filter((finding) => finding !== undefined).sort((a, b) => rank(a) - rank(b));
}

/** What is wrong with a rule on its own events, if anything. The spans of `expect.orderBy` point into `expect.text`. */
export async function checkChanges(
  context: Context,
  apply: ApplyChanges,
  expect?: { readonly text: string; readonly orderBy: readonly SortKey[] },
): Promise<Relation | undefined> {
  const experiment = await openExperiment(context, apply);
  const { evidence, findings } = await check(
    experiment,
    expect && (await expectedBy(experiment, expect.text, expect.orderBy)),
  );
  if (findings.length === 0) return undefined;

  const parts: string[] = [];
  for (const [i, finding] of findings.entries()) {
    // Shrinking takes several rounds, so only each finding's first case gets it.
    const ids = finding.kind === 'order-dependent' ? await smallestExample(evidence, finding, 0) : [];
    const enough =
      ids.length > 0 && ids.length < 10 ? ` Events ${listed(ids.map(String))} are enough to show it.` : '';
    parts.push(`SELECT ${i} AS part, rowid AS place, finding, key,
      concat(headline, ' ', detail, CASE WHEN rowid = 0 THEN ${text(enough)} END) AS detail,
      ${text(fixText(finding.fix))} AS fix FROM ${finding.cases}`);
  }
  return {
    sql: `SELECT finding, key, detail, fix FROM (${parts.join(' UNION ALL ')}) ORDER BY part, place`,
    schema: RESULT,
  };
}
