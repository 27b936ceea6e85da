import { LONG } from '../../core/types.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import {
  type Args,
  asInteger,
  asText,
  each,
  itemsOf,
  type Methods,
  Namespace,
  refuse,
  str,
  Unknown,
  type Value,
} from '../python/values.ts';
import { indent, setting } from '../sql-text.ts';
import { DataFrame } from './dataframe.ts';
import { tableExists } from './delta-table.ts';
import { Frame } from './frame.ts';
import { cellsOf, inferSchema, literal, typedLiteral } from './literals.ts';
import { Reader } from './reader.ts';
import type { Script } from './script.ts';
import { runSql } from './spark-sql.ts';
import { asSchema } from './types.ts';
import { relationOf } from './views.ts';
import { typeText } from '../../sql/metadata.ts';

/** Settings that describe the cluster or the catalog, and so cannot change a row. */
const PLUMBING =
  /^(?!spark\.(sql|databricks\.delta)\.|hoodie\.)|^spark\.sql\.(extensions|catalog|warehouse|hive|shuffle|adaptive|execution|streaming|repl)/;

/** An object of the session's, with the given methods. */
export class SparkObject extends Namespace {
  private readonly properties: (name: string) => Value | undefined;

  constructor(
    label: string,
    methods: Methods<Namespace>,
    properties: SparkObject['properties'] = () => undefined,
  ) {
    super(label, methods, true);
    this.properties = properties;
  }

  override attribute(name: string): Value {
    return this.properties(name) ?? super.attribute(name);
  }

  override call(): Value {
    return this;
  }
}

/** What a call gives that changes nothing, and whose value is not followed. */
export class Opaque extends Namespace {
  override truth(): never {
    return this.refuse(`A condition on ${this.label}`);
  }
}

function configure(script: Script, key: Value, value: Value): void {
  // A SparkConf has made its settings already.
  if (key === null || PLUMBING.test(asText(key))) return;
  script.emit(setting(asText(key), typeof value === 'boolean' ? String(value) : str(value)));
}

/** `SparkSession.builder` and `SparkConf` alike. */
export function builderOf(script: Script): Value {
  return new SparkObject('SparkSession.builder', {
    ...each('appName master enableHiveSupport remote setAppName setMaster', (self: Namespace) => self),
    ...each('config set', (self: Namespace, args: Args) => {
      const map = args.named.get('map');
      for (const [key, value] of map instanceof Map
        ? map
        : [[args.get(0, 'key'), args.get(1, 'value')] as const])
        configure(script, key, value);
      return self;
    }),
    setAll(self, args) {
      for (const [key = null, value = null] of itemsOf(args.get(0)).map(itemsOf))
        configure(script, key, value);
      return self;
    },
    getOrCreate: () => script.session,
  });
}

/** Its view is defined when something first reads it, and is named after its variable. */
function createDataFrame(script: Script, args: Args): Value {
  const rows = itemsOf(args.get(0, 'data'));
  const given = args.get(1, 'schema');
  const names = Array.isArray(given) ? given.map(asText) : [];
  const schema = given === null || Array.isArray(given) ? inferSchema(rows, names) : asSchema(given);
  const own = given === null || names.length === 0 ? schema : inferSchema(rows, []);
  const tuples = rows.map((row) => {
    const cells = cellsOf(
      row,
      own.map(({ name }) => name),
    );
    if (cells.length !== schema.length) refuse('A row whose length differs from the schema');
    return `(${schema.map(({ type }, i) => typedLiteral(cells[i] ?? null, type)).join(', ')})`;
  });
  const query =
    rows.length > 0
      ? `SELECT * FROM VALUES\n${indent(tuples.join(',\n'))}\nAS t(${schema.map(({ name }) => quoteName(name)).join(', ')})`
      : `SELECT ${schema.map(({ name, type }) => `CAST(NULL AS ${typeText(type)}) AS ${quoteName(name)}`).join(', ')} LIMIT 0`;
  const { line = 1, lastLine = line } = script.statement() ?? {};
  script.hasOwnRows = true;
  let name: string | undefined;
  const frame: Frame = Frame.of(
    script,
    () => {
      if (name !== undefined) return name;
      name = script.newName(frame.variable ?? 'data');
      script.literals.push({
        sql: `CREATE OR REPLACE TEMPORARY VIEW ${name} AS\n${script.expand(query)}`,
        line,
        lastLine,
      });
      return name;
    },
    { columns: schema },
  );
  return new DataFrame(frame);
}

/** `spark.sql(text, args)` and `spark.sql(text, name=value)` fill in markers. */
function sqlText({ positional, named }: Args): string {
  const text = asText(positional[0] ?? named.get('sqlQuery') ?? null);
  const values = positional[1] ?? named.get('args') ?? null;
  if (values !== null && !(values instanceof Map)) refuse('SQL with ? markers');
  const marked = values
    ? text.replace(/'(?:[^'\\]|\\.)*'|(?<![:\w]):(\w+)/g, (typed, name?: string) =>
        name && values.has(name) ? literal(values.get(name) ?? null) : typed,
      )
    : text;
  return marked.replace(/(?<!\$)\{(\w+)\}/g, (typed, name: string) => {
    const value = named.get(name);
    return value === undefined ? typed : value instanceof DataFrame ? value.frame.source() : literal(value);
  });
}

export function sessionOf(script: Script): Value {
  const nothing = () => null;
  const rowsOf = (_: unknown, args: Args) => args.get(0);
  const context = new SparkObject('SparkContext', {
    ...each('setLogLevel stop setCheckpointDir', nothing),
    parallelize: rowsOf,
    getOrCreate: (self) => self,
  });
  const conf = new SparkObject('spark.conf', {
    set: (_, args) => (configure(script, args.get(0, 'key'), args.get(1, 'value')), null),
    get: (_, args) => script.variable(args.text(0, 'key'), args.positional[1]),
  });
  const catalog = new SparkObject('spark.catalog', {
    ...each('refreshTable clearCache cacheTable uncacheTable dropTempView', nothing),
    ...each('listTables listDatabases', () => new Opaque('the catalog’s list')),
    tableExists: (_, args) =>
      tableExists(
        script,
        [args.get(1, 'dbName') ?? [], args.get(0, 'tableName')].flat().map(asText).join('.'),
      ),
    setCurrentDatabase: (_, args) => (script.emit(`USE ${args.text(0)}`), null),
  });
  const properties = new Map<string, () => Value>([
    ['read', () => new Reader(script, false)],
    ['readStream', () => new Reader(script, true)],
    ['builder', () => builderOf(script)],
    ['conf', () => conf],
    ['catalog', () => catalog],
    ['sparkContext', () => context],
    ['streams', () => new Opaque('spark.streams')],
    ['version', () => new Opaque('spark.version')],
  ]);
  const methods: Methods<Namespace> = {
    ...each('getActiveSession newSession', (self: Namespace) => self),
    stop: nothing,
    sql(_, args) {
      const frame = runSql(script, sqlText(args));
      if (frame instanceof Unknown) return frame;
      return frame ? new DataFrame(frame) : new Opaque('a statement’s result');
    },
    table: (_, args) => new DataFrame(relationOf(script, args.text(0, 'tableName'))),
    createDataFrame: (_, args) => createDataFrame(script, args),
    range: (_, args) =>
      new DataFrame(
        Frame.of(script, `range(${args.only().positional.slice(0, 3).map(asInteger).join(', ')})`, {
          columns: [{ name: 'id', type: LONG }],
        }),
      ),
  };
  return new SparkObject('SparkSession', methods, (name) => properties.get(name)?.());
}
