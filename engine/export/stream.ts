import { HeadpondError, unsupported } from '../core/errors.ts';
import { findField, visibleColumns } from '../core/schema.ts';
import { field, type Field, INT, LONG, sameType, type Schema, STRING, TIMESTAMP } from '../core/types.ts';
import { emptyRelation } from '../duck/relation.ts';
import { stillBlank } from '../pipeline/blank-columns.ts';
import type { FlowState } from '../pipeline/flow-state.ts';
import { debeziumColumns } from '../pipeline/envelopes/debezium/events.ts';
import type { Decoding } from '../pipeline/envelopes/decode.ts';
import type { Flow } from '../pipeline/flow.ts';
import { pathArgument } from '../pipeline/functions.ts';
import { OP, ORIGIN, POSITION } from '../pipeline/input.ts';
import { metadataColumn } from '../pipeline/sources/file-columns.ts';
import { readFileOptions } from '../pipeline/sources/file-input.ts';
import { readStreamOptions } from '../pipeline/sources/files.ts';
import { isFiles, optionsOf, type Streamed } from '../pipeline/sources/open.ts';
import { readTopicOptions } from '../pipeline/sources/topic.ts';
import type { Rows } from '../workspace/context.ts';
import { sourceRows } from '../sql/resolve.ts';
import { type Draft, refused } from './draft.ts';
import { filesInput } from './files.ts';
import { type Call, call } from './python.ts';
import { type Reading, requireKnownEnvelope, settledSchema } from './reading.ts';
import { requireReachable, topicInput } from './topic.ts';

/** The table functions that a job has a reader for. Any other is refused by name. */
const EXPORTED = ['read_files', 'read_kafka'];
const WAYS_ROUND = new Map([
  [
    'read_postgres',
    "Spark cannot read PostgreSQL's log. Run the pipeline in Headpond, or have Debezium send the changes to Kafka.",
  ],
]);

const MESSAGE_COLUMNS = [
  field('_key', STRING),
  field('_partition', INT),
  field('_offset', LONG),
  field('_timestamp', TIMESTAMP),
];

/** Files or a topic: a source whose records arrive in an order, and have hidden columns. */
export interface Feed {
  /** Its columns, to bind the job's SQL to. */
  readonly rows: Rows;
  /** The values of `_op` that its records can have besides inserts and updates. */
  readonly removals: readonly ('d' | 't')[];
  readonly envelope: string | undefined;
  /** The columns whose types were given rather than inferred. */
  readonly declared: Schema;
  /** For a stream, what lets the job tell later that it is out of date. */
  readonly atExport?: Call;
  input(asked: Omit<Reading, 'schema' | 'ignoresNewColumns'>): Promise<Call>;
}

const removalsOf = (envelope?: string): Feed['removals'] => (envelope === 'debezium' ? ['d', 't'] : []);

const declaredIn = ({ schema = [], hints = [] }: Decoding): Schema => [...schema, ...hints];

/** Files without STREAM, typed by what is there now. */
export async function filesFeed(draft: Draft, source: Streamed): Promise<Feed> {
  const { context } = draft;
  const { args, options } = await optionsOf(context, source);
  const location = pathArgument(context, args, options);
  const reading = { ...readFileOptions(options), tableFilter: args.tableFilter };
  requireKnownEnvelope(reading.envelope);
  const rows = await sourceRows(context, { ...source, alias: undefined });
  const { sql, schema: all, hidden = [] } = rows;
  const schema = visibleColumns(rows);
  const ignoresNewColumns = reading.schema !== undefined;
  return {
    rows: { sql, schema: all, hidden: hidden.filter((name) => name.startsWith('_')) },
    removals: removalsOf(reading.envelope),
    envelope: reading.envelope,
    declared: declaredIn(reading),
    input: (asked) => filesInput(draft, location, reading, { schema, ignoresNewColumns, ...asked }),
  };
}

