import { requireField } from '../../core/schema.ts';
import { arrayOf, field, STRING } from '../../core/types.ts';
import { ident, text } from '../../duck/quote.ts';
import { emptyRelation, type Relation } from '../../duck/relation.ts';
import { fieldOf } from '../../table/apply/events.ts';
import { diffSnapshots, rowKey } from '../../table/diff.ts';
import type { TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';

export interface DiffRequest {
  /** Without one, the empty table. */
  readonly from?: string;
  readonly to: string;
  /** In place of the table's own key. */
  readonly key?: readonly string[];
}

/**
 * The rows that differ between two commits, flat, so that they page and export like any result: `_change`,
 * the `_changed` columns of an update, each column's value, and then each column's `_before_…` for updates.
 */
export async function diffCommits(
  job: Job,
  { format, location }: TableRef,
  request: DiffRequest,
): Promise<Relation> {
  const from =
    request.from === undefined ? undefined : await format.open(job, location, { version: request.from });
  const to = await format.open(job, location, { version: request.to });
  const { schema } = to;
  const key = (request.key ?? (await rowKey(job, to))).map((name) => requireField(schema, name).name);
  const lead = [field('_change', STRING), field('_changed', arrayOf(STRING))];
  if (schema.length === 0) return emptyRelation(lead);

  const [before, after] = [
    (name: string) => fieldOf('d.before', name),
    (name: string) => fieldOf('d.after', name),
  ];
  const now = (name: string) => `CASE WHEN d.change = 'delete' THEN ${before(name)} ELSE ${after(name)} END`;
  const changed = schema.map(
    ({ name }) =>
      `CASE WHEN d.change = 'update' AND ${before(name)} IS DISTINCT FROM ${after(name)} THEN ${text(name)} END`,
  );
  const columns = [...lead, ...schema, ...schema.map(({ name, type }) => field(`_before_${name}`, type))];
  const values = [
    'd.change',
    `list_filter([${changed.join(', ')}], lambda name: name IS NOT NULL)`,
    ...schema.map(({ name }) => now(name)),
    ...schema.map(({ name }) => `CASE WHEN d.change = 'update' THEN ${before(name)} END`),
  ];
  const order = key.length > 0 ? key : schema.map(({ name }) => name);
  return {
    sql: `SELECT ${columns.map(({ name }, i) => `${values[i]} AS ${ident(name)}`).join(', ')}
      FROM (${(await diffSnapshots(job, from, to, key)).sql}) d ORDER BY ${order.map(now).join(', ')}, d.change`,
    schema: columns,
  };
}
