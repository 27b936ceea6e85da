import { findField, requireField } from '../../core/schema.ts';
import { type Field, type Schema, structOf } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { duckType, typedNull } from '../../duck/types.ts';
import { keyList, keyOf, sequenceOf, type Shape } from '../../merge/shape.ts';
import { ADDRESS } from '../change-set.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import { packRow } from './events.ts';
import { END_AT, fitted, type Fitting, type Layout, SEQUENCE, START_AT, unpackSequence } from './layout.ts';
import { checkSequences, UnorderedText } from './sequence-checks.ts';

export interface StoredQuery {
  /** SQL with the wanted keys as `k0, k1…`. Without it, every row. */
  readonly keys?: string;
  /** Whether they come from a working table that `hasFewRows`. */
  readonly areFew?: boolean;
  /** Whether to read `row`, which is otherwise null. Most writes need only keys and sequences, which is far less to read. */
  readonly whole: boolean;
}

/** A table's rows as `Inputs.stored`. */
export async function storedRows(
  job: Job,
  snapshot: Snapshot | undefined,
  layout: Layout,
  { keys, areFew, whole }: StoredQuery,
): Promise<string> {
  const { shape } = layout;
  const columns = resolverColumns(layout, snapshot?.schema ?? [], whole);
  if (!snapshot) return `SELECT ${columns}, NULL AS address WHERE false`;
  const named = shape.key.map(({ name }, i) => `k${i} AS ${ident(name)}`).join(', ');
  const prunable = keys && shape.key.every(({ name }) => findField(snapshot.schema, name));
  const scan = await snapshot.scan(job, {
    addresses: true,
    keys: prunable ? { sql: `SELECT ${named} FROM (${keys})`, schema: shape.key, isFew: areFew } : undefined,
  });
  const rows = `(SELECT ${columns}, ${ADDRESS} AS address FROM (${scan.sql}))`;
  return keys
    ? `FROM ${rows} SEMI JOIN (${keys}) USING (${keyList(shape)})`
    : `FROM ${rows} WHERE ${keyOf(shape).join(' IS NOT NULL AND ')} IS NOT NULL`;
}

/** For a statement that is no rule. It may replace the table's schema with any other. */
const CASTING: Pick<Fitting, 'convert'> = {
  convert: (sql, _, to) => `TRY_CAST(${sql} AS ${duckType(to.type)})`,
};

/** A select list that gives the key, the sequence, any end and `row`, from rows with the columns `from`. */
export function resolverColumns(layout: Layout, from: Schema, whole: boolean): string {
  const { shape, home, regenerated, fitting = CASTING } = layout;
  const value = (to: Field) => fitted(fitting, from, to);
  const parts = (name: string) => {
    const column = requireField(layout.schema, name);
    return unpackSequence(column, value(column), shape.sequence.length);
  };
  const sequence =
    home === 'columns' ? shape.sequence.map(value) : parts(home === 'history' ? START_AT : SEQUENCE);
  const row = packRow(shape.columns, (to) => (regenerated.includes(to) ? typedNull(to.type) : value(to)));
  const as = (prefix: string, values: string[]) => values.map((sql, i) => `${sql} AS ${prefix}${i}`);
  return [
    ...as('k', shape.key.map(value)),
    ...as('s', sequence),
    ...as('e', home === 'history' ? parts(END_AT) : []),
    `${whole ? row : typedNull(structOf(shape.columns))} AS row`,
  ].join(', ');
}

/** The shape with the order of any text in these tables' sequences worked out. It stops where that is not certain. */
export async function inOrder(job: Job, shape: Shape, tables: readonly string[]): Promise<Shape> {
  const sequences = tables.map((table) => `SELECT ${sequenceOf(shape).join(', ')} FROM ${table}`);
  return { ...shape, sequence: await checkSequences(job, shape.sequence, sequences.join(' UNION ALL ')) };
}

/** The same for a statement that is no rule, and so must not stop: such text is stored in the order of its letters. */
export async function inStoredOrder(job: Job, shape: Shape, tables: readonly string[]): Promise<Shape> {
  try {
    return await inOrder(job, shape, tables);
  } catch (error) {
    if (error instanceof UnorderedText) return shape;
    throw error;
  }
}
