import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { findField, hasName, requireField } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { shown } from '../../merge/reasons.ts';
import { asText } from '../../results/as-text.ts';
import { applyChanges } from '../../table/apply/apply.ts';
import { keyingOf, schemaOf } from '../../table/apply/layout.ts';
import { targetOf } from '../check/target.ts';
import { type JobExperiment, liveRows, openJobExperiment } from '../jobs/experiment.ts';
import { castTo } from '../jobs/key-changes.ts';
import { replay } from '../jobs/replay.ts';
import { type Experiment, narrowed, withRule } from '../preview/experiment.ts';
import type { Texts } from '../preview/table.ts';
import type { BodyText } from '../rules/edit.ts';
import { type ContenderName, CONTENDERS, DEFAULT_FORMAT } from '../../formats/descriptions.ts';
import { runNative } from './native.ts';
import { batchesOf, type Scratch, scratchTable } from './scratch.ts';

export type Contender =
  | { readonly native: ContenderName }
  | { readonly label: string; readonly rule: BodyText };

export interface ContenderResult {
  readonly label: string;
  readonly rowCount: number;
  /** How many keys it leaves otherwise than the rule does. */
  readonly differing: number;
  /** Why it left no table. */
  readonly failure?: string;
  readonly hint?: string;
}

export interface Comparison {
  /** The rule's columns, besides the key. One that a contender does not store counts as null there. */
  readonly columns: Schema;
  readonly key: readonly string[];
  readonly batches: number;
  /** The rule first. */
  readonly standings: readonly ContenderResult[];
  readonly differing: number;
  /** The first keys on which each differs, with each standing's rows for the key. */
  readonly keys: readonly { readonly key: readonly string[]; readonly rows: readonly (readonly Texts[])[] }[];
}

interface Outcome {
  readonly label: string;
  readonly rows: Relation;
}

const MOST_KEYS = 100;
const SAME_AS_RULE = 'The same as APPLY CHANGES';

/** Puts the same batches through the rule and through each contender, on real tables. */
export async function compare(
  subject: Experiment | JobExperiment,
  contenders: readonly Contender[],
): Promise<Comparison> {
  const experiment = 'body' in subject ? requireMeaning(subject) : subject;
  const { job } = experiment.context;
  const { rule } = experiment.changes;
  const target = await targetOf(experiment);
  const plan = {
    batches: await batchesOf(experiment),
    partitionBy: target?.partitionBy.filter((name) => findField(rule.columns, name)) ?? [],
  };
  job.progress('Applying this rule');
  const results: (Outcome | ContenderResult)[] = [
    await ('body' in subject
      ? runJob(subject, experiment, 'This rule', plan)
      : runRule(subject, 'This rule', plan)),
  ];
  if ('body' in subject && subject.isOrdered) results.push(await runRule(experiment, SAME_AS_RULE, plan));
  for (const contender of contenders) {
    const label = 'native' in contender ? CONTENDERS[contender.native].label : contender.label;
    job.progress(`Applying ${label}`);
    try {
      if ('native' in contender)
        results.push({ label, rows: await runNative(experiment, contender.native, plan) });
      else results.push(await runOther(experiment, contender.rule, label, plan));
    } catch (thrown) {
      const error = asHeadpondError(thrown);
      if (error.code === 'cancelled' || error.code === 'internal') throw error;
      results.push({ label, rowCount: 0, differing: 0, failure: error.message, hint: error.hint });
    }
  }
  job.progress('Comparing the tables');
  return { key: rule.key, batches: plan.batches.length, ...(await differences(experiment, results)) };
}

async function runOther(experiment: Experiment, { text, body }: BodyText, label: string, plan: Scratch) {
  if (body.kind === 'apply-changes') {
    const other = await withRule(experiment, { text, apply: body });
    requireKey(other.changes.rule.columns, experiment.changes.rule.key);
    return runRule(other, label, plan);
  }
  return runJob(await openJobExperiment({ ...experiment.context, text }, body), experiment, label, plan);
}

function requireMeaning({ meaning }: JobExperiment): Experiment {
  if (meaning) return meaning;
  throw new HeadpondError(
    'invalid',
    'Nothing says what the key of this job’s events is, so its rows cannot be paired.',
    {
      hint: 'Add a comment such as: -- EXPECT KEYS (id) ORDER BY changed_at',
    },
  );
}

