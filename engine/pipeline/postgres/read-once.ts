import { HeadpondError } from '../../core/errors.ts';
import { requireUniqueNames } from '../../core/schema.ts';
import { field, STRING } from '../../core/types.ts';
import { Options } from '../../intake/options.ts';
import type { Job } from '../../table/job.ts';
import type { Arguments, Context, Rows } from '../../workspace/context.ts';
import {
  describeTables,
  isAskedAsText,
  type Lookup,
  noSuchSourceTable,
  splitNames,
  storableName,
} from './catalog.ts';
import { type Copied, copyRows } from './copy.ts';
import { serverArgument } from './options.ts';
import { type Connection, type Server, withConnection } from './server.ts';
import { loadTypes } from './types.ts';

interface Queried extends Copied {
  /** Each column's `ColumnType.printedAs`. */
  readonly printedAs: readonly number[];
}

/** `read_postgres` without STREAM: a table, a view or a query's result as it is now. It creates nothing on the server. */
export async function readPostgresOnce({ job }: Context, args: Arguments): Promise<Rows> {
  const options = new Options(args.named);
  const server = serverArgument(args, options);
  const [name, query] = [options.text('table'), options.text('query')];
  const lookup = { asText: splitNames(options.text('asText')), signal: job.signal };
  options.finish('read_postgres without STREAM');
  if (query !== undefined && name === undefined) return readQuery(job, server, query, lookup);
  if (name === undefined || query !== undefined) {
    throw new HeadpondError('invalid', 'read_postgres needs either a table or a query.', {
      hint: "Add table => 'public.orders', or query => 'SELECT …'.",
    });
  }
  return withConnection(server, async (connection) => {
    const table = (await describeTables(connection, [name], lookup)).get(name);
    if (!table) throw noSuchSourceTable(connection, name);
    const texts = table.columns.filter(({ type }) => type.kind === 'string').map(({ source }) => source);
    // As in a capture, the rows of the tables that inherit from it are theirs.
    const all = `SELECT * FROM ${table.isPartitioned ? '' : 'ONLY '}${table.name}`;
    return copyQuery(job, connection, all, table.name, { ...lookup, asText: [...lookup.asText, ...texts] });
  });
}

export function readQuery(job: Job, server: Server, query: string, lookup: Lookup = {}): Promise<Queried> {
  return withConnection(server, (connection) => copyQuery(job, connection, query, 'the query', lookup));
}

async function copyQuery(
  job: Job,
  connection: Connection,
  query: string,
  label: string,
  lookup: Lookup,
): Promise<Queried> {
  const { signal } = job;
  // The line break ends a comment on the query's last line.
  const from = `(${query.replace(/;\s*$/, '')}\n) q`;
  // This takes the locks that keep the columns as they are until the copy is done.
  const { fields } = await connection.query(`BEGIN READ ONLY; SELECT * FROM ${from} LIMIT 0`, signal);
  if (fields.length === 0) throw new HeadpondError('invalid', `There are no columns in ${label}.`);
  const typeOf = await loadTypes(
    connection,
    fields.map(({ dataTypeID }) => dataTypeID),
    signal,
  );
  const columns = fields.map(({ name, dataTypeID, dataTypeModifier }) => {
    const { type, printedAs } = typeOf(dataTypeID, dataTypeModifier);
    return {
      ...field(storableName(name), isAskedAsText(lookup, label, name) ? STRING : type),
      source: name,
      printedAs,
    };
  });
  requireUniqueNames(columns);
  const printedAs = columns.map((column) => column.printedAs);
  return { ...(await copyRows(job, connection, from, columns, label)), printedAs };
}
