import { unsupported } from '../../../core/errors.ts';
import { arrayOf, DOUBLE } from '../../../core/types.ts';
import { intervalFamily } from '../../../duck/interval.ts';
import { cast } from '../cast/cast.ts';
import { requireComparable } from '../expression/comparison.ts';
import { sortKey } from '../expression/window.ts';
import { mapList, share } from '../share.ts';
import { amountOf, DAY_TO_SECOND, intervalFrom, YEAR_TO_MONTH } from '../time/intervals.ts';
import { choose, fail, invalid, NAN, typed, type Value } from '../value.ts';
import { aggregate, type AggregateCall, type Argument } from './define.ts';

/** DuckDB fails on NaN and the infinities, where Spark gives NaN. */
function spread(name: string) {
  return (call: AggregateCall, { sql }: Value) =>
    choose(call.collect('bool_or', `NOT isfinite(${sql})`), NAN, call.collect(name, sql, `isfinite(${sql})`));
}

/** A central moment, over the second one to the matching power. */
function standardMoment(call: AggregateCall, { sql }: Value, power: number): string {
  const values = call.collect('list', sql, `${sql} IS NOT NULL`);
  return share([`list_avg(${values})`], (mean) => {
    const moment = (n: number) => `list_avg(${mapList(values, (x) => `pow(${x} - ${mean}, ${n})`)})`;
    return `(${moment(power)} / pow(nullif(${moment(2)}, 0), ${power / 2}))`;
  });
}

/** An aggregate of the moments of the rows in which neither value is null. */
function paired(
  name: string,
  summary: string,
  body: (of: Record<'count' | 'meanX' | 'meanY' | 'varX' | 'varY' | 'covar', () => string>) => string,
  result = 'double',
) {
  return aggregate(`${name}(y: double, x: double): ${result}`, summary, (call, { sql: y }, { sql: x }) => {
    // Each moment would drop the repeats of its own column, and not those of the pair.
    if (call.isDistinct)
      throw unsupported(`DISTINCT in ${call.name}`, { hint: 'Take the distinct pairs in a subquery.' });
    const over = (moment: string, inputs: string) => () =>
      call.collect(moment, inputs, `${x} IS NOT NULL AND ${y} IS NOT NULL`);
    return body({
      count: over('count', x),
      meanX: over('avg', x),
      meanY: over('avg', y),
      varX: over('var_pop', x),
      varY: over('var_pop', y),
      covar: over('covar_pop', `${y}, ${x}`),
    });
  });
}

type Pick = (sorted: string, fraction: string) => string;

const interpolated: Pick = (sorted, fraction) =>
  share([`((len(${sorted}) - 1) * ${fraction})`], (position) => {
    const [low, high] = ['floor', 'ceil'].map(
      (round) => `list_extract(${sorted}, CAST(${round}(${position}) AS BIGINT) + 1)`,
    );
    return choose(
      `${low} = ${high}`,
      `${low}`,
      `(ceil(${position}) - ${position}) * ${low} + (${position} - floor(${position})) * ${high}`,
    );
  });

const nearest: Pick = (sorted, fraction) =>
  `list_extract(${sorted}, greatest(CAST(ceil(len(${sorted}) * ${fraction}) AS BIGINT), 1))`;

function percentile(
  call: AggregateCall,
  { sql, type }: Value,
  fractions: Value,
  pick: Pick,
  descending = false,
): Value {
  const isList = fractions.type.kind === 'array';
  const wanted = cast(fractions, isList ? arrayOf(DOUBLE) : DOUBLE, call).sql;
  const result = share(
    [
      `list_sort(${call.collect('list', sql, `${sql} IS NOT NULL`)}, '${descending ? 'DESC' : 'ASC'}')`,
      wanted,
    ],
    (sorted, given) => {
      const one = (fraction: string) =>
        choose(
          `${fraction} BETWEEN 0 AND 1`,
          pick(sorted, fraction),
          fail`A percentile must be from 0 to 1.`,
        );
      return choose(`len(${sorted}) > 0`, isList ? mapList(given, one) : one(given));
    },
  );
  return typed(result, isList ? arrayOf(type) : type);
}

function median(call: AggregateCall, value: Value): Value {
  const half = typed('0.5', DOUBLE);
  if (value.type.kind !== 'interval') return percentile(call, value, half, interpolated);
  const { sql } = percentile(call, typed(amountOf(value), DOUBLE), half, interpolated);
  return intervalFrom(
    `trunc(${sql})`,
    intervalFamily(value.type) === 'months' ? YEAR_TO_MONTH : DAY_TO_SECOND,
  );
}

function constantFractions(fractions: Argument): Value {
  if (fractions.isConstant()) return fractions;
  throw invalid('A percentile must be a constant.');
}

function orderKey({ name, order: [key, ...others] }: AggregateCall) {
  if (key && others.length === 0) return key;
  throw invalid(`${name} needs WITHIN GROUP (ORDER BY …), with one key.`);
}

