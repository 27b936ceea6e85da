import { winners } from '../../merge/rank.ts';
import { comparison, shown, shownSequence } from '../../merge/reasons.ts';
import { layoutOf } from '../../table/apply/layout.ts';
import { isPresent, keyParts, trialOutcomes } from '../preview/outcomes.ts';
import { type Evidence, gather } from './evidence.ts';
import { type Finding, type FindingKind, findingOf, type Fix, orderBy } from './finding.ts';
import { deliveriesOf } from './shrink.ts';
import type { TrueOrder, WeightedSum } from './true-order.ts';
import { article, brief, duration, keyName, phrase, tuple, value, type Value, when } from './words.ts';

/* Checks that run the events under a better order, and report the keys that then end differently. */

/** `wrong-winner` against EXPECT. */
export function wrongWinners(evidence: Evidence, truth: TrueOrder, sum: WeightedSum | undefined) {
  if (sum && truth.parts.join() === sum.time) return summedOrdering(evidence, truth, sum, 'wrong-winner');
  const order = brief(tuple(truth.parts), 'the true order');
  return disagreement(evidence, truth, 'wrong-winner', orderBy(truth.parts), (rival) => {
    const { shape } = layoutOf(evidence.experiment.changes.rule, evidence.experiment.changes.fitting);
    const outranks = comparison(shape, 'mine', 'theirs', "'>'");
    const picked = when(
      'mine.op = theirs.op',
      phrase`event ${value('mine.id')}`,
      phrase`event ${value('mine.id')}, ${rival}`,
    );
    return phrase`By ${order} the newest is event ${value('theirs.id')}, ${article('theirs.op')}, but the rule picks
      ${picked}: ${value(`coalesce(${outranks}, 'they tie, and that one arrived later')`)}.`;
  });
}

export function summedOrdering(evidence: Evidence, truth: TrueOrder, sum: WeightedSum, kind: FindingKind) {
  const { changes } = evidence.experiment;
  const { shape } = layoutOf(changes.rule, changes.fitting);
  const isTime = truth.experiment.changes.rule.sequence[0]?.type.kind.startsWith('timestamp');
  const gap = '(epoch_us(true_theirs.s0) - epoch_us(true_mine.s0))';
  const [mine, theirs] = [value(shownSequence(shape, 'mine')), value(shownSequence(shape, 'theirs'))];
  return disagreement(evidence, truth, kind, orderBy(sum.pair), (rival) => {
    const older = isTime
      ? when(`${gap} > 0`, phrase`${rival} ${duration(gap)} older`, rival)
      : phrase`an older ${value('mine.op')}`;
    const weight = /^weight$/i.test(sum.weight) ? 'the weight' : brief(sum.weight, 'the weight');
    const effect = when(
      `${mine.sql} = ${theirs.sql}`,
      phrase`tie with it at ${mine}, and win by arriving later`,
      phrase`outrank it: ${mine} > ${theirs}`,
    );
    return phrase`Its ${value('theirs.op')} is the newest event, but adding ${weight} lets ${older} ${effect}.`;
  });
}

/** SQL for the values that the rule's winner and the true winner have in one part of the sequence. */
export function rivalValues({ sequence }: Evidence, part: number) {
  const of = (alias: string) => value(shown(`${alias}.s${part}`, sequence[part]?.type ?? { kind: 'string' }));
  return { mine: of('mine'), theirs: of('theirs') };
}

/**
 * `explain` may read the events `mine` (the rule's winner) and `theirs` (the true one), and the same two with
 * the true order's sequence as `true_mine` and `true_theirs`. `where` opens the headline, if the harm is done
 * only elsewhere.
 */
export async function disagreement(
  evidence: Evidence,
  truth: TrueOrder,
  kind: FindingKind,
  fix: Fix,
  explain: (rival: Value) => Value,
  where?: string,
): Promise<Finding | undefined> {
  const { k, key, duck } = evidence;
  const on = `USING (${k.join(', ')})`;
  const other = await gather(truth.experiment);
  const differing = await duck.table(`
    SELECT ${k.join(', ')}, ${isPresent('a.outcome')} AS stays, ${isPresent('b.outcome')} AS belongs
    FROM (${await evidence.outcomes()}) a FULL JOIN (${await other.outcomes()}) b ${on}
    ANTI JOIN (FROM ${evidence.events} WHERE problem IS NOT NULL
      UNION ALL BY NAME SELECT ${k.join(', ')} FROM ${other.events} WHERE problem IS NOT NULL) ${on}
    WHERE a.outcome IS DISTINCT FROM b.outcome`);
  if (differing.count === 0) return undefined;

  const winnerIds = ({ contenders, order }: Evidence) =>
    winners(`FROM ${contenders} SEMI JOIN ${differing.name} ${on}`, {
      key: k,
      sequence: order,
      arrival: 'id',
    });
  const from = `
    SELECT d.*, mine, theirs, true_mine, true_theirs FROM ${differing.name} d
    JOIN (${winnerIds(evidence)}) mine ${on} JOIN (${winnerIds(other)}) true_theirs ${on}
    JOIN ${evidence.events} theirs ON theirs.id = true_theirs.id JOIN ${other.events} true_mine ON true_mine.id = mine.id`;

  const name = where ? phrase`${where}, ${keyName(key, k)}` : keyName(key, k, { opening: true });
  const { trackHistoryOn } = evidence.experiment.changes.rule;
  const wrong = trackHistoryOn
    ? phrase`${name} gets the wrong history.`
    : phrase`${name} ends up out of date.`;
  const finding = await findingOf(evidence, {
    kind,
    from,
    headline: when(
      'stays AND NOT belongs',
      phrase`${name} stays, though it was deleted.`,
      when('belongs AND NOT stays', phrase`${name} is missing from the table.`, wrong),
    ),
    detail: when(
      'mine.id <> theirs.id',
      explain(article('mine.op')),
      phrase`The rule finds its newest event, but takes other events in another order than
          ${brief(tuple(truth.parts), 'the true one')} does.`,
    ),
    ids: 'list_distinct([mine.id, theirs.id])',
    fix: () => fix,
  });
  return finding && { ...finding, shows: (sets) => endDifferently(evidence, truth, sets) };
}

async function endDifferently(
  { experiment, duck }: Evidence,
  truth: TrueOrder,
  sets: readonly (readonly number[])[],
) {
  const deliveries = deliveriesOf(sets);
  const [a, b] = [
    await trialOutcomes(experiment, deliveries),
    await trialOutcomes(truth.experiment, deliveries),
  ];
  const rows = await duck.rows<{ trial: bigint }>(`
    SELECT trial FROM (${a}) a FULL JOIN (${b}) b USING (trial, ${keyParts(experiment).join(', ')})
    WHERE a.outcome IS DISTINCT FROM b.outcome`);
  const failing = new Set(rows.map(({ trial }) => Number(trial)));
  return sets.map((_, trial) => failing.has(trial));
}
