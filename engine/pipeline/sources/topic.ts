import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField } from '../../core/schema.ts';
import { LONG } from '../../core/types.ts';
import type { Options } from '../../intake/options.ts';
import type { Engine } from '../../sql/context.ts';
import type { Job } from '../../table/job.ts';
import { readDecoding } from '../envelopes/decode.ts';
import { openRegistry } from '../envelopes/registry.ts';
import { COUNT, hidden, type Input, POSITION } from '../input.ts';
import { type Connection, readConnection, withSecrets } from '../topics/connection.ts';
import { type AvroVersions, type MessageFormat, readMessages } from '../topics/messages.ts';
import {
  formatOffsets,
  limited,
  offsetsFrom,
  parseOffsets,
  sizeOf,
  type TopicPosition,
  unread,
} from '../topics/offsets.ts';
import { openTopic } from '../topics/open.ts';
import type { OffsetRange, Topic, TopicState } from '../topics/topic.ts';
import { type Policy, remembering, type Source } from './source.ts';

/** A plain message's `_position` ends in its partition, in this many digits, so that a key's move can be seen. */
export const PARTITIONS_IN_POSITION = 10_000;
const DEFAULT_BATCH = 500_000;

export interface TopicOptions {
  readonly connection: Connection;
  readonly topic: string;
  readonly format: MessageFormat;
  readonly startingOffsets: string;
  readonly startingTimestamp?: number;
  readonly limit?: number;
  /** How to accept lost offsets. Absent when that has been done. */
  readonly lossHint?: string;
}

export function readTopicOptions(options: Options): TopicOptions {
  const topic = options.text('subscribe');
  if (topic?.includes(',')) throw unsupported('Reading several topics in one source');
  const envelope = options.choice('format', ['json', 'avro', 'debezium', 'dms']);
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

  async function waiting(job: Job, position: TopicPosition | undefined) {
    const state = await topic.describe();
    const ranges = unread(
      job,
      topic.name,
      position ?? (await startOf(topic, state, options)),
      state,
      options.lossHint,
    );
    return { id: state.id, ranges };
  }

  return {
    identity: `topic ${topic.name}`,
    unit: 'offsets',
    topic,
    policy,
    replay: envelope && { envelope, decoding: options.format },
    async next({ job }, memory) {
      const { id, ranges: all } = await waiting(job, memory.position);
      const ranges = limited(all, options.limit ?? DEFAULT_BATCH);
      const offsets = ranges.map(({ end }) => end);
      // Even with nothing to read, a start at the latest offsets has to be saved.
      const stays = (offset: number, i: number) => offset === (memory.position?.offsets[i] ?? 0);
      if (sizeOf(ranges) === 0 && offsets.every(stays) && (memory.position?.id ?? id) === id)
        return undefined;
      const format = remembering(options.format, memory);
      return {
        position: { id, offsets },
        checkpoint: formatOffsets(topic.name, offsets),
        covers: describe(ranges),
        consumed: sizeOf(ranges),
        lag: sizeOf(all) - sizeOf(ranges),
        input:
          sizeOf(ranges) > 0
            ? positioned(
                await readMessages(job, topic, ranges, format, versions),
                `${COUNT} * ${PARTITIONS_IN_POSITION} + _hp_x_partition`,
              )
            : undefined,
      };
    },
    lag: async ({ job }, { position }) => sizeOf((await waiting(job, position)).ranges),
    parse: (checkpoint) => parseOffsets(topic.name, checkpoint),
    close: () => topic.close(),
  };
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
