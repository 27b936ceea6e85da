import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { requireField, visibleColumns } from '../../../core/schema.ts';
import { redactValue } from '../../../core/secrets.ts';
import { BOOLEAN, field, STRING, typeName } from '../../../core/types.ts';
import { ident, text } from '../../../duck/quote.ts';
import { type Relation, relationOf } from '../../../duck/relation.ts';
import type { Context } from '../../../workspace/context.ts';
import { savedFunctions, savedPrefix } from '../../functions.ts';
import { namedRows } from '../../resolve.ts';
import { GLOBAL_TEMP } from '../../syntax/names.ts';
import type { AboutTable, ShowListing, ShowPartitions, ShowProperties } from '../../syntax/tree.ts';
import { databaseName, openTable, requireDatabase } from '../../tables.ts';
import { cast, listFunctions } from '../../translate/index.ts';
import { partitionValues, targetOf } from '../write/target.ts';
import { matcher, textColumn, textRows } from './listing.ts';

export function showDatabases({ engine }: Context, { pattern }: ShowListing): Relation {
  const names = engine.catalog.databases().map(({ name }) => name);
  return textColumn('namespace', names.filter(matcher(pattern)));
}

function listed(context: Context, { kind, database, pattern }: ShowListing) {
  const { engine, session } = context;
  const wanted = database ? databaseName(context, database) : session.database;
  if (wanted !== GLOBAL_TEMP) requireDatabase(context, wanted, database);
  const stored = engine.catalog
    .entries(wanted)
    .filter((entry) => kind !== 'show-views' || entry.kind === 'view')
    .map((entry) => ({ namespace: wanted, name: entry.name, entry }));
  const temporary = [...session.views.keys()].sort().flatMap((key) => {
    if (!key.startsWith(`${GLOBAL_TEMP}.`)) return [{ namespace: '', name: key, entry: undefined }];
    const name = key.slice(GLOBAL_TEMP.length + 1);
    return wanted === GLOBAL_TEMP ? [{ namespace: wanted, name, entry: undefined }] : [];
  });
  const isWanted = matcher(pattern);
  const schema = [
    field('namespace', STRING),
    field(kind === 'show-views' ? 'viewName' : 'tableName', STRING),
    field('isTemporary', BOOLEAN),
  ];
  return { schema, found: [...stored, ...temporary].filter(({ name }) => isWanted(name)) };
}

export function showTables(context: Context, statement: ShowListing): Relation {
  const { schema, found } = listed(context, statement);
  return relationOf(
    schema,
    found.map(({ namespace, name, entry }) => [namespace, name, !entry]),
  );
}

export async function showTablesExtended(context: Context, statement: ShowListing): Promise<Relation> {
  const { schema, found } = listed(context, statement);
  const { span } = statement;
  const rows = [];
  for (const { namespace, name, entry } of found) {
    const parts = namespace ? [namespace, name] : [name];
    const columns = await namedRows(context, { parts, span });
    const facts = {
      ...(entry && { Catalog: 'spark_catalog' }),
      ...(namespace && { Database: namespace }),
      Table: name,
      ...(entry?.kind === 'table'
        ? { Type: entry.managed ? 'MANAGED' : 'EXTERNAL', Provider: entry.format, Location: entry.location }
        : { Type: 'VIEW' }),
      ...(entry?.comment !== undefined && { Comment: entry.comment }),
      Schema: 'root',
    };
    const lines = [
      ...Object.entries(facts).map((fact) => fact.join(': ')),
      ...visibleColumns(columns).map((column) => ` |-- ${column.name}: ${typeName(column.type)}`),
    ];
    rows.push([namespace, name, !entry, `${lines.join('\n')}\n`]);
  }
  return relationOf([...schema, field('information', STRING)], rows);
}

export async function showFunctions(context: Context, { database, pattern }: ShowListing): Promise<Relation> {
  const { engine, session } = context;
  const wanted = database ? databaseName(context, database) : session.database;
  const prefix = savedPrefix(wanted);
  const saved = (await savedFunctions.names(engine))
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length));
  const names = [...listFunctions().map(({ name }) => name), ...session.functions.keys(), ...saved].sort();
  return textColumn('function', names.filter(matcher(pattern)));
}

export async function showColumns(
  context: Context,
  { table }: AboutTable<'show-columns'>,
): Promise<Relation> {
  const { schema } = await namedRows(context, table);
  return textRows(
    ['col_name'],
    schema.map(({ name }) => [name]),
  );
}

export async function showProperties(context: Context, { table, key }: ShowProperties): Promise<Relation> {
  const { properties } = (await openTable(context, table)).snapshot;
  const pairs = Object.entries(properties).filter(([name]) => key === undefined || name === key);
  if (key !== undefined && pairs.length === 0)
    throw new HeadpondError('not-found', `The table has no property ${key}.`);
  return textRows(
    ['key', 'value'],
    pairs.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, value]) => [name, redactValue(name, value)]),
  );
}

/** The partitions that hold rows, as `column=value`, whatever their folders are called. */
export async function showPartitions(context: Context, statement: ShowPartitions): Promise<Relation> {
  const { job } = context;
  const { table, snapshot } = await openTable(context, statement.table);
  if (snapshot.hiddenPartitioning) {
    if (statement.partition.length > 0)
      throw unsupported('SHOW PARTITIONS with PARTITION, on a table that is partitioned by a transform,', {
        span: statement.table.span,
      });
    const names = new Set((await snapshot.fileGroups(job)).map(({ partition }) => partition));
    return textColumn('partition', [...names].sort());
  }
  if (snapshot.partitionBy.length === 0)
    throw new HeadpondError('invalid', `${table.label} is not partitioned.`, { span: statement.table.span });
  const wanted = await partitionValues(targetOf(context, table, snapshot), statement.partition);
  const parts = snapshot.partitionBy.map((path) => {
    const { name, type } = requireField(snapshot.schema, path);
    const value = cast({ sql: ident(name), type }, STRING, job).sql;
    return `${text(`${name}=`)} || coalesce(${value}, '__HIVE_DEFAULT_PARTITION__')`;
  });
  const conditions = [...wanted].map(([{ name }, value]) => `${ident(name)} IS NOT DISTINCT FROM ${value}`);
  const { sql } = await snapshot.scan(job);
  return {
    sql: `SELECT DISTINCT concat_ws('/', ${parts.join(', ')}) AS "partition" FROM (${sql}) WHERE ${conditions.join(' AND ') || 'true'} ORDER BY 1`,
    schema: [field('partition', STRING)],
  };
}
