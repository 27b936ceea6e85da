import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField, sameName } from '../../core/schema.ts';
import type { Field } from '../../core/types.ts';
import { hasFewRows } from '../../duck/duck.ts';
import { ident } from '../../duck/quote.ts';
import { duckType } from '../../duck/types.ts';
import { MEMORY } from '../../merge/memory.ts';
import { shownKey } from '../../merge/reasons.ts';
import type { Inputs, Resolution } from '../../merge/resolution.ts';
import { resolve } from '../../merge/resolve.ts';
import {
  endOf,
  keyAndSequence,
  keyList,
  keyOf,
  sameKey,
  sameSequence,
  sequenceOf,
  type Shape,
} from '../../merge/shape.ts';
import { ACTION, ADDRESS } from '../change-set.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import type { RuleState } from '../sidecar.ts';
import { type Changes, fieldOf, firstRejected, type Kept, type LoadedEvents, loadEvents } from './events.ts';
import { fillKeyChanges } from './previous-keys.ts';
import { END_AT, type Layout, layoutOf, packSequence } from './layout.ts';
import { readMemory, readTruncate } from './memory.ts';
import { deriveChanges } from './snapshots.ts';
import { inOrder, storedRows } from './stored.ts';
import { withUntracked } from './upgrade.ts';

/** What a rule makes of some events. Applying and explaining both start from one of these. */
export interface Judgement extends Resolution {
  readonly layout: Layout;
  readonly events: LoadedEvents;
  /** How many events have a problem, and the first of them. */
  readonly rejected: { readonly count: number; readonly id: number; readonly problem: string } | undefined;
  /** `edits` with the table's columns, ACTION and ADDRESS. */
  readonly tableEdits: string;
}

/**
 * Gathers the resolver's inputs and runs it. The verdicts themselves are decided in `merge/comparisons.ts`, or for
 * SCD type 2 in `merge/history`. Without a snapshot, the table is taken to be empty.
 */
export async function judge(
  job: Job,
  snapshot: Snapshot | undefined,
  state: RuleState | undefined,
  given: Changes,
  kept: Kept = 'none',
): Promise<Judgement> {
  const changes = given.rule.fromSnapshot
    ? await deriveChanges(job, snapshot, given, (state?.snapshots ?? 0) + 1)
    : given;
  const upgraded = snapshot && state && (await withUntracked(job, snapshot, state));
  const unordered = layoutOf(changes.rule, changes.fitting, snapshot, upgraded);
  const events = await loadEvents(job, changes, unordered.shape, kept);
  const { rejected, ...eventFacts } = await survey(job, unordered.shape, events);
  if (eventFacts.hasTruncates && unordered.shape.tracked) {
    throw unsupported('A truncate event with SCD type 2', { hint: 'Leave such events out with WHERE.' });
  }

  job.progress('Finding the stored rows');
  const { shape, facts, ...held } = await findHeld(job, snapshot, unordered, events, eventFacts);
  const layout = { ...unordered, shape };
  const inputs: Inputs = {
    ...held,
    ...(changes.rule.overridesEdits && {
      memory: `(SELECT * REPLACE (NULL::BIT AS edited) FROM ${held.memory})`,
    }),
    events: `(${events.usable})`,
    facts: { ...eventFacts, ...facts, hasBatches: changes.batch !== undefined, isExplained: kept === 'all' },
  };
  const moved = eventFacts.hasPlaceholders ? events.moved : undefined;
  const filled = moved ? await fillKeyChanges(job, snapshot, layout, inputs, moved) : inputs.events;

  job.progress('Choosing winners');
  const resolution = await resolve(job.duck, shape, { ...inputs, events: filled });
  return { ...resolution, layout, events, rejected, tableEdits: asTableRows(layout, resolution.edits) };
}

type EventFacts = Record<'hasDeletes' | 'hasTruncates' | 'hasPlaceholders' | 'hasSharedKeys', boolean>;

async function survey(job: Job, shape: Shape, events: LoadedEvents) {
  const any = (test: string) => `count(CASE WHEN problem IS NULL AND (${test}) THEN 1 END) > 0`;
  const { problems, ...facts } = await job.duck.row<EventFacts & { problems: bigint }>(`
    SELECT count(problem) AS problems, ${any(`kind = 'delete'`)} AS hasDeletes, ${any(`kind = 'truncate'`)} AS hasTruncates,
      ${any('unchanged IS NOT NULL')} AS hasPlaceholders,
      count(DISTINCT hash(batch, ${keyList(shape)})) < count(*) AS hasSharedKeys
    FROM (${events.all})`);
  const first = problems > 0n ? await firstRejected(job, events) : undefined;
  return { ...facts, rejected: first && { ...first, count: Number(problems) } };
}

