import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { BINARY, field, LONG, STRING, TIMESTAMP } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import { type Relation, relationOf } from '../duck/relation.ts';
import { typedNull } from '../duck/types.ts';
import { DEFAULT_FORMAT } from '../formats/descriptions.ts';
import { ID, PROBLEM } from '../intake/records.ts';
import { dispatch } from '../sql/dispatch.ts';
import { quoteName } from '../sql/syntax/names.ts';
import { parseName, parseStatement } from '../sql/syntax/parse.ts';
import { findTable } from '../sql/tables.ts';
import type { Job } from '../table/job.ts';
import type { Context } from '../workspace/context.ts';
import { ensureDatabase } from './databases.ts';
import type { Flow, SinkPlan } from './flow.ts';
import { type Loaded, LOG_POSITION, ORIGIN, POSITION } from './input.ts';
import type { Progress } from './progress.ts';
import type { Policy } from './sources/source.ts';

/*
 * Dead letters are written before the batch that they belong to commits, and are keyed by where they came from. A
 * batch that is read again after a crash therefore leaves each of them once. A pipeline's own letters have its name, and the
 * id that its position has, so one that takes the name of another does not take its letters.
 */

const VIEW = '_hp_letters';
const LETTER = "concat(resets, ' ', origin)";

const COLUMNS = [
  field('pipeline', STRING),
  field('resets', LONG),
  field('origin', STRING),
  field('status', STRING),
  field('reason', STRING),
  field('payload', STRING),
  field('bytes', BINARY),
  field('position', LOG_POSITION),
  field('op', STRING),
  field('pipeline_id', STRING),
  field('layout', STRING),
  field('recorded_at', TIMESTAMP),
];

/** As SQL spells it. A path is a Delta table. */
export function deadLetterTable({ deadLetters: typed }: Policy): string | undefined {
  return typed !== undefined && /[/\\]/.test(typed) && !typed.includes('`')
    ? `delta.${quoteName(typed)}`
    : typed;
}

/** `letters` has every column but the last. One whose status is null is deleted. */
async function upsert(context: Context, { source }: Flow, letters: string): Promise<void> {
  const table = deadLetterTable(source.policy) ?? '';
  const session = context.session.fork();
  const now = `make_timestamptz(${context.job.now() * 1000}::BIGINT)`;
  session.bindView(VIEW, {
    schema: COLUMNS,
    sql: `SELECT *, ${now} AS recorded_at FROM (${letters})`,
  });
  const name = parseName(table);
  // A table from the first release lacks some columns.
  const { wideningSetting: autoMerge } = context.engine.formats[DEFAULT_FORMAT].evolution;
  const job = { ...context.job, settings: new Map([...context.job.settings, [autoMerge, 'true']]) };
  const own = { ...context, job, session, reading: undefined };
  const using = (await findTable(own, name)) ? '' : `USING ${DEFAULT_FORMAT}`;
  if (using) await ensureDatabase(own, name);
  const sql = `APPLY CHANGES INTO ${table} ${using} FROM ${VIEW} KEYS (pipeline, resets, origin)
    APPLY AS DELETE WHEN status IS NULL SEQUENCE BY recorded_at`;
  await dispatch({ ...own, text: sql }, parseStatement(sql));
}

/** ID and `reason` of the records that could not be read, and of those that the rule rejected. */
function failures(batch: Loaded, rejected: Relation | undefined): string {
  const unread = `SELECT ${ID}, ${PROBLEM} AS reason FROM (${batch.ledger}) WHERE ${PROBLEM} IS NOT NULL`;
  if (!rejected) return unread;
  const link = [ORIGIN, POSITION].find((name) => findField(rejected.schema, name));
  if (!link) {
    throw new HeadpondError(
      'bad-data',
      'The rule rejected an event, which cannot be traced back to its record.',
      {
        hint: `Select ${ORIGIN} or ${POSITION} in the pipeline's query.`,
      },
    );
  }
  return `${unread} UNION ALL SELECT l.${ID}, min(r._problem) FROM (${batch.ledger}) l
    JOIN (${rejected.sql}) r ON r.${link} = l.${link.slice(1)} GROUP BY 1`;
}

