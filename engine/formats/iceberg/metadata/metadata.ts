import * as z from 'zod';
import { HeadpondError, unsupported } from '../../../core/errors.ts';
import type { Properties } from '../../../table/format.ts';

// The table's metadata file, under the names of the specification's Appendix C. Whatever else a file holds is kept.

/** In digits, since it has up to 63 bits. */
export type SnapshotId = string;

export type IcebergType = string | StructType | ListType | MapType;

export interface StructType {
  readonly type: 'struct';
  readonly fields: readonly IcebergField[];
}

export interface ListType {
  readonly type: 'list';
  readonly 'element-id': number;
  readonly element: IcebergType;
  readonly 'element-required': boolean;
}

export interface MapType {
  readonly type: 'map';
  readonly 'key-id': number;
  readonly key: IcebergType;
  readonly 'value-id': number;
  readonly value: IcebergType;
  readonly 'value-required': boolean;
}

export interface IcebergField {
  readonly id: number;
  readonly name: string;
  readonly required: boolean;
  readonly type: IcebergType;
  readonly doc?: string;
  readonly 'initial-default'?: string | number | boolean | { readonly digits?: string } | null;
}

export interface IcebergSchema extends StructType {
  readonly 'schema-id': number;
  readonly 'identifier-field-ids'?: readonly number[];
}

export interface PartitionField {
  readonly name: string;
  readonly transform: string;
  readonly 'source-id': number;
  readonly 'field-id': number;
}

export interface PartitionSpec {
  readonly 'spec-id': number;
  readonly fields: readonly PartitionField[];
}

export interface SortOrder {
  readonly 'order-id': number;
  readonly fields: readonly { readonly 'source-id': number }[];
}

export interface IcebergSnapshot {
  readonly 'snapshot-id': SnapshotId;
  readonly 'parent-snapshot-id'?: SnapshotId;
  /** Absent in version 1, where it counts as 0. */
  readonly 'sequence-number'?: number;
  readonly 'timestamp-ms': number;
  readonly 'manifest-list'?: string;
  /** Version 1 may name its manifests here, in place of a list. */
  readonly manifests?: readonly string[];
  readonly summary?: Properties;
  readonly 'schema-id'?: number;
}

export interface SnapshotRef {
  readonly 'snapshot-id': SnapshotId;
  readonly type: 'branch' | 'tag';
  readonly 'min-snapshots-to-keep'?: number;
  readonly 'max-snapshot-age-ms'?: number;
}

export interface StatisticsFile {
  readonly 'snapshot-id': SnapshotId;
  readonly 'statistics-path': string;
}

export interface TableMetadata {
  readonly 'format-version': number;
  readonly 'table-uuid': string;
  readonly location: string;
  readonly 'last-sequence-number': number;
  readonly 'last-updated-ms': number;
  readonly 'last-column-id': number;
  readonly 'current-schema-id': number;
  readonly schemas: readonly IcebergSchema[];
  readonly 'default-spec-id': number;
  readonly 'partition-specs': readonly PartitionSpec[];
  readonly 'last-partition-id': number;
  readonly 'default-sort-order-id': number;
  readonly 'sort-orders': readonly SortOrder[];
  readonly properties: Properties;
  readonly 'current-snapshot-id'?: SnapshotId;
  readonly refs: Readonly<Record<string, SnapshotRef>>;
  readonly snapshots: readonly IcebergSnapshot[];
  readonly statistics?: readonly StatisticsFile[];
  readonly 'partition-statistics'?: readonly StatisticsFile[];
  readonly 'snapshot-log': readonly { readonly 'snapshot-id': SnapshotId; readonly 'timestamp-ms': number }[];
  readonly 'metadata-log': readonly { readonly 'metadata-file': string; readonly 'timestamp-ms': number }[];
}

export const FIRST_PARTITION_ID = 1000;
export const UNSORTED: SortOrder = { 'order-id': 0, fields: [] };
const NEWEST_VERSION = 3;
const NO_SNAPSHOT = '-1';

const ID_KEY = '"(?:current-|parent-)?snapshot-id"';
const ID_AS_NUMBER = new RegExp(`(${ID_KEY}\\s*:\\s*)(-?\\d+)`, 'g');
const LONG_DEFAULT = /("(?:initial|write)-default"\s*:\s*)(-?\d{16,})(?=\s*[,}])/g;
/** The maps of text are matched first so that they are passed over, whatever their keys. */
const ID_AS_TEXT = new RegExp(
  `"(?:summary|properties|updates)":\\{(?:"(?:[^"\\\\]|\\\\.)*"[:,]?)*\\}` +
    `|(${ID_KEY}:|"snapshot-ids":)("-?\\d+"|\\[[^\\]]*\\])|("(?:initial|write)-default":)\\{"digits":("-?\\d+")\\}`,
  'g',
);

/** JSON whose longs keep every digit. A snapshot id becomes text, and a long default becomes `{digits}`. */
export function parseWithIds(json: string): unknown {
  return JSON.parse(json.replace(ID_AS_NUMBER, '$1"$2"').replace(LONG_DEFAULT, '$1{"digits":"$2"}'));
}

export function formatWithIds(value: unknown): string {
  return JSON.stringify(value).replace(ID_AS_TEXT, (whole, ...groups: (string | undefined)[]) => {
    const [key, digits] = groups.slice(0, 4).filter((group) => group !== undefined);
    return key && digits ? key + digits.replaceAll('"', '') : whole;
  });
}