function orderedPercentile(pick: Pick) {
  return (call: AggregateCall, fraction: Argument) => {
    const { value, descending } = orderKey(call);
    return percentile(call, cast(value, DOUBLE, call), constantFractions(fraction), pick, descending);
  };
}

/** Of values that are equally common, the first in the order wins. */
function mode(call: AggregateCall, given?: Value): Value {
  const key = given ? { value: given, descending: false } : orderKey(call);
  const { sql, type } = key.value;
  requireComparable(type);
  return { sql: call.collect('mode', `${sql} ORDER BY ${sortKey(key.value, key)}`), type };
}

const ORDERED = { takes: ['order'] } as const;

export const statistics = [
  aggregate(
    'stddev|stddev_samp|std(x: double): double',
    'The standard deviation of a sample.',
    spread('stddev_samp'),
  ),
  aggregate('stddev_pop(x: double): double', 'The standard deviation of a population.', spread('stddev_pop')),
  aggregate('variance|var_samp(x: double): double', 'The variance of a sample.', spread('var_samp')),
  aggregate('var_pop(x: double): double', 'The variance of a population.', spread('var_pop')),
  aggregate('skewness(x: double): double', 'The skewness of a population.', (call, x) =>
    standardMoment(call, x, 3),
  ),
  aggregate(
    'kurtosis(x: double): double',
    'The excess kurtosis of a population.',
    (call, x) => `${standardMoment(call, x, 4)} - 3`,
  ),
  paired('covar_pop', 'The covariance of a population.', ({ covar }) => covar()),
  aggregate('covar_samp(y: double, x: double): double', 'The covariance of a sample.', (call, y, x) =>
    call.collect('covar_samp', `${y.sql}, ${x.sql}`),
  ),
  paired('corr', 'The Pearson correlation.', ({ count, covar, varX, varY }) =>
    choose(
      `${count()} > 1`,
      choose(
        `${varX()} * ${varY()} = 0`,
        fail`Division by zero: corr needs values that vary.`,
        `${covar()} / sqrt(${varX()} * ${varY()})`,
      ),
    ),
  ),
  paired('regr_count', 'The number of pairs with no NULL.', ({ count }) => count(), 'bigint'),
  paired('regr_avgx', 'The mean of x over those pairs.', ({ meanX }) => meanX()),
  paired('regr_avgy', 'The mean of y over those pairs.', ({ meanY }) => meanY()),
  paired(
    'regr_slope',
    'The slope of the least-squares line.',
    ({ covar, varX }) => `${covar()} / nullif(${varX()}, 0)`,
  ),
  paired(
    'regr_intercept',
    'Where the least-squares line crosses x = 0.',
    ({ covar, varX, meanX, meanY }) => `${meanY()} - ${covar()} / nullif(${varX()}, 0) * ${meanX()}`,
  ),
  paired(
    'regr_r2',
    'The coefficient of determination.',
    ({ covar, varX, varY }) =>
      `CASE WHEN ${varY()} = 0 THEN NULL WHEN ${varX()} = 0 THEN 1 ELSE pow(${covar()}, 2) / (${varX()} * ${varY()}) END`,
  ),
  paired(
    'regr_sxx',
    'The sum of squares of x about its mean.',
    ({ count, varX }) => `${count()} * ${varX()}`,
  ),
  paired(
    'regr_syy',
    'The sum of squares of y about its mean.',
    ({ count, varY }) => `${count()} * ${varY()}`,
  ),
  paired('regr_sxy', 'The sum of products about the means.', ({ count, covar }) => `${count()} * ${covar()}`),
  aggregate('median(x: double|interval): double|interval', 'The middle value.', median),
  aggregate(
    'percentile(x: double, fraction: double|array, frequency?: integral): double|array',
    'The value at a fraction of the way through, interpolated.',
    (call, x, fractions, frequency?: Value) => {
      if (frequency && frequency.literal !== '1') throw unsupported('A frequency for percentile');
      return percentile(call, x, constantFractions(fractions), interpolated);
    },
    { shownAs: (args) => `percentile(${args.join(', ')}, 1)` },
  ),
  aggregate(
    'percentile_approx|approx_percentile(x: numeric|date|timestamp|timestamp_ntz, fraction: double|array, accuracy: int = 10000): any',
    'The first value at or past a fraction of the way through. Exact here, where Spark estimates.',
    (call, x, fractions) => percentile(call, x, constantFractions(fractions), nearest),
  ),
  aggregate(
    'percentile_cont(fraction: double): double',
    'As percentile, over WITHIN GROUP (ORDER BY x).',
    orderedPercentile(interpolated),
    ORDERED,
  ),
  aggregate(
    'percentile_disc(fraction: double): double',
    'The first value at or past a fraction, over WITHIN GROUP (ORDER BY x).',
    orderedPercentile(nearest),
    ORDERED,
  ),
  aggregate(
    'mode(value?: any, deterministic?: boolean): any',
    'The commonest value, and the smallest of those that tie.',
    mode,
    ORDERED,
  ),
];
