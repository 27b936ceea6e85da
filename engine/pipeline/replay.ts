import { HeadpondError } from '../core/errors.ts';
import { field, LONG, STRING } from '../core/types.ts';
import { text } from '../duck/quote.ts';
import { relationOf } from '../duck/relation.ts';
import { FILE, ID, PROBLEM } from '../intake/records.ts';
import type { Context } from '../workspace/context.ts';
import type { BatchRecord } from '../state/checkpoints.ts';
import type { Job } from '../table/job.ts';
import { readBatch } from './admit.ts';
import { commitStep } from './batch.ts';
import { pathsOf } from './column-paths.ts';
import { deadLettersOf, deadLetterTable, markReplayed, setPayload, withLayouts } from './dead-letters.ts';
import { decode } from './envelopes/decode.ts';
import type { Flow } from './flow.ts';
import { type FlowState, stateOf } from './flow-state.ts';
import { settledState } from './jobs/unfinished.ts';
import { type Decoded, hidden, type Input, OP, ORIGIN, POSITION } from './input.ts';
import { documentOfLine, type LineLayout } from './sources/csv-lines.ts';
import { remembering, type SourceState } from './sources/source.ts';

/** The target's sidecar lists the letters of the last replay, so one commit takes no more than these. */
const REPLAYED_AT_ONCE = 10_000;

/** Replays the next waiting letters after the first `skipped`. Undefined when there are none. */
export async function replay(
  context: Context,
  flow: Flow,
  skipped: number,
): Promise<{ record: BatchRecord; failed: number } | undefined> {
  for (;;) {
    const state = await settledState(context, flow);
    await markReplayed(context, flow, state.progress);
    const all = await deadLettersOf(context, flow, state.progress);
    const letters =
      all &&
      `${all} AND status = 'waiting' ORDER BY position, origin LIMIT ${REPLAYED_AT_ONCE} OFFSET ${skipped}`;
    const { loaded } = (letters && (await readLetters(context, flow, state, letters))) || {};
    if (!loaded) return undefined;
    const step = {
      kind: 'replay',
      covers: 'dead letters',
      consumed: 0,
      lag: 0,
      advance: {},
      loaded,
    } as const;
    const next = await commitStep(context, flow, state, step);
    if (!next?.last) continue;
    await markReplayed(context, flow, next);
    return { record: next.last, failed: loaded.count - (next.replayed?.length ?? 0) };
  }
}

/** Corrects a waiting letter's payload for the next replay, unless that could not read it either. */
export async function editLetter(
  context: Context,
  flow: Flow,
  origin: string,
  payload: string,
): Promise<void> {
  const state = await stateOf(context, flow);
  const all = await deadLettersOf(context, flow, state.progress);
  const edited = `SELECT * REPLACE (${text(payload)} AS payload) FROM (${all} AND status = 'waiting' AND origin = ${text(origin)})`;
  const { loaded } = (all && (await readLetters(context, flow, state, edited))) || {};
  if (!loaded) throw new HeadpondError('not-found', `No dead letter from ${origin} is waiting.`);
  const [bad] = await context.job.duck.rows<{ problem: string }>(
    `SELECT ${PROBLEM} AS problem FROM (${loaded.ledger}) WHERE problem IS NOT NULL`,
  );
  if (bad) throw new HeadpondError('bad-data', `The record is still unusable: ${bad.problem}.`);
  await setPayload(context, flow, state.progress, origin, payload);
}

async function readLetters(context: Context, flow: Flow, state: FlowState, letters: string) {
  const { duck } = context.job;
  const found = await duck.table(letters);
  if (found.count === 0 || !flow.source.replay) return undefined;
  const { name } = await duck.table(
    `${await withLayouts(context, flow, found.name)} ORDER BY position, origin`,
  );
  const documents = await documentsOf(context.job, name);
  return readBatch(context, flow, state, async (sourceState) => ({
    input: await inputOf(context.job, flow, state, sourceState, documents),
  }));
}