/**
 * Records that are all unusable point to a wrong format or rule, which setting them aside would hide. One alone is
 * no such sign, once the pipeline has had good ones.
 */
export async function requireSomeUsable(
  { job }: Context,
  { source }: Flow,
  { schema }: Progress,
  batch: Loaded,
  { counts, rejected }: SinkPlan,
): Promise<void> {
  const { count, bad } = batch;
  const isChecked = source.policy.needsUsable && source.policy.deadLetters !== undefined;
  if (!isChecked || bad + (counts?.rejected ?? 0) < count || count < (schema ? 2 : 1)) return;
  const { reason, place } = await firstFailure(job, batch, counts?.rejected ? rejected : undefined);
  throw new HeadpondError(
    'bad-data',
    `Every record of this run is unusable. The first of ${count}: ${reason}.`,
    {
      place,
      hint: 'Nothing was written. Check the format, the types and the keys. To set them all aside as dead letters, run it with --accept-data-loss.',
    },
  );
}

async function firstFailure(job: Job, batch: Loaded, rejected: Relation | undefined) {
  const { id, reason } = await job.duck.row<{ id: bigint; reason: string }>(
    `SELECT ${ID} AS id, reason FROM (${failures(batch, rejected)}) ORDER BY 1 LIMIT 1`,
  );
  return { reason, place: await batch.placeOf(Number(id)) };
}

/** Sends a batch's bad records to the dead letters, or else stops at the first of them. */
export async function quarantine(
  context: Context,
  flow: Flow,
  progress: Progress,
  batch: Loaded,
  rejected?: Relation,
): Promise<void> {
  const table = deadLetterTable(flow.source.policy);
  const failed = failures(batch, rejected);
  if (table === undefined) {
    const { reason, place } = await firstFailure(context.job, batch, rejected);
    throw new HeadpondError('bad-data', `A record is unusable: ${reason}.`, {
      place,
      hint: `Nothing of its batch was written. ${reason.includes('does not fit') ? 'If the type is wrong, set it with schemaHints. ' : ''}To set such records aside, give the source a deadLetterTable.`,
    });
  }
  // A message may hold several changes. It is one letter, which a replay applies whole, at the position of its last.
  const last = `FROM (${batch.ledger}) SEMI JOIN (${failed}) USING (${ID}) QUALIFY row_number() OVER (PARTITION BY ${ID} ORDER BY position DESC) = 1`;
  const { name } = await context.job.duck.table(
    `SELECT origin, reason, payload, bytes, position, op, ${batch.keepsLayouts ? 'layout' : 'NULL::VARCHAR AS layout'}
    FROM (SELECT ${ID}, min(reason) AS reason FROM (${failed}) GROUP BY 1) JOIN (${last}) USING (${ID}) JOIN (${batch.originals}) USING (${ID})`,
  );
  await upsert(
    context,
    flow,
    `SELECT ${text(flow.name)} AS pipeline, ${progress.resets}::BIGINT AS resets, origin, 'waiting' AS status, reason, payload, bytes,
      CAST(position AS DECIMAL(38,0)) AS position, op, ${idOf(progress)} AS pipeline_id, layout
    FROM (${await withLayouts(context, flow, name)})`,
  );
}

function idOf({ id }: Progress): string {
  return id === undefined ? typedNull(STRING) : text(id);
}

/** Fills in `layout` from the letters' files, so that a CSV line can be read when its file is gone. */
export async function withLayouts({ job }: Context, { source }: Flow, letters: string): Promise<string> {
  const file = `regexp_replace(origin, '#[0-9]+$', '')`;
  const files = source.replay?.layoutOf
    ? await job.duck.rows<{ name: string }>(
        `SELECT DISTINCT ${file} AS name FROM ${letters} WHERE layout IS NULL`,
      )
    : [];
  const rows: string[][] = [];
  for (const { name } of files) {
    const layout = await source.replay?.layoutOf?.(job, name);
    if (layout) rows.push([name, JSON.stringify(layout)]);
  }
  const { sql } = relationOf([field('file', STRING), field('found', STRING)], rows);
  return `SELECT l.* REPLACE (coalesce(layout, found) AS layout) FROM ${letters} l LEFT JOIN (${sql}) ON file = ${file}`;
}

