import type { DuckDBAppender } from '@duckdb/node-api';
import { attempt } from '../../core/errors.ts';
import { BINARY, field, INT, LONG, STRING, TIMESTAMP } from '../../core/types.ts';
import { text } from '../../duck/quote.ts';
import { FILE, ID, PROBLEM } from '../../intake/records.ts';
import type { Job } from '../../table/job.ts';
import { type AvroVersion, avroVersion, HEADER_BYTES, schemaIdOf } from '../envelopes/avro.ts';
import { decode, type Decoding, type Envelope } from '../envelopes/decode.ts';
import { MESSAGE_COLUMNS } from '../envelopes/partitions.ts';
import type { Registry } from '../envelopes/registry.ts';
import { type Decoded, hidden, type Input, OP, ORIGIN } from '../input.ts';
import type { Message, OffsetRange, Topic } from './topic.ts';

export interface MessageFormat extends Decoding {
  /** Without one, rows have the columns of Spark's Kafka source. */
  readonly envelope?: Envelope;
  /** With one, values are Avro. */
  readonly registry?: Registry;
  /** The column that a tombstone's plain key belongs in. */
  readonly keyColumn?: string;
  /** As Hudi Streamer does. Otherwise a tombstone is a delete. */
  readonly skipsTombstones?: boolean;
  /** The topic's name in `_origin`, where that is not its own. */
  readonly origin?: string;
}

/** Avro schemas by id. It may be kept between batches, since an id never changes its meaning. */
export type AvroVersions = Map<number, AvroVersion | undefined>;

/** Reads a range of each partition, in order of partition and then offset. */
export async function readMessages(
  job: Job,
  topic: Topic,
  ranges: readonly OffsetRange[],
  format: MessageFormat,
  versions: AvroVersions = new Map(),
): Promise<Input> {
  job.progress(`Reading ${topic.name}`);
  const { name } = await job.duck
    .table(`SELECT 0 AS part, 0::DOUBLE AS "at", 0::DOUBLE AS "time", ''::BLOB AS key,
    ''::BLOB AS value, '' AS avro, 0 AS schema_id WHERE false`);
  for (const [partition, range] of ranges.entries()) {
    for await (const some of topic.read(partition, range)) {
      if (format.registry) await learnSchemas(format.registry, format, versions, some);
      await job.duck.use(async (connection) => {
        const appender = await connection.createAppender(name);
        for (const message of some) append(appender, message, avroOf(message, format), versions);
        appender.closeSync();
      });
    }
  }

  const table = `SELECT rowid AS ${ID}, 0::BIGINT AS ${FILE}, part AS _hp_x_partition, CAST("at" AS BIGINT) AS _hp_x_offset,
    make_timestamptz(CAST("time" AS BIGINT) * 1000) AS _hp_x_timestamp, key AS _hp_x_key, value IS NULL AS _hp_x_tombstone,
    value AS bytes, avro, schema_id FROM ${name}`;
  const documents = format.envelope && (await documentsOf(job, table, format, versions));
  const decoded =
    format.envelope && documents
      ? await decode(
          job,
          documents,
          format.envelope,
          { ...format, names: [format.origin ?? topic.name] },
          { isTopic: true },
        )
      : raw(topic, table);
  const origin = `concat(${text(`${format.origin ?? topic.name}/`)}, _hp_x_partition, '@', _hp_x_offset)`;
  const payload = `CASE WHEN spec IS NULL THEN coalesce(doc, TRY(decode(coalesce(bytes, _hp_x_key)))) ELSE '{"schema":' || spec || ',"payload":' || doc || '}' END`;
  return {
    ...decoded,
    hidden: [
      ...decoded.hidden,
      ...(decoded.hidden.length === 0 && documents
        ? [hidden(OP, STRING, "CASE WHEN _hp_x_tombstone THEN 'd' ELSE 'i' END")]
        : []),
      hidden(ORIGIN, STRING, origin),
      ...MESSAGE_COLUMNS,
    ],
    originals: `SELECT ${ID}, bytes, ${documents ? payload : 'NULL'} AS payload FROM (${documents ?? table})`,
    async placeOf(id) {
      const { part, at } = await job.duck.row<{ part: number; at: number }>(
        `SELECT part, "at" FROM ${name} WHERE rowid = ${id}`,
      );
      return { file: `${topic.name}, partition ${part}, offset ${at}` };
    },
  };
}

