import { isDeepStrictEqual } from 'node:util';
import { asHeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { isNested, type Schema } from '../core/types.ts';
import type { Duck } from '../duck/duck.ts';
import { columnList, ident } from '../duck/quote.ts';
import type { Relation } from '../duck/relation.ts';
import { duckType } from '../duck/types.ts';
import type { Overwrite } from '../table/change-set.ts';
import type { CommitNote, ScanOptions, Snapshot } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import { readSidecar } from '../table/sidecar.ts';
import { comparesExactly } from './skipping.ts';

// A write may commit on top of other writers' commits if they changed nothing that it has read. It is then as if it
// had run after them. Each format checks the files that the write replaces; this checks its rows and the sidecar.

/** The rows that a scan asked for. With neither part, all of them. */
export type Read = Pick<ScanOptions, 'bounds' | 'keys'>;

/** By a job's connection, then by table. A statement may read its source before it opens the table to write. */
const reads = new WeakMap<Duck, Map<string, Read[]>>();

export function readsOf({ duck }: Job, location: string): readonly Read[] {
  return reads.get(duck)?.get(location) ?? [];
}

export async function noteRead(job: Job, location: string, { bounds, keys }: Read = {}): Promise<void> {
  // Many keys are copied, because a large batch frees its working tables before it commits.
  const copy = ({ sql, schema }: Relation) =>
    job.duck.table(`SELECT ${columnList(schema) || 'NULL'} FROM (${sql})`);
  const read = {
    bounds,
    keys: keys && !keys.isFew ? { ...keys, sql: `FROM ${(await copy(keys)).name}` } : keys,
  };
  const byTable = reads.get(job.duck) ?? new Map<string, Read[]>();
  reads.set(job.duck, byTable.set(location, [...readsOf(job, location), read]));
}

/** An overwrite depends on every row that it would remove, though it scans none. */
export function overwrittenRows(
  schema: Schema,
  overwrite: Exclude<Overwrite, { scope: 'written-partitions' }>,
): Read {
  const values = overwrite.scope === 'partitions' ? Object.entries(overwrite.values) : [];
  return {
    bounds: values.flatMap(([column, constant]) => {
      const type = findField(schema, column)?.type;
      return type ? { column, operator: 'in', values: [`CAST(${constant} AS ${duckType(type)})`] } : [];
    }),
  };
}

/** Whether any read would have found one of the `changed` rows. Rows that upkeep has since removed count as found. */
export async function readsAny(
  job: Job,
  wanted: readonly Read[],
  changed: () => Promise<Relation>,
): Promise<boolean> {
  if (wanted.length === 0) return false;
  try {
    const rows = await changed();
    for (const read of wanted) {
      if ((await job.duck.rows(`SELECT 1 FROM (${matching(rows, read)}) LIMIT 1`)).length > 0) return true;
    }
    return false;
  } catch (error) {
    if (['storage', 'corrupt', 'not-found'].includes(asHeadpondError(error).code)) return true;
    throw error;
  }
}

/** A test that cannot be made exactly is left out, so this errs towards more rows. */
function matching({ sql, schema }: Relation, { bounds = [], keys }: Read): string {
  const columns = schema.filter(({ type }) => !isNested(type));
  const within = bounds.flatMap(({ column, operator, values }) => {
    if (!findField(columns, column)) return [];
    const value = `r.${ident(column)}`;
    return `(${value} IS NULL OR ${value} ${operator} (${values.join(', ') || 'NULL'}))`;
  });
  const same = (keys?.schema ?? []).flatMap((key) => {
    const [column, name] = [findField(columns, key.name), ident(key.name)];
    return column && comparesExactly(key, column) ? `r.${name} IS NOT DISTINCT FROM k.${name}` : [];
  });
  const join = keys && same.length > 0 ? `SEMI JOIN (${keys.sql}) k ON ${same.join(' AND ')}` : '';
  return `FROM (${sql}) r ${join} WHERE ${within.join(' AND ') || 'true'}`;
}

type HasSidecar = Pick<Snapshot, 'location' | 'sidecarFolder' | 'sidecarId'>;

/** Whether the sidecar or commit metadata that a write has read, or will store, may be out of date in `after`. */
export async function sidecarOverlaps(
  job: Job,
  before: HasSidecar,
  after: HasSidecar,
  { sidecarId, metadata = {} }: CommitNote,
): Promise<boolean> {
  // Without a sidecar, the metadata is a position that any other commit may have moved.
  if (sidecarId === undefined && Object.keys(metadata).length > 0) return true;
  if ((await before.sidecarId(job)) === (await after.sidecarId(job))) return false;
  if (sidecarId !== undefined) return true;
  if (readsOf(job, before.location).length === 0) return false;
  try {
    return !isDeepStrictEqual((await readSidecar(job, before)).rule, (await readSidecar(job, after)).rule);
  } catch (error) {
    if (asHeadpondError(error).code === 'corrupt') return true;
    throw error;
  }
}
