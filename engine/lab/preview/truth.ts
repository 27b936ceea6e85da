import { HeadpondError } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import type { Relation } from '../../duck/relation.ts';
import { parseQuery } from '../../sql/syntax/parse.ts';
import { expectedBy, orderedBy, type TrueOrder, weightedSum } from '../check/true-order.ts';
import { expectedOrder } from '../rules/edit.ts';
import { LSN } from '../simulate/subject.ts';
import { truthName } from '../simulate/view.ts';
import type { Experiment } from './experiment.ts';

/** The order that a rule cell's comment states, or else a simulation's own. */
export async function statedOrder(experiment: Experiment): Promise<TrueOrder | undefined> {
  const stated = expectedOrder(experiment.text);
  const isSimulated = truthView(experiment) && findField(experiment.source.schema, LSN.name);
  if (stated === undefined) return isSimulated && orderedBy(experiment, [LSN.name]);
  const text = `SELECT 1 ORDER BY ${stated}`;
  return expectedBy(experiment, text, sortKeysOf(text));
}

/** Failing that, a sum of a time and a weight means to go by the time. */
export async function likelyOrder(experiment: Experiment): Promise<TrueOrder | undefined> {
  const stated = await statedOrder(experiment);
  const sum = stated ? undefined : await weightedSum(experiment);
  return sum ? orderedBy(experiment, [sum.time]) : stated;
}

/** The source table's final rows, where the events come straight from a simulation. */
export async function simulatedTruth(experiment: Experiment): Promise<Relation | undefined> {
  return experiment.apply.where ? undefined : truthView(experiment)?.(experiment.context);
}

function truthView({ apply, context }: Experiment) {
  const { source } = apply.from;
  return source.kind === 'table'
    ? context.session.views.get(truthName(source.name.parts.join('.')).toLowerCase())
    : undefined;
}

function sortKeysOf(query: string) {
  try {
    return parseQuery(query).orderBy;
  } catch (error) {
    if (!(error instanceof HeadpondError)) throw error;
    throw new HeadpondError('syntax', `In EXPECT ORDER BY: ${error.message}`);
  }
}
