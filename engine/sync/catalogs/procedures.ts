import { asHeadpondError } from '../../core/errors.ts';
import { field, LONG, STRING } from '../../core/types.ts';
import { relationOf } from '../../duck/relation.ts';
import { ANY_FORMAT, FORMAT_NAMES, isFormatName } from '../../formats/descriptions.ts';
import type { Options } from '../../intake/options.ts';
import { readArguments } from '../../sql/arguments.ts';
import { dispatch } from '../../sql/dispatch.ts';
import { textColumn, textRows } from '../../sql/statements/inspect/listing.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { parseStatement } from '../../sql/syntax/parse.ts';
import { formatAt, labelOf, tableFromText } from '../../sql/tables.ts';
import type { EntryName } from '../../state/catalog.ts';
import { isRemote } from '../../storage/location.ts';
import { type CatalogAddress, S3_SCHEMES } from '../../storage/remote.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Arguments, Context, Procedure } from '../../workspace/context.ts';
import { athenaStatements } from './athena.ts';
import { catalogName, describeFor, registerAt, withMetastore } from './connect.ts';
import { isCommittedByPath, locationOf, ownSpelling, type Table } from './metastore.ts';

type Need = (name: string) => string;

export const catalogProcedures: Readonly<Record<string, Procedure>> = {
  async athena_ddl(context, args) {
    const given = readArguments('athena_ddl', args, ['table', 'name'], tableAndName);
    const definition = await describeFor(context, { kind: 'glue' }, await open(context, given));
    return textColumn('statement', athenaStatements(given.name, definition));
  },

  register_in_glue: (context, args) =>
    registerTable(
      context,
      { kind: 'glue' },
      readArguments('register_in_glue', args, ['table', 'name'], tableAndName),
    ),

  register_in_hive(context, args) {
    const given = readArguments('register_in_hive', args, ['table', 'name', 'uri'], (options, need) => ({
      ...tableAndName(options, need),
      address: { kind: 'hive' as const, uri: need('uri'), scheme: options.choice('scheme', S3_SCHEMES) },
    }));
    return registerTable(context, given.address, given);
  },

  attach_glue: (context, args) =>
    attach(context, 'attach_glue', args, ['database', 'as', 'remote'], (options) => ({
      kind: 'glue',
      remote: options.text('remote'),
    })),

  attach_hive: (context, args) =>
    attach(context, 'attach_hive', args, ['database', 'uri', 'as'], (_, need) => ({
      kind: 'hive',
      uri: need('uri'),
    })),
};

function tableAndName(options: Options, need: Need) {
  return { table: need('table'), name: catalogName(need('name')), as: options.choice('as', FORMAT_NAMES) };
}

type Given = ReturnType<typeof tableAndName>;

/** `as` picks between the two formats of a folder that is both. */
async function open(context: Context, { table, as }: Given): Promise<Snapshot> {
  const { format, location } = await tableFromText(context, table);
  return (as ? context.engine.formats[as] : format).open(context.job, location);
}

async function registerTable(context: Context, address: CatalogAddress, given: Given) {
  const { name } = given;
  const snapshot = await open(context, given);
  const { location, partitions } = await registerAt(context, address, name, snapshot);
  await context.engine.remotes.noteRegistration({ location, format: snapshot.format.name, name, address });
  const schema = [field('name', STRING), field('location', STRING), field('partitions', LONG)];
  return relationOf(schema, [[labelOf(name), location, partitions.length]]);
}

/** Gives each table of a catalog's database a name here. Run again, it picks up new and moved tables. */
async function attach(
  context: Context,
  call: string,
  args: Arguments,
  order: readonly string[],
  addressOf: (options: Options, need: Need) => CatalogAddress,
) {
  const { catalog, formats, remotes } = context.engine;
  const given = readArguments(call, args, order, (options, need) => ({
    database: need('database'),
    as: options.text('as'),
    address: addressOf(options, need),
  }));
  const { database, as: alias = database, address } = given;
  const { title, tables } = await withMetastore(context, address, async (metastore) => ({
    title: metastore.title,
    tables: await metastore.tables(database),
  }));
  const text = `CREATE DATABASE IF NOT EXISTS ${quoteName(alias)}`;
  await dispatch({ ...context, text }, parseStatement(text));

  const comment = `From the ${title} database ${database}`;
  const attachOne = async (entry: EntryName, table: Table) => {
    const own = catalog.entry(entry);
    if (own && own.comment !== comment) return 'skipped: the name is taken here';
    const location = locationOf(table);
    const isReachable =
      location && (isRemote(location) || (address.kind === 'hive' && /^(\/|\w:\/)/.test(location)));
    // A folder may be a table of two formats, and then the catalog says which is meant.
    const pointer = ownSpelling(table.Parameters?.metadata_location);
    const declared = table.Parameters?.table_type?.toLowerCase();
    const format =
      isReachable &&
      (pointer && isFormatName(declared) ? formats[declared] : await formatAt(context, location));
    if (!format)
      return `skipped: not a ${ANY_FORMAT} table on S3${address.kind === 'hive' ? ' or this computer' : ''}`;
    if (pointer) {
      await format.open(context.job, pointer);
      const isOurs = (await remotes.read()).registrations.some((each) => each.location === location);
      // This workspace goes on writing a table that it registered, until another engine commits through the catalog.
      if (!isOurs || !isCommittedByPath(pointer))
        await remotes.noteAttachment({
          location,
          format: format.name,
          address,
          name: { database, name: entry.name },
        });
    }
    catalog.add(
      { ...entry, kind: 'table', format: format.name, location, managed: false, comment },
      { replace: true },
    );
    return `attached as ${format.name}`;
  };
  const rows = [];
  for (const table of tables) {
    const entry = { database: alias.toLowerCase(), name: table.Name?.toLowerCase() ?? '' };
    const outcome = await attachOne(entry, table).catch((error: unknown) => {
      context.job.signal.throwIfAborted();
      return `skipped: ${asHeadpondError(error).message}`;
    });
    rows.push([table.Name, locationOf(table), outcome]);
  }
  return textRows(['table', 'location', 'outcome'], rows);
}
