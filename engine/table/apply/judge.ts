import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField, sameName } from '../../core/schema.ts';
import type { Field } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { resolveHistory } from '../../merge/history.ts';
import { holdsPlaceholder } from '../../merge/leaves.ts';
import { shownKey } from '../../merge/reasons.ts';
import { resolve } from '../../merge/resolve.ts';
import { endOf, identityOf, keyOf, type Resolution, sequenceOf } from '../../merge/shape.ts';
import { ACTION, ADDRESS } from '../change-set.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import type { RuleState } from '../sidecar.ts';
import { type Changes, fieldOf, type LoadedEvents, loadEvents } from './events.ts';
import { END_AT, type Layout, layoutOf, packSequence } from './layout.ts';
import { type MemoryTypes, readMemory, readTruncate } from './memory.ts';
import { deriveChanges } from './snapshots.ts';
import { storedRows } from './stored.ts';

/** What a rule makes of some events. Applying and explaining both start from one of these. */
export interface Judgement extends Resolution {
  readonly layout: Layout;
  readonly events: LoadedEvents;
  /** The first event that has a problem. */
  readonly firstRejected: { readonly id: number; readonly problem: string } | undefined;
  /** `edits` with the table's columns, ACTION and ADDRESS. */
  readonly tableEdits: string;
}

/** Gathers the candidates and runs the resolver. Without a snapshot, the table is taken to be empty. */
export async function judge(
  job: Job,
  snapshot: Snapshot | undefined,
  state: RuleState | undefined,
  given: Changes,
): Promise<Judgement> {
  const changes = given.rule.fromSnapshot
    ? await deriveChanges(job, snapshot, given, (state?.snapshots ?? 0) + 1)
    : given;
  const layout = layoutOf(changes.rule, changes.fitting, snapshot, state);
  const { shape } = layout;
  const events = await loadEvents(job, changes, shape);
  const survey = await job.duck.row<{ id: bigint | null; problem: string; truncates: boolean | null }>(`
    SELECT min(id) FILTER (problem IS NOT NULL) AS id, arg_min(problem, id) AS problem,
      bool_or(kind = 'truncate' AND problem IS NULL) AS truncates FROM (${events.all})`);
  const truncates = survey.truncates ?? false;
  if (truncates && shape.tracked) {
    throw unsupported('A truncate event with SCD type 2', { hint: 'Leave such events out with WHERE.' });
  }

  job.progress('Finding the stored rows');
  const keys = truncates ? undefined : `SELECT ${keyOf(shape).join(', ')} FROM (${events.usable})`;
  const recalled = await readMemory(job, snapshot, state?.memory ?? [], memoryTypes(layout), keys);
  const memory = state?.memory.length ? `FROM ${(await job.duck.table(recalled)).name}` : recalled;
  const fold = shape.ignoreNulls || (await meetsPlaceholders(job, layout, events, memory));
  const stored = await findStored(job, snapshot, layout, changes, events, {
    keys,
    whole: fold || !!shape.tracked,
  });
  const truncate =
    snapshot && state?.truncate && (await readTruncate(job, snapshot, state.truncate, shape.sequence));

  job.progress('Choosing winners');
  const candidates = { events: events.usable, stored, memory, truncate, truncates };
  const resolution = shape.tracked
    ? await resolveHistory(job.duck, shape, candidates)
    : await resolve(job.duck, shape, candidates, fold);
  return {
    ...resolution,
    layout,
    events,
    firstRejected: survey.id === null ? undefined : { id: Number(survey.id), problem: survey.problem },
    tableEdits: asTableRows(layout, resolution.edits),
  };
}

export function memoryTypes({ shape }: Layout): MemoryTypes {
  return { key: shape.key, sequence: shape.sequence, columns: shape.tracked && shape.columns };
}

/** Folding costs more, so a stream that may hold placeholders pays only in the batches that they touch. */
async function meetsPlaceholders(
  job: Job,
  { shape }: Layout,
  events: LoadedEvents,
  memory: string,
): Promise<boolean> {
  if (shape.placeholder === undefined) return false;
  const { met } = await job.duck.row<{ met: boolean }>(`
    SELECT EXISTS (FROM (${events.usable}) WHERE ${holdsPlaceholder(shape)})
      OR EXISTS (FROM (${memory}) WHERE kind = 'fragment') AS met`);
  return met;
}

async function findStored(
  job: Job,
  snapshot: Snapshot | undefined,
  layout: Layout,
  { fitting }: Changes,
  events: LoadedEvents,
  query: { keys: string | undefined; whole: boolean },
): Promise<string> {
  const sql = await storedRows(job, snapshot, layout, fitting, query);
  if (!snapshot) return sql;
  const found = await job.duck.table(sql);
  if (found.count === 0) return `FROM ${found.name}`;

  const { shape } = layout;
  const identity = shape.tracked ? identityOf(shape) : keyOf(shape).join(', ');
  const { repeated, ties } = await job.duck.row<{ repeated: string | null; ties: boolean }>(`
    SELECT (SELECT ${shownKey(keyOf(shape), shape.key)} FROM ${found.name} GROUP BY ${identity}
        HAVING count(*) > 1 LIMIT 1) AS repeated,
      EXISTS (FROM ${found.name} SEMI JOIN (${events.usable}) USING (${identityOf(shape)})) AS ties`);
  if (repeated) {
    throw new HeadpondError('bad-data', `The table has more than one row for ${repeated}.`, {
      hint: 'A rule needs one row per key, across all partitions. Delete the extra rows first.',
    });
  }
  if (query.whole || !ties) return `FROM ${found.name}`;

  // Only the whole row tells a repeat from another event with the same sequence.
  const whole = await storedRows(job, snapshot, layout, fitting, { ...query, whole: true });
  return `FROM ${(await job.duck.table(whole)).name}`;
}

function asTableRows({ schema, shape, rest }: Layout, edits: string): string {
  const valueOf = (column: Field) => {
    const keyPart = shape.key.findIndex(({ name }) => sameName(name, column.name));
    if (keyPart >= 0) return `e.k${keyPart}`;
    if (findField(shape.columns, column.name)) return fieldOf('e.row', column.name);
    if (findField(rest, column.name)) return fieldOf('e.rest', column.name);
    return packSequence(column, sameName(column.name, END_AT) ? endOf(shape, 'e') : sequenceOf(shape, 'e'));
  };
  const columns = schema.map((f) => `CAST(${valueOf(f)} AS ${duckType(f.type)}) AS ${ident(f.name)}`);
  return `SELECT ${columns.join(', ')}, e.action AS ${ACTION}, e.address AS ${ADDRESS} FROM (${edits}) e`;
}
