import { findField, visibleColumns } from '../../core/schema.ts';
import { ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { shown, shownTuple } from '../../merge/reasons.ts';
import { asText } from '../../results/as-text.ts';
import { nounOf } from '../check/evidence.ts';
import { BATCH, ROW } from '../preview/experiment.ts';
import { isKeyPart } from '../preview/keys.ts';
import { operationColumn } from '../preview/operations.ts';
import { standing } from '../preview/stored-state.ts';
import { type Baseline, sideBySide, type TablePreview, truthOf } from '../preview/table.ts';
import { readVerdicts, type Verdicts } from '../preview/verdicts.ts';
import { type KeyEvent, type KeyStory, MOST_EVENTS, sentence } from '../preview/why.ts';
import { IS_DELETE, unchangedColumns } from './event-verdicts.ts';
import { type JobExperiment, liveRows } from './experiment.ts';
import { asKey, castTo, copyOfRows } from './key-changes.ts';
import { batchNumbers, isBatch, replay } from './replay.ts';
import { keyColumns } from './source-rows.ts';

/* What the app shows of a job's cell. Each is what the file of its name in `preview` gives for APPLY CHANGES. */

/** The events, each with `_verdict`, `_reason` and `_sequence_text`. */
async function judgedEvents(experiment: JobExperiment): Promise<string> {
  const batches = (await batchNumbers(experiment)).map(isBatch);
  const { verdicts } = await replay(experiment, { batches, judges: true });
  const sequence = experiment.isOrdered ? experiment.meaning?.changes.rule.sequence : undefined;
  const order = sequence
    ? shownTuple(
        sequence.map(({ sql }) => sql),
        sequence,
      )
    : "''";
  return `SELECT e.*, _hp_v.verdict AS _verdict, _hp_v.reason AS _reason
    FROM (SELECT *, ${order} AS _sequence_text FROM (${experiment.keyed})) e JOIN (${verdicts}) _hp_v ON _hp_v.id = e.${ROW}`;
}

export async function jobVerdicts(experiment: JobExperiment, limit: number): Promise<Verdicts> {
  const { context, key } = experiment;
  const parts = key.map(({ type }, i) => shown(`${keyColumns(key)[i]}`, type));
  const events = `SELECT *, ${ROW} - 1 AS _event FROM (${await judgedEvents(experiment)})`;
  return readVerdicts(context.job.duck, events, `CAST([${parts.join(', ')}] AS VARCHAR[])`, limit);
}

export async function jobStory(experiment: JobExperiment, values: readonly string[]): Promise<KeyStory> {
  const { context, key, source, staged } = experiment;
  const { duck } = context.job;
  const columns = visibleColumns(experiment.source);
  const operation = operationColumn(source.schema);
  const isKey = key.map(({ type }, i) => isKeyPart(`${keyColumns(key)[i]}`, type, values[i] ?? ''));
  // Other keys' events run too, since a watermark or a failure lets them decide this one's fate.
  const all = await duck.table(`
    SELECT CAST(${ROW} AS INTEGER) AS id, CAST(${staged ? BATCH : 'NULL'} AS DOUBLE) AS batch, CAST(NULL AS VARCHAR) AS position,
      ${nounOf(`CASE WHEN ${IS_DELETE} THEN 'delete' ELSE 'upsert' END`, operation && ident(operation.name))} AS op,
      [${columns.map(({ name, type }) => asText(ident(name), type, 'shown')).join(', ')}] AS "values",
      _sequence_text AS sequence, _verdict AS verdict, _reason AS story,
      coalesce(${ROW} = last_value(CASE WHEN _verdict IN ('inserted', 'updated', 'deleted') THEN ${ROW} END IGNORE NULLS)
        OVER (ORDER BY ${BATCH}, ${ROW} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), false) AS wins
    FROM (${await judgedEvents(experiment)}) WHERE ${isKey.join(' AND ') || 'false'}`);
  const events = await duck.rows<KeyEvent>(
    `FROM (FROM ${all.name} ORDER BY wins DESC, id DESC LIMIT ${MOST_EVENTS}) ORDER BY batch, id`,
  );
  // A reason may start with the job's own SQL, whose case must stay.
  const told = ({ story, verdict }: KeyEvent) => (verdict === 'stale' ? `Stale: ${story}.` : sentence(story));
  return { columns, count: all.count, events: events.map((event) => ({ ...event, story: told(event) })) };
}

export async function jobTable(
  experiment: JobExperiment,
  baseline: Baseline,
  through = Infinity,
): Promise<TablePreview> {
  const { context, meaning } = experiment;
  const { duck } = context.job;
  const all = await batchNumbers(experiment);
  const batches = all.filter((number) => number <= through);
  const { before, after, failure } = await replay(experiment, { batches: batches.map(isBatch) });
  const pairing = { key: experiment.key.map(({ name }) => name), mayRepeat: true };
  const rest = { batch: batches.at(-1) ?? -1, failure: failure?.message };
  if (baseline === 'previous')
    return { ...(await sideBySide(duck, after, before, pairing)), ...rest, against: { kind: 'previous' } };

  const truth =
    baseline === 'truth' && meaning && (await truthOf(meaning, rest.batch, batches.length === all.length));
  if (!truth) return { ...(await sideBySide(duck, after, after, pairing)), ...rest, against: undefined };
  const live = liveRows(after);
  const paired = await sideBySide(duck, live, await inTableTerms(experiment, truth.rows, live), {
    ...pairing,
    tied: truth.tied,
  });
  const marked = (await duck.count(after.sql)) - paired.rowCount;
  return { ...paired, ...rest, against: truth.against, marked };
}

/** The true rows in the table's types. A column that the job works out, rather than copies, cannot be judged by them. */
async function inTableTerms(experiment: JobExperiment, truth: Relation, table: Relation): Promise<Relation> {
  const copied = [...experiment.key, ...(await copiedColumns(experiment, table))];
  return castTo(
    truth,
    table.schema.filter(({ name }) => findField(copied, name)),
  );
}

async function copiedColumns({ context, key, source, keyed }: JobExperiment, { sql, schema }: Relation) {
  const rows = { sql: `SELECT *${key.length > 0 ? `, ${asKey(key)}` : ''} FROM (${sql})`, schema };
  const copied = await unchangedColumns(context.job.duck, rows, { ...source, sql: keyed }, key);
  return schema.filter((column) => copied.some(({ name }) => name === column.name));
}

/** Columns that differ on every run, such as the time of loading, are left out of the comparison. */
export async function jobStoredState(experiment: JobExperiment): Promise<'missing' | 'same' | 'different'> {
  const { job } = experiment.context;
  const stored = await copyOfRows(job, experiment.table);
  if ((await job.duck.rows(`SELECT 1 FROM (${stored.sql}) LIMIT 1`)).length === 0) return 'missing';
  const { after } = await replay(experiment, { batches: (await batchNumbers(experiment)).map(isBatch) });
  const copied = await copiedColumns(experiment, after);
  const columns = after.schema.filter(
    (column) =>
      findField([...experiment.key, ...copied], column.name) ?? !/^(timestamp|date)/.test(column.type.kind),
  );
  return standing(job, stored, after, columns);
}
