import { HeadpondError, unsupported } from '../../core/errors.ts';
import { avroCodec } from '../../codecs/avro/codec.ts';
import { safeName, withSafeNames } from '../../codecs/avro/rows.ts';
import { type AvroObject, type AvroType, bareType, parseAvroSchema } from '../../codecs/avro/schema.ts';
import { type ConnectSchema, DECIMAL } from './connect.ts';
import type { Registry } from './registry.ts';

/** Turns Avro into what Connect's JSON converter would have written, so that one reader serves both. */
export interface AvroVersion {
  /** The Connect schema, as JSON. */
  readonly spec: string;
  toJson(bytes: Buffer): string;
}

export const HEADER_BYTES = 5;

/** Confluent's wire format: a zero byte, then the schema's id. */
export function schemaIdOf(value: Buffer | null): number | undefined {
  return value && value.length >= HEADER_BYTES && value[0] === 0 ? value.readInt32BE(1) : undefined;
}

/** Undefined when the registry has no such schema. A `key` may be a lone value, if it has a column to go in. */
export async function avroVersion(
  registry: Registry,
  id: number,
  key?: { readonly column: string | undefined },
): Promise<AvroVersion | undefined> {
  const json = await registry.byId(id);
  if (json === undefined) return undefined;
  const schema = parseAvroSchema(json);
  const codec = await avroCodec(withSafeNames(json), true);
  const own = toConnect(schema);
  const toJson = jsonWriter(schema);
  if (schema.fields) return { spec: JSON.stringify(own), toJson: (bytes) => toJson(codec.fromBuffer(bytes)) };

  if (!key) throw new HeadpondError('bad-data', `Schema ${id} of the registry is not a record.`);
  const { column } = key;
  if (column === undefined) return undefined;
  return {
    spec: JSON.stringify({ type: 'struct', fields: [{ ...own, field: column }] }),
    toJson: (bytes) => `{${JSON.stringify(column)}:${toJson(codec.fromBuffer(bytes))}}`,
  };
}

const TYPES: Record<string, string> = {
  int: 'int32',
  long: 'int64',
  enum: 'string',
  fixed: 'bytes',
  record: 'struct',
  null: 'string',
};

export function toConnect(avro: AvroType): ConnectSchema {
  const bare: AvroObject & { 'connect.name'?: string } = bareType(avro);
  const { logicalType, fields, items, values } = bare;
  if (typeof bare.type !== 'string') throw unsupported(`The Avro type ${JSON.stringify(bare.type)}`);
  if (logicalType === 'decimal') {
    const parameters = {
      scale: String(bare.scale ?? 0),
      'connect.decimal.precision': String(bare.precision),
    };
    return { type: 'bytes', name: DECIMAL, parameters };
  }
  return {
    type: TYPES[bare.type] ?? bare.type,
    name: bare['connect.name'] ?? (logicalType ? `avro.${logicalType}` : fields && bare.name),
    fields: fields?.map(({ name, type }) => ({ ...toConnect(type), field: name })),
    items: items ? toConnect(items) : undefined,
    ...(values && { keys: { type: 'string' }, values: toConnect(values) }),
  };
}

type JsonWriter = (value: unknown) => string;

/** Writes a value that was decoded `withSafeNames` as JSON, under its schema's own names. */
export function jsonWriter(avro: AvroType): JsonWriter {
  const write = presentWriter(bareType(avro));
  return (value) => (value === null ? 'null' : write(value));
}

function presentWriter({ fields, items, values, symbols }: AvroObject): JsonWriter {
  if (fields) {
    const members = fields.map(({ name, type }, i) => {
      const [start, key, write] = [`${JSON.stringify(name)}:`, `f${i}`, jsonWriter(type)];
      return (record: unknown) => start + write((record as Record<string, unknown>)[key]);
    });
    return (record) => `{${members.map((member) => member(record)).join()}}`;
  }
  if (items) {
    const write = jsonWriter(items);
    return (array) => `[${(array as unknown[]).map(write).join()}]`;
  }
  if (values) {
    const write = jsonWriter(values);
    const entry = ([key, value]: [string, unknown]) => `${JSON.stringify(key)}:${write(value)}`;
    return (map) =>
      `{${Object.entries(map as object)
        .map(entry)
        .join()}}`;
  }
  if (symbols) {
    const own = new Map<unknown, string>(symbols.map((symbol) => [safeName(symbol), symbol]));
    return (symbol) => JSON.stringify(own.get(symbol));
  }
  return (value) => {
    if (typeof value === 'bigint' || typeof value === 'number') return String(value);
    return JSON.stringify(Buffer.isBuffer(value) ? value.toString('base64') : value);
  };
}
