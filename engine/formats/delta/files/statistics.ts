import { type DataType, type Field, isFloating, isIntegral } from '../../../core/types.ts';
import type { Range } from '../../../table/skipping.ts';
import { type FileAction, parseExactly } from '../log/actions.ts';
import type { Layout } from '../metadata/layout.ts';
import { typeChangesOf } from '../metadata/widening.ts';
import { partitionValue } from './partitions.ts';

type ByColumn = Readonly<Record<string, unknown>> | null;

/** Every number is still text. */
interface Statistics {
  readonly numRecords?: string | null;
  readonly minValues?: ByColumn;
  readonly maxValues?: ByColumn;
  readonly nullCount?: ByColumn;
}

const parsed = new WeakMap<FileAction, Statistics>();

/** Statistics are optional, so damaged ones count as none. */
export function statisticsOf(file: FileAction): Statistics {
  let statistics = parsed.get(file);
  if (statistics) return statistics;
  try {
    statistics = (parseExactly(file.stats ?? '{}') as Statistics | null) ?? {};
  } catch {
    statistics = {};
  }
  parsed.set(file, statistics);
  return statistics;
}

/** The rows in the Parquet file, deleted ones included. */
export function storedRows(file: FileAction): number | undefined {
  // Most writers put it first, which spares parsing the rest.
  const [, first] = /^{"numRecords":(\d+)[,}]/.exec(file.stats ?? '') ?? [];
  const count = Number(first ?? statisticsOf(file).numRecords ?? NaN);
  return Number.isInteger(count) ? count : undefined;
}

export function liveRows(file: FileAction): number | undefined {
  const stored = storedRows(file);
  return stored === undefined ? undefined : stored - (file.deletionVector?.cardinality ?? 0);
}

/** The statistics of a file that has lost rows to a deletion vector. Edited as text, to keep every digit. */
export function withLooseBounds(stats: string): string {
  const flag =
    /"tightBounds"\s*:\s*(true|false|null)(?=\s*(,\s*"(numRecords|minValues|maxValues|nullCount)"|}\s*$))/;
  return flag.test(stats)
    ? stats.replace(flag, '"tightBounds":false')
    : stats.replace(/}\s*$/, ',"tightBounds":false}');
}

/** How to find what a file's partition value or statistics prove about a column. */
export function rangesOf(layout: Layout, column: Field): (file: FileAction) => Range | undefined {
  const { type } = column;
  // A float's shortest text is another number when it is read as a double.
  if (type.kind === 'binary' || typeChangesOf(column).some(({ fromType }) => fromType === 'float')) {
    return () => undefined;
  }
  if (layout.partitionColumns.includes(column)) {
    return (file) => {
      const value = partitionValue(layout, file, column);
      return value === null ? { onlyNulls: true } : { min: value, max: value };
    };
  }
  const name = layout.physicalName(column);
  return (file) => {
    const { numRecords, minValues, maxValues, nullCount } = statisticsOf(file);
    if (numRecords != null && nullCount?.[name] === numRecords) return { onlyNulls: true };
    const [min, max] = [minValues?.[name], maxValues?.[name]];
    return {
      min: typeof min === 'string' && isTrusted(min, type) ? min : undefined,
      max: typeof max === 'string' && isTrusted(max, type) ? upperBound(max, type) : undefined,
    };
  };
}

function isTrusted(bound: string, type: DataType): boolean {
  // Some writers pass decimals through a double, which is exact to 15 digits.
  if (type.kind === 'decimal') return Math.abs(Number(bound)) * 10 ** type.scale < 1e15;
  if (type.kind === 'timestamp') return /(Z|[+-]\d\d:?\d\d)$/.test(bound);
  if (isFloating(type)) return Number.isFinite(Number(bound));
  return isIntegral(type) || type.kind === 'string' || type.kind === 'date' || type.kind === 'timestamp_ntz';
}

function upperBound(max: string, type: DataType): string | undefined {
  // Some writers leave out NaN, which ranks highest.
  if (isFloating(type)) return undefined;
  // A long string may have been cut, and old versions of Spark mark that with a character that is too low.
  if (type.kind === 'string')
    return max.length < 32 ? max : `${max.replace(/\uFFFD$/, '')}\u{10FFFF}\u{10FFFF}`;
  if (type.kind !== 'timestamp' && type.kind !== 'timestamp_ntz') return max;
  // Writers round timestamps down to the millisecond.
  const [, seconds, fraction = '', zone = ''] = /^(.*?[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(.*)$/.exec(max) ?? [];
  return seconds && `${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}999${zone}`;
}
