import { BINARY, isIntegral } from '../../core/types.ts';
import { text } from '../../duck/quote.ts';
import { quoteString } from '../../sql/syntax/names.ts';
import type { Experiment } from '../preview/experiment.ts';
import { outcomesOf } from '../preview/outcomes.ts';
import { sequenceTexts } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Finding, type FindingKind, findingOf, type Fix, orderBy } from './finding.ts';
import { orderedBy } from './true-order.ts';
import { disagreement, rivalValues } from './winners.ts';
import { brief, listed, phrase, value, type Value } from './words.ts';

/* Checks for a part of the sequence whose values do not sort as they are meant. */

/** What text may really hold. `duck` reads it for the survey, and `spark` is the fix. */
interface Reading {
  readonly noun: string;
  readonly pattern: string;
  duck(sql: string): string;
  spark(part: string): string[];
}

const dated = (spark: string, duck: string, pattern: string): Reading => ({
  noun: 'time',
  pattern,
  duck: (sql) => `try_strptime(${sql}, '${duck}')`,
  spark: (part) => [`to_timestamp(${part}, '${spark}')`],
});

const cast = (noun: string, pattern: string, type: string, duckType = type): Reading => ({
  noun,
  pattern,
  duck: (sql) => `TRY_CAST(${sql} AS ${duckType})`,
  spark: (part) => [`CAST(${part} AS ${type})`],
});

const ISO_TIME = cast('time', String.raw`\d{4}-\d\d?-\d\d?([ T].*)?`, 'TIMESTAMP', 'TIMESTAMPTZ');
const SLASHED = String.raw`\d\d?/\d\d?/\d{4}`;
const LOG_POSITION = String.raw`^\D*(\d+)\D+(\d+)$`;

const READINGS: readonly Reading[] = [
  cast('number', String.raw`-?\d+`, 'BIGINT'),
  cast('number', String.raw`-?\d+`, 'DECIMAL(38,0)'),
  cast('number', String.raw`-?\d+(\.\d{1,18})?`, 'DECIMAL(38,18)'),
  ISO_TIME,
  dated('M/d/yyyy', '%m/%d/%Y', SLASHED),
  dated('d/M/yyyy', '%d/%m/%Y', SLASHED),
  dated('M/d/yyyy H:mm:ss', '%m/%d/%Y %H:%M:%S', `${SLASHED} .*`),
  dated('d/M/yyyy H:mm:ss', '%d/%m/%Y %H:%M:%S', `${SLASHED} .*`),
  {
    // A binlog's file and offset, such as mysql-bin.000012:4096.
    noun: 'log position',
    pattern: String.raw`[\w-]+\.\d{1,18}[:/]\d{1,18}`,
    duck: (sql) =>
      `[${[1, 2].map((n) => `TRY_CAST(regexp_extract(${sql}, '${LOG_POSITION}', ${n}) AS BIGINT)`).join(', ')}]`,
    spark: (part) =>
      [1, 2].map(
        (n) => `CAST(regexp_extract(${part}, ${quoteString(String.raw`(\d+)\D(\d+)$`)}, ${n}) AS BIGINT)`,
      ),
  },
];

export async function textOrdering(evidence: Evidence, part: number): Promise<Finding | undefined> {
  if (evidence.sequence[part]?.type.kind !== 'string') return undefined;
  const values = `(SELECT s${part} AS typed, min(id) AS id FROM ${evidence.contenders} GROUP BY 1)`;
  const fits = await evidence.duck.value<(boolean | null)[]>(`
    SELECT [${READINGS.map((r) => `bool_and(CASE WHEN regexp_full_match(typed, ${text(r.pattern)}) THEN ${r.duck('typed')} IS NOT NULL ELSE false END)`).join(', ')}] FROM ${values}`);
  const reading = READINGS.find((_, i) => fits[i]);
  // ISO times are how JSON holds a time, and a rule compares them as instants.
  if (!reading || (reading === ISO_TIME && !evidence.unordered)) return undefined;

  const name = nameOf(evidence, part);
  const experiment = letterByLetter(evidence.experiment);
  const asWritten = { ...evidence, experiment, order: evidence.s, outcomes: () => outcomesOf(experiment) };
  const here = evidence.unordered ? 'The rule stops' : `The rule reads it as a ${reading.noun}`;
  return misread(asWritten, 'text-ordering', part, {
    parts: reading.spark(`${sequenceTexts(evidence.experiment)[part]}`),
    label: `Compare ${name} as a ${reading.noun}`,
    headline: phrase`${name} holds ${reading.noun}s as text.`,
    where: 'On Spark',
    explain: (high, low) =>
      phrase`${name} is text. ${here}, but Spark and Hudi compare it letter by letter, so '${high}' outranks '${low}'.`,
    example: `FROM (SELECT typed AS low, lead(typed) OVER w AS high, [id, lead(id) OVER w] AS ids,
        lead(${reading.duck('typed')}) OVER w < ${reading.duck('typed')} AS inverted
      FROM ${values} WINDOW w AS (ORDER BY typed)) WHERE inverted ORDER BY low LIMIT 1`,
  });
}

