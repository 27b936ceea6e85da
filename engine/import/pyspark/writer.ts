import { callOf } from '../python/builtins.ts';
import {
  type Args,
  asText,
  each,
  type Methods,
  Namespace,
  NotUnderstood,
  own,
  PyObject,
  refuse,
  str,
  type Value,
} from '../python/values.ts';
import { block, pathName } from '../sql-text.ts';
import { writeDelta } from './delta-write.ts';
import type { Frame } from './frame.ts';
import { writeHudi } from './hudi-write.ts';
import { writeIceberg } from './iceberg-write.ts';
import { isDefinition } from './script.ts';
import { insertRows, type Write } from './write.ts';
import { requireOrder } from './transformations.ts';

const WRITERS: Readonly<Record<string, (write: Write) => void>> = {
  ...each('hudi org.apache.hudi', writeHudi),
  delta: writeDelta,
  iceberg: writeIceberg,
};

/** The sources that take a path with no slash for a table's name. */
const TAKING_NAMES = new Set(['iceberg']);

const tableAt = (format: string, path: string) =>
  TAKING_NAMES.has(format) && !path.includes('/') ? path : pathName(format.replace('org.apache.', ''), path);

/** Options are kept as PySpark passes them on: as text, with booleans in lower case. */
export function setOptions(
  options: Map<string, Value>,
  { positional: [key, value = null], named }: Args,
): void {
  for (const [name, given] of key === undefined ? named : [[asText(key), value] as const])
    options.set(name, typeof given === 'boolean' ? String(given) : given);
}

/** An option's value is looked at only if it matters, so a lock's password may be unknown. */
export function optionOf(options: ReadonlyMap<string, Value>, name: string): string | undefined {
  const [, value = null] = [...options].findLast(([key]) => key.toLowerCase() === name.toLowerCase()) ?? [];
  return value === null ? undefined : str(value);
}

/** `df.write` and `df.writeStream`. As in PySpark, each call changes it in place. */
export class Writer extends PyObject {
  readonly label = 'DataFrameWriter';
  override readonly hasEffects = true;
  override readonly isMutable = true;
  readonly frame: Frame;
  readonly options = new Map<string, Value>();
  format: string | undefined;
  mode: string;
  partitionBy: readonly string[] = [];
  onBatch: Value = null;
  /** Makes the DataFrame that a `foreachBatch` function is given. */
  readonly wrap: (batch: Frame) => Value;

  constructor(frame: Frame, wrap: Writer['wrap']) {
    super();
    this.frame = frame;
    this.wrap = wrap;
    this.mode = frame.facts.stream ? 'append' : 'error';
  }

  override attribute(name: string): Value {
    return this.method(METHODS, name);
  }
}

function save(writer: Writer, args: Args, isNamed: boolean): void {
  const { frame, options } = writer;
  const { script } = frame;
  for (const [key, value] of args.named)
    if (!/^(path|name|format|mode|partitionBy)$/.test(key)) options.set(key, value);
  // Databricks, where most jobs that leave the format out run, writes Delta.
  const format = asText(
    args.get(1, 'format') ?? writer.format ?? (isNamed ? 'delta' : 'parquet'),
  ).toLowerCase();
  if (/^(console|noop)$/.test(format)) return;
  const write = own(WRITERS, format) ?? refuse(`Writing ${format}, which is not Hudi, Delta or Iceberg,`);
  const mode = asText(args.get(2, 'mode') ?? writer.mode)
    .toLowerCase()
    .replace(/^(errorifexists|default)$/, 'error');
  if (!/^(append|overwrite|error|ignore)$/.test(mode)) refuse(`The mode ${mode}`);
  const path = !isNamed && args.get(0, 'path') !== null ? args.text(0, 'path') : optionOf(options, 'path');
  const table = isNamed
    ? args.text(0, 'name')
    : tableAt(format, path?.replace(/(?<=.)\/+$/, '') ?? refuse('A write with no path'));
  const partitionBy =
    args.get(3, 'partitionBy') === null
      ? writer.partitionBy
      : [args.get(3, 'partitionBy')].flat().map(asText);
  script.reserve(table);
  write({
    frame,
    table,
    location: isNamed ? path : undefined,
    mode: mode as Write['mode'],
    partitionBy,
    keys: [...options.keys()],
    option: (name) => optionOf(options, name),
  });
}

function start(writer: Writer, args: Args, isNamed: boolean): Value {
  const { frame, onBatch } = writer;
  const { script, facts } = frame;
  const [statement, stream] = [script.statement(), facts.stream];
  const batch = frame.with({}, { stream: undefined });
  batch.variable = frame.variable;
  const steps = script.capture(() => {
    if (onBatch === null) save(writer, args, isNamed);
    else callOf(onBatch, writer.wrap(batch), new Namespace('the batch’s number'));
  });
  // What makes the tables runs once, before the first batch.
  const work = steps.filter((step) => !isDefinition(step));
  const lastDefinition = work.findLastIndex(({ sql }) => /^CREATE TABLE IF NOT EXISTS\b/i.test(sql));
  const [definitions, rest] = [work.slice(0, lastDefinition + 1), work.slice(lastDefinition + 1)];
  const views = definitions.filter(({ sql }) => !/^CREATE TABLE\b/i.test(sql));
  if (views.some(({ sql }) => !/^CREATE OR REPLACE TEMP/i.test(sql)))
    refuse('Making a table between the writes of a batch');
  script.steps.push(...steps.filter(isDefinition), ...definitions);
  if (rest.length > 0) {
    const lines = rest.flatMap(({ line, lastLine }) => [line, lastLine]);
    script.steps.push({
      sql: block([...views, ...rest].map(({ sql }) => sql)),
      line: Math.min(...lines),
      lastLine: Math.max(...lines),
      batch: stream,
    });
    script.note(`The SQL takes all of ${stream ?? 'the stream'} as one batch.`, statement?.line);
  }
  // Waiting for it or stopping it changes nothing here.
  return new Namespace('StreamingQuery');
}

const setter = (set: (writer: Writer, args: Args) => unknown) => (writer: Writer, args: Args) => (
  set(writer, args),
  writer
);

const METHODS: Methods<Writer> = {
  format: setter((writer, args) => (writer.format = args.text(0, 'source'))),
  mode: setter((writer, args) => (writer.mode = args.text(0, 'saveMode'))),
  ...each(
    'option options',
    setter((writer, args) => setOptions(writer.options, args)),
  ),
  partitionBy: setter((writer, { flat }) => (writer.partitionBy = flat.map(asText))),
  foreachBatch: setter((writer, args) => (writer.onBatch = args.get(0, 'func'))),
  ...each(
    'trigger queryName',
    setter(() => undefined),
  ),
  outputMode: setter(
    (_, args) => /^complete$/i.test(args.text(0, 'outputMode')) && refuse('The output mode complete'),
  ),
  save: (writer, args) => (save(writer, args, false), null),
  saveAsTable: (writer, args) => (save(writer, args, true), null),
  insertInto({ frame, mode, options }, args) {
    requireOrder(frame, 'insertInto');
    if (options.size > 0) throw new NotUnderstood('insertInto with options is not understood.');
    const overwrites = args.get(1, 'overwrite') === true || /^overwrite$/i.test(mode);
    insertRows(frame, `INSERT ${overwrites ? 'OVERWRITE' : 'INTO'} ${args.text(0, 'tableName')}`, []);
    return null;
  },
  start: (writer, args) => start(writer, args, false),
  ...each('toTable table', (writer: Writer, args: Args) => start(writer, args, true)),
};
