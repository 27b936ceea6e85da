import { HeadpondError, unsupported } from '../../core/errors.ts';
import {
  type AtomicKind,
  type DataType,
  decimalOf,
  field,
  type Field,
  type Schema,
  STRING,
} from '../../core/types.ts';

export type AvroType = string | readonly AvroType[] | AvroObject;

export interface AvroObject {
  readonly type: AvroType;
  readonly name?: string;
  readonly namespace?: string;
  readonly logicalType?: string;
  readonly precision?: number;
  readonly scale?: number;
  readonly size?: number;
  readonly symbols?: readonly string[];
  readonly items?: AvroType;
  readonly values?: AvroType;
  readonly fields?: readonly AvroField[];
}

export interface AvroField {
  readonly name: string;
  readonly type: AvroType;
  readonly doc?: string;
  readonly default?: unknown;
}

const MAX_DEPTH = 64;

const SPARK_KINDS = new Map<string | undefined, AtomicKind>([
  ['null', 'void'],
  ['boolean', 'boolean'],
  ['int', 'integer'],
  ['long', 'long'],
  ['float', 'float'],
  ['double', 'double'],
  ['string', 'string'],
  ['enum', 'string'],
  ['bytes', 'binary'],
  ['fixed', 'binary'],
  ['date', 'date'],
  ['timestamp-micros', 'timestamp'],
  ['timestamp-millis', 'timestamp'],
  ['local-timestamp-micros', 'timestamp_ntz'],
  ['local-timestamp-millis', 'timestamp_ntz'],
]);

export function decimalBytes(precision: number): number {
  return Math.ceil((precision * Math.log2(10) + 1) / 8);
}

/** Avro's own parser allows comments, so schema files have them. */
const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\*[^]*?(?:\*\/|$)|\/\/.*/g;

export function parseAvroSchema(json: string): AvroObject {
  try {
    return inlineNames(
      JSON.parse(json.replace(STRING_OR_COMMENT, '$1')) as AvroType,
      new Map(),
      0,
    ) as AvroObject;
  } catch (cause) {
    if (cause instanceof HeadpondError) throw cause;
    throw new HeadpondError('corrupt', `An Avro schema is damaged: ${json.slice(0, 80)}`, { cause });
  }
}

/** Puts each named type in the place of references to it, so that walkers need no symbol table. */
function inlineNames(type: AvroType, named: Map<string, AvroType>, depth: number): AvroType {
  if (depth > MAX_DEPTH) throw new HeadpondError('limit', `An Avro schema nests over ${MAX_DEPTH} deep.`);
  const inner = (child: AvroType) => inlineNames(child, named, depth + 1);
  if (typeof type === 'string') return named.get(type) ?? named.get(type.replace(/.*\./, '')) ?? type;
  if (isUnion(type)) return type.map(inner);
  const inlined = {
    ...type,
    ...(type.items && { items: inner(type.items) }),
    ...(type.values && { values: inner(type.values) }),
    ...(type.fields && { fields: type.fields.map((f) => ({ ...f, type: inner(f.type) })) }),
  };
  if (type.name) named.set(type.name, inlined).set(`${type.namespace}.${type.name}`, inlined);
  return inlined;
}

function isUnion(type: AvroType): type is readonly AvroType[] {
  return Array.isArray(type);
}

/** A type without the union that makes it nullable. */
export function bareType(type: AvroType): AvroObject {
  if (typeof type === 'string') return { type };
  if (!isUnion(type)) return typeof type.type === 'string' ? type : bareType(type.type);
  const [only = 'null', ...others] = type.filter((branch) => branch !== 'null');
  if (others.length > 0) throw unsupported('An Avro union of several types');
  return bareType(only);
}

export function fromAvroSchema(record: AvroObject): Schema {
  return (record.fields ?? []).map(({ name, type, doc }): Field => ({
    ...field(name, fromAvroType(type), isUnion(type)),
    ...(doc && { metadata: { comment: doc } }),
  }));
}

export function fromAvroType(avro: AvroType): DataType {
  const bare = bareType(avro);
  const { items, values } = bare;
  if (bare.logicalType === 'decimal') return decimalOf(Number(bare.precision), Number(bare.scale ?? 0));
  if (bare.logicalType === 'variant') throw unsupported('The column type variant');
  if (bare.fields) return { kind: 'struct', fields: fromAvroSchema(bare) };
  if (items) return { kind: 'array', element: fromAvroType(items), containsNull: isUnion(items) };
  if (values)
    return { kind: 'map', key: STRING, value: fromAvroType(values), valueContainsNull: isUnion(values) };
  const kind = SPARK_KINDS.get(bare.logicalType) ?? SPARK_KINDS.get(bare.type as string);
  if (!kind) throw unsupported(`The Avro type ${JSON.stringify(bare.type)}`);
  return { kind };
}
