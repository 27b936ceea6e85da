import type { Schema } from '../../core/types.ts';
import { isTrue } from '../../core/words.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import {
  Args,
  asText,
  byName,
  each,
  type Methods,
  NotUnderstood,
  own,
  PyObject,
  refuse,
  type Value,
} from '../python/values.ts';
import { pathName } from '../sql-text.ts';
import type { KnownColumn } from './column.ts';
import { DataFrame } from './dataframe.ts';
import { Frame } from './frame.ts';
import type { Script } from './script.ts';
import { asSchema, schemaText } from './types.ts';
import { relationOf } from './views.ts';
import { optionOf, setOptions } from './writer.ts';

/** `spark.read` and `spark.readStream`. As in PySpark, each call changes it in place. */
export class Reader extends PyObject {
  readonly label = 'DataFrameReader';
  override readonly isMutable = true;
  /** A call that is not understood would be lost if its result were not used. */
  override readonly hasEffects = true;
  readonly script: Script;
  readonly isStream: boolean;
  readonly options = new Map<string, Value>();
  format: string | undefined;
  schema: Schema | undefined;

  constructor(script: Script, isStream: boolean) {
    super();
    this.script = script;
    this.isStream = isStream;
  }

  override attribute(name: string): Value {
    return this.method(METHODS, name);
  }

  option(name: string): string | undefined {
    return optionOf(this.options, name);
  }

  /** Refuses any other option, except for those that only size a batch or say where Spark keeps its notes. */
  allow(pattern: RegExp): void {
    for (const key of this.options.keys())
      if (
        !pattern.test(key) &&
        !/^(path|(cloudFiles\.)?(max\w+PerTrigger|schemaLocation|useNotifications))$/i.test(key)
      )
        refuse(`The option ${key}`);
  }

  /** `relation` is a table function, or a table with a time. */
  input(
    relation: string,
    typed: string,
    reads: readonly string[] = [],
    columns?: readonly KnownColumn[],
  ): Frame {
    const { script, schema } = this;
    script.hasInputs ||= !reads.some((key) => script.tables.has(key));
    if (schema) script.schemas[relation] = schemaText(schema);
    else if (!columns) script.inputs.add(relation);
    return Frame.of(script, relation, {
      columns: schema ?? columns ?? script.givenColumns(typed, relation),
      reads: new Set(reads),
      stream: this.isStream ? relation : undefined,
    });
  }
}

const argumentList = (pairs: readonly (readonly [string, string | undefined])[]) =>
  pairs.flatMap(([name, value]) =>
    value === undefined ? [] : [`${quoteName(name)} => ${quoteString(value)}`],
  );

function readTable(reader: Reader, name: string, typed: string): Frame {
  const { script, isStream } = reader;
  reader.allow(
    /^(ignore(Changes|Deletes)|skipChangeCommits|(version|timestamp)AsOf|readChange(Feed|Data)|(starting|ending)(Version|Timestamp)|as\.of\.instant|hoodie\.datasource\.(query\.type|read\.(begin|end)\.instanttime))$/i,
  );
  const option = (key: string) => reader.option(key);
  const reads = [script.key(name)];
  const changes = (call: string, ...values: (string | undefined)[]) =>
    reader.input(
      `${call}(${[quoteString(typed), ...values.filter((value) => value !== undefined)].join(', ')})`,
      typed,
      reads,
    );
  const quoted = (text: string | undefined) => text && quoteString(text);
  const edge = (which: string) => option(`${which}Version`) ?? quoted(option(`${which}Timestamp`));

  if (isTrue(option('readChangeFeed') ?? option('readChangeData')))
    return changes(
      'table_changes',
      edge('starting') ?? (isStream ? '0' : refuse('A change feed with no start')),
      edge('ending'),
    );
  const instant = (which: string) =>
    quoted(option(`hoodie.datasource.read.${which}.instanttime`)?.replace(/^0+$/, 'earliest'));
  const type = option('hoodie.datasource.query.type')?.toLowerCase();
  if (type === 'incremental')
    return changes('hudi_table_changes', "'latest_state'", instant('begin') ?? "'earliest'", instant('end'));
  if (type === 'read_optimized') return changes('hudi_query', "'read_optimized'");
  if (edge('starting')) refuse('A stream that starts at a version');
  const [version, time] = [option('versionAsOf'), quoted(option('timestampAsOf') ?? option('as.of.instant'))];
  if (version ?? time)
    return reader.input(
      `${name} ${version ? `VERSION AS OF ${version}` : `TIMESTAMP AS OF ${time}`}`,
      typed,
      [],
      script.tables.get(script.key(name))?.columns,
    );
  return relationOf(script, name, typed, { stream: isStream ? name : undefined });
}

const META_COLUMNS = ['commit_time', 'commit_seqno', 'record_key', 'partition_path', 'file_name'].map(
  (name) => ({ name: `_hoodie_${name}` }),
);