/** The letters' payloads as JSON documents. */
async function documentsOf(job: Job, letters: string): Promise<string> {
  const isObject = `regexp_matches(payload, '^\\s*\\{') AND json_valid(payload)`;
  const lines = await job.duck.rows<{ id: bigint; payload: string; layout: string }>(
    `SELECT rowid AS id, payload, layout FROM ${letters} WHERE layout IS NOT NULL AND NOT regexp_matches(payload, '^\\s*\\{\\s*"')`,
  );
  const split = relationOf(
    [field('line', LONG), field('line_doc', STRING), field('line_problem', STRING)],
    lines.map(({ id, payload, layout }) => {
      const { doc, problem } = documentOfLine(payload, JSON.parse(layout) as LineLayout);
      return [Number(id), doc, problem];
    }),
  );
  const { name } = await job.duck.table(`
    SELECT l.rowid AS ${ID}, l.rowid AS ${FILE}, origin AS _hp_x_origin, position AS _hp_x_saved, op AS _hp_x_saved_op,
      payload, layout, coalesce(bytes, ''::BLOB) AS bytes, NULL::VARCHAR AS spec,
      CASE WHEN line IS NOT NULL THEN line_doc WHEN ${isObject} THEN payload END AS doc,
      CASE WHEN doc IS NULL THEN coalesce(line_problem, 'its payload is not a valid JSON object') END AS ${PROBLEM}
    FROM ${letters} l LEFT JOIN (${split.sql}) ON line = l.rowid ORDER BY 1`);
  return `FROM ${name}`;
}

/** Each letter keeps its position, so it cannot undo a later event. */
async function inputOf(
  job: Job,
  flow: Flow,
  { snapshot, progress }: FlowState,
  sourceState: SourceState,
  documents: string,
): Promise<Input | undefined> {
  const { replay: how, policy } = flow.source;
  if (!how) return undefined;
  const decoding = remembering(how.decoding, sourceState);
  const known = [progress.schema, decoding.schema, decoding.hints, snapshot?.schema].flatMap(
    (schema) => schema ?? [],
  );
  const origins = await job.duck.value<string[]>(
    `SELECT list(_hp_x_origin ORDER BY ${ID}) FROM (${documents})`,
  );
  const envelope = how.envelopeOf?.(origins) ?? how.envelope;
  // A declared schema would drop a mistyped name, and leave the column that was meant null.
  const asTyped = await decode(job, documents, envelope, {
    ...decoding,
    schema: undefined,
    known: decoding.schema ?? decoding.known,
  });
  const checked = withoutTypos(documents, asTyped, known);
  const payloads =
    checked || decoding.schema ? await decode(job, checked ?? documents, envelope, decoding) : asTyped;
  const decoded = how.locate?.(payloads, origins, decoding) ?? payloads;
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
    originals: `SELECT ${ID}, bytes, payload, layout FROM (${documents})`,
    keepsLayouts: true,
    placeOf: () => Promise.resolve({ file: deadLetterTable(policy) }),
  };
}

/**
 * Marks the documents with a name that neither the stream nor the record as it arrived has. It was mistyped in
 * mending, and would become a column or be lost. Undefined when there is no new name.
 */
function withoutTypos(documents: string, { schema }: Decoded, known: Decoded['schema']): string | undefined {
  const old = new Set(pathsOf(known).map((path) => path.join('.').toLowerCase()));
  const added = pathsOf(schema).filter((path) => !old.has(path.join('.').toLowerCase()));
  if (known.length === 0 || added.length === 0) return undefined;
  const cases = added.map((path) => {
    const key = text(JSON.stringify(path.at(-1)));
    const arrived = `coalesce(TRY(decode(bytes)), bytes::VARCHAR) || coalesce(layout, '')`;
    return `WHEN contains(doc, ${key}) AND NOT contains(${arrived}, ${key})
      THEN ${text(`its payload has ${path.join('.')}, which is no column of the stream or the target`)}`;
  });
  return `SELECT * EXCLUDE (typo) REPLACE (CASE WHEN typo IS NULL THEN doc END AS doc, coalesce(${PROBLEM}, typo) AS ${PROBLEM})
    FROM (SELECT *, CASE ${cases.join(' ')} END AS typo FROM (${documents}))`;
}
