import { asHeadpondError, type HeadpondError } from '../../../core/errors.ts';
import { findField, requireField } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import { columnList, ident, text } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { asText } from '../../../results/as-text.ts';
import type { Rows } from '../../../workspace/context.ts';
import type { Row } from '../../notebook/pipe-table.ts';
import type { History } from './histories.ts';
import { assembled, type Leaf } from './leaves.ts';
import type { KeyPart } from './meaning.ts';
import { keyOfNumber, numberOfKey } from './numbering.ts';
import type { Plan } from './plan.ts';
import { scratchTables } from './scratch.ts';
import type { Shape } from './shapes.ts';
import type { Subject } from './subject.ts';

/** One delivery of one history. */
export interface Trial {
  readonly history: History;
  readonly shape: Shape;
}

/** A trial's rows after each of its batches. Equal rows are the same object, and come in the same order. */
export type States = readonly (readonly Row[])[];

export interface Run {
  readonly trials: readonly Trial[];
  /** The parts of the key that hold each trial's number. Empty for a lone trial that keeps its own key. */
  readonly parts: readonly KeyPart[];
  /** The judged table's, which a job may have added to. */
  readonly schema: Schema;
  readonly batches: readonly Rows[];
  /** The judged table after each batch that succeeded, as working tables. */
  readonly tables: readonly string[];
  /** What stopped the job, in the batch after those. */
  readonly error?: HeadpondError;
}

/** These say nothing about the job. */
const NOT_THE_JOBS = ['cancelled', 'internal', 'storage', 'limit', 'corrupt'];
/** More than there are events, so that a trial's number and an event's fit in one number. */
const EVENT_IDS = 2 ** 20;

/** Delivers the trials side by side to new scratch tables: every first batch together, then every second. */
export async function runTrials(
  subject: Subject,
  plan: Plan,
  trials: readonly Trial[],
  parts: readonly KeyPart[] = [],
): Promise<Run> {
  const { job } = subject.context;
  const scratch = await scratchTables(subject);
  const rounds = trials.reduce((most, { shape }) => Math.max(most, shape.batches.length), 1);
  const run = {
    trials,
    parts,
    schema: subject.judged.definition.schema,
    batches: [] as Rows[],
    tables: [] as string[],
  };
  let delivered = 0;
  for (let round = 0; round < rounds; round++) {
    const arrivals: number[] = [];
    for (const [i, { history, shape }] of trials.entries())
      for (const place of shape.batches[round] ?? [])
        arrivals.push((i + 1) * EVENT_IDS + (history.events[place]?.id ?? 0));
    const batch = await batchOf(subject, plan, arrivals, parts, { _batch: round + 1, _position: delivered });
    delivered += arrivals.length;
    run.batches.push(batch);
    try {
      await scratch.apply(batch);
    } catch (thrown) {
      const error = asHeadpondError(thrown);
      if (NOT_THE_JOBS.includes(error.code)) throw error;
      return { ...run, error };
    }
    const snapshot = await scratch.judged.format.open(job, scratch.judged.location);
    run.schema = snapshot.schema;
    const { sql } = await snapshot.scan(job);
    run.tables.push((await job.duck.table(`SELECT ${columnList(run.schema) || 'NULL'} FROM (${sql})`)).name);
  }
  return run;
}

/** How many rows the judged table has after a run's last batch. */
export async function rowsLeft({ context }: Subject, { tables }: Run): Promise<number> {
  const table = tables.at(-1);
  return table ? context.job.duck.count(`FROM ${table}`) : 0;
}

async function batchOf(
  { context, rows: { schema, hidden } }: Subject,
  { events, meaning }: Plan,
  arrivals: readonly number[],
  parts: readonly KeyPart[],
  start: { readonly _batch: number; readonly _position: number },
): Promise<Rows> {
  const valueOf = (leaf: Leaf) => {
    if (parts.some(({ leaves }) => leaves.includes(leaf)))
      return keyOfNumber(`(arrival // ${EVENT_IDS})`, leaf.type);
    if (!meaning.arrival.includes(leaf)) return leaf.column;
    return `CAST(${leaf.name === '_batch' ? start._batch : `${start._position} + place`} AS ${duckType(leaf.type)})`;
  };
  const { name } = await context.job.duck.table(`
    SELECT ${assembled(schema, meaning.lineage.leaves, valueOf)}
    FROM (SELECT arrival, row_number() OVER () AS place FROM (
      SELECT unnest(from_json(list, '["BIGINT"]')) AS arrival FROM (VALUES (${text(JSON.stringify(arrivals))})) v(list)))
    JOIN ${events} ON id = arrival % ${EVENT_IDS} ORDER BY place`);
  return { sql: `SELECT * FROM ${name}`, schema, hidden };
}

/** Reads the rows of runs, so that rows with the same values are the same object. */
export class RowReader {
  readonly columns: Schema;
  readonly #subject: Subject;
  readonly #known = new Map<string, Row>();
  readonly #order = new Map<Row, number>();

  readonly #masked: Schema;

  /** Of the `masked` columns, it reads only whether they are null. */
  constructor(subject: Subject, columns: Schema, masked: Schema = []) {
    this.#masked = masked;
    this.#subject = subject;
    this.columns = columns;
  }

  /** The states of the first `count` trials. */
  async states({ trials, parts: [part], schema, tables }: Run, count = trials.length): Promise<States[]> {
    const { duck } = this.#subject.context.job;
    const found = trials
      .slice(0, count)
      .map(({ shape }) => shape.batches.slice(0, tables.length).map((): Row[] => []));
    if (schema.length === 0) return found;
    const key = part && requireField(schema, part.column);
    const number = key ? numberOfKey(ident(key.name), key.type) : '1';
    const present = this.columns.filter(({ name }) => findField(schema, name));
    const texts = this.columns.map((column) => {
      if (!present.includes(column)) return 'NULL';
      const name = ident(column.name);
      return this.#masked.includes(column)
        ? `CASE WHEN ${name} IS NOT NULL THEN '…' END`
        : asText(name, column.type, 'shown');
    });
    const rounds = tables.map((table, round) => `SELECT ${round} AS _hp_round, * FROM ${table}`);
    if (rounds.length === 0) return found;
    // Thousands of trials end in a few different rows, so only those are turned into text.
    const groups = await duck.rows<{ row: Row; places: string }>(`
      SELECT CAST([${texts.join(', ')}] AS VARCHAR[]) AS row, _hp_places AS places FROM (
        SELECT ${present.map(({ name }) => `${ident(name)}, `).join('')}
          string_agg(CAST((${number} - 1) * ${tables.length} + _hp_round AS VARCHAR), ',') AS _hp_places
        FROM (${rounds.join(' UNION ALL BY NAME ')}) WHERE ${number} BETWEEN 1 AND ${found.length} GROUP BY ALL)
      WHERE _hp_places IS NOT NULL`);
    const rows = groups.map(({ row, places }) => ({ row: this.#interned(row), places }));
    rows.sort((a, b) => (this.#order.get(a.row) ?? 0) - (this.#order.get(b.row) ?? 0));
    for (const { row, places } of rows) {
      for (const place of JSON.parse(`[${places}]`) as number[])
        found[Math.floor(place / tables.length)]?.[place % tables.length]?.push(row);
    }
    return found;
  }

  #interned(row: Row): Row {
    const id = JSON.stringify(row);
    const known = this.#known.get(id);
    if (known) return known;
    this.#known.set(id, row);
    this.#order.set(row, this.#order.size);
    return row;
  }
}
