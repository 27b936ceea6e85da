import { HeadpondError } from '../../core/errors.ts';
import { findField, hasName, sameName } from '../../core/schema.ts';
import type { Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import type { Relation } from '../../duck/relation.ts';
import { bestFirst } from '../../merge/rank.ts';
import { textRows } from '../../results/text.ts';
import { START_AT } from '../../table/apply/layout.ts';
import { tombstonesOf } from '../../table/apply/tombstones.ts';
import { rowKey } from '../../table/diff.ts';
import type { Snapshot, TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { readSidecar } from '../../table/sidecar.ts';
import { isKeyPart, keyPart } from './keys.ts';
import { sortKeysOver } from './order.ts';
import type { Texts } from './table.ts';

/** What a table knows of one key. */
export interface StoredKey {
  /** The key's columns. Empty for a table that has no key. */
  readonly key: readonly string[];
  readonly columns: Schema;
  /** Whether a rule fills the table. */
  readonly hasRule: boolean;
  /** One row, or none; several for SCD type 2. */
  readonly rows: readonly Texts[];
  /** The sequence of the delete that keeps older events out. */
  readonly tombstone: string | undefined;
  /** The commits that changed it, newest first. */
  readonly changes: readonly KeyChange[];
  /** False when older commits were not looked at, or can no longer be read. */
  readonly complete: boolean;
}

export interface KeyChange {
  readonly version: string;
  /** Epoch milliseconds. */
  readonly time: number;
  readonly change: 'inserted' | 'updated' | 'deleted';
  /** What an update changed, where the key had one row before and after. */
  readonly edits: readonly { readonly column: string; readonly from: Texts[0]; readonly to: Texts[0] }[];
}

const MOST_COMMITS = 12;
const MOST_ROWS = 50;

/** `row` has values as text, by column. The key's columns are `names`, or else the table's own. */
export async function storedKey(
  job: Job,
  table: TableRef,
  row: Readonly<Record<string, string | null>>,
  names?: readonly string[],
): Promise<StoredKey> {
  const snapshot = await table.format.open(job, table.location);
  const keyNames = names ?? (await rowKey(job, snapshot)).filter((name) => name !== START_AT);
  const given = keyNames.flatMap((name) => {
    const value = Object.entries(row).find(([column]) => sameName(column, name))?.[1];
    return value == null ? [] : [[name, value] as const];
  });
  const unknown = {
    key: keyNames,
    columns: snapshot.schema,
    hasRule: (await readSidecar(job, snapshot)).rule !== undefined,
    rows: [],
    tombstone: undefined,
    changes: [],
    complete: true,
  };
  if (given.length === 0 || given.length < keyNames.length) return unknown;
  const key = new Map(given);
  const rows = await rowsOf(job, snapshot, key);

  const tombstone = await newestTombstone(job, snapshot, key);
  return { ...unknown, rows, tombstone, ...(await changesOf(job, snapshot, key, rows)) };
}

/** SCD type 2 keeps a tombstone for each of a key's deletes. */
async function newestTombstone(job: Job, snapshot: Snapshot, key: ReadonlyMap<string, string>) {
  const { sql, schema } = await tombstonesOf(job, snapshot);
  const sequence = schema.filter(({ name }) => !hasName([...key.keys()], name));
  const own = `FROM (${sql}) WHERE ${matches(schema, key)}`;
  const order = await sortKeysOver(
    job,
    sequence.map((part) => ({ ...part, sql: ident(part.name) })),
    own,
  );
  const [newest] = await textRows(job.duck, {
    sql: `SELECT ${columnList(sequence)} ${own} ORDER BY ${bestFirst({ sequence: order, arrival: '1' })} LIMIT 1`,
    schema: sequence,
  });
  return newest && (newest.length === 1 ? newest.join() : `(${newest.join(', ')})`);
}

async function changesOf(
  job: Job,
  snapshot: Snapshot,
  key: ReadonlyMap<string, string>,
  rows: readonly Texts[],
) {
  const { format, location } = snapshot;
  const history = await format.history(job, location, 4 * MOST_COMMITS);
  const commits = history.filter((commit) => commit.isSnapshot && commit.changesRows);
  const changes: KeyChange[] = [];
  let after = rows;
  for (const [i, { version, time }] of commits.slice(0, MOST_COMMITS).entries()) {
    const earlier = commits[i + 1];
    if (!earlier && history.length === 4 * MOST_COMMITS) return { changes, complete: false };
    let before: readonly Texts[];
    try {
      const state = earlier && (await format.open(job, location, { version: earlier.version }));
      before = state ? await rowsOf(job, state, key, snapshot.schema) : [];
    } catch (error) {
      // Upkeep has removed that commit's files.
      if (error instanceof HeadpondError && error.code !== 'cancelled') return { changes, complete: false };
      throw error;
    }
    if (JSON.stringify(before) !== JSON.stringify(after)) {
      changes.push({
        version,
        time,
        change: before.length === 0 ? 'inserted' : after.length === 0 ? 'deleted' : 'updated',
        edits: editsOf(snapshot.schema, before, after),
      });
    }
    after = before;
  }
  return { changes, complete: commits.length <= MOST_COMMITS };
}

function editsOf(schema: Schema, before: readonly Texts[], after: readonly Texts[]): KeyChange['edits'] {
  const [was, is] = [before[0], after[0]];
  if (before.length !== 1 || after.length !== 1 || !was || !is) return [];
  return schema.flatMap(({ name }, i) =>
    was[i] === is[i] ? [] : { column: name, from: was[i] ?? null, to: is[i] ?? null },
  );
}

/** In the columns of `shownAs`, so that rows from before a change of schema line up. */
async function rowsOf(
  job: Job,
  snapshot: Snapshot,
  key: ReadonlyMap<string, string>,
  shownAs = snapshot.schema,
): Promise<Texts[]> {
  const { schema } = snapshot;
  const columns = [...key].flatMap(([name, value]) => {
    const column = findField(schema, name);
    return column ? [{ column, sql: `${keyPart(column.type, value)} AS ${ident(column.name)}` }] : [];
  });
  if (columns.length < key.size) return [];
  const keys: Relation = {
    sql: `SELECT ${columns.map(({ sql }) => sql).join(', ')}`,
    schema: columns.map(({ column }) => column),
  };
  const scan = await snapshot.scan(job, { keys });
  const sql = `SELECT ${columnList(schema)} FROM (${scan.sql}) WHERE ${matches(schema, key)} ORDER BY ALL LIMIT ${MOST_ROWS}`;
  const places = shownAs.map((wanted) => schema.findIndex(({ name }) => sameName(name, wanted.name)));
  return (await textRows(job.duck, { sql, schema })).map((row) => places.map((i) => row[i] ?? null));
}

function matches(schema: Schema, key: ReadonlyMap<string, string>): string {
  const tests = [...key].map(([name, value]) => {
    const column = findField(schema, name);
    return column ? isKeyPart(ident(column.name), column.type, value) : 'false';
  });
  return tests.join(' AND ');
}
