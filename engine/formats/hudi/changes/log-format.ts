import type {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBTimestampValue,
  DuckDBValue,
} from '@duckdb/node-api';
import { twosComplement } from '../../../core/bytes.ts';
import { unsupported } from '../../../core/errors.ts';
import type { Schema } from '../../../core/types.ts';
import { avroCodec } from '../../../codecs/avro/codec.ts';
import { type AvroObject, type AvroType, bareType } from '../../../codecs/avro/schema.ts';
import { toAvroSchema } from '../avro/schema.ts';
import type { TableConfig } from '../config/table-config.ts';

/** The fields of a change record, by `hoodie.table.cdc.supplemental.logging.mode`. */
const FIELDS = {
  DATA_BEFORE_AFTER: ['op', 'ts_ms', 'before', 'after'],
  DATA_BEFORE: ['op', 'record_key', 'before'],
  OP_KEY_ONLY: ['op', 'record_key'],
} as const;

export type ChangeField = (typeof FIELDS)[keyof typeof FIELDS][number];

export function changeFields({ properties }: TableConfig): readonly ChangeField[] {
  const mode = properties['hoodie.table.cdc.supplemental.logging.mode']?.toUpperCase() ?? 'DATA_BEFORE_AFTER';
  if (Object.hasOwn(FIELDS, mode)) return FIELDS[mode as keyof typeof FIELDS];
  throw unsupported(`The CDC logging mode ${mode}`, { hint: `Use ${Object.keys(FIELDS).join(', ')}.` });
}

/** A change block's Avro schema as JSON, and an encoder for rows that have its fields. */
export async function changeCodec(config: TableConfig, schema: Schema) {
  const row = toAvroSchema(config.name, schema);
  const record = (after: AvroType): AvroObject => ({
    type: 'record',
    name: 'CDC',
    namespace: row.namespace,
    fields: changeFields(config).map((name) => ({
      name,
      type: ['null', name === 'before' ? row : name === 'after' ? after : 'string'],
      default: null,
    })),
  });
  const { type, convert } = encoding(record(row), 'r');
  const codec = await avroCodec(type, true);
  return {
    // Avro defines a named type once.
    schemaJson: JSON.stringify(record(`${row.namespace}.${row.name}`)),
    encode: (change: DuckDBValue) => codec.toBuffer(convert(change)),
  };
}

interface Encoding {
  /** The same bytes under names that avsc accepts, and with no logical types. */
  readonly type: AvroType;
  convert(this: void, value: DuckDBValue): unknown;
}

function encoding(avro: AvroType, name: string): Encoding {
  const { type, convert } = bareEncoding(bareType(avro), name);
  return Array.isArray(avro)
    ? { type: ['null', type], convert: (value) => (value === null ? null : convert(value)) }
    : { type, convert };
}

function bareEncoding(
  { type, fields, items, values, logicalType, size = 0 }: AvroObject,
  name: string,
): Encoding {
  if (fields) {
    const members = fields.map((field, i) => ({
      ...encoding(field.type, `${name}_${i}`),
      from: field.name,
      name: `f${i}`,
    }));
    return {
      type: {
        type: 'record',
        name,
        fields: members.map((member) => ({ name: member.name, type: member.type })),
      },
      convert: (value) => {
        const { entries } = value as DuckDBStructValue;
        return Object.fromEntries(
          members.map((member) => [member.name, member.convert(entries[member.from] ?? null)]),
        );
      },
    };
  }
  if (items) {
    const item = encoding(items, name);
    return {
      type: { type: 'array', items: item.type },
      convert: (value) => (value as DuckDBListValue).items.map(item.convert),
    };
  }
  if (values) {
    const item = encoding(values, name);
    return {
      type: { type: 'map', values: item.type },
      convert: (map) =>
        Object.fromEntries(
          (map as DuckDBMapValue).entries.map(({ key, value }) => [key as string, item.convert(value)]),
        ),
    };
  }
  if (logicalType === 'decimal') {
    return {
      type: { type, name, size },
      convert: (value) => twosComplement((value as DuckDBDecimalValue).value, size),
    };
  }
  if (logicalType === 'date') return { type, convert: (value) => (value as DuckDBDateValue).days };
  if (logicalType) return { type, convert: (value) => (value as DuckDBTimestampValue).micros };
  return {
    type,
    convert: type === 'bytes' ? (value) => Buffer.from((value as DuckDBBlobValue).bytes) : (value) => value,
  };
}
