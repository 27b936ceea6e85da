import { HeadpondError } from '../../core/errors.ts';
import { PARTITION_PATH, withoutMetaColumns } from '../../formats/hudi/index.ts';
import { type FileFormat, Options, readLayout, readTyping } from '../../intake/options.ts';
import type { Engine } from '../../workspace/context.ts';
import type { Envelope } from '../envelopes/decode.ts';
import { openRegistry } from '../envelopes/registry.ts';
import { filesSource } from '../sources/files.ts';
import { columnsInput } from '../sources/relation-input.ts';
import type { Policy, Source } from '../sources/source.ts';
import { topicSource } from '../sources/topic.ts';
import { readConnection, withSecrets } from '../topics/connection.ts';
import type { StreamerConfig } from './config.ts';
import { debeziumColumns } from './debezium.ts';
import { incrementalSource } from './incremental.ts';
import type { Schemas } from './schemas.ts';
import { runScript, type Transformer } from './transformers.ts';

const MAX_EVENTS = 5_000_000;

export interface SourceSetting {
  readonly engine: Engine;
  readonly config: StreamerConfig;
  readonly schemas: Schemas;
  readonly policy: Policy;
  /** True when the target keeps Hudi's second form of checkpoint. */
  readonly isV2: boolean;
}

export interface SourceClass {
  open(setting: SourceSetting): Source | Promise<Source>;
  /** What the class does to rows before any transformer sees them. */
  readonly shape?: Transformer;
  readonly payloadClass?: string;
}

function files(format: FileFormat): SourceClass {
  return {
    open({ config, schemas, policy }) {
      const options = new Options(format === 'csv' ? config.under('hoodie.streamer.csv.') : {});
      const reading = { ...readLayout(options), ...readTyping(options), ...schemas.source, format };
      options.finish('CsvDFSSource');
      const limits = { maxFiles: Infinity, maxBytes: config.flags.sourceLimit ?? Infinity };
      return filesSource(
        config.location('source.dfs.root', 'A DFS source'),
        { ...reading, ...limits, byTime: true, allowOverwrites: true },
        policy,
      );
    },
  };
}

function kafka(envelope: Envelope): SourceClass['open'] {
  return async ({ engine, config, schemas, policy }) => {
    const { properties, flags } = config;
    // The rest tune Kafka's Java client, and mean nothing here.
    const client = new Options(
      Object.fromEntries([...properties].map(([key, value]) => [`kafka.${key}`, value])),
    );
    const reset = client.choice('kafka.auto.offset.reset', ['earliest', 'latest']) ?? 'latest';
    const own = new Options(config.under('hoodie.streamer.'));
    const isTime = own.choice('source.kafka.checkpoint.type', ['string', 'timestamp']) === 'timestamp';

    const url = envelope === 'json' ? undefined : withSecrets(properties.get('schema.registry.url'));
    if (envelope === 'avro' && !url)
      throw new HeadpondError('invalid', 'AvroKafkaSource needs schema.registry.url.');
    const userInfo = withSecrets(properties.get('basic.auth.user.info'));
    // Avro and Debezium's envelope bring their own schemas.
    const typing = envelope === 'json' ? schemas.source : {};
    const source = await topicSource(
      engine,
      {
        connection: readConnection(client),
        topic: config.require('source.kafka.topic', 'A Kafka source'),
        format: {
          ...typing,
          envelope,
          skipsTombstones: true,
          registry: url ? openRegistry(url, userInfo) : undefined,
        },
        startingOffsets: reset,
        startingTimestamp: isTime && flags.checkpoint ? Number(flags.checkpoint) : undefined,
        limit: flags.sourceLimit ?? own.count('kafka.source.maxEvents', 1) ?? MAX_EVENTS,
        lossHint:
          own.flag('source.kafka.enable.failOnDataLoss') === false
            ? undefined
            : 'To go on without them, set hoodie.streamer.source.kafka.enable.failOnDataLoss=false.',
      },
      policy,
    );
    return {
      ...source,
      parse: (checkpoint) => (isTime && /^\d+$/.test(checkpoint) ? undefined : source.parse?.(checkpoint)),
    };
  };
}

/** It has no checkpoint, so each run reads the whole result again. */
function sqlSource({ config, policy }: SourceSetting): Source {
  const query = config.require('source.sql.sql.query', 'SqlSource');
  return {
    identity: 'a query',
    unit: 'commits',
    hasSchema: true,
    policy,
    async next(context) {
      const rows = await runScript(context, query, 'hoodie.streamer.source.sql.sql.query');
      const schema = rows.schema.filter(
        (column) => column.name === PARTITION_PATH || withoutMetaColumns([column]).length > 0,
      );
      const input = await columnsInput(context.job, rows.sql, schema, 'the query');
      return { position: null, checkpoint: undefined, covers: 'the whole query', consumed: 0, lag: 0, input };
    },
    lag: () => Promise.resolve(0),
  };
}

function debezium(database: 'Postgres' | 'MySql'): SourceClass {
  return {
    open: kafka('debezium'),
    shape: (_, rows) => debeziumColumns(database, rows),
    payloadClass: `org.apache.hudi.common.model.debezium.${database}DebeziumAvroPayload`,
  };
}

export const SOURCES: Record<string, SourceClass> = {
  HoodieIncrSource: {
    open({ engine, config, isV2, policy }) {
      const table = {
        format: engine.formats.hudi,
        location: config.location('source.hoodieincr.path', 'HoodieIncrSource'),
      };
      return incrementalSource(config, table, isV2, policy);
    },
  },
  JsonDFSSource: files('json'),
  CsvDFSSource: files('csv'),
  ParquetDFSSource: files('parquet'),
  AvroDFSSource: files('avro'),
  JsonKafkaSource: { open: kafka('json') },
  AvroKafkaSource: { open: kafka('avro') },
  PostgresDebeziumSource: debezium('Postgres'),
  MysqlDebeziumSource: debezium('MySql'),
  JdbcSource: {
    open: async ({ engine, config, policy }) =>
      (await import('./jdbc.ts')).jdbcSource(engine, config, policy),
  },
  SqlSource: { open: sqlSource },
};