const typeShape: z.ZodType = z.lazy(() =>
  z.union([
    z.string(),
    structShape,
    z.object({ type: z.literal('list'), 'element-id': z.int(), element: typeShape }),
    z.object({
      type: z.literal('map'),
      'key-id': z.int(),
      key: typeShape,
      'value-id': z.int(),
      value: typeShape,
    }),
  ]),
);
const structShape = z.object({
  type: z.literal('struct'),
  fields: z.array(z.object({ id: z.int(), name: z.string(), required: z.boolean(), type: typeShape })),
});
const metadataShape = z.object({
  'format-version': z.int(),
  location: z.string(),
  'last-sequence-number': z.int(),
  'last-updated-ms': z.int(),
  'last-column-id': z.int(),
  schemas: z.array(structShape),
  'partition-specs': z.array(
    z.object({ fields: z.array(z.object({ name: z.string(), transform: z.string() })) }),
  ),
  properties: z.record(z.string(), z.string()),
  snapshots: z.array(z.object({ 'snapshot-id': z.string(), 'timestamp-ms': z.int() })),
  'snapshot-log': z.array(z.object({ 'snapshot-id': z.string(), 'timestamp-ms': z.int() })),
  'metadata-log': z.array(z.object({ 'metadata-file': z.string() })),
});

type Stored = Partial<TableMetadata> & {
  readonly schema?: IcebergSchema;
  readonly 'partition-spec'?: readonly PartitionField[];
};

/** `read` gives the parsed JSON. What version 1 may leave out is filled in. */
export function checkedMetadata(location: string, read: () => unknown): TableMetadata {
  try {
    const stored = read() as Stored;
    const version = stored['format-version'] ?? 0;
    if (version > NEWEST_VERSION)
      throw unsupported(`Version ${version} of Iceberg's format, in ${location},`);
    const metadata = completed(stored);
    metadataShape.parse(metadata);
    currentSchema(metadata);
    specOf(metadata);
    const id = metadata['current-snapshot-id'];
    if (id !== undefined && !findSnapshot(metadata, id)) throw new Error('Its current snapshot is missing.');
    if (id !== metadata.refs.main?.['snapshot-id'])
      throw new Error('Its main branch is not its current snapshot.');
    return metadata;
  } catch (cause) {
    if (cause instanceof HeadpondError && cause.code === 'unsupported') throw cause;
    throw new HeadpondError('corrupt', `${location} is damaged.`, {
      hint: 'Copy it back from a backup.',
      cause,
    });
  }
}

function completed({ schema, 'partition-spec': onlySpec, ...stored }: Stored): TableMetadata {
  const specs = (stored['partition-specs'] ?? (onlySpec ? [{ 'spec-id': 0, fields: onlySpec }] : [])).map(
    (spec) => ({
      ...spec,
      fields: spec.fields.map((field, i) => ({
        ...field,
        'field-id': field['field-id'] ?? FIRST_PARTITION_ID + i,
      })),
    }),
  );
  const partitionIds = specs.flatMap(({ fields }) => fields.map((field) => field['field-id']));
  const given = stored['current-snapshot-id'];
  const current = given === NO_SNAPSHOT ? undefined : (given ?? undefined);
  const schemaId = schema?.['schema-id'] ?? 0;
  const ofVersion1 = {
    'last-sequence-number': 0,
    schemas: schema && [{ ...schema, 'schema-id': schemaId }],
    'current-schema-id': schemaId,
    'default-spec-id': 0,
    'last-partition-id': Math.max(FIRST_PARTITION_ID - 1, ...partitionIds),
    'sort-orders': [UNSORTED],
    'default-sort-order-id': 0,
  };
  return {
    ...(stored['format-version'] === 1 && ofVersion1),
    properties: {},
    'snapshot-log': [],
    'metadata-log': [],
    ...stored,
    // A catalog may list them in any order.
    snapshots: (stored.snapshots ?? []).toSorted(
      (a, b) =>
        (a['sequence-number'] ?? 0) - (b['sequence-number'] ?? 0) || a['timestamp-ms'] - b['timestamp-ms'],
    ),
    'partition-specs': specs,
    'current-snapshot-id': current,
    refs: { ...(current && { main: { 'snapshot-id': current, type: 'branch' } }), ...stored.refs },
  } as TableMetadata;
}

export function currentSchema(metadata: TableMetadata): IcebergSchema {
  return schemaOf(metadata, metadata['current-schema-id']);
}

export function schemaOf(metadata: TableMetadata, id: number): IcebergSchema {
  return metadata.schemas.find((schema) => schema['schema-id'] === id) ?? lacks(metadata, `schema ${id}`);
}

export function specOf(metadata: TableMetadata, id = metadata['default-spec-id']): PartitionSpec {
  return (
    metadata['partition-specs'].find((spec) => spec['spec-id'] === id) ??
    lacks(metadata, `partition spec ${id}`)
  );
}

export function findSnapshot({ snapshots }: TableMetadata, id: SnapshotId | undefined) {
  return snapshots.findLast((snapshot) => snapshot['snapshot-id'] === id);
}

export function currentSnapshot(metadata: TableMetadata): IcebergSnapshot | undefined {
  return findSnapshot(metadata, metadata['current-snapshot-id']);
}

function lacks({ location }: TableMetadata, what: string): never {
  throw new HeadpondError('corrupt', `The metadata of ${location} has no ${what}.`);
}
