import { asHeadpondError, HeadpondError, type Span, unsupported } from '../core/errors.ts';
import { findField, requireUniqueNames } from '../core/schema.ts';
import { type Schema, TIMESTAMP } from '../core/types.ts';
import { columnList } from '../duck/quote.ts';
import type { Relation } from '../duck/relation.ts';
import { ANY_FORMAT } from '../formats/descriptions.ts';
import type { ViewEntry } from '../state/catalog.ts';
import type { AsOf, Snapshot } from '../table/format.ts';
import type { Arguments, Context, Reading, Rows, SessionOptions } from '../workspace/context.ts';
import type { Format } from '../workspace/format.ts';
import { tableFilterOf } from './feed.ts';
import { findSqlFunction } from './functions.ts';
import type { View } from '../workspace/session.ts';
import type {
  CreateView,
  Expression,
  FunctionSource,
  QualifiedName,
  Query,
  Source,
  TableSource,
  TimeTravel,
} from './syntax/tree.ts';
import {
  entryName,
  findTable,
  isFormatName,
  isView,
  labelOf,
  pathOf,
  requireTable,
  sourceId,
  type Table,
  temporaryView,
  viewKey,
} from './tables.ts';
import { isDatetime } from './translate/coercion.ts';
import {
  type Environment,
  evaluateConstant,
  type Readable,
  translateQuery,
  translateSource,
} from './translate/index.ts';
import { definitionOf, fileRows, filesOf } from './views.ts';

const MAX_VIEW_DEPTH = 100;

/** A context in which every read of a table gets the same snapshot: for these tables, the one given. */
export function consistent(context: Context, ...pinned: Snapshot[]): Context & { reading: Reading } {
  const reading = context.reading ?? { startedAt: context.job.now(), snapshots: new Map(), views: [] };
  if (pinned.length === 0) return { ...context, reading };
  const snapshots = new Map(pinned.map((snapshot) => [snapshot.location, Promise.resolve(snapshot)]));
  return { ...context, reading: { ...reading, snapshots } };
}

export function environmentOf(outer: Context): Environment {
  const context = consistent(outer);
  const { job, session, reading } = context;
  return {
    duck: job.duck,
    timeZone: job.timeZone,
    now: reading.startedAt,
    database: session.database,
    sqlFunction: (name, caller) => findSqlFunction(context, name, caller),
    onJoin: (join, names) => context.feeding?.joins.set(join, names),
    table: (source) => standIn(context, source) ?? (source.stream ? streamed : named)(context, source),
    tableFunction: (source) =>
      standIn(context, source) ?? (source.stream ? streamed : called)(context, source),
  };
}

export function queryRows(context: Context, query: Query): Promise<Relation> {
  return translateQuery(query, environmentOf(context));
}

/** The rows of one FROM item, with the columns that `*` leaves out last. */
export async function sourceRows(
  context: Context,
  source: Source,
): Promise<Rows & { qualifier: readonly string[] }> {
  const { sql, schema, hidden, qualifier } = await translateSource(source, environmentOf(context));
  return { sql, schema: [...schema, ...hidden], hidden: hidden.map(({ name }) => name), qualifier };
}

export function namedRows(context: Context, name: QualifiedName): Promise<Rows> {
  return sourceRows(context, { kind: 'table', name, span: name.span });
}

export function qualifierOf({ entry }: Table): string[] {
  return entry ? ['spark_catalog', entry.database, entry.name] : [];
}

function standIn(context: Context, source: TableSource | FunctionSource): Promise<Readable> | undefined {
  const isNewest = source.kind === 'function' || !source.asOf;
  const rows = isNewest ? context.standIns?.sources.get(sourceId(context, source)) : undefined;
  if (!rows) return undefined;
  const qualifier = source.kind === 'table' ? source.name.parts : undefined;
  return Promise.resolve({ ...readable(rows), qualifier });
}