/** Hudi's reader lists the table's files once, so it does not see later writes. */
function readHudi(reader: Reader, path: string): Frame {
  const root = path.replace(/(\/\*)+$/, '');
  const frame = readTable(reader, pathName('hudi', root), root);
  const { columns, reads } = frame.facts;
  const all = columns && [
    ...META_COLUMNS,
    ...columns.filter(({ name }) => !META_COLUMNS.some((meta) => meta.name === name)),
  ];
  return frame.with({}, { pins: reader.script.pin(reads), columns: all });
}

/** Spark reads a CSV file as text with no header unless it is told otherwise, where `read_files` would look. */
function readFiles(format: string) {
  return (reader: Reader, path: string): Frame => {
    const passed = [
      'sep',
      'quote',
      'escape',
      'nullValue',
      'emptyValue',
      'dateFormat',
      'timestampFormat',
      'encoding',
      'pathGlobFilter',
    ];
    reader.allow(
      new RegExp(
        `^(${passed.join('|')}|delimiter|header|inferSchema|multiLine|mergeSchema|recursiveFileLookup|cloudFiles\\.(?!partitionColumns).*)$`,
        'i',
      ),
    );
    const isCsv = format === 'csv';
    const flag = (name: string) => (isCsv ? String(isTrue(reader.option(name))) : undefined);
    const named = argumentList([
      ['format', format],
      ['schema', reader.schema && schemaText(reader.schema)],
      ['schemaHints', reader.option('cloudFiles.schemaHints')],
      ['header', flag('header')],
      ['inferSchema', reader.schema ? undefined : flag('inferSchema')],
      ['multiLine', isCsv ? undefined : reader.option('multiLine')],
      ...passed.map(
        (name) =>
          [
            name,
            reader.option(name) ??
              (name === 'sep' && isCsv ? (reader.option('delimiter') ?? ',') : undefined),
          ] as const,
      ),
    ]);
    return reader.input(`read_files(${[quoteString(path), ...named].join(', ')})`, path);
  };
}

function readKafka(reader: Reader): Frame {
  reader.allow(
    /^(kafka\..*|subscribe|(starting|ending)Offsets|failOnDataLoss|minPartitions|includeHeaders)$/i,
  );
  const others = [...reader.options.keys()].filter((key) =>
    /^(subscribe|\w+Offsets|failOnDataLoss|kafka\.(security|sasl|ssl)\..*)$/.test(key),
  );
  const named = argumentList([
    ['bootstrapServers', reader.option('kafka.bootstrap.servers')],
    ...others.map((key) => [key, reader.option(key)] as const),
  ]);
  const columns = ['key', 'value', 'topic', 'partition', 'offset', 'timestamp'].map((name) => ({ name }));
  return reader
    .input(`read_kafka(${named.join(', ')})`, reader.option('subscribe') ?? '', [], columns)
    .with({}, { isRaw: true });
}

const SOURCES: Readonly<Record<string, (reader: Reader, path: string) => Frame>> = {
  ...each('hudi org.apache.hudi', readHudi),
  delta: (reader, path) => readTable(reader, pathName('delta', path), path),
  ...byName(['csv', 'json', 'parquet'], readFiles),
  cloudfiles: (reader, path) =>
    readFiles(reader.option('cloudFiles.format') ?? refuse('cloudFiles with no format'))(reader, path),
  kafka: readKafka,
  jdbc(reader) {
    const table = /^[\w.]+$/.exec(reader.option('dbtable') ?? '')?.[0] ?? refuse('A JDBC query');
    reader.script.note(`The database's table ${table} is taken for a table or view of that name.`);
    return relationOf(reader.script, table);
  },
};

function load(reader: Reader, args: Args, format: string): Value {
  const schema = args.named.get('schema') ?? null;
  if (schema !== null) reader.schema = asSchema(schema);
  setOptions(
    reader.options,
    new Args([], new Map([...args.named].filter(([key]) => !/^(path|format|schema)$/.test(key)))),
  );
  const [path = reader.option('path') ?? '', other] = [...args.flat, args.named.get('path') ?? []]
    .flat()
    .map(asText);
  if (other !== undefined)
    throw new NotUnderstood('A read of several paths, or with options by position, is not understood.');
  const read = own(SOURCES, format.toLowerCase()) ?? refuse(`Reading ${format}`);
  return new DataFrame(read(reader, path.replace(/(?<=.)\/+$/, '')));
}

const METHODS: Methods<Reader> = {
  format: (reader, args) => ((reader.format = args.text(0, 'source')), reader),
  schema: (reader, args) => ((reader.schema = asSchema(args.get(0, 'schema'))), reader),
  ...each('option options', (reader: Reader, args: Args) => (setOptions(reader.options, args), reader)),
  load: (reader, args) => load(reader, args, asText(args.named.get('format') ?? reader.format ?? 'parquet')),
  ...byName(
    ['csv', 'json', 'parquet'],
    (format) => (reader: Reader, args: Args) => load(reader, args, format),
  ),
  table: (reader, args) =>
    new DataFrame(readTable(reader, args.text(0, 'tableName'), args.text(0, 'tableName'))),
};