/** What the table holds for the events' keys, and the shape that orders its sequences and theirs. */
async function findHeld(
  job: Job,
  snapshot: Snapshot | undefined,
  layout: Layout,
  { usable, table }: LoadedEvents,
  facts: EventFacts,
) {
  const { duck } = job;
  const events = `(${usable})`;
  const keys = facts.hasTruncates ? undefined : `SELECT ${keyList(layout.shape)} FROM ${events}`;
  const { memory, hasMemory, hasRowMemory } = await findMemory(job, snapshot, layout, keys);
  const truncate = await readTruncate(job, snapshot, layout).then((sql) => sql && `(${sql})`);
  const findRows = async (whole: boolean) => {
    const sql = `SELECT * ${whole ? '' : 'EXCLUDE (row)'} FROM (${await storedRows(job, snapshot, layout, { keys, areFew: hasFewRows(table), whole })})`;
    return snapshot ? duck.table(sql) : { name: `(${sql})`, count: 0 };
  };

  const { tracked, ignoreNulls, absent } = layout.shape;
  const needsRows =
    tracked !== undefined || ignoreNulls || absent.length > 0 || facts.hasPlaceholders || hasRowMemory;
  const found = await findRows(needsRows);
  const shape = await inOrder(job, layout.shape, [
    events,
    found.name,
    memory,
    ...(truncate ? [truncate] : []),
  ]);
  if (found.count > 0) await requireSingleRows(job, shape, found.name);
  const hasTies = !tracked && found.count > 0 && (await anyTies(job, shape, events, found.name));
  const stored = hasTies && !needsRows ? await findRows(true) : found;
  return {
    shape,
    stored: stored.name,
    memory,
    truncate,
    facts: { hasRows: needsRows || hasTies, hasTies, hasMemory, hasRowMemory },
  };
}

async function findMemory(job: Job, snapshot: Snapshot | undefined, layout: Layout, keys?: string) {
  const sql = await readMemory(job, snapshot, layout, keys);
  const { name, count } =
    layout.state.memory.length > 0 ? await job.duck.table(sql) : { name: `(${sql})`, count: 0 };
  const rowEntries =
    count > 0 ? await job.duck.rows(`SELECT 1 FROM ${name} WHERE kind = ${MEMORY.row} LIMIT 1`) : [];
  return { memory: name, hasMemory: count > 0, hasRowMemory: rowEntries.length > 0 };
}

async function requireSingleRows(job: Job, shape: Shape, stored: string): Promise<void> {
  const identity = shape.tracked ? keyAndSequence(shape) : keyList(shape);
  const [repeated] = await job.duck.rows<{ key: string }>(
    `SELECT ${shownKey(keyOf(shape), shape.key)} AS key FROM ${stored} GROUP BY ${identity} HAVING count(*) > 1 LIMIT 1`,
  );
  if (!repeated) return;
  throw new HeadpondError('bad-data', `The table has more than one row for ${repeated.key}.`, {
    hint: 'A rule needs one row per key, across all partitions. Delete the extra rows first.',
  });
}

async function anyTies(job: Job, shape: Shape, events: string, stored: string): Promise<boolean> {
  const ties = await job.duck.rows(
    `SELECT 1 FROM ${stored} s SEMI JOIN ${events} e ON ${sameKey(shape, 's', 'e')} AND ${sameSequence(shape, 's', 'e')} LIMIT 1`,
  );
  return ties.length > 0;
}

function asTableRows({ schema, shape }: Layout, edits: string): string {
  const valueOf = (column: Field) => {
    const keyPart = shape.key.findIndex(({ name }) => sameName(name, column.name));
    if (keyPart >= 0) return `e.k${keyPart}`;
    if (findField(shape.columns, column.name)) return fieldOf('e.row', column.name);
    return packSequence(column, sameName(column.name, END_AT) ? endOf(shape, 'e') : sequenceOf(shape, 'e'));
  };
  const columns = schema.map((f) => `CAST(${valueOf(f)} AS ${duckType(f.type)}) AS ${ident(f.name)}`);
  return `SELECT ${columns.join(', ')}, e.action AS ${ACTION}, e.address AS ${ADDRESS} FROM (${edits}) e`;
}
