import { findField } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { materialized, type Relation } from '../../duck/relation.ts';
import { duckType } from '../../duck/types.ts';
import type { TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { diffRows } from '../../table/diff.ts';
import { keyColumns } from './source-rows.ts';

/** A copy of a table's rows, which later writes leave alone. */
export async function copyOfRows(job: Job, { format, location }: TableRef): Promise<Relation> {
  const snapshot = await format.open(job, location);
  const { schema } = snapshot;
  const sql = `SELECT ${columnList(schema)} FROM (${(await snapshot.scan(job)).sql})`;
  return materialized(job.duck, { sql, schema });
}

/** Those of the `wanted` columns that the rows have, in the wanted types. A value that does not fit becomes null. */
export function castTo({ sql, schema: own }: Relation, wanted: Schema): Relation {
  const schema = wanted.filter(({ name }) => findField(own, name));
  const columns = schema.map(
    ({ name, type }) => `TRY_CAST(${ident(name)} AS ${duckType(type)}) AS ${ident(name)}`,
  );
  return { sql: `SELECT ${columns.join(', ')} FROM (${sql})`, schema };
}

export function sameKey(key: Schema, a: string, b: string): string {
  const theirs = keyColumns(key, b);
  return keyColumns(key, a)
    .map((part, i) => `${part} IS NOT DISTINCT FROM ${theirs[i]}`)
    .join(' AND ');
}

/** A select list that gives a table's key under the names of `keyColumns`. */
export function asKey(key: Schema, alias?: string): string {
  return key
    .map(({ name }, i) => `${alias ? `${alias}.` : ''}${ident(name)} AS ${keyColumns(key)[i]}`)
    .join(', ');
}

/** SQL for each key whose rows differ, with a `verdict`: whether it has gained rows, lost them, or has others. */
export function keyChanges(before: Relation, after: Relation, key: Schema): string {
  const names = key.map(({ name }) => name);
  return `
    SELECT ${asKey(key, '_hp_either')}, CASE WHEN bool_and(change = 'insert') THEN 'inserted'
      WHEN bool_and(change = 'delete') THEN 'deleted' ELSE 'updated' END AS verdict
    FROM (SELECT change, coalesce(after, before) AS _hp_either FROM (${diffRows(before, after, after.schema, names).sql}))
    GROUP BY ALL`;
}
