import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import { INT, LONG } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import type { Options } from '../../intake/options.ts';
import type { Engine } from '../../workspace/context.ts';
import type { Job } from '../../table/job.ts';
import { FEED_FORMATS, readDecoding } from '../envelopes/decode.ts';
import { isPlaceInTopic, requireOrderedKeys } from '../envelopes/partitions.ts';
import { openRegistry } from '../envelopes/registry.ts';
import { COUNT, type Decoded, hidden, type Input, POSITION } from '../input.ts';
import { type Connection, readConnection, withSecrets } from '../topics/connection.ts';
import { type AvroVersions, type MessageFormat, readMessages } from '../topics/messages.ts';
import {
  formatOffsets,
  inTimeOrder,
  limited,
  offsetsFrom,
  parseOffsets,
  sizeOf,
  type TopicPosition,
  unread,
} from '../topics/offsets.ts';
import { openTopic } from '../topics/open.ts';
import type { OffsetRange, Topic, TopicState } from '../topics/topic.ts';
import { nameInOrigin, type Policy, remembering, type Source, type SourceState } from './source.ts';

/** A plain message's `_position` ends in its partition, in this many digits, so that a key's move can be seen. */
export const PARTITIONS_IN_POSITION = 10_000;
const DEFAULT_BATCH = 500_000;
const KEYS_COMPARED = 1000;

export interface TopicOptions {
  readonly connection: Connection;
  readonly topic: string;
  readonly format: MessageFormat;
  readonly startingOffsets: string;
  readonly startingTimestamp?: number;
  readonly limit?: number;
  /** The rule's only key column. It stands in for `keyColumn` as long as the messages' keys agree with it. */
  readonly likelyKeyColumn?: string;
  /** How to accept lost offsets. Absent when that has been done. */
  readonly lossHint?: string;
}

export function readTopicOptions(options: Options): TopicOptions {
  const topic = options.text('subscribe');
  if (topic?.includes(',')) throw unsupported('Reading several topics in one source');
  const envelope = options.choice('format', ['json', 'avro', ...FEED_FORMATS]);
  const url = withSecrets(options.text('schemaRegistryUrl', 'schemaRegistryAddress'));
  const userInfo = withSecrets(options.text('schemaRegistryUserInfo'));
  if (!topic)
    throw new HeadpondError('invalid', 'read_kafka has no topic.', { hint: "Pass subscribe => 'name'." });
  if (url ? envelope !== 'avro' && envelope !== 'debezium' : envelope === 'avro') {
    throw new HeadpondError(
      'invalid',
      "schemaRegistryUrl goes with the format 'avro', which needs it, or 'debezium'.",
    );
  }
  return {
    connection: readConnection(options),
    topic,
    format: {
      ...readDecoding(options),
      envelope,
      registry: url ? openRegistry(url, userInfo) : undefined,
      keyColumn: options.text('keyColumn'),
    },
    startingOffsets: options.text('startingOffsets') ?? 'earliest',
    startingTimestamp: options.count('startingTimestamp'),
    limit: options.count('maxOffsetsPerTrigger', 1),
    lossHint:
      options.flag('failOnDataLoss') === false
        ? undefined
        : 'To go on without them, run it with --accept-data-loss, or set failOnDataLoss => false.',
  };
}

export async function startOf(
  topic: Topic,
  state: TopicState,
  options: TopicOptions,
): Promise<TopicPosition> {
  const { startingTimestamp, startingOffsets } = options;
  if (startingTimestamp !== undefined) return { offsets: await topic.offsetsAt(startingTimestamp) };
  return { offsets: offsetsFrom('startingOffsets', startingOffsets, topic.name, state) };
}

