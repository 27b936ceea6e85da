import { HeadpondError } from '../core/errors.ts';
import { ANY_FORMAT, isFormatName } from '../formats/descriptions.ts';
import type { DatabaseEntry, EntryName, TableEntry } from '../state/catalog.ts';
import { toLocation } from '../storage/location.ts';
import type { Snapshot, TableRef } from '../table/format.ts';
import type { Context } from '../workspace/context.ts';
import type { Format } from '../workspace/format.ts';
import { DEFAULT_CATALOG, GLOBAL_TEMP, quoteName } from './syntax/names.ts';
import { parseName } from './syntax/parse.ts';
import type { FunctionSource, QualifiedName, TableSource } from './syntax/tree.ts';

export { isFormatName };

const CATALOG = 'spark_catalog';
export const FILE_FORMATS = ['parquet', 'csv', 'json', 'avro', 'excel', 'text'];

export interface Table extends TableRef {
  readonly format: Format;
  /** For messages: `shop.orders`, or a path. */
  readonly label: string;
  /** Absent for a table that was named by its path. */
  readonly entry?: TableEntry;
}

export function locationOf({ session }: Context, typed: string): string {
  return toLocation(typed, session.directory);
}

/** Reads ``delta.`/p` `` and its kind. A database may be called `delta`, and then wins for plain names. */
export function pathOf(context: Context, { parts }: QualifiedName) {
  const [first = '', path, extra] = parts;
  const format = first.toLowerCase();
  if (path === undefined || extra !== undefined) return undefined;
  if (!isFormatName(format) && !FILE_FORMATS.includes(format)) return undefined;
  if (/^\w+$/.test(path) && context.engine.catalog.database(format)) return undefined;
  return { format, location: locationOf(context, path) };
}

/** A database's table, under a name that is no path even if the database is called `delta` and is yet to be made. */
export function inCatalog(name: QualifiedName): QualifiedName {
  return { ...name, parts: [CATALOG, ...name.parts] };
}

export function entryName({ session }: Context, { parts, span }: QualifiedName): EntryName {
  const [name = '', database = session.database, ...rest] = parts.map((p) => p.toLowerCase()).reverse();
  const catalog = rest.reverse().join('.');
  const chosen = session.settings.values.get(DEFAULT_CATALOG)?.toLowerCase();
  if (rest.length === 0 || catalog === CATALOG || catalog === chosen) return { database, name };
  throw new HeadpondError('not-found', `There is no catalog named ${catalog}.`, {
    hint: chosen
      ? `A workspace is one catalog, which this session calls ${chosen}.`
      : `Name a table as database.table, or give this workspace that name with USE CATALOG ${quoteName(catalog)}.`,
    span,
  });
}

export function databaseName(context: Context, name: QualifiedName): string {
  return entryName(context, { ...name, parts: [...name.parts, ''] }).database;
}

export function requireDatabase(context: Context, name: string, at?: QualifiedName): DatabaseEntry {
  const found = context.engine.catalog.database(name);
  if (found) return found;
  throw new HeadpondError('not-found', `There is no database named ${name}.`, {
    hint: `Create it with CREATE DATABASE ${name}.`,
    span: at?.span,
  });
}

export function labelOf({ database, name }: EntryName): string {
  return `${database}.${name}`;
}

export function tableOf({ engine }: Pick<Context, 'engine'>, entry: TableEntry): Table {
  return { format: engine.formats[entry.format], location: entry.location, label: labelOf(entry), entry };
}

/** What a session calls a temporary view. */
export function viewKey({ parts }: QualifiedName): string {
  return parts.join('.').toLowerCase();
}

export function canBeTemporary({ parts }: QualifiedName): boolean {
  return parts.length === 1 || (parts.length === 2 && parts[0]?.toLowerCase() === GLOBAL_TEMP);
}

export function temporaryView({ session }: Context, name: QualifiedName) {
  return canBeTemporary(name) ? session.views.get(viewKey(name)) : undefined;
}

/** The table with a name or at a path. Views and plain files are refused. */
export async function findTable(context: Context, name: QualifiedName): Promise<Table | undefined> {
  const table = await findOwnTable(context, name);
  const standIn = table && context.standIns?.tables.get(table.location);
  return standIn
    ? { ...table, format: context.engine.formats[standIn.format.name], location: standIn.location }
    : table;
}

