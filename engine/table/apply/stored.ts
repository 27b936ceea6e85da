import { findField, requireField } from '../../core/schema.ts';
import type { Field } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { ADDRESS } from '../change-set.ts';
import type { Snapshot } from '../format.ts';
import type { Job } from '../job.ts';
import { packRow } from './events.ts';
import { END_AT, fitted, type Fitting, type Layout, SEQUENCE, START_AT, unpackSequence } from './layout.ts';

export interface StoredQuery {
  /** SQL with the wanted keys as `k0, k1…`. Without it, every row. */
  readonly keys?: string;
  /** Whether to read `row`. Most writes need only keys and sequences, which is far less to read. */
  readonly whole: boolean;
}

/** A table's rows as `Candidates.stored`. */
export async function storedRows(
  job: Job,
  snapshot: Snapshot | undefined,
  layout: Layout,
  fitting: Fitting,
  { keys, whole }: StoredQuery,
): Promise<string> {
  const { shape } = layout;
  const storedSchema = snapshot?.schema ?? [];
  const value = (to: Field) => fitted(fitting, storedSchema, to);
  const parts = (name: string) => {
    const column = requireField(layout.schema, name);
    return unpackSequence(column, value(column), shape.sequence.length);
  };
  const sequence =
    layout.home === 'columns'
      ? shape.sequence.map(value)
      : parts(layout.home === 'history' ? START_AT : SEQUENCE);
  const as = (prefix: string, values: string[]) => values.map((sql, i) => `${sql} AS ${prefix}${i}`);
  const columns = [
    ...as('k', shape.key.map(value)),
    ...as('s', sequence),
    ...as('e', layout.home === 'history' ? parts(END_AT) : []),
    ...(whole ? [`${packRow(shape.columns, value)} AS row`] : []),
    `${packRow(layout.rest, value)} AS rest`,
  ].join(', ');

  if (!snapshot) return `SELECT ${columns}, NULL AS address WHERE false`;
  const key = shape.key.map((_, i) => `k${i}`);
  const named = shape.key.map(({ name }, i) => `k${i} AS ${ident(name)}`).join(', ');
  const prunable = keys && shape.key.every(({ name }) => findField(storedSchema, name));
  const scan = await snapshot.scan(job, {
    addresses: true,
    keys: prunable ? { sql: `SELECT ${named} FROM (${keys})`, schema: shape.key } : undefined,
  });
  const rows = `(SELECT ${columns}, ${ADDRESS} AS address FROM (${scan.sql}))`;
  return keys
    ? `FROM ${rows} SEMI JOIN (${keys}) USING (${key.join(', ')})`
    : `FROM ${rows} WHERE ${key.map((part) => `${part} IS NOT NULL`).join(' AND ')}`;
}