export async function topicSource(
  engine: Engine,
  options: TopicOptions,
  policy: Policy,
): Promise<Source<TopicPosition>> {
  const topic = await openTopic(engine, options.connection, options.topic);
  const versions: AvroVersions = new Map();
  const { envelope } = options.format;

  async function waiting(job: Job, { position: saved, isReset }: SourceState<TopicPosition>) {
    const state = await topic.describe();
    const isAnother =
      (saved?.id ?? state.id) !== state.id ||
      saved?.offsets.some((offset, i) => (offset ?? 0) > (state.partitions[i]?.end ?? 0));
    // A reset starts afresh on a topic that was made again, and passes over offsets that are gone.
    const position = saved && !(isReset && isAnother) ? saved : await startOf(topic, state, options);
    return {
      id: state.id,
      ranges: unread(job, topic.name, position, state, isReset && saved ? undefined : options.lossHint),
    };
  }

  async function read(
    job: Job,
    ranges: readonly OffsetRange[],
    format: MessageFormat,
    keysDiffer: boolean | undefined,
  ) {
    const readWith = async (keyColumn: string | undefined) =>
      positioned(
        await readMessages(job, topic, ranges, { ...format, keyColumn }, versions),
        `${COUNT} * ${PARTITIONS_IN_POSITION} + _hp_x_partition`,
      );
    const isPlain = envelope === 'json' || envelope === 'avro';
    const guess = isPlain && !keysDiffer && !format.keyColumn ? options.likelyKeyColumn : undefined;
    const input = await readWith(format.keyColumn ?? guess);
    if (guess === undefined || (await keysAgree(job, input, guess))) return { input, keysDiffer };
    return { input: await readWith(undefined), keysDiffer: true };
  }

  return {
    identity: `topic ${topic.name}`,
    unit: 'offsets',
    hasLogOrder: envelope === 'debezium',
    topic,
    policy,
    replay: envelope && { envelope, decoding: options.format, locate: withOffsets },
    async next({ job }, state) {
      const { id, ranges: all } = await waiting(job, state);
      const shares = limited(all, options.limit ?? DEFAULT_BATCH);
      const isByOffset = all.length > 1 && isPlaceInTopic(remembering(options.format, state).sequence);
      const ranges = isByOffset ? await inTimeOrder(topic, shares, all) : shares;
      const offsets = ranges.map(({ end }) => end);
      const { position: saved } = state;
      const isSameTopic = (saved?.id ?? id) === id;
      const stays = isSameTopic && offsets.every((offset, i) => offset === (saved?.offsets[i] ?? 0));
      // A start at the latest offsets is saved even on an empty topic, or the next run would start later.
      if (sizeOf(ranges) === 0 && stays && (saved || hasFixedStart(options))) return undefined;

      const wentBack = !isSameTopic || ranges.some(({ start }, i) => start < (saved?.offsets[i] ?? 0));
      const generation = wentBack ? (saved?.generation ?? 0) + 1 : saved?.generation;
      const format = { ...remembering(options.format, state), origin: nameInOrigin(topic.name, generation) };
      const { input, keysDiffer } =
        sizeOf(ranges) > 0
          ? await read(job, ranges, format, saved?.keysDiffer)
          : { ...saved, input: undefined };
      if (input && ranges.length > 1) await requireOrderedKeys(job, input, format);
      return {
        position: { id, offsets, generation, keysDiffer },
        checkpoint: formatOffsets(topic.name, offsets),
        covers: describe(ranges),
        consumed: sizeOf(ranges),
        lag: sizeOf(all) - sizeOf(ranges),
        input,
      };
    },
    lag: async ({ job }, state) => sizeOf((await waiting(job, state)).ranges),
    parse: (checkpoint) => parseOffsets(topic.name, checkpoint),
    close: () => topic.close(),
  };
}

/** Whether the first messages that have a plain key have it in this column too. */
async function keysAgree(job: Job, { sql, schema }: Input, column: string): Promise<boolean> {
  const value = findField(schema, column) ? `CAST(${ident(column)} AS VARCHAR)` : "''";
  const sample = `SELECT TRY(decode(_hp_x_key)) AS key, ${value} AS value FROM (${sql})
    WHERE NOT _hp_x_tombstone AND _hp_x_key IS NOT NULL LIMIT ${KEYS_COMPARED}`;
  // A key in Avro starts with a zero byte.
  const differing = `FROM (${sample}) WHERE key <> value AND NOT regexp_matches(key, '^(\\x00|\\s*\\{)') LIMIT 1`;
  return (await job.duck.rows(differing)).length === 0;
}

function hasFixedStart({ startingTimestamp, startingOffsets }: TopicOptions): boolean {
  return startingTimestamp !== undefined || !/^latest$|:\s*-1\b/i.test(startingOffsets);
}

function withOffsets(letters: Decoded): Decoded {
  const part = (group: number) => `regexp_extract(_hp_x_origin, '([0-9]+)@([0-9]+)$', ${group})`;
  const own = [
    hidden('_partition', INT, `TRY_CAST(${part(1)} AS INTEGER)`),
    hidden('_offset', LONG, `TRY_CAST(${part(2)} AS BIGINT)`),
  ];
  return { ...letters, hidden: [...letters.hidden, ...own] };
}

/** Gives messages a `_position`, unless their envelope did. */
export function positioned(input: Input, sql: string): Input {
  return findField(input.hidden, POSITION)
    ? input
    : { ...input, hidden: [hidden(POSITION, LONG, sql), ...input.hidden] };
}

function describe(ranges: readonly OffsetRange[]): string {
  const parts = ranges.flatMap(({ start, end }, i) => (end > start ? [`${i}:${start}-${end - 1}`] : []));
  return parts.join(', ') || 'no offsets';
}