/** The same text for every spelling of one table, view or call of a table function. */
export function sourceId(context: Context, source: TableSource | FunctionSource): string {
  if (source.kind === 'function')
    return JSON.stringify([source.name, source.args, source.named], (key, value: unknown) =>
      key === 'span' ? undefined : value,
    );
  const { name } = source;
  const path = pathOf(context, name);
  if (path) return path.location;
  if (temporaryView(context, name)) return viewKey(name);
  const parts = entryName(context, name);
  const entry = context.engine.catalog.entry(parts);
  return entry?.kind === 'table' ? entry.location : labelOf(parts);
}

async function findOwnTable(context: Context, name: QualifiedName): Promise<Table | undefined> {
  const refuse = (what: string) =>
    new HeadpondError(
      'invalid',
      `${name.parts.join('.')} is ${what}, and this needs a ${ANY_FORMAT} table.`,
      {
        span: name.span,
      },
    );
  const path = pathOf(context, name);
  if (path) {
    if (!isFormatName(path.format)) throw refuse(`plain ${path.format}`);
    const { location } = path;
    const format = context.engine.formats[path.format];
    return (await format.exists(context.job, location)) ? { format, location, label: location } : undefined;
  }
  if (temporaryView(context, name)) throw refuse('a temporary view');
  const entry = context.engine.catalog.entry(entryName(context, name));
  if (entry?.kind === 'view') throw refuse('a view');
  return entry && tableOf(context, entry);
}

export async function requireTable(context: Context, name: QualifiedName): Promise<Table> {
  const table = await findTable(context, name);
  if (!table) throw noSuchTable(context, name);
  return table;
}

export async function openTable(
  context: Context,
  name: QualifiedName,
): Promise<{ table: Table; snapshot: Snapshot }> {
  const table = await requireTable(context, name);
  return { table, snapshot: await table.format.open(context.job, table.location) };
}

/** True for a view of either kind, and for plain files. */
export function isView(context: Context, name: QualifiedName): boolean {
  const path = pathOf(context, name);
  if (path) return !isFormatName(path.format);
  return (
    temporaryView(context, name) !== undefined ||
    context.engine.catalog.entry(entryName(context, name))?.kind === 'view'
  );
}

/** For an argument that holds a table's name or its path. A path's format is detected. */
export async function tableFromText(context: Context, typed: string): Promise<Table> {
  if (typed.includes('`') || !/[/\\]/.test(typed)) {
    try {
      return await requireTable(context, parseName(typed));
    } catch (error) {
      // The span points into the argument, not the statement.
      throw error instanceof HeadpondError ? error.reworded(error.message) : error;
    }
  }
  const location = locationOf(context, typed);
  const format = await formatAt(context, location);
  if (format) return { format, location, label: location };
  throw new HeadpondError('not-found', `There is no ${ANY_FORMAT} table at ${location}.`);
}

export async function formatAt({ engine, job }: Context, location: string) {
  for (const format of Object.values(engine.formats)) if (await format.exists(job, location)) return format;
  return undefined;
}

export function noSuchTable(context: Context, name: QualifiedName): HeadpondError {
  const { span } = name;
  const path = pathOf(context, name);
  if (path) {
    return new HeadpondError('not-found', `There is no ${path.format} table at ${path.location}.`, { span });
  }
  const wanted = entryName(context, name);
  const elsewhere = context.engine.catalog.entries().find((entry) => entry.name === wanted.name);
  const listing = context.engine.catalog.database(wanted.database)
    ? `SHOW TABLES IN ${wanted.database} lists them.`
    : `There is no database named ${wanted.database} either.`;
  return new HeadpondError('not-found', `There is no table or view named ${labelOf(wanted)}.`, {
    hint: elsewhere ? `Did you mean ${labelOf(elsewhere)}?` : listing,
    span,
  });
}

/** Names become folders, so they are as plain as Spark wants them. */
export function requirePlainName(name: string, { span }: QualifiedName): void {
  if (/^\w{1,128}$/.test(name)) return;
  throw new HeadpondError('invalid', `${name} cannot be the name of a table, view or database.`, {
    hint: 'Use at most 128 letters, digits and underscores.',
    span,
  });
}
