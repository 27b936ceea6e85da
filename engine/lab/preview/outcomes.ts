import { field, LONG } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { oldestFirst } from '../../merge/shape.ts';
import { type Changes, fieldOf, packRow } from '../../table/apply/events.ts';
import { judge } from '../../table/apply/judge.ts';
import { BATCH, type Experiment, ROW } from './experiment.ts';

const TRIAL = field('_hp_trial', LONG);

/** `k0, k1…`: how these queries name a key's parts. */
export function keyParts({ changes }: Experiment): string[] {
  return changes.rule.key.map((_, i) => `k${i}`);
}

/** What an empty table would end up holding: the key's parts and an `outcome`, for each key that has rows. */
export function outcomesOf(experiment: Experiment): Promise<string> {
  return resolved(experiment, experiment.changes, keyParts(experiment));
}

/**
 * The same for many arrangements of the events at once, each with its `trial`. `deliveries` is SQL that gives
 * `trial`, `id` (an event's ROW), `position` and `batch`.
 */
export async function trialOutcomes(experiment: Experiment, deliveries: string): Promise<string> {
  const { changes, context, staged } = experiment;
  const { rule, events } = changes;
  const moved: Record<string, string> = {
    [BATCH]: 'batch',
    ...(staged && { _batch: 'batch', _position: 'position' }),
  };
  const columns = events.schema.map(({ name }) =>
    Object.hasOwn(moved, name) ? `d.${moved[name]} AS ${ident(name)}` : `e.${ident(name)}`,
  );
  const run = (picked: string) => {
    const sql = `SELECT ${columns.join(', ')}, CAST(d.trial AS BIGINT) AS ${TRIAL.name}
      FROM (${events.sql}) e JOIN (${picked}) d ON d.id = e.${ROW} ORDER BY d.trial, d.position`;
    const keyed = { ...rule, key: [...rule.key, TRIAL.name], columns: [...rule.columns, TRIAL] };
    const trials = { ...changes, rule: keyed, events: { sql, schema: [...events.schema, TRIAL] } };
    return resolved(experiment, trials, [...keyParts(experiment), `k${rule.key.length} AS trial`]);
  };
  if (!rule.truncateWhen) return run(deliveries);

  // A truncate reaches every key, and so would reach into the other trials.
  const trials = await context.job.duck.rows<{ trial: bigint }>(`SELECT DISTINCT trial FROM (${deliveries})`);
  const each: string[] = [];
  for (const { trial } of trials) each.push(await run(`FROM (${deliveries}) WHERE trial = ${trial}`));
  return each.length > 0 ? each.join(' UNION ALL ') : run(deliveries);
}

/** An outcome is a list, because SCD type 2 gives a key several rows. It leaves the sequence out. */
async function resolved({ context: { job }, changes: own }: Experiment, changes: Changes, by: string[]) {
  const { edits, layout } = await judge(job, undefined, undefined, changes);
  const row = packRow(own.rule.columns, ({ name }) => fieldOf('row', name));
  const { shape } = layout;
  const query = shape.tracked
    ? `SELECT ${by.join(', ')}, list({'row': ${row}, 'current': e0 IS NULL} ORDER BY ${oldestFirst(shape)})
        AS outcome FROM (${edits}) GROUP BY ALL`
    : `SELECT ${by.join(', ')}, [{'row': ${row}, 'current': true}] AS outcome FROM (${edits}) WHERE action <> 'delete'`;
  return `SELECT * FROM ${(await job.duck.table(query)).name}`;
}

/** SQL over an `outcome`, which is null for a key with no rows: whether the key has a current row. */
export function isPresent(outcome: string): string {
  return `coalesce(${outcome}[-1].current, false)`;
}