/** A pipeline's letters of any status, from before its last reset too. Undefined until there is a table. */
async function allLetters(context: Context, flow: Flow, progress: Progress): Promise<string | undefined> {
  const name = deadLetterTable(flow.source.policy);
  const table = name === undefined ? undefined : await findTable(context, parseName(name));
  if (!table) return undefined;
  const { sql, schema } = await (await table.format.open(context.job, table.location)).scan(context.job);
  const columns = COLUMNS.slice(0, -1).map(
    (column) => `${findField(schema, column.name) ? column.name : typedNull(column.type)} AS ${column.name}`,
  );
  return `FROM (SELECT ${columns.join(', ')} FROM (${sql}))
    WHERE pipeline = ${text(flow.name)} AND pipeline_id IS NOT DISTINCT FROM ${idOf(progress)}`;
}

/** SQL for the letters since the pipeline last started on its source. */
export async function deadLettersOf(
  context: Context,
  flow: Flow,
  progress: Progress,
): Promise<string | undefined> {
  const all = await allLetters(context, flow, progress);
  return all && `${all} AND resets = ${progress.resets}`;
}

/** Writes each of `letters` again with the `changes`, and says how many there were. */
async function revise(
  context: Context,
  flow: Flow,
  letters: string | undefined,
  ...changes: string[]
): Promise<number> {
  const found = letters === undefined ? undefined : await context.job.duck.table(letters);
  if (!found?.count) return 0;
  await upsert(
    context,
    flow,
    changes.map((change) => `SELECT * REPLACE (${change}) FROM ${found.name}`).join(' UNION ALL '),
  );
  return found.count;
}

const DELETED = 'NULL::VARCHAR AS status';

async function reviseWaiting(
  context: Context,
  flow: Flow,
  progress: Progress,
  condition: string,
  change: string,
) {
  const letters = await deadLettersOf(context, flow, progress);
  return revise(context, flow, letters && `${letters} AND status = 'waiting' AND ${condition}`, change);
}

function isAmong(sql: string, values: readonly string[]): string {
  return `${sql} IN (SELECT unnest([${values.map(text).join()}]::VARCHAR[]))`;
}

/** The letters of a replay that went in. */
export async function acceptedLetters(
  { job }: Context,
  progress: Progress,
  batch: Loaded,
  rejected?: Relation,
): Promise<string[]> {
  const rows = await job.duck.rows<{ origin: string }>(
    `SELECT origin FROM (${batch.ledger}) ANTI JOIN (${failures(batch, rejected)}) USING (${ID})`,
  );
  return rows.map(({ origin }) => `${progress.resets} ${origin}`);
}

/** The target's sidecar says which letters were replayed, so this may be done again after a crash. */
export async function markReplayed(context: Context, flow: Flow, progress: Progress): Promise<void> {
  if (!progress.replayed?.length) return;
  await reviseWaiting(context, flow, progress, isAmong(LETTER, progress.replayed), "'replayed' AS status");
}

export async function setPayload(
  context: Context,
  flow: Flow,
  progress: Progress,
  origin: string,
  payload: string,
): Promise<void> {
  await reviseWaiting(context, flow, progress, isAmong('origin', [origin]), `${text(payload)} AS payload`);
}

/** Deletes these waiting letters, or all of them, and says how many there were. */
export async function discardLetters(
  context: Context,
  flow: Flow,
  progress: Progress,
  origins?: readonly string[],
): Promise<number> {
  return reviseWaiting(context, flow, progress, origins ? isAmong('origin', origins) : 'true', DELETED);
}

/** After a reset, a record that is still bad is set aside anew. */
export async function discardEarlierLetters(context: Context, flow: Flow, progress: Progress): Promise<void> {
  const all = await allLetters(context, flow, progress);
  await revise(context, flow, all && `${all} AND resets < ${progress.resets}`, DELETED);
}

export async function renameLetters(
  context: Context,
  flow: Flow,
  progress: Progress,
  name: string,
): Promise<void> {
  const all = await allLetters(context, flow, progress);
  await revise(context, flow, all, DELETED, `${text(name)} AS pipeline`);
}
