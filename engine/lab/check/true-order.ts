import { attempt, HeadpondError, unsupported } from '../../core/errors.ts';
import { isNumeric } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { parseExpression } from '../../sql/syntax/parse.ts';
import type { Expression, SortKey } from '../../sql/syntax/tree.ts';
import { isColumn } from '../../sql/syntax/walk.ts';
import { type Experiment, ROW, variant } from '../preview/experiment.ts';
import { operationColumn } from '../preview/operations.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { sequenceClause, sequenceTexts } from '../rules/edit.ts';

/** The order in which the changes really happened, as far as it is known. */
export interface TrueOrder {
  /** As Spark SQL. */
  readonly parts: readonly string[];
  /** The rule, sequenced by `parts`, and by its own sequence where those tie. */
  readonly experiment: Experiment;
}

/** A sequence that adds a small weight to something far larger. */
export interface WeightedSum {
  readonly time: string;
  readonly weight: string;
  /** The sequence as it should have been: the two side by side, among its other parts. */
  readonly pair: readonly string[];
}

/** More distinct values than this make a term a quantity, such as an offset, and not a weight. */
const MOST_WEIGHTS = 5;

export async function orderedBy(experiment: Experiment, parts: readonly string[]): Promise<TrueOrder> {
  const sequenceBy = sequenceClause([...new Set([...parts, ...sequenceTexts(experiment)])]);
  return { parts, experiment: await variant(experiment, { sequenceBy }) };
}

/** The order of an EXPECT clause, whose spans point into `text`. */
export async function expectedBy(experiment: Experiment, text: string, keys: readonly SortKey[]) {
  const typed = keys.map(({ expression }) => textOf(text, expression));
  const { changes, context } = await variant(experiment, { sequenceBy: sequenceClause(typed) }).catch(
    (error: unknown) => {
      // The variant's spans point into text that the user never saw.
      if (!(error instanceof HeadpondError)) throw error;
      throw error.reworded(`In EXPECT ORDER BY: ${error.message}`);
    },
  );
  const { rule, events } = changes;
  const [blank] = await context.job.duck.rows<{ id: bigint }>(`SELECT ${ROW} AS id FROM (${events.sql})
    WHERE ${rule.sequence.map(({ sql }) => `(${sql}) IS NULL`).join(' OR ')} LIMIT 1`);
  const parts = typed.map((part, i) => {
    const type = rule.sequence[i]?.type;
    if (!keys[i]?.descending || !type) return part;
    if (isNumeric(type)) return `-(${part})`;
    if (type.kind === 'timestamp') return `-unix_micros(${part})`;
    throw unsupported(`EXPECT ORDER BY ${part} DESC`, {
      hint: 'Only numbers and timestamps can be descending.',
    });
  });
  if (blank) {
    context.job.warn({
      message: `The true order is null in event ${blank.id}, so keys with such an event were not judged by it.`,
    });
  }
  return orderedBy(experiment, parts);
}

export async function weightedSum(experiment: Experiment): Promise<WeightedSum | undefined> {
  const [sum] = experiment.apply.sequenceBy?.expressions ?? [];
  if (sum?.kind !== 'binary' || sum.operator !== '+') return undefined;
  const terms = [sum.left, sum.right];
  const sequenceBy = sequenceClause(terms.map((term) => textOf(experiment.text, term)));
  const { rule, events } = (await variant(experiment, { sequenceBy })).changes;
  if (!rule.sequence.every(({ type }) => isNumeric(type))) return undefined;

  const operation = operationColumn(events.schema);
  const by = operation ? ident(operation.name) : 'NULL';
  const surveys = rule.sequence.map(
    ({
      sql,
    }) => `{'size': CAST(max(abs(${sql})) AS DOUBLE), 'weighs': count(DISTINCT ${sql}) BETWEEN 2 AND ${MOST_WEIGHTS}
      AND (${!operation} OR count(DISTINCT (${by}, ${sql})) = count(DISTINCT ${by}))}`,
  );
  const survey = await experiment.context.job.duck.value<{ size: number; weighs: boolean }[]>(
    `SELECT [${surveys.join(', ')}] FROM (${events.sql})`,
  );
  const minor = (survey[0]?.size ?? 0) < (survey[1]?.size ?? 0) ? 0 : 1;
  if (!survey[minor]?.weighs) return undefined;
  const [major, small] = minor === 1 ? [sum.left, sum.right] : [sum.right, sum.left];
  const [time, weight] = [
    textOf(experiment.text, clockOf(major, experiment)),
    unbracketed(textOf(experiment.text, small)),
  ];
  return { time, weight, pair: [time, weight, ...sequenceTexts(experiment).slice(1)] };
}

/** The timestamp column inside `CAST(t AS LONG) * 10`. Beside a weight it needs no turning into a number. */
function clockOf(term: Expression, experiment: Experiment): Expression {
  const isTime = (inner: Expression) =>
    experiment.source.schema.some(
      ({ name, type }) => isColumn(inner, name) && type.kind.startsWith('timestamp'),
    );
  if (term.kind === 'cast' && isTime(term.operand)) return term.operand;
  const [argument] = term.kind === 'call' && /^(to_)?unix_/.test(term.name) ? term.args : [];
  if (argument && isTime(argument)) return argument;
  const isScaled = term.kind === 'binary' && term.operator === '*' && term.right.kind === 'literal';
  return isScaled && Number(textOf(experiment.text, term.right)) > 0 ? clockOf(term.left, experiment) : term;
}

/** `(a)` gives `a`, but `(a) * (b)` stays. */
function unbracketed(expression: string): string {
  const inside = /^\((.*)\)$/s.exec(expression)?.[1];
  return inside && attempt(() => parseExpression(inside)) ? inside.trim() : expression;
}
