import { structOf } from '../../core/types.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { callWith } from '../python/builtins.ts';
import {
  Args,
  asBoolean,
  asDict,
  asInteger,
  asText,
  Builtin,
  byName,
  each,
  type Methods,
  mismatch,
  Namespace,
  NotUnderstood,
  own,
  PyObject,
  refuse,
  type Value,
} from '../python/values.ts';
import { column, Column, constant, expression, sortKeys, typedSchema } from './column.ts';
import { Frame } from './frame.ts';
import { Chooser, count, exists, FetchedRows, firstRow } from './results.ts';
import {
  aggregate,
  combine,
  distinct,
  drop,
  dropDuplicates,
  dropNulls,
  fillNulls,
  join,
  rename,
  requireColumns,
  select,
  unionByName,
  withColumns,
} from './transformations.ts';
import { schemaText, SparkType } from './types.ts';
import { defineView, viewOf } from './views.ts';
import { TableWriter } from './write-to.ts';
import { Writer } from './writer.ts';

export class DataFrame extends Chooser {
  readonly label = 'DataFrame';
  readonly frame: Frame;

  constructor(frame: Frame) {
    super();
    this.frame = frame;
  }

  static knows(name: string): boolean {
    return [TRANSFORMATIONS, ACTIONS, PROPERTIES].some((table) => Object.hasOwn(table, name));
  }

  override assignedTo(name: string): void {
    this.frame.variable ??= name;
  }

  override attribute(name: string): Value {
    const transformation = own(TRANSFORMATIONS, name);
    if (transformation)
      return new Builtin(`DataFrame.${name}`, (args) => new DataFrame(transformation(this.frame, args)));
    if (own(ACTIONS, name)) return this.method(ACTIONS, name);
    const property = own(PROPERTIES, name);
    if (property) return property(this);
    return /^(write|foreach|_j)/.test(name) || (this.frame.facts.columns && !this.frame.has(name))
      ? super.attribute(name)
      : this.item(name);
  }

  override item(key: Value): Value {
    if (key instanceof Column) return new DataFrame(this.frame.filter(key));
    return Array.isArray(key)
      ? new DataFrame(select(this.frame, key.map(column)))
      : Column.named(asText(key), this.frame.id);
  }

  override operate(operator: string, other?: Value): Value {
    if (operator === 'not') return false;
    return other === null && /^(is|[=!]=)/.test(operator)
      ? operator === 'is not' || operator === '!='
      : super.operate(operator);
  }

  /** The rows of one or the other, as `df = df.filter(…)` under a condition leaves them. */
  orElse(condition: string, other: Value): Value {
    const [first, second] = [this.frame, frameOf(other)];
    const [a, b] = [first.filter(expression(condition)), second.filter(expression(`NOT (${condition})`))];
    const keepsColumns = (frame: Frame) =>
      frame.select.items === undefined && frame.select.from === second.select.from;
    return new DataFrame(
      [first, second].every(keepsColumns) ? combine(a, 'UNION ALL', b) : unionByName(a, b, false),
    );
  }
}

/** A value that may stand for a DataFrame, as a name that the code never defines does. */
export abstract class StandIn extends PyObject {
  abstract get rows(): DataFrame;
}

export function frameOf(value: Value): Frame {
  if (value instanceof StandIn) return value.rows.frame;
  return value instanceof DataFrame ? value.frame : mismatch(value, 'a DataFrame');
}

/** Spark keeps state between batches for these, which a job's SQL cannot. */
function batchOnly(frame: Frame, what: string): Frame {
  if (frame.facts.stream)
    throw new NotUnderstood(`${what} on a stream keeps state between batches, which is not understood.`);
  return frame;
}

/** Once Kafka's messages are parsed into columns, they are the events that the rest of the job gets. */
function parsedEvents(frame: Frame, items: readonly Column[]): Frame {
  const selected = select(frame, items);
  const { script, facts } = selected;
  const schema = typedSchema(facts.columns);
  if (!facts.isRaw || !items.some(({ sql }) => sql.endsWith('.*')) || !schema) return selected;
  const name = script.newName('events');
  script.schemas[name] = schemaText(schema);
  return viewOf(script, defineView(selected, name), { stream: facts.stream && name });
}

const combining = (operator: string) => (frame: Frame, args: Args) =>
  combine(frame, operator, frameOf(args.get(0, 'other')));

