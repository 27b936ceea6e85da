import { ELEMENT, mapFooters, TYPE } from '../../../codecs/parquet/footer.ts';
import { statisticsOf } from '../../../codecs/parquet/statistics.ts';
import type { Struct } from '../../../codecs/parquet/thrift.ts';
import { findField, sameName } from '../../../core/schema.ts';
import { type Field, isIntegral } from '../../../core/types.ts';
import { GREGORIAN_START } from '../../../duck/legacy-calendar.ts';
import { inside } from '../../../storage/location.ts';
import type { ScanOptions } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { type Range, skipFiles } from '../../../table/skipping.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { partitionValue } from '../keys/partition.ts';
import { sliceBlocks } from '../log/read.ts';
import type { TableState } from '../state.ts';
import type { NumberedSlice } from './records.ts';
import { namingOf } from './renames.ts';

type StoredRange = Range & { readonly isText: boolean };
/** Of a Parquet file's columns that have been asked for, by lower-case name. */
type Ranges = ReadonlyMap<string, StoredRange | undefined>;

/** The slices that may hold a wanted row: by partition path first, then by the files' own statistics. */
export async function pruneSlices(
  job: Job,
  state: TableState,
  slices: readonly NumberedSlice[],
  options: Pick<ScanOptions, 'bounds' | 'keys'>,
): Promise<readonly NumberedSlice[]> {
  const { config, schema } = state;
  const named = [
    ...(options.bounds ?? []).map(({ column }) => column),
    ...(options.keys?.schema ?? []).map(({ name }) => name),
  ];
  if (named.length === 0 || slices.length < 2) return slices;
  const inPartitions = await skipFiles(job.duck, slices, schema, options, (column) => ({ partition }) => {
    const value = partitionValue(config, partition, column);
    // The default partition holds empty text as well as nulls.
    if (value === null) return column.type.kind === 'string' ? undefined : { onlyNulls: true };
    return { min: value, max: value };
  });
  const usable = schema.filter(
    (column) => hasExactRange(column) && named.some((name) => sameName(name, column.name)),
  );
  const onlyPartitions = usable.every((column) =>
    config.partitionBy.some((name) => sameName(name, column.name)),
  );
  if (inPartitions.length < 2 || onlyPartitions) return inPartitions;

  const parts = await partsOf(
    job,
    state,
    inPartitions,
    usable.map(({ name }) => name.toLowerCase()),
  );
  const byStatistics = (column: Field) => (part: (typeof parts)[number]) => {
    const range: ReturnType<Ranges['get']> =
      findField(usable, column.name) && part.ranges?.get(column.name.toLowerCase());
    // A column that has become text since the file was written sorts differently now.
    if (column.type.kind === 'date' && mayBeJulian(range)) return undefined;
    return range?.isText === (column.type.kind === 'string') ? range : undefined;
  };
  const kept = new Set(
    (await skipFiles(job.duck, parts, schema, options, byStatistics)).map(({ slice }) => slice),
  );
  return inPartitions.filter((slice) => kept.has(slice));
}

/** Spark's legacy calendar stores an old date as another day. A date before year 1 ends in `(BC)`. */
function mayBeJulian(range: Range | undefined): boolean {
  return range?.min === undefined || range.min < GREGORIAN_START || range.min.endsWith('(BC)');
}

function hasExactRange({ type }: Field): boolean {
  return isIntegral(type) || type.kind === 'string' || type.kind === 'date';
}

/** Each base file and data block. A row of a slice comes from one of them, unless updates are partial. */
async function partsOf(
  job: Job,
  state: TableState,
  slices: readonly NumberedSlice[],
  names: readonly string[],
) {
  const { keepsOn, keepsOnNull } = state.config.merge;
  const naming = await namingOf(job, state);
  const parts: { slice: NumberedSlice; file?: string; isLocal?: boolean }[] = [];
  for (const slice of slices) {
    // The statistics of a file from an earlier schema are under other names and types.
    if (slice.base)
      parts.push({
        slice,
        file: naming(slice.base.time) ? undefined : inside(state.location, slice.base.path),
      });
    for (const { parquet, only, instant } of await sliceBlocks(job, state, slice)) {
      const isPartial = only !== undefined || keepsOn !== undefined || keepsOnNull;
      if (parquet)
        parts.push({ slice, file: isPartial || naming(instant) ? undefined : parquet, isLocal: true });
    }
  }
  return mapConcurrently(parts, async ({ slice, file, isLocal }) => {
    const known = file === undefined ? undefined : state.cache.peek<Ranges>(file);
    if (file === undefined || names.every((name) => known?.has(name))) return { slice, ranges: known };
    const [read = []] = await mapFooters(
      isLocal ? [file] : await job.storage.localPaths([file]),
      (footer) => rangesOf(footer, names),
      true,
    );
    const ranges: Ranges = new Map([...(known ?? []), ...read]);
    return { slice, ranges: isLocal ? ranges : state.cache.put(file, ranges) };
  });
}

function rangesOf(footer: Struct, names: readonly string[]): [string, StoredRange | undefined][] {
  const nameOf = (path: readonly string[]) => (path.length === 1 ? path.join().toLowerCase() : '');
  const { columns } = statisticsOf(footer, (path) => names.includes(nameOf(path)));
  // A writer may have cut a text inside a character.
  const plain = (value?: string) => (value !== undefined && /^[ -~]*$/.test(value) ? value : undefined);
  return names.map((name) => {
    const column = columns.find(({ path }) => nameOf(path) === name);
    const type = column?.stored.element.number(ELEMENT.type) ?? 0;
    if (!column || ![TYPE.int32, TYPE.int64, TYPE.bytes].includes(type)) return [name, undefined];
    return [name, { isText: type === TYPE.bytes, min: plain(column.min), max: plain(column.max) }];
  });
}
