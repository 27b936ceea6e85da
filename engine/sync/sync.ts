import { HeadpondError, unsupported } from '../core/errors.ts';
import { oneOf } from '../core/words.ts';
import type { Context } from '../workspace/context.ts';
import { parseName } from '../sql/syntax/parse.ts';
import {
  entryName,
  findTable,
  labelOf,
  locationOf,
  pathOf,
  requireDatabase,
  requirePlainName,
  type Table,
  tableFromText,
  tableOf,
} from '../sql/tables.ts';
import { inside, isRemote } from '../storage/location.ts';
import { registerAgain } from './catalogs/connect.ts';
import { listSides, type Standing, standingOf } from './compare.ts';
import { mirrorFormat, transferMirrored } from './mirror.ts';
import { requireOwnFolder } from './own-folder.ts';
import { type Copied, planSync, type SyncOptions } from './plan.ts';
import { copyRelocated, relocatedStanding } from './relocate.ts';
import { sentFiles, transfer } from './transfer.ts';

const PLAIN = 'parquet';
/** No other form, whichever format the table has. */
const OWN = 'own';

export interface Options extends SyncOptions {
  /** `parquet`, `own` or a format's name. The default is what the table was last pushed there as. */
  readonly as?: string;
}

export interface Synced extends Copied {
  readonly from: string;
  readonly to: string;
}

/** Push and pull are this, in opposite directions. Each end is a name or a path; a new name gets a managed table. */
export async function sync(context: Context, from: string, to: string, options?: Options): Promise<Synced> {
  return copyTable(context, await tableFromText(context, from), to, options);
}

export async function copyTable(
  context: Context,
  source: Table,
  to: string,
  options: Options = {},
): Promise<Synced> {
  const { job, engine } = context;
  const destination = await destinationOf(context, source, to);
  const { location } = destination;
  await requireOwnFolder(context, source.location, location);
  const as = options.as?.toLowerCase() ?? (await lastPushedAs(context, source, location));
  requireKnownForm(context, source, destination, as);
  const isNew = destination.entry && (await job.storage.walk(location)).length === 0;

  const copied =
    as === PLAIN
      ? await (await import('./parquet.ts')).exportParquet(job, source, location, options)
      : await copyFiles(context, source, location, {
          isPull: destination.entry !== undefined,
          ...options,
          as,
        });
  if (!options.dryRun) {
    // A table that was already in the folder is only attached.
    if (destination.entry) engine.catalog.add({ ...destination.entry, managed: isNew === true });
    await remember(context, source, destination, as);
    await registerAgain(context, location);
  }
  return { ...copied, from: source.location, to: location };
}

/** How a table stands to its copy at `url`. */
export async function standing(context: Context, table: Table, url: string): Promise<Standing> {
  const { job } = context;
  const as = await lastPushedAs(context, table, url);
  if (as === PLAIN) return (await import('./parquet.ts')).parquetStanding(job, table, url);
  const relocation = await table.format.relocate?.(job, table.location, url);
  if (relocation) return relocatedStanding(job, table, url, relocation);
  const [ours, theirs] = await listSides(job, table.format, table.location, url);
  const found = await standingOf(job, table, ours, theirs);
  const mirrored =
    found.state === 'same' && (await mirrorFormat(context, table, url, as, theirs.mirror?.format));
  if (!mirrored) return found;
  const { version = '' } = await table.format.open(job, table.location);
  return (await context.engine.formats[mirrored].mirror?.sourceVersion(job, url)) === version
    ? found
    : { ...found, state: 'ahead' };
}

async function copyFiles(
  context: Context,
  source: Table,
  location: string,
  options: Options,
): Promise<Copied> {
  const { job } = context;
  const relocation = await source.format.relocate?.(job, source.location, location);
  if (relocation) return copyRelocated(job, source, location, relocation, options);
  const plan = await planSync(job, source, location, options);
  const as = await mirrorFormat(context, source, location, options.as, plan.mirrored);
  const mirrored = as && (await transferMirrored(context, source, plan, as, options));
  if (!as && !options.dryRun) await transfer(job, source, plan);
  const withdrawn = plan.withdrawal?.waves.flat().filter((path) => !plan.source.files.has(path)) ?? [];
  return {
    commits: plan.commits.length,
    files: [...sentFiles(plan), ...(mirrored?.files ?? [])],
    removed: [...withdrawn, ...plan.pruned, ...plan.archived, ...(mirrored?.removed ?? [])],
    discarded: plan.withdrawal?.discarded ?? [],
  };
}

function requireKnownForm(
  { engine }: Context,
  { format, label }: Table,
  destination: Table,
  as?: string,
): void {
  const mirrors = Object.values(engine.formats).filter(({ mirror }) => mirror);
  const forms = [...new Set([format, ...mirrors].map(({ name }) => name)), PLAIN];
  if (as !== undefined && as !== OWN && !forms.includes(as))
    throw unsupported(`Pushing ${label} as ${as}`, { hint: `It can go as ${oneOf(forms)}.` });
  if (as === PLAIN && destination.entry) {
    throw new HeadpondError('invalid', `Plain files cannot be the table ${destination.label}.`, {
      hint: `Give a folder, such as ./${destination.entry.name}.`,
    });
  }
}

async function lastPushedAs({ engine }: Context, { label }: Table, url: string): Promise<string | undefined> {
  return (await engine.remotes.read()).links.find((link) => link.table === label && link.url === url)?.as;
}

/** A copy between two of the workspace's own names is neither a push nor a pull. */
async function remember({ engine }: Context, source: Table, destination: Table, as?: string): Promise<void> {
  if (!destination.entry) {
    if (source.entry || !isRemote(source.location))
      await engine.remotes.link({ table: source.label, url: destination.location, as });
  } else if (!source.entry || isRemote(source.location))
    await engine.remotes.link({ table: destination.label, url: source.location });
}

async function destinationOf(context: Context, { format }: Table, typed: string): Promise<Table> {
  const atPath = (location: string) => ({ format, location, label: location });
  if (!typed.includes('`') && /[/\\]/.test(typed)) return atPath(locationOf(context, typed));
  const name = parseName(typed);
  const path = pathOf(context, name);
  const known = path ? atPath(path.location) : await findTable(context, name);
  if (known) return known;

  const entry = entryName(context, name);
  requirePlainName(entry.name, name);
  const location = inside(requireDatabase(context, entry.database).location, entry.name);
  const owner = context.engine.catalog.tableAt(location);
  if (owner) {
    throw new HeadpondError('already-exists', `${location} belongs to ${labelOf(owner)}.`, {
      hint: 'Choose another name.',
    });
  }
  return tableOf(context, { ...entry, kind: 'table', format: format.name, location, managed: true });
}
