import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { BINARY, field, LONG, STRING, TIMESTAMP } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import type { Relation } from '../duck/relation.ts';
import { FILE, ID, PROBLEM } from '../intake/records.ts';
import type { Context } from '../sql/context.ts';
import { dispatch } from '../sql/dispatch.ts';
import { quoteName } from '../sql/syntax/names.ts';
import { parseName, parseStatement } from '../sql/syntax/parse.ts';
import { findTable } from '../sql/tables.ts';
import { ensureDatabase } from './databases.ts';
import { decode } from './envelopes/decode.ts';
import type { Flow } from './flow.ts';
import { hidden, type Input, type Loaded, LOG_POSITION, OP, ORIGIN, POSITION } from './input.ts';
import type { Progress } from './progress.ts';
import { type Memory, type Policy, remembering } from './sources/source.ts';

/*
 * Dead letters are written before the batch that they belong to commits, and are keyed by where they came from. A
 * batch that is read again after a crash therefore leaves each of them once.
 */

const REPLAYED_AT_ONCE = 10_000;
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
  field('recorded_at', TIMESTAMP),
];

/** As SQL spells it. A path is a Delta table. */
export function deadLetterTable({ deadLetters: typed }: Policy): string | undefined {
  return typed !== undefined && /[/\\]/.test(typed) && !typed.includes('`')
    ? `delta.${quoteName(typed)}`
    : typed;
}

async function upsert(context: Context, table: string, letters: string): Promise<void> {
  const session = context.session.fork();
  const now = `make_timestamptz(${context.job.now() * 1000}::BIGINT)`;
  session.bindView(VIEW, {
    schema: COLUMNS,
    sql: `SELECT *, ${now} AS recorded_at FROM (${letters})`,
  });
  const name = parseName(table);
  const own = { ...context, session, reading: undefined };
  const using = (await findTable(own, name)) ? '' : 'USING delta';
  if (using) await ensureDatabase(own, name);
  const sql = `APPLY CHANGES INTO ${table} ${using} FROM ${VIEW} KEYS (pipeline, resets, origin) SEQUENCE BY recorded_at`;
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
    const { id, reason } = await context.job.duck.row<{ id: bigint; reason: string }>(
      `SELECT ${ID} AS id, reason FROM (${failed}) ORDER BY 1 LIMIT 1`,
    );
    throw new HeadpondError('bad-data', `A record is unusable: ${reason}.`, {
      place: await batch.placeOf(Number(id)),
      hint: `Nothing of its batch was written. ${reason.includes('does not fit') ? 'If the type is wrong, set it with schemaHints. ' : ''}To set such records aside, give the source a deadLetterTable.`,
    });
  }
  await upsert(
    context,
    table,
    `SELECT ${text(flow.name)} AS pipeline, ${progress.resets}::BIGINT AS resets, origin, 'waiting' AS status, reason, payload, bytes,
      CAST(position AS DECIMAL(38,0)) AS position, op
    FROM (${failed}) JOIN (${batch.ledger}) USING (${ID}) JOIN (${batch.originals}) USING (${ID})`,
  );
}

/** A pipeline's letters, of any status. Undefined until it has written one. */
export async function deadLettersOf(
  context: Context,
  flow: Pick<Flow, 'name' | 'source'>,
): Promise<Relation | undefined> {
  const name = deadLetterTable(flow.source.policy);
  const table = name === undefined ? undefined : await findTable(context, parseName(name));
  if (!table) return undefined;
  const { sql } = await (await table.format.open(context.job, table.location)).scan(context.job);
  const columns = COLUMNS.map((column) => column.name).join(', ');
  return {
    schema: COLUMNS,
    sql: `SELECT ${columns} FROM (${sql}) WHERE pipeline = ${text(flow.name)} ORDER BY resets, position, origin`,
  };
}

/** The waiting letters as an input, read from their payloads. Each keeps its position, so it cannot undo a later event. */
export async function waitingLetters(
  context: Context,
  flow: Flow,
  progress: Progress,
  memory: Memory,
): Promise<Input | undefined> {
  const { job } = context;
  const { replay } = flow.source;
  const letters = await deadLettersOf(context, flow);
  if (!letters || !replay) return undefined;
  const { name, count } = await job.duck
    .table(`FROM (${letters.sql}) WHERE status = 'waiting' AND resets = ${progress.resets}
    AND NOT list_contains([${(progress.replayed ?? []).map(text).join()}]::VARCHAR[], ${LETTER}) LIMIT ${REPLAYED_AT_ONCE}`);
  if (count === 0) return undefined;

  const documents = `SELECT rowid AS ${ID}, rowid AS ${FILE}, origin AS _hp_x_origin, position AS _hp_x_saved, op AS _hp_x_saved_op,
    payload, coalesce(bytes, ''::BLOB) AS bytes, NULL::VARCHAR AS spec,
    CASE WHEN regexp_matches(payload, '^\\s*\\{') AND json_valid(payload) THEN payload END AS doc,
    CASE WHEN doc IS NULL THEN 'its payload is not a valid JSON object' END AS ${PROBLEM} FROM ${name}`;
  const decoding = remembering(replay.decoding, memory);
  const payloads = await decode(job, documents, replay.envelope, decoding);
  const { origins } = await job.duck.row<{ origins: string[] }>(
    `SELECT list(origin ORDER BY rowid) AS origins FROM ${name}`,
  );
  const decoded = replay.locate?.(payloads, origins, decoding) ?? payloads;
  const [position, op] = [POSITION, OP].map((own) => decoded.hidden.find((column) => column.name === own));
  return {
    ...decoded,
    hidden: [
      position
        ? { ...position, sql: `coalesce(_hp_x_saved, ${position.sql})` }
        : hidden(POSITION, LONG, '_hp_x_saved::BIGINT'),
      op ?? hidden(OP, STRING, '_hp_x_saved_op'),
      hidden(ORIGIN, STRING, '_hp_x_origin'),
      ...decoded.hidden.filter((column) => column !== position && column !== op),
    ],
    originals: `SELECT ${ID}, bytes, payload FROM (${documents})`,
    placeOf: () => Promise.resolve({ file: deadLetterTable(flow.source.policy) }),
  };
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
export async function markReplayed(
  context: Context,
  flow: Flow,
  replayed: readonly string[] = [],
): Promise<void> {
  const [table, letters] = [deadLetterTable(flow.source.policy), await deadLettersOf(context, flow)];
  if (table === undefined || !letters || replayed.length === 0) return;
  const sql = `SELECT * EXCLUDE (recorded_at) REPLACE ('replayed' AS status) FROM (${letters.sql})
    WHERE status = 'waiting' AND ${LETTER} IN (${replayed.map(text).join()})`;
  await upsert(context, table, sql);
}

/** Corrects a waiting letter's payload, for the next replay. */
export async function editLetter(
  context: Context,
  flow: Flow,
  origin: string,
  payload: string,
): Promise<void> {
  const [table, letters] = [deadLetterTable(flow.source.policy), await deadLettersOf(context, flow)];
  if (table === undefined || !letters) return;
  const sql = `SELECT * EXCLUDE (recorded_at) REPLACE (${text(payload)} AS payload) FROM (${letters.sql})
    WHERE status = 'waiting' AND origin = ${text(origin)} ORDER BY resets DESC LIMIT 1`;
  await upsert(context, table, sql);
}