/** The same rule as an engine would run it that compares text as it is written. */
function letterByLetter(experiment: Experiment): Experiment {
  const { changes } = experiment;
  const sequence = changes.rule.sequence.map((part) =>
    part.type.kind === 'string'
      ? { ...part, sql: `encode(${part.sql})`, type: BINARY, isColumn: false }
      : part,
  );
  return { ...experiment, changes: { ...changes, rule: { ...changes.rule, sequence } } };
}

const UNITS = ['seconds', 'milliseconds', 'microseconds', 'nanoseconds'];
/** The years 2000 to 2100, in seconds. A number in none of these bands is no time at all. */
const [EARLIEST, LATEST] = [946_684_800n, 4_102_444_800n];

/** A column of times may have a few zeros in it. A counter passes through the bands only by chance. */
const LEAST_SHARE = 0.75;

export async function mixedTimeUnits(evidence: Evidence, part: number): Promise<Finding | undefined> {
  if (evidence.unordered) return undefined;
  const type = evidence.sequence[part]?.type;
  const isTime = type?.kind === 'timestamp';
  if (!type || !(isTime || isIntegral(type))) return undefined;
  const number = isTime ? `epoch_us(s${part})` : `s${part}`;
  const bands = UNITS.map(
    (_, i) => `WHEN ${number} BETWEEN ${EARLIEST * scale(i)} AND ${LATEST * scale(i)} THEN ${i}`,
  );
  const bandOf = `CASE ${bands.join(' ')} END`;
  const banded = `(SELECT ${bandOf} AS unit, min(id) AS id, arg_min(s${part}, id) AS sample FROM ${evidence.contenders}
    GROUP BY 1 HAVING unit IS NOT NULL)`;
  const { units, share } = await evidence.duck.row<{ units: number[] | null; share: number | null }>(`
    SELECT list(DISTINCT unit ORDER BY unit) FILTER (unit IS NOT NULL) AS units, count(unit) / count(*) AS share
    FROM (SELECT ${bandOf} AS unit FROM ${evidence.contenders})`);
  if (!units || units.length < 2 || (share ?? 0) < LEAST_SHARE) return undefined;

  const typed = `${sequenceTexts(evidence.experiment)[part]}`;
  const operand = isTime ? `unix_micros(${typed})` : /^[\w.`]+$/.test(typed) ? typed : `(${typed})`;
  const finest = Math.max(...units);
  const scaled = units
    .slice(0, -1)
    .map((unit) => `WHEN ${operand} <= ${LATEST * scale(unit)} THEN ${operand} * ${scale(finest - unit)}L`);
  const name = nameOf(evidence, part);
  const mix = isTime
    ? 'times that were read in different units'
    : listed(units.map((unit) => `${UNITS[unit]}`));
  return misread(evidence, 'mixed-time-units', part, {
    parts: [`CASE ${scaled.join(' ')} ELSE ${operand} END`],
    label: isTime ? `Bring ${name} to one unit` : `Convert ${name} to ${UNITS[finest]}`,
    headline: phrase`${name} mixes time units.`,
    explain: (high, low) => phrase`${name} mixes ${mix}, so ${high} outranks ${low} whichever came first.`,
    example: `SELECT arg_max(sample, unit) AS high, arg_min(sample, unit) AS low,
      [arg_min(id, unit), arg_max(id, unit)] AS ids FROM ${banded}`,
  });
}

function scale(steps: number): bigint {
  return 1000n ** BigInt(steps);
}

function nameOf({ experiment }: Evidence, part: number): string {
  return brief(`${sequenceTexts(experiment)[part]}`, 'the sequence');
}

interface Misreading {
  /** What should stand in the part's place. */
  readonly parts: readonly string[];
  readonly label: string;
  readonly headline: Value;
  /** Where it does harm, if not here. */
  readonly where?: string;
  explain(high: Value, low: Value): Value;
  /** SQL with at most one row: two values `high` and `low` that sort wrongly, and their events' `ids`. */
  readonly example: string;
}

/** A case for each key that it has harmed. If it has harmed none yet, one case for the column. */
async function misread(evidence: Evidence, kind: FindingKind, part: number, how: Misreading) {
  const example = await evidence.duck.table(how.example);
  if (example.count === 0) return undefined;
  const parts = sequenceTexts(evidence.experiment).toSpliced(part, 1, ...how.parts);
  const fix: Fix = orderBy(parts, how.label);
  const { mine, theirs } = rivalValues(evidence, part);
  const fixed = await orderedBy(evidence.experiment, parts);
  const truth = { ...fixed, experiment: letterByLetter(fixed.experiment) };
  const harmed = await disagreement(evidence, truth, kind, fix, () => how.explain(mine, theirs), how.where);
  if (harmed) return harmed;
  return findingOf(evidence, {
    kind,
    from: `SELECT *, ${evidence.k.map((name) => `NULL AS ${name}`).join(', ')} FROM ${example.name}`,
    headline: how.headline,
    detail: phrase`${how.explain(value('high'), value('low'))} No row is wrong yet.`,
    ids: 'ids',
    hasKey: 'false',
    fix: () => fix,
  });
}
