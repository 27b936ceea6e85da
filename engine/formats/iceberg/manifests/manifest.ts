import { twosComplement } from '../../../core/bytes.ts';
import { readRecords, writeRecords } from '../../../codecs/avro/container.ts';
import { signedInteger } from '../../../core/bytes.ts';
import { HeadpondError } from '../../../core/errors.ts';
import type { Job } from '../../../table/job.ts';
import { currentSchema, type SnapshotId, specOf, type TableMetadata } from '../metadata/metadata.ts';
import { type BoundField, boundFields } from '../metadata/partition-spec.ts';
import { familyOf } from '../metadata/schema.ts';
import { fixedLength, forCodec, manifestSchema } from './avro-schemas.ts';
import type { Partition, Value } from './values.ts';

export const CONTENTS = ['data', 'position-deletes', 'equality-deletes'] as const;
const STATUSES = ['existing', 'added', 'deleted'] as const;

export type ByColumn<T> = readonly { readonly key: number; readonly value: T }[] | null;

/** What a manifest says of a file's values, as it is stored, so that it survives a rewrite. */
export interface Metrics {
  readonly value_counts?: ByColumn<bigint>;
  readonly null_value_counts?: ByColumn<bigint>;
  readonly nan_value_counts?: ByColumn<bigint>;
  readonly lower_bounds?: ByColumn<Buffer>;
  readonly upper_bounds?: ByColumn<Buffer>;
  readonly key_metadata?: Buffer | null;
}

/** A data file or a delete file. */
export interface ContentFile {
  readonly content: (typeof CONTENTS)[number];
  /** As the metadata spells it. */
  readonly path: string;
  /** In upper case. */
  readonly format: string;
  readonly specId: number;
  readonly partition: Partition;
  readonly rows: number;
  readonly size: number;
  readonly metrics: Metrics;
  readonly equalityIds?: readonly number[];
  /** The one data file whose rows it deletes. */
  readonly referencedFile?: string;
  /** Where a deletion vector lies in its Puffin file. */
  readonly vector?: { readonly offset: number; readonly size: number };
}

export interface Entry extends ContentFile {
  readonly status: (typeof STATUSES)[number];
  /** The snapshot that added the file, or that deleted it. */
  readonly snapshotId: SnapshotId;
  /** Deletes apply only to the data files that came before them in this order. */
  readonly sequence: number;
  readonly fileSequence: number;
}

/** What a manifest's entries inherit from the list that names it. */
export interface Inherited {
  readonly specId?: number;
  readonly snapshotId: SnapshotId;
  readonly sequence: number;
}

type AvroValue = Value | Buffer | null;

export interface StoredEntry {
  readonly status: number;
  readonly snapshot_id?: bigint | null;
  readonly sequence_number?: bigint | null;
  readonly file_sequence_number?: bigint | null;
  readonly data_file: Metrics & {
    readonly content?: number;
    readonly file_path: string;
    readonly file_format: string;
    readonly partition: Readonly<Record<string, AvroValue>>;
    readonly record_count: bigint;
    readonly file_size_in_bytes: bigint;
    readonly equality_ids?: readonly (number | bigint)[] | null;
    readonly referenced_data_file?: string | null;
    readonly content_offset?: bigint | null;
    readonly content_size_in_bytes?: bigint | null;
  };
}

export const AVRO = { exactLongs: true, adapt: forCodec, deflate: true };

/** Reads a manifest or a manifest list as it is stored. */
export async function readAvro<T>(job: Job, location: string) {
  const bytes = await job.storage.read(location);
  if (bytes) return { ...(await readRecords<T>(location, bytes, AVRO)), size: bytes.length };
  throw new HeadpondError('corrupt', `${location} is missing.`, {
    hint: 'Expiring snapshots removes the files that only they need. Read a newer one, or copy the file back from a backup.',
  });
}

export async function readManifest(job: Job, location: string, inherited: Inherited) {
  const { records, metadata, size } = await readAvro<StoredEntry>(job, location);
  const specId = inherited.specId ?? Number(metadata['partition-spec-id'] ?? 0);
  try {
    return { size, specId, entries: records.map((stored) => entryOf(stored, { ...inherited, specId })) };
  } catch (cause) {
    throw new HeadpondError('corrupt', `${location} is not a manifest.`, { cause });
  }
}

