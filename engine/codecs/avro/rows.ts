import { setImmediate as yieldToLoop } from 'node:timers/promises';
import {
  blobValue,
  dateValue,
  decimalValue,
  DuckDBDataChunk,
  type DuckDBValue,
  listValue,
  mapValue,
  structValue,
  timestampTZValue,
  timestampValue,
} from '@duckdb/node-api';
import { signedInteger } from '../../core/bytes.ts';
import type { Schema } from '../../core/types.ts';
import type { Duck, WorkingTable } from '../../duck/duck.ts';
import { emptyRelation } from '../../duck/relation.ts';
import { avroCodec } from './codec.ts';
import { type AvroType, bareType, fromAvroSchema, fromAvroType, parseAvroSchema } from './schema.ts';

const CHUNK_ROWS = 2048;

/** Loads rows that were decoded in JavaScript, a chunk at a time. */
export async function loadRows<T>(
  duck: Duck,
  schema: Schema,
  items: readonly T[],
  toRow: (item: T, index: number) => DuckDBValue[],
): Promise<WorkingTable> {
  const { name } = await duck.table(emptyRelation(schema).sql);
  await duck.use(async (connection) => {
    const appender = await connection.createAppender(name);
    try {
      const types = schema.map((_, i) => appender.columnType(i));
      for (let start = 0; start < items.length; start += CHUNK_ROWS) {
        const chunk = DuckDBDataChunk.create(types);
        chunk.setRows(items.slice(start, start + CHUNK_ROWS).map((item, i) => toRow(item, start + i)));
        appender.appendDataChunk(chunk);
        await yieldToLoop();
      }
    } finally {
      appender.closeSync();
    }
  });
  return { name, count: items.length };
}

/** Loads binary Avro records, in order. */
export async function loadAvroRecords(duck: Duck, schemaJson: string, records: readonly Buffer[]) {
  const avro = parseAvroSchema(schemaJson);
  const codec = await avroCodec(withSafeNames(schemaJson), true);
  const converters = (avro.fields ?? []).map(({ type }) => converter(type));
  return loadRows(duck, fromAvroSchema(avro), records, (bytes) => {
    const values = Object.values(codec.fromBuffer(bytes) as object);
    return converters.map((convert, i) => convert(values[i]));
  });
}

/** Decoding goes by position. avsc refuses names outside ASCII, and defaults that Java lets pass. */
export function withSafeNames(schemaJson: string): string {
  return JSON.stringify(
    JSON.parse(schemaJson, (key, value: unknown) => {
      if (key === 'fields' && Array.isArray(value)) {
        return value.map(({ type }: { type: unknown }, i) => ({ name: `f${i}`, type }));
      }
      // A long with attributes would not be the exact long.
      if (
        typeof value === 'object' &&
        (value as { type?: unknown } | null)?.type === 'long' &&
        !('name' in (value ?? {}))
      )
        return 'long';
      return typeof value === 'string' ? safeName(value) : value;
    }),
  );
}

/** What `withSafeNames` makes of a type's name or an enum's symbol. */
export function safeName(name: string): string {
  return name.replace(/[^ -~]/g, (unit) => `_${unit.charCodeAt(0)}`);
}

type Converter = (value: unknown) => DuckDBValue;

function converter(avro: AvroType): Converter {
  const convert = presentConverter(avro);
  return (value) => (value === null ? null : convert(value));
}

function presentConverter(avro: AvroType): Converter {
  const { fields = [], items = 'null', values = 'null', logicalType } = bareType(avro);
  const micros = (value: unknown) => (value as bigint) * (logicalType?.endsWith('millis') ? 1000n : 1n);
  const type = fromAvroType(avro);
  switch (type.kind) {
    case 'binary':
      return (value) => blobValue(value as Buffer);
    case 'date':
      return (value) => dateValue(value as number);
    case 'timestamp':
      return (value) => timestampTZValue(micros(value));
    case 'timestamp_ntz':
      return (value) => timestampValue(micros(value));
    case 'decimal':
      return (value) => decimalValue(signedInteger(value as Buffer), type.precision, type.scale);
    case 'array': {
      const convert = converter(items);
      return (value) => listValue((value as unknown[]).map(convert));
    }
    case 'map': {
      const convert = converter(values);
      return (value) =>
        mapValue(Object.entries(value as object).map(([key, v]) => ({ key, value: convert(v) })));
    }
    case 'struct': {
      const members = fields.map((f) => [f.name, converter(f.type)] as const);
      return (value) => {
        const parts = Object.values(value as object);
        return structValue(
          Object.fromEntries(members.map(([name, convert], i) => [name, convert(parts[i])])),
        );
      };
    }
    default:
      return (value) => value as DuckDBValue;
  }
}