const TRANSFORMATIONS: Readonly<Record<string, (frame: Frame, args: Args) => Frame>> = {
  ...each(
    'cache persist unpersist repartition repartitionByRange coalesce hint withWatermark',
    (frame: Frame) => frame,
  ),
  ...each('checkpoint localCheckpoint', (frame: Frame) => frame.with({}, { pins: frame.pinned() })),
  alias: (frame, args) => frame.nested(args.text(0, 'alias')),
  select: (frame, { flat }) => parsedEvents(frame, flat.map(column)),
  selectExpr: (frame, { flat }) => parsedEvents(frame, flat.map(expression)),
  ...each('filter where', (frame: Frame, args: Args) => frame.filter(expression(args.get(0, 'condition')))),
  withColumn: (frame, args) => withColumns(frame, [[args.text(0, 'colName'), constant(args.get(1, 'col'))]]),
  withColumns: (frame, args) =>
    withColumns(
      frame,
      [...asDict(args.get(0))].map(([name, value]) => [asText(name), constant(value)]),
    ),
  withColumnRenamed: (frame, args) => rename(frame, args.text(0, 'existing'), args.text(1, 'new')),
  withColumnsRenamed: (frame, args) =>
    [...asDict(args.get(0))].reduce(
      (renamed, [from, to]) => rename(renamed, asText(from), asText(to)),
      frame,
    ),
  // With no names it is Glue's, which makes a DataFrame of a DynamicFrame.
  toDF: (frame, args) =>
    args.positional.length === 0
      ? frame
      : select(
          frame,
          requireColumns(frame, 'toDF').map(({ name }, i) =>
            Column.named(quoteName(name)).with({ alias: args.text(i) }),
          ),
        ),
  drop: (frame, { positional }) => drop(frame, positional),
  distinct: (frame) => distinct(batchOnly(frame, 'distinct')),
  ...each('dropDuplicates drop_duplicates', (frame: Frame, args: Args) => {
    const keys = args.positional.length > 0 ? args.flat : [args.get(0, 'subset')].flat();
    batchOnly(frame, 'dropDuplicates');
    return keys[0] === null ? distinct(frame) : dropDuplicates(frame, keys.map(column));
  }),
  ...each('orderBy sort sortWithinPartitions', (frame: Frame, args: Args) => {
    const order = sortKeys(args);
    return frame.open.with({ orderBy: order }, { order });
  }),
  limit(frame, args) {
    const limit = asInteger(args.get(0, 'num'));
    const { select: clauses, facts } = batchOnly(frame, 'limit');
    return clauses.orderBy && clauses.limit === undefined
      ? frame.with({ limit })
      : frame.open.with({ orderBy: facts.order, limit });
  },
  join(frame, args) {
    const other = frameOf(args.get(0, 'other'));
    return join(
      other.facts.stream ? batchOnly(frame, 'A join of two streams') : frame,
      other,
      args.get(1, 'on'),
      asText(args.get(2, 'how') ?? 'inner'),
    );
  },
  crossJoin: (frame, args) => join(frame, frameOf(args.get(0, 'other')), null, 'cross'),
  ...each('union unionAll', combining('UNION ALL')),
  subtract: combining('EXCEPT'),
  exceptAll: combining('EXCEPT ALL'),
  intersect: combining('INTERSECT'),
  intersectAll: combining('INTERSECT ALL'),
  unionByName: (frame, args) =>
    unionByName(frame, frameOf(args.get(0, 'other')), asBoolean(args.get(1, 'allowMissingColumns'))),
  agg: (frame, args) => aggregate(batchOnly(frame, 'agg'), [], aggregatesOf(args)),
  fillna: fillNulls,
  dropna: dropNulls,
};

function aggregatesOf(args: Args): Column[] {
  const first = args.get(0);
  if (!(first instanceof Map)) return args.flat.map(constant);
  return [...asDict(first)].map(([name, how]) => summary(asText(how), asText(name)));
}

const summary = (how: string, name: string) =>
  new Column(`${how}(${column(name).sql})`, { alias: `${how}(${name === '*' ? 1 : name})` });

function grouped({ frame }: DataFrame, { flat }: Args): Value {
  const giving = (items: Column[]) =>
    new DataFrame(aggregate(batchOnly(frame, 'groupBy'), flat.map(column), items));
  const summarising = (how: string) => (_: unknown, args: Args) =>
    args.flat.length > 0
      ? giving(args.flat.map((name) => summary(how, asText(name))))
      : refuse(`${how} of every column`);
  return new Namespace('GroupedData', {
    agg: (_, args) => giving(aggregatesOf(args)),
    count: () => giving([new Column('count(*)', { alias: 'count' })]),
    ...byName(['max', 'min', 'sum', 'avg'], summarising),
  });
}

const taking = ({ frame }: DataFrame, args: Args) =>
  args.get(0, 'n') === null
    ? firstRow(frame)
    : new FetchedRows(frame.open.with({ orderBy: frame.facts.order, limit: asInteger(args.get(0, 'n')) }));

const ACTIONS: Methods<DataFrame> = {
  ...each('show printSchema explain display', () => null),
  ...each('groupBy groupby', grouped),
  ...each(
    'createOrReplaceTempView createTempView registerTempTable',
    ({ frame }: DataFrame, args: Args) => (defineView(frame, args.text(0, 'name')), null),
  ),
  transform: (self, { positional: [work = null, ...rest], named }) =>
    callWith(work, new Args([self, ...rest], named)),
  writeTo: ({ frame }, args) => new TableWriter(frame, args.text(0, 'table')),
  count: ({ frame }) => count(frame),
  isEmpty: ({ frame }) => exists(frame).operate('not'),
  collect: ({ frame }) => new FetchedRows(frame),
  ...each('first head take', taking),
};

const PROPERTIES: Readonly<Record<string, (self: DataFrame) => Value>> = {
  ...each('write writeStream', ({ frame }: DataFrame) => new Writer(frame, (batch) => new DataFrame(batch))),
  ...each('sparkSession sql_ctx', ({ frame }: DataFrame) => frame.script.session),
  _jdf: ({ frame }) => new Namespace('_jdf', { sparkSession: () => frame.script.session }),
  rdd: ({ frame }) => new Namespace('DataFrame.rdd', { isEmpty: () => exists(frame).operate('not') }),
  na: ({ frame }) =>
    new Namespace('DataFrame.na', {
      fill: (_, args) => new DataFrame(fillNulls(frame, args)),
      drop: (_, args) => new DataFrame(dropNulls(frame, args)),
    }),
  columns: ({ frame }) => requireColumns(frame, 'DataFrame.columns').map(({ name }) => name),
  schema: ({ frame }) =>
    new SparkType(
      structOf(
        requireColumns(frame, 'DataFrame.schema').map(({ name, type }) => ({
          name,
          type: type ?? refuse(`The type of ${name}`),
          nullable: true,
        })),
      ),
    ),
};
