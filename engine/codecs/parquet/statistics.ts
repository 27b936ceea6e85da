import { dateValue, decimalValue, timestampValue } from '@duckdb/node-api';
import { signedInteger } from '../../core/bytes.ts';
import { sum } from '../../core/collections.ts';
import {
  COLUMN,
  columnsOf,
  CONVERTED,
  ELEMENT,
  FILE,
  type Leaf,
  leavesOf,
  readFooter,
  STATISTICS,
  TYPE,
  writerOf,
} from './footer.ts';
import type { Struct } from './thrift.ts';

/** A whole number for dates, times and decimals, as the file stores them. */
export type Bound = Buffer | number | bigint;

export interface FileStatistics {
  readonly rows: number;
  readonly columns: readonly ColumnStatistics[];
}

/** One leaf column. The bounds are text, and absent where they are unknown or a value is NaN. */
export interface ColumnStatistics {
  readonly path: readonly string[];
  readonly min?: string;
  readonly max?: string;
  readonly nulls?: number;
  readonly values: number;
  /** `min` and `max` as stored, and the leaf's element of the schema, which says what they stand for. */
  readonly stored: { readonly min?: Bound; readonly max?: Bound; readonly element: Struct };
}

/**
 * A whole file's statistics, from those that DuckDB gave each of its row groups. What COPY itself returns
 * overlooks a NaN in any group but the last, and has no bounds once a group holds only nulls.
 */
export async function readStatistics(localPath: string): Promise<FileStatistics> {
  return statisticsOf(await readFooter(localPath));
}

export function statisticsOf(footer: Struct, isWanted = (_path: readonly string[]) => true): FileStatistics {
  const groups = footer.structs(FILE.rowGroups).map(columnsOf);
  const isOurs = writerOf(footer).startsWith('DuckDB');
  return {
    rows: footer.number(FILE.rows) ?? 0,
    columns: leavesOf(footer).flatMap((leaf, i) =>
      isWanted(leaf.path)
        ? merged(
            leaf,
            groups.flatMap((columns) => columns[i] ?? []),
            isOurs,
          )
        : [],
    ),
  };
}

function merged({ element, path }: Leaf, chunks: readonly Struct[], isOurs: boolean): ColumnStatistics {
  // Other writers leave NaN out of their bounds.
  const mayHideNaN = !isOurs && [TYPE.float, TYPE.double].includes(element.number(ELEMENT.type) ?? 0);
  const nullsIn = (chunk: Struct) => chunk.struct(COLUMN.statistics)?.number(STATISTICS.nulls);
  const filled = chunks.filter((chunk) => nullsIn(chunk) !== chunk.number(COLUMN.values));
  const end = (id: number, at: number) => {
    const bounds = filled.flatMap(
      (chunk) => decoded(element, chunk.struct(COLUMN.statistics)?.bytes(id)) ?? [],
    );
    // DuckDB gives no bounds for a row group with a NaN, or with some long texts.
    return bounds.length === filled.length && !mayHideNaN ? bounds.sort(compare).at(at) : undefined;
  };
  const [min, max] = [end(STATISTICS.min, 0), end(STATISTICS.max, -1)];
  return {
    path,
    min: min === undefined ? undefined : asText(element, min),
    max: max === undefined ? undefined : asText(element, max),
    stored: { min, max, element },
    values: sum(chunks, (chunk) => chunk.number(COLUMN.values)),
    nulls: chunks.every((chunk) => nullsIn(chunk) !== undefined) ? sum(chunks, nullsIn) : undefined,
  };
}

/** Undefined for booleans and binary, whose bounds no table format uses. */
function decoded(element: Struct, bytes: Buffer | undefined): Bound | undefined {
  if (!bytes) return undefined;
  const converted = element.number(ELEMENT.convertedType);
  switch (element.number(ELEMENT.type)) {
    case TYPE.int32:
      return BigInt(bytes.readInt32LE());
    case TYPE.int64:
      return bytes.readBigInt64LE();
    case TYPE.float:
      return bytes.readFloatLE();
    case TYPE.double:
      return bytes.readDoubleLE();
    case TYPE.fixedBytes:
      return signedInteger(bytes);
    default:
      return converted === CONVERTED.text ? bytes : undefined;
  }
}

function compare(a: Bound, b: Bound): number {
  return Buffer.isBuffer(a) && Buffer.isBuffer(b) ? a.compare(b) : Number(a > b) - Number(a < b);
}

function asText(element: Struct, bound: Bound): string {
  if (typeof bound !== 'bigint') return Object.is(bound, -0) ? '-0.0' : String(bound);
  switch (element.number(ELEMENT.convertedType)) {
    case CONVERTED.decimal:
      return String(decimalValue(bound, 38, element.number(ELEMENT.scale) ?? 0));
    case CONVERTED.date:
      return String(dateValue(Number(bound)));
    case CONVERTED.microseconds:
      return String(timestampValue(bound));
    default:
      return String(bound);
  }
}