async function named(context: Context & { reading: Reading }, source: TableSource): Promise<Readable> {
  const described = await metadataRows(context, source);
  if (described) return { ...readable(described), qualifier: source.name.parts };
  const found = viewOf(context, source);
  if (found) {
    if (source.asOf) {
      throw new HeadpondError(
        'invalid',
        `Only a ${ANY_FORMAT} table has a history, and ${source.name.parts.join('.')} is not one.`,
        { span: source.asOf.span },
      );
    }
    const { view, name, qualifier } = found;
    const rows =
      name === undefined ? await view(context) : await insideView(context, name, view, source.span);
    return noted(context, { ...readable(rows), qualifier });
  }

  const { job, reading } = context;
  const table = await requireTable(context, source.name);
  const { format, location } = table;
  const opening = source.asOf
    ? format.open(job, location, await asOfOf(context, source.asOf))
    : (reading.snapshots.get(location) ?? format.open(job, location));
  if (!source.asOf) reading.snapshots.set(location, opening);
  const snapshot = await opening;
  if (snapshot.schema.length === 0)
    job.warn({ message: `${table.label} has no columns until its first write.` });
  return noted(context, {
    schema: [...snapshot.metaColumns, ...snapshot.schema],
    hidden: snapshot.hiddenColumns,
    qualifier: qualifierOf(table),
    read: async (bounds) => (await snapshot.scan(job, { bounds, hidden: true })).sql,
  });
}

/** Reads `orders.snapshots` and its kind. A database called `orders` wins. */
async function metadataRows(context: Context, { name, asOf }: TableSource): Promise<Relation | undefined> {
  const { catalog, formats } = context.engine;
  const [owner, last] = [{ ...name, parts: name.parts.slice(0, -1) }, name.parts.at(-1)?.toLowerCase() ?? ''];
  const readerIn = ({ dialect: { metadataTables = {} } }: Format) =>
    Object.hasOwn(metadataTables, last) ? metadataTables[last] : undefined;
  if (owner.parts.length === 0 || !Object.values(formats).some(readerIn) || pathOf(context, name))
    return undefined;
  if (
    (owner.parts.length === 1 && catalog.database(owner.parts.join().toLowerCase())) ||
    isView(context, owner)
  )
    return undefined;
  const table = await findTable(context, owner);
  const read = table && readerIn(table.format);
  if (read && asOf) throw unsupported('Time travel on a metadata table', { span: asOf.span });
  return table && read?.(context.job, table);
}

function viewOf(
  context: Context,
  { name }: TableSource,
): { view: View; name?: string; qualifier?: string[] } | undefined {
  const path = pathOf(context, name);
  if (path)
    return isFormatName(path.format)
      ? undefined
      : { view: () => fileRows(context, path.location, { format: path.format }) };
  const temporary = temporaryView(context, name);
  if (temporary) return { view: temporary, name: viewKey(name) };
  const entry = context.engine.catalog.entry(entryName(context, name));
  if (entry?.kind !== 'view') return undefined;
  return {
    view: storedView(entry),
    name: labelOf(entry),
    qualifier: ['spark_catalog', entry.database, entry.name],
  };
}

async function called(context: Context, source: FunctionSource): Promise<Readable | undefined> {
  const { tableFunctions } = context.engine.handlers;
  const run = Object.hasOwn(tableFunctions, source.name) ? tableFunctions[source.name] : undefined;
  return run && reported(context, await run(context, await argumentsOf(context, source)));
}

async function streamed(context: Context, source: TableSource | FunctionSource): Promise<Readable> {
  if (context.stream) return reported(context, await context.stream(context, source));
  throw new HeadpondError(
    'invalid',
    'STREAM works only in a pipeline, which remembers how far it has read.',
    {
      hint: 'Leave out STREAM to read everything once, or put CREATE PIPELINE name AS before the statement.',
      span: source.stream,
    },
  );
}

function reported(context: Context, rows: Rows): Readable {
  if (!rows.feed) return noted(context, readable(rows));
  context.feeding?.feeds.push({ ...rows.feed, rows });
  return readable(rows);
}

function noted({ feeding }: Context, source: Readable): Readable {
  feeding?.others.push(source);
  return source;
}

function readable({ sql, schema: all, hidden: names = [] }: Rows): Readable {
  const hidden: Schema = names.flatMap((name) => findField(all, name) ?? []);
  const schema = all.filter((column) => !hidden.includes(column));
  const ordered = hidden.length === 0 ? sql : `SELECT ${columnList([...schema, ...hidden])} FROM (${sql})`;
  return { schema, hidden, read: () => Promise.resolve(ordered) };
}

export async function argumentsOf(
  context: Context,
  call: Pick<FunctionSource, 'args' | 'named' | 'tableFilter'>,
): Promise<Arguments> {
  const repeated = call.named.find(
    ({ name }, i) => call.named.findIndex((other) => other.name.toLowerCase() === name.toLowerCase()) < i,
  );
  if (repeated)
    throw new HeadpondError('invalid', `The argument ${repeated.name} is given twice.`, {
      span: repeated.span,
    });
  const values = await constants(
    context,
    call.named.map(({ value }) => value),
  );
  const pairs = call.named.flatMap(({ name }, i) =>
    values[i] === undefined ? [] : [[name, values[i]] as const],
  );
  return {
    positional: await constants(context, call.args),
    named: Object.fromEntries(pairs),
    tableFilter: await tableFilterOf(call.tableFilter, context.text, environmentOf(context)),
  };
}