/** Its rows that are not marked as deleted, in the types of the rule that it is compared with. */
async function runJob(
  job: JobExperiment,
  { changes: { rule } }: Experiment,
  label: string,
  { batches }: Scratch,
) {
  const { after, failure } = await replay(job, { batches });
  if (failure) throw failure;
  requireKey(after.schema, rule.key);
  return { label, rows: castTo(liveRows(after), rule.columns) };
}

function requireKey(stored: Schema, key: readonly string[]): void {
  const missing = key.find((name) => !findField(stored, name));
  if (!missing) return;
  throw new HeadpondError(
    'invalid',
    `It does not store ${missing}, so its rows cannot be paired with this rule's.`,
  );
}

async function runRule(
  experiment: Experiment,
  label: string,
  { batches, partitionBy }: Scratch,
): Promise<Outcome> {
  const { rule } = experiment.changes;
  const table = await scratchTable(experiment, (await targetOf(experiment))?.format.name ?? DEFAULT_FORMAT, {
    schema: schemaOf(rule),
    partitionBy: partitionBy.filter((name) => findField(rule.columns, name)),
    properties: {},
    rule: keyingOf(rule),
  });
  for (const batch of batches) {
    await applyChanges(experiment.context.job, table, {
      ...narrowed(experiment, batch).changes,
      batch: undefined,
    });
  }
  return { label, rows: await table.rows() };
}

async function differences(
  { context, changes: { rule } }: Experiment,
  results: readonly (Outcome | ContenderResult)[],
) {
  const { duck } = context.job;
  const outcomes = results.filter((result) => 'rows' in result);
  const columns = rule.columns.filter(({ name }) => !hasName(rule.key, name));
  const parts = rule.key.map((name) => requireField(rule.columns, name));
  const k = parts.map((_, i) => `k${i}`).join(', ');
  const texts = ({ schema }: Relation) => {
    const stored = columns.map(({ name }) => findField(schema, name));
    return `CAST([${stored.map((f) => (f ? asText(ident(f.name), f.type, 'shown') : 'NULL')).join(', ')}] AS VARCHAR[])`;
  };
  const tagged = outcomes.map(
    ({ rows }, side) =>
      `SELECT ${side} AS side, ${parts.map((f, i) => `${ident(f.name)} AS k${i}`).join(', ')}, ${texts(rows)} AS row FROM (${rows.sql})`,
  );
  const sides = outcomes.map(
    (_, side) => `coalesce(list_sort(list(row) FILTER (side = ${side})), []) AS r${side}`,
  );
  const byKey = await duck.table(
    `SELECT ${k}, ${sides.join(', ')} FROM (${tagged.join(' UNION ALL ')}) GROUP BY ALL`,
  );

  const differs = outcomes.map((_, side) => `r${side} IS DISTINCT FROM r0`);
  const totals = await duck.row<{ rows: number[]; differing: number[]; anywhere: number }>(`
    SELECT CAST([${outcomes.map((_, side) => `coalesce(sum(len(r${side})), 0)`).join(', ')}] AS DOUBLE[]) AS rows,
      CAST([${differs.map((test) => `count(*) FILTER (${test})`).join(', ')}] AS DOUBLE[]) AS differing,
      CAST(count(*) FILTER (${differs.join(' OR ')}) AS DOUBLE) AS anywhere FROM ${byKey.name}`);
  const sideOf = (result: Outcome | ContenderResult) => ('rows' in result ? outcomes.indexOf(result) : -1);
  const keys = await duck.rows<Comparison['keys'][number]>(`
    SELECT [${parts.map(({ type }, i) => shown(`k${i}`, type)).join(', ')}] AS key,
      [${results.map((result) => (sideOf(result) < 0 ? '[]' : `r${sideOf(result)}[:20]`)).join(', ')}] AS rows
    FROM ${byKey.name} QUALIFY ${differs.map((test) => `(${test} AND count(*) FILTER (${test}) OVER (ORDER BY ${k}) <= ${MOST_KEYS})`).join(' OR ')}
    ORDER BY ${k}`);
  const standings = results.map((result): ContenderResult => {
    if (!('rows' in result)) return result;
    const side = sideOf(result);
    return { label: result.label, rowCount: totals.rows[side] ?? 0, differing: totals.differing[side] ?? 0 };
  });
  return { columns, standings, differing: totals.anywhere, keys };
}
