import { sum } from '../../../core/collections.ts';
import { findField, hasName, sameName } from '../../../core/schema.ts';
import { field, STRING } from '../../../core/types.ts';
import { count } from '../../../core/words.ts';
import { columnList } from '../../../duck/quote.ts';
import { textRows } from '../../../results/text.ts';
import { typeText } from '../../../sql/metadata.ts';
import { lastName, partsOf } from '../../../sql/syntax/walk.ts';
import type { Row } from '../../notebook/pipe-table.ts';
import type { JobExample, JobFinding, JobFindingKind } from '../job-report.ts';
import { listed } from '../words.ts';
import { type Baseline, isReference } from './baseline.ts';
import type { Fault } from './faults.ts';
import type { Twist } from './histories.ts';
import { keySql } from './meaning.ts';
import type { Plan } from './plan.ts';
import { RowReader, type Run } from './run.ts';
import type { Subject } from './subject.ts';

/* A fault in plain words, with its example. */

const HEADLINES: Partial<Record<JobFindingKind, string>> = {
  'unapplied-delete': 'is never deleted',
  'null-ordering': 'has an event that cannot be ordered',
  'duplicate-key': 'ends up as more than one row',
  'revived-row': 'comes back after it was deleted',
  'stale-overwrite': 'loses its newest row to an older event',
  'lost-change': 'misses its newest change',
  'not-repeatable': 'changes when an event is delivered again',
  tie: 'has a tie, which the order of arrival decides',
  'order-dependent': 'depends on how its events are delivered',
};

const MOST_COLUMNS = 4;
const MOST_EVENTS_TOLD = 6;

export async function findingOf(
  subject: Subject,
  plan: Plan,
  baseline: Baseline | undefined,
  fault: Fault,
): Promise<JobFinding> {
  const { kind, run, trial, error } = fault;
  const failure = error?.message.replace(/\S*[/\\][\da-f-]{36}\b/g, subject.judged.name.parts.join('.'));
  if (!run) {
    return {
      kind,
      key: null,
      headline: kind === 'job-fails' ? 'The job fails.' : `A key ${HEADLINES[kind]}.`,
      detail:
        `It happened among thousands of other keys, and not when the same ${count(trial.shape.size, 'event')} ran alone. So the job lets one key affect another, treats some keys differently, or picks a row at random. ${failure ?? ''}`.trim(),
    };
  }
  const keys = await keysOf(subject, plan, run);
  const key = keys[run.trials.indexOf(trial)] ?? [];
  const nameOf = (parts: Row) =>
    plan.meaning.key.map(({ column }, i) => `${column} ${parts[i] ?? 'null'}`).join(', ');
  const example = await exampleOf(subject, plan, baseline, fault, run, keys, failure);
  const story = await storyOf(subject, plan, run, keys.map(nameOf));
  const name = nameOf(key).replace(/^[a-z](?=[a-z]{2,} )/, (first) => first.toUpperCase());
  const headline =
    kind === 'job-fails'
      ? 'The job fails.'
      : kind === 'null-key'
        ? 'An event has no key.'
        : `${name} ${HEADLINES[kind]}.`;
  const ending = failure
    ? `The job then stops: ${failure}`
    : endingOf(subject, plan, baseline, fault, example);
  return {
    kind,
    key: kind === 'null-key' ? null : key.map((part) => part ?? 'null'),
    headline,
    detail: `${story} ${ending}`,
    example,
  };
}

/** Each trial's key, as the job saw it. */
async function keysOf({ context }: Subject, { meaning }: Plan, { trials, batches }: Run): Promise<Row[]> {
  const keys: Row[] = [];
  for (const [i, { shape }] of trials.entries()) {
    const round = shape.batches.findIndex(({ length }) => length > 0);
    const before = sum(trials.slice(0, i), (other) => other.shape.batches[round]?.length);
    const sql = `SELECT ${meaning.key.map((part, at) => `${keySql(part)} AS k${at}`).join(', ')}
      FROM (${batches[round]?.sql ?? batches[0]?.sql}) LIMIT 1 OFFSET ${before}`;
    const [key = []] = await textRows(context.job.duck, {
      sql,
      schema: meaning.key.map((_, at) => field(`k${at}`, STRING)),
    });
    keys.push(key);
  }
  return keys;
}

async function exampleOf(
  subject: Subject,
  { meaning }: Plan,
  baseline: Baseline | undefined,
  { expected, trial }: Fault,
  run: Run,
  keys: readonly Row[],
  error: string | undefined,
): Promise<JobExample> {
  const { duck } = subject.context.job;
  const mentioned = partsOf(subject.body, 'column').flatMap(({ parts }) => parts);
  const isShown = (name: string) =>
    !subject.rows.hidden?.includes(name) ||
    (!meaning.arrival.some(({ text }) => text === name) && hasName([...mentioned, '_op'], name));
  const schema = subject.rows.schema.filter(({ name }) => isShown(name));
  const batches: Row[][] = [];
  for (const { sql } of run.batches)
    batches.push(await textRows(duck, { sql: `SELECT ${columnList(schema)} FROM (${sql})`, schema }));

  const keyPlace = (name: string) => meaning.key.findIndex(({ column }) => sameName(column, name));
  const columns = run.schema.filter(
    ({ name }) => !baseline || findField(baseline.columns, name) || keyPlace(name) >= 0,
  );
  const [after = []] = await new RowReader(subject, columns).states({
    ...run,
    parts: [],
    trials: [{ ...trial, shape: { batches: run.tables.map(() => []), size: 0 } }],
  });
  const rowsOf = (rows: readonly Row[], key: Row = []) =>
    rows.map((row) =>
      columns.map(({ name }) => {
        const place = baseline?.columns.findIndex((column) => column.name === name) ?? -1;
        return (place < 0 ? key[keyPlace(name)] : row[place]) ?? null;
      }),
    );
  const others = run.trials.flatMap((other, i) =>
    other === trial ? [] : rowsOf(baseline?.inOrder(other.history) ?? [], keys[i]),
  );
  return {
    events: { columns: schema.map(({ name, type }) => ({ name, type: typeText(type) })), batches },
    columns: columns.map(({ name }) => name),
    after,
    expected: expected && [...rowsOf(expected, keys[run.trials.indexOf(trial)]), ...others],
    ...(error && { error }),
  };
}

