import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { removeScratch } from '../../duck/scratch.ts';
import type { Job } from '../../table/job.ts';
import { describeTables, type Lookup, shapeOf, type Table } from './catalog.ts';
import { type Copied, copyRows } from './copy.ts';
import { type Lsn, parseLsn } from './lsn.ts';
import { Connection, sqlStateOf } from './server.ts';

const NO_SUCH_TABLE = '42P01';

export interface TableSnapshot {
  /** The table's name as it was given. */
  readonly name: string;
  readonly table: Table;
  readonly rows: Copied;
  /** The rows show every transaction that commits before this, and no other. */
  readonly lsn: Lsn;
  /** When the snapshot was asked for, by the server's clock: before any later transaction committed. */
  readonly micros: string;
}

/**
 * Copies tables as they all were at one position of the log, which a temporary slot ties to a snapshot. A table that
 * has been altered since then is left out, since a snapshot does not hold across that: it may even look empty.
 */
export async function* snapshotsOf(
  job: Job,
  control: Connection,
  names: readonly string[],
  lookup: Lookup,
): AsyncGenerator<TableSnapshot> {
  const { signal } = job;
  const connection = await Connection.open(control.server, { replication: true });
  try {
    job.progress('Waiting for the transactions that are running in PostgreSQL to end');
    await connection.query('BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ', signal);
    const slot = await connection.row<{ consistent_point: string }>(
      `CREATE_REPLICATION_SLOT headpond_copy_${randomBytes(6).toString('hex')} TEMPORARY LOGICAL pgoutput USE_SNAPSHOT`,
      signal,
    );
    const { micros } = await connection.row<{ micros: string }>(
      'SELECT (extract(epoch FROM now()) * 1e6)::int8 AS micros',
      signal,
    );
    for (const [name, table] of await describeTables(connection, names, lookup)) {
      // Rolling back frees the lock, so a migration waits for one table's copy at most.
      await connection.query('SAVEPOINT copying', signal);
      const rows = await copyUnlessAltered(job, connection, control, table, lookup);
      await connection.query('ROLLBACK TO copying; RELEASE copying', signal);
      if (!rows) continue;
      yield { name, table, rows, micros, lsn: parseLsn(slot.consistent_point) };
      await removeScratch(rows.folder);
    }
  } finally {
    connection.close();
  }
}

async function copyUnlessAltered(
  job: Job,
  connection: Connection,
  control: Connection,
  table: Table,
  lookup: Lookup,
) {
  const from = `${table.isPartitioned ? '' : 'ONLY '}${table.name}`;
  try {
    await connection.query(`LOCK TABLE ${from} IN ACCESS SHARE MODE`, job.signal);
  } catch (error) {
    if (sqlStateOf(error) === NO_SUCH_TABLE) return undefined;
    throw error;
  }
  const now = (await describeTables(control, [table.name], lookup)).get(table.name);
  if (!now || now.membership === null || !isDeepStrictEqual(shapeOf(now), shapeOf(table))) return undefined;
  return copyRows(job, connection, from, table.columns, table.name);
}
