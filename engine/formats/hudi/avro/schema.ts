import {
  type AvroField,
  type AvroObject,
  type AvroType,
  decimalBytes,
  fromAvroSchema,
} from '../../../codecs/avro/schema.ts';
import { HeadpondError } from '../../../core/errors.ts';
import { type AtomicKind, type DataType, field, type Schema, STRING, typeName } from '../../../core/types.ts';

export const COMMIT_TIME = '_hoodie_commit_time';
export const SEQUENCE_NUMBER = '_hoodie_commit_seqno';
export const RECORD_KEY = '_hoodie_record_key';
export const PARTITION_PATH = '_hoodie_partition_path';
export const FILE_NAME = '_hoodie_file_name';
export const DELETE_FLAG = '_hoodie_is_deleted';
export const META_COLUMNS: Schema = [COMMIT_TIME, SEQUENCE_NUMBER, RECORD_KEY, PARTITION_PATH, FILE_NAME].map(
  (name) => field(name, STRING),
);

export function withoutMetaColumns(schema: Schema): Schema {
  return schema.filter(({ name }) => !META_COLUMNS.some((meta) => meta.name === name.toLowerCase()));
}

const AVRO_TYPES: Partial<Record<AtomicKind, AvroType>> = {
  boolean: 'boolean',
  byte: 'int',
  short: 'int',
  integer: 'int',
  long: 'long',
  float: 'float',
  double: 'double',
  string: 'string',
  binary: 'bytes',
  date: { type: 'int', logicalType: 'date' },
  timestamp: { type: 'long', logicalType: 'timestamp-micros' },
  timestamp_ntz: { type: 'long', logicalType: 'local-timestamp-micros' },
};

export function avroName(name: string): string {
  return name.replace(/[^A-Za-z0-9_]/g, '_').replace(/^\d|^$/, '_$&');
}

/** The Avro schema that Hudi on Spark derives for a table, with the same names. */
export function toAvroSchema(table: string, schema: Schema): AvroObject {
  return avroRecord(`${avroName(table)}_record`, `hoodie.${avroName(table)}`, schema);
}

function avroRecord(name: string, namespace: string, schema: Schema): AvroObject {
  const fields = schema.map((column): AvroField => {
    if (!/^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(column.name)) {
      throw new HeadpondError('invalid', `Hudi cannot store a column named "${column.name}".`, {
        hint: 'Its names are Avro names: letters, digits and _, with no digit first. Rename it with AS.',
      });
    }
    const type = orNull(avroType(column.type, column.name, `${namespace}.${name}`), column.nullable);
    const doc = column.metadata?.comment;
    return {
      name: column.name,
      type,
      ...(typeof doc === 'string' && { doc }),
      ...(column.nullable && { default: null }),
    };
  });
  return { type: 'record', name, namespace, fields };
}

function orNull(type: AvroType, nullable: boolean): AvroType {
  return nullable ? ['null', type] : type;
}

function avroType(type: DataType, name: string, namespace: string): AvroType {
  switch (type.kind) {
    case 'decimal': {
      const { precision, scale } = type;
      const size = decimalBytes(precision);
      return {
        type: 'fixed',
        name: 'fixed',
        namespace: `${namespace}.${name}`,
        size,
        logicalType: 'decimal',
        precision,
        scale,
      };
    }
    case 'array':
      return { type: 'array', items: orNull(avroType(type.element, name, namespace), type.containsNull) };
    case 'struct':
      return avroRecord(name, namespace, type.fields);
    case 'map':
      if (type.key.kind !== 'string') break;
      return { type: 'map', values: orNull(avroType(type.value, name, namespace), type.valueContainsNull) };
    default: {
      const known = type.kind !== 'interval' && AVRO_TYPES[type.kind];
      if (known) return known;
    }
  }
  throw new HeadpondError('unsupported', `Hudi cannot store ${name}, whose type is ${typeName(type)}.`, {
    hint: type.kind === 'map' ? "Its maps' keys are strings." : 'Cast it to another type.',
  });
}

/** The schema as it reads back: Avro has no 8-bit or 16-bit integers. Refuses what Hudi cannot store. */
export function storedSchema(schema: Schema): Schema {
  return fromAvroSchema(toAvroSchema('table', schema));
}