function entryOf({ data_file: file, ...stored }: StoredEntry, inherited: Required<Inherited>): Entry {
  const [status, content] = [STATUSES[stored.status], CONTENTS[file.content ?? 0]];
  if (!status || !content) throw new Error('An entry is of an unknown kind.');
  const { content_offset: offset, content_size_in_bytes: size } = file;
  return {
    status,
    snapshotId: String(stored.snapshot_id ?? inherited.snapshotId),
    sequence: Number(stored.sequence_number ?? inherited.sequence),
    fileSequence: Number(stored.file_sequence_number ?? inherited.sequence),
    content,
    path: file.file_path,
    format: file.file_format.toUpperCase(),
    specId: inherited.specId,
    partition: Object.entries(file.partition).map(([name, value]) => {
      if (!Buffer.isBuffer(value)) return value;
      return name.startsWith('d') ? signedInteger(value) : value.toString('hex');
    }),
    rows: Number(file.record_count),
    size: Number(file.file_size_in_bytes),
    metrics: file,
    equalityIds: file.equality_ids?.map(Number),
    referencedFile: file.referenced_data_file ?? undefined,
    vector: offset == null ? undefined : { offset: Number(offset), size: Number(size) },
  };
}

/** Avro's `int` arrives as a number, as floating point does, so only the spec can tell them apart. */
export function typedPartition(fields: readonly BoundField[], partition: Partition): Partition {
  return partition.map((value, i) =>
    typeof value === 'number' && !/^(float|double)$/.test(fields[i]?.resultType ?? '')
      ? BigInt(value)
      : value,
  );
}

/** The entries share one partition spec, and are all data or all deletes. */
export function encodeManifest(
  metadata: TableMetadata,
  specId: number,
  entries: readonly Entry[],
): Promise<Buffer> {
  const spec = specOf(metadata, specId);
  const fields = boundFields(metadata, spec);
  // Readers bind the spec to this schema, so it must still have the spec's columns.
  const hasSources = (json: string) => fields.every((field) => json.includes(`"id":${field['source-id']},`));
  const schemas = [currentSchema(metadata), ...metadata.schemas.toReversed()];
  const schema = schemas.find((each) => hasSources(JSON.stringify(each))) ?? currentSchema(metadata);
  const records = entries.map((entry): StoredEntry => {
    // Those of a new file are inherited from the list, as a catalog that numbers the commit itself requires.
    const sequence = (own: number) => (entry.status === 'added' ? null : BigInt(own));
    return {
      status: STATUSES.indexOf(entry.status),
      snapshot_id: BigInt(entry.snapshotId),
      sequence_number: sequence(entry.sequence),
      file_sequence_number: sequence(entry.fileSequence),
      data_file: {
        ...entry.metrics,
        content: CONTENTS.indexOf(entry.content),
        file_path: entry.path,
        file_format: entry.format,
        partition: Object.fromEntries(
          fields.map(({ resultType }, i) => [
            `${familyOf(resultType) === 'decimal' ? 'd' : 'p'}${i}`,
            avroValue(resultType, entry.partition[i] ?? null),
          ]),
        ),
        record_count: BigInt(entry.rows),
        file_size_in_bytes: BigInt(entry.size),
        equality_ids: entry.equalityIds,
        referenced_data_file: entry.referencedFile,
      },
    };
  });
  return writeRecords(manifestSchema(fields), records, {
    ...AVRO,
    metadata: {
      schema: JSON.stringify(schema),
      'schema-id': String(schema['schema-id']),
      'partition-spec': JSON.stringify(spec.fields),
      'partition-spec-id': String(specId),
      'format-version': '2',
      content: entries[0]?.content === 'data' ? 'data' : 'deletes',
    },
  });
}

function avroValue(type: string, value: Value | null): AvroValue {
  if (typeof value === 'string') return type === 'string' ? value : Buffer.from(value, 'hex');
  if (typeof value !== 'bigint') return value;
  const length = fixedLength(type);
  return length ? twosComplement(value, length) : type === 'int' || type === 'date' ? Number(value) : value;
}

export function metricOf<T>(metrics: ByColumn<T> | undefined, id: number): T | undefined {
  return metrics?.find(({ key }) => key === id)?.value;
}