/** "Batch 1 has a delete (ts 2). Batch 2 has an insert (ts 1)." */
async function storyOf(
  { context }: Subject,
  plan: Plan,
  { trials, batches }: Run,
  names: readonly string[],
): Promise<string> {
  const { clocks, places, payload, nullable, branches } = plan.roles;
  const size = sum(trials, ({ shape }) => shape.size);
  if (size > MOST_EVENTS_TOLD)
    return `Its ${size} events arrive in ${count(batches.length, 'batch', 'batches')}.`;
  const telling: Partial<Record<Twist | 'none', typeof clocks>> = {
    none: clocks.length === 0 ? payload.slice(0, 1) : [],
    move: places,
    return: payload.slice(0, 1),
    blank: nullable.slice(0, 1),
    branch: branches.map(({ leaf }) => leaf),
  };
  const history = trials[0]?.history;
  const extra = history?.isUsers ? [...places, ...payload.slice(0, 1)] : telling[history?.twist ?? 'none'];
  const leaves = [...new Set([...clocks, ...(extra ?? [])])].slice(0, MOST_COLUMNS);
  const ids = trials.flatMap((trial) => trial.history.events.map(({ id }) => id));
  const rows = await textRows(context.job.duck, {
    sql: `SELECT ${['id', ...leaves.map(({ column }) => column)].join(', ')} FROM ${plan.events} WHERE id IN (${ids.join(', ')})`,
    schema: [field('id', { kind: 'long' }), ...leaves.map(({ column, type }) => field(column, type))],
  });

  const seen = new Set<string>();
  const sentences = batches.map((_, round) => {
    const told = trials.flatMap(({ history: { events }, shape }, i) =>
      (shape.batches[round] ?? []).map((place) => {
        const { id, operation = 'other' } = events[place] ?? {};
        const noun = operation === 'other' ? 'event' : operation;
        const whose = trials.length > 1 ? ` for ${names[i]}` : '';
        if (seen.has(`${i} ${place}`))
          return `the ${events.filter((event) => event.operation === operation).length > 1 ? `${place + 1 < events.length ? 'older' : 'newest'} ` : ''}${noun}${whose} again`;
        seen.add(`${i} ${place}`);
        const values = rows.find(([found]) => found === String(id))?.slice(1) ?? [];
        const details = leaves.map(({ text }, at) => `${text} ${values[at] ?? 'null'}`).join(', ');
        return `${noun === 'delete' ? 'a' : 'an'} ${noun}${whose}${details && ` (${details})`}`;
      }),
    );
    return `Batch ${round + 1} has ${listed(told)}.`;
  });
  return sentences.join(' ');
}

function endingOf(
  subject: Subject,
  plan: Plan,
  baseline: Baseline | undefined,
  fault: Fault,
  example: JobExample,
): string {
  const { kind, trial, run } = fault;
  const { columns, expected } = example;
  const { marker } = baseline ?? {};
  const rows = example.after.at(-1) ?? [];
  const isKey = (i: number) => plan.meaning.key.some(({ column }) => sameName(column, columns[i] ?? ''));
  const isPair = (run?.trials.length ?? 0) > 1;
  const differs = (i: number) => new Set([...rows, ...(expected ?? [])].map((row) => row[i])).size > 1;
  const weight = (i: number) =>
    isKey(i) ? (isPair ? 3 : 0) : differs(i) || columns[i] === marker?.name ? 2 : 1;
  const shown = [...columns.keys()]
    .filter(weight)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, MOST_COLUMNS)
    .sort((a, b) => a - b);
  const told = (some: readonly Row[]) => {
    const each = some
      .slice(0, 3)
      .map((row) => `(${shown.map((i) => `${columns[i]} ${row[i] ?? 'null'}`).join(', ')})`);
    return some.length === 0
      ? 'no row'
      : `${some.length === 1 ? 'the row' : count(some.length, 'row')}${some.length === 1 ? '' : ','} ${listed(each)}`;
  };
  const left = `The job leaves ${told(rows)}`;
  if (kind === 'null-key') return `${left}, since a null key matches nothing.`;
  if (kind === 'unapplied-delete')
    return `${left}, and nothing in ${lastName(subject.judged.name)} marks it as deleted.`;
  if (trial.shape.size === 1 && !isPair && kind === 'lost-change')
    return `${left}, starting from an empty table. If it means to skip such an event, give the check one that it keeps.`;
  if (!isReference(trial) && kind !== 'duplicate-key' && !expected)
    return `${left}. Delivered in another way, the same events leave something else.`;
  if (!expected) return `${left}.`;
  const right = expected.length === 0 && marker ? 'no live row' : told(expected);
  return isReference(trial) || plan.meaning.statesOrder
    ? `${left}, and should leave ${right}.`
    : `${left}. Delivered once each and in order, the same events leave ${right}.`;
}
