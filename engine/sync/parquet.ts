import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import * as z from 'zod';
import { HeadpondError } from '../core/errors.ts';
import { columnList } from '../duck/quote.ts';
import { exportRelation } from '../results/export.ts';
import type { Table } from '../sql/tables.ts';
import { inside, relativeTo } from '../storage/location.ts';
import type { Job } from '../table/job.ts';
import { isScratch } from '../table/table-files.ts';
import { revisionOf, type Standing } from './compare.ts';
import { type Copied, requireContinuation, type SyncOptions } from './plan.ts';

/*
 * A table's current rows as plain Parquet. With no log to say which files count, only one file can be replaced so
 * that a reader never finds some old rows and some new.
 */

const ROWS = 'part-00000.parquet';
/** Readers pass over names that start with an underscore. */
const NOTE = '_headpond_export.json';

/** `table` is a hash, to keep this computer's paths to itself. `revision` comes once the rows are there. */
const note = z.object({ version: z.literal(1), table: z.string(), revision: z.string().optional() });

export async function parquetStanding(job: Job, table: Table, location: string): Promise<Standing> {
  const paths = (await job.storage.walk(location))
    .map((file) => relativeTo(location, file.location))
    .filter((path) => !isScratch(path));
  const found = await noteAt(job, location);
  if (!found && paths.length > 0)
    return { state: 'unrelated', reason: `it holds other files, such as ${paths[0]}` };
  if (found && found.table !== idOf(table))
    return { state: 'unrelated', reason: 'it holds the rows of another table', isReplaceable: true };
  const isSame = found?.revision === (await revisionOf(job, table));
  return { state: !paths.includes(ROWS) ? 'absent' : isSame ? 'same' : 'ahead', ahead: 0, behind: 0 };
}

export async function exportParquet(
  job: Job,
  table: Table,
  location: string,
  { dryRun, replace }: SyncOptions,
): Promise<Copied> {
  const standing = await parquetStanding(job, table, location);
  if (!(replace && 'reason' in standing && standing.isReplaceable))
    requireContinuation(table, location, standing, {});
  const nothing = { commits: 0, files: [], removed: [], discarded: [] };
  if (standing.state === 'same') return nothing;

  // Asked first, so that a commit that lands meanwhile is left for the next push.
  const revision = await revisionOf(job, table);
  const snapshot = await table.format.open(job, table.location);
  const { schema } = snapshot;
  if (schema.length === 0) throw new HeadpondError('invalid', `${table.label} has no columns yet.`);
  job.progress('Writing the rows');
  const draft = job.duck.scratchPath('.parquet');
  const sql = `SELECT ${columnList(schema)} FROM (${(await snapshot.scan(job)).sql})`;
  const { rows } = await exportRelation(job.duck, { sql, schema }, draft);

  if (!dryRun) {
    const write = (more = {}) =>
      job.storage.write(inside(location, NOTE), JSON.stringify({ version: 1, table: idOf(table), ...more }));
    await write();
    await job.storage.copy(draft, inside(location, ROWS), job.signal);
    await write({ revision });
  }
  const files = [{ path: ROWS, size: (await stat(draft)).size }];
  return { ...nothing, files, rows, discarded: 'reason' in standing ? ['the rows of another table'] : [] };
}

function idOf({ location }: Table): string {
  return createHash('sha256').update(location).digest('hex');
}

async function noteAt({ storage }: Job, location: string) {
  const bytes = await storage.read(inside(location, NOTE));
  try {
    return bytes && note.parse(JSON.parse(bytes.toString()));
  } catch (cause) {
    throw new HeadpondError('corrupt', `${inside(location, NOTE)} is damaged, or from a later Headpond.`, {
      cause,
    });
  }
}
