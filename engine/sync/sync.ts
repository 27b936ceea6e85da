import { HeadpondError } from '../core/errors.ts';
import type { Context } from '../sql/context.ts';
import { parseName } from '../sql/syntax/parse.ts';
import {
  entryName,
  findTable,
  formatAt,
  labelOf,
  locationOf,
  pathOf,
  requireDatabase,
  requirePlainName,
  tableFromText,
} from '../sql/tables.ts';
import { inside } from '../storage/location.ts';
import type { TableRef } from '../table/format.ts';
import { LAYOUTS, listSide, type Standing, standingOf } from './compare.ts';
import { planSync, type SyncOptions } from './plan.ts';
import { sentFiles, transfer } from './transfer.ts';

export interface Options extends SyncOptions {
  readonly dryRun?: boolean;
}

/** What was copied, or with `dryRun`, what would be. */
export interface Synced {
  readonly from: string;
  readonly to: string;
  readonly commits: number;
  readonly files: readonly { readonly path: string; readonly size: number }[];
  readonly removed: readonly string[];
}

/** `table` is a name or a path. */
export async function push(
  context: Context,
  table: string,
  url: string,
  options: Options = {},
): Promise<Synced> {
  return copy(context, await tableFromText(context, table), locationOf(context, url), options);
}

/** A name that is new gets a managed table. */
export async function pull(
  context: Context,
  url: string,
  table: string,
  options: Options = {},
): Promise<Synced> {
  const location = locationOf(context, url);
  const format = await formatAt(context, location);
  if (!format) throw new HeadpondError('not-found', `There is no Hudi or Delta table at ${location}.`);
  const source = { format, location };
  if (!table.includes('`') && /[/\\]/.test(table))
    return copy(context, source, locationOf(context, table), options);

  const name = parseName(table);
  const known = pathOf(context, name) ?? (await findTable(context, name));
  if (known) return copy(context, source, known.location, options);

  const entry = entryName(context, name);
  requirePlainName(entry.name, name);
  const folder = inside(requireDatabase(context, entry.database).location, entry.name);
  const owner = context.engine.catalog
    .entries()
    .find((other) => other.kind === 'table' && other.location === folder);
  if (owner) {
    throw new HeadpondError('already-exists', `${folder} belongs to ${labelOf(owner)}.`, {
      hint: 'Pull to another name.',
    });
  }
  const synced = await copy(context, source, folder, options);
  if (!options.dryRun)
    context.engine.catalog.add({
      ...entry,
      kind: 'table',
      format: format.name,
      location: folder,
      managed: true,
    });
  return synced;
}

/** How a table stands to its copy at `url`. */
export async function standing({ job }: Context, table: TableRef, url: string): Promise<Standing> {
  const layout = LAYOUTS[table.format.name];
  const [ours, theirs] = await Promise.all([
    listSide(job, layout, table.location),
    listSide(job, layout, url),
  ]);
  return standingOf(job, table, ours, theirs);
}

async function copy({ job }: Context, table: TableRef, to: string, options: Options): Promise<Synced> {
  const plan = await planSync(job, table, to, options);
  if (!options.dryRun) await transfer(job, table, plan);
  const removed = [...plan.pruned, ...plan.archived];
  return { from: table.location, to, commits: plan.commits.length, files: sentFiles(plan), removed };
}