/** The bytes that may hold a message's row as Avro: its value, or the key of a tombstone that deletes. */
function avroOf(
  { key, value }: Message,
  { registry, envelope, skipsTombstones }: MessageFormat,
): Buffer | null {
  if (!registry) return null;
  return value ?? (envelope === 'avro' && !skipsTombstones ? key : null);
}

async function learnSchemas(
  registry: Registry,
  format: MessageFormat,
  versions: AvroVersions,
  messages: readonly Message[],
): Promise<void> {
  const isKey = new Map(messages.map((message) => [schemaIdOf(avroOf(message, format)), !message.value]));
  for (const [id, ofKey] of isKey) {
    if (id !== undefined && !versions.get(id))
      versions.set(id, await avroVersion(registry, id, ofKey ? { column: format.keyColumn } : undefined));
  }
}

function append(
  appender: DuckDBAppender,
  message: Message,
  avro: Buffer | null,
  versions: AvroVersions,
): void {
  const { key, value } = message;
  appender.appendInteger(message.partition);
  appender.appendDouble(message.offset);
  appender.appendDouble(message.timestamp);
  for (const bytes of [key, value]) {
    if (bytes) appender.appendBlob(bytes);
    else appender.appendNull();
  }
  const id = schemaIdOf(avro);
  const json =
    id === undefined || !avro
      ? undefined
      : attempt(() => versions.get(id)?.toJson(avro.subarray(HEADER_BYTES)));
  if (json === undefined) appender.appendNull();
  else appender.appendVarchar(json);
  if (id === undefined) appender.appendNull();
  else appender.appendInteger(id);
  appender.endRow();
}

/** A tombstone's row is its key, since its value is null. */
async function documentsOf(
  job: Job,
  table: string,
  format: MessageFormat,
  versions: AvroVersions,
): Promise<string> {
  const isObject = (sql: string) => `regexp_matches(${sql}, '^\\s*\\{') AND json_valid(${sql})`;
  const key = 'TRY(decode(_hp_x_key))';
  const keyAsRow = format.keyColumn
    ? `CASE WHEN ${isObject(key)} THEN ${key}
        ELSE json_object(${text(format.keyColumn)}, CASE WHEN regexp_full_match(${key}, '-?(0|[1-9][0-9]*)') THEN ${key}::JSON ELSE to_json(${key}) END)::VARCHAR END`
    : key;
  const value = format.registry ? 'avro' : 'TRY(decode(bytes))';
  const { name } = await job.duck.table(`
    SELECT * EXCLUDE (avro, content), CASE WHEN ${isObject('content')} THEN content END AS doc
    FROM (SELECT *, CASE WHEN _hp_x_tombstone AND schema_id IS NULL THEN ${keyAsRow} ELSE ${value} END AS content FROM (${table}))
    WHERE NOT (_hp_x_tombstone AND ${format.skipsTombstones ?? false})`);

  const known = [...versions].flatMap(([id, version]) =>
    version ? [`WHEN ${id} THEN ${text(version.spec)}`] : [],
  );
  const spec = known.length > 0 ? `CASE schema_id ${known.join(' ')} END` : 'NULL::VARCHAR';
  const unreadable = format.registry
    ? `CASE WHEN schema_id IS NULL THEN 'it does not start with a schema id'
        WHEN spec IS NULL THEN concat('the registry has no schema ', schema_id) ELSE 'it does not match its Avro schema' END`
    : "'it is not a valid JSON object'";
  return `SELECT *, ${spec} AS spec, CASE WHEN doc IS NOT NULL THEN NULL
    WHEN _hp_x_tombstone AND ${format.keyColumn === undefined} THEN 'it is a tombstone whose key is not a JSON object, so name its column with keyColumn'
    ELSE ${unreadable} END AS ${PROBLEM} FROM ${name}`;
}

function raw(topic: Topic, table: string): Decoded {
  const columns = [
    { ...field('key', BINARY), sql: '_hp_x_key' },
    { ...field('value', BINARY), sql: 'bytes' },
    { ...field('topic', STRING), sql: text(topic.name) },
    { ...field('partition', INT), sql: '_hp_x_partition' },
    { ...field('offset', LONG), sql: '_hp_x_offset' },
    { ...field('timestamp', TIMESTAMP), sql: '_hp_x_timestamp' },
  ];
  return {
    schema: columns.map(({ name, type }) => field(name, type)),
    sql: `SELECT ${columns.map(({ name, sql }) => `${sql} AS "${name}"`).join(', ')}, * EXCLUDE (bytes), NULL::VARCHAR AS ${PROBLEM} FROM (${table})`,
    hidden: [],
  };
}