/** Each as CAST(… AS STRING) gives it. A bare name gives its own text. */
export function constants(
  context: Context,
  expressions: readonly Expression[],
): Promise<(string | undefined)[]> {
  const environment = environmentOf(context);
  return Promise.all(
    expressions.map(async (expression) => {
      if (expression.kind === 'literal' && expression.type.kind === 'string') return expression.text;
      if (expression.kind === 'column' && !/^current_/i.test(expression.parts.join()))
        return expression.parts.join('.');
      return (await evaluateConstant(expression, environment)).text ?? undefined;
    }),
  );
}

export async function asOfOf(context: Context, { kind, value, span }: TimeTravel): Promise<AsOf> {
  const environment = environmentOf(context);
  const { type, text } = await evaluateConstant(value, environment);
  if (text === null) throw new HeadpondError('invalid', `The ${kind} to travel to is null.`, { span });
  // Hudi's instants go after TIMESTAMP AS OF too.
  if (kind === 'version' || /^\d{14}(\d{3})?$/.test(text)) return { version: text };
  const isTime = type.kind === 'string' || isDatetime(type);
  const { epochMillis } = isTime
    ? await evaluateConstant(value, environment, TIMESTAMP)
    : { epochMillis: undefined };
  if (epochMillis !== undefined) return { epochMillis, ...(type.kind === 'string' && { typed: text }) };
  throw new HeadpondError('invalid', `${text} is not a timestamp.`, {
    hint: 'For a version, use VERSION AS OF.',
    span,
  });
}

/** A view that is translated afresh on each use, so that it shows its tables' newest rows. */
export function viewFrom(text: string, statement: CreateView, { database, directory }: SessionOptions): View {
  const view: View = async (outer) => {
    const session = outer.session.fork({ database, directory });
    if (!statement.temporary) {
      session.views.clear();
      session.functions.clear();
    }
    const context = { ...outer, session, text };
    const { body, columns, span } = statement;
    if (body.kind === 'files') return filesOf(context, body);

    outer.feeding?.views.push({ name: statement.name.parts.join('.'), text, query: body });
    const rows = await queryRows(context, body);
    if (columns.length > 0 && columns.length !== rows.schema.length) {
      throw new HeadpondError(
        'invalid',
        `The view names ${columns.length} columns, but its query has ${rows.schema.length}.`,
        { span },
      );
    }
    const schema = rows.schema.map((column, i) => ({ ...column, name: columns[i]?.name ?? column.name }));
    requireUniqueNames(schema, span);
    return {
      sql: columns.length > 0 ? `SELECT * FROM (${rows.sql}) v(${columnList(schema)})` : rows.sql,
      schema,
    };
  };
  return Object.assign(view, { definition: { text, statement } });
}

function storedView(entry: ViewEntry): View {
  return viewFrom(entry.sql, definitionOf(entry), {
    database: entry.currentDatabase,
    directory: entry.directory,
  });
}

/** The context for reading a view's definition. It stops a view that reads itself. */
export function entering(outer: Context, name: string): Context {
  const { reading } = consistent(outer);
  const views = [...reading.views, name];
  if (reading.views.includes(name)) {
    throw new HeadpondError('invalid', `The view ${name} would read itself: ${views.join(' reads ')}.`, {
      hint: 'Give the new view another name.',
    });
  }
  if (views.length > MAX_VIEW_DEPTH)
    throw new HeadpondError('limit', `Views are nested more than ${MAX_VIEW_DEPTH} deep.`);
  return { ...outer, reading: { ...reading, views } };
}

/** An error's span points into the view's own text, so it is moved to where the view is used. */
async function insideView(context: Context, name: string, view: View, span: Span): Promise<Rows> {
  const inner = entering(context, name);
  try {
    return await view(inner);
  } catch (caught) {
    const error = asHeadpondError(caught);
    if (!error.span || error.place?.file) throw error;
    const message = error.message.startsWith('In the view ')
      ? error.message
      : `In the view ${name}: ${error.message}`;
    throw error.reworded(message, { span });
  }
}