/** A pipeline's STREAM, typed by its stored schema, or else by its first batch. */
export async function streamFeed(
  draft: Draft,
  source: Streamed,
  outer: Readonly<Record<string, string>>,
  flow: Flow,
  state: FlowState,
): Promise<Feed> {
  const { context } = draft;
  if (source.kind === 'function' && !EXPORTED.includes(source.name)) {
    throw unsupported(`${source.name} in a Spark job`, {
      hint: WAYS_ROUND.get(source.name) ?? 'Run the pipeline in Headpond.',
      span: source.span,
    });
  }
  const { args, typed, options } = await optionsOf(context, source, outer);

  async function feed<T extends Decoding>(
    given: T,
    envelope: string | undefined,
    hidden: Schema,
    input: (decoding: T, reading: Reading) => Call | Promise<Call>,
  ): Promise<Omit<Feed, 'removals'>> {
    requireKnownEnvelope(envelope);
    const { progress, sourceState } = state;
    const first =
      progress.schema || given.schema ? undefined : (await flow.source.next(context, sourceState))?.input;
    const conventions = { ...progress.conventions, ...first?.conventions };
    const known = progress.schema ?? first?.schema ?? [];
    const schema = settledSchema(given, known, envelope === 'raw' ? [] : (sourceState.typing.expected ?? []));
    if (known.length === 0 && !given.schema) throw unknownColumns(flow);
    const ignoresNewColumns = given.schema !== undefined || flow.source.policy.schemaEvolutionMode === 'none';
    const own = [field(POSITION, LONG), field(OP, STRING), field(ORIGIN, STRING), ...hidden];
    const unwrapped = envelope === 'debezium' ? debeziumColumns() : [];
    const added = [...unwrapped, ...own.filter(({ name }) => !findField(unwrapped, name))].filter(
      ({ name }) => !findField(schema, name),
    );
    const decoding = {
      ...given,
      tableFilter: args.tableFilter,
      decimal: given.decimal ?? conventions.decimal,
      dateOrder: given.dateOrder ?? conventions.dateOrder,
    };
    const declared = declaredIn(given);
    const isRetyped = ({ name, type }: Field) => !sameType(findField(known, name)?.type ?? type, type);
    return {
      envelope,
      declared,
      atExport: call('progress.AtExport', {
        had_position: progress.position !== undefined || undefined,
        formerly: flow.formerly,
        declared: schema
          .filter((own) => findField(declared, own.name) ?? isRetyped(own))
          .map(({ name }) => name),
        blank: first && !first.isAllText ? await stillBlank(context.job, first.sql, first.schema) : undefined,
      }),
      rows: { ...emptyRelation([...schema, ...added]), hidden: added.map(({ name }) => name) },
      input: async (asked) => input(decoding, { schema, ignoresNewColumns, ...asked }),
    };
  }

  if (isFiles(context, source)) {
    const location = pathArgument(context, args, options);
    const reading = readStreamOptions(options);
    const hidden = [metadataColumn({ root: location, files: [] })];
    const files = await feed(reading, reading.envelope, hidden, (decoding, asked) =>
      filesInput(draft, location, decoding, asked, flow.source.identity),
    );
    return { ...files, removals: removalsOf(reading.envelope) };
  }
  if (source.kind === 'table') {
    throw refused('A STREAM of a table', {
      hint: "Its position is a state to compare with, which Spark's streaming sources cannot start from.",
      span: source.stream,
    });
  }
  const topic = readTopicOptions(options);
  requireReachable(topic);
  const { envelope } = topic.format;
  const messages = await feed(topic.format, envelope ?? 'raw', MESSAGE_COLUMNS, (format, asked) =>
    topicInput(draft, typed, { ...topic, format }, asked),
  );
  return { ...messages, removals: envelope === 'json' ? ['d'] : removalsOf(envelope) };
}

function unknownColumns({ source }: Flow): HeadpondError {
  return new HeadpondError(
    'not-found',
    `Nothing has come from ${source.identity}, so its columns are unknown.`,
    {
      hint: "Export it once there is data, or name them with schema => 'id INT, name STRING'.",
    },
  );
}
