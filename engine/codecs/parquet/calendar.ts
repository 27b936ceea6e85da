import { LRUCache } from 'lru-cache';
import type { DataType, Schema } from '../../core/types.ts';
import { type Rebase, type Rebases, SPARK_VERSION } from '../../duck/legacy-calendar.ts';
import { ELEMENT, keyValuesOf, leavesOf, LOGICAL, mapFooters, TYPE } from './footer.ts';
import type { Struct } from './thrift.ts';

// A footer says whether Spark wrote the file in its legacy calendar. This follows Spark's DataSourceUtils.

const LEGACY_DATE_TIME = 'org.apache.spark.legacyDateTime';
const LEGACY_INT96 = 'org.apache.spark.legacyINT96';
const TIME_ZONE = 'org.apache.spark.timeZone';

/** Undefined for a file that needs none. */
export function rebaseOf(footer: Struct): Rebase | undefined {
  const keys = keyValuesOf(footer);
  const version = keys.get(SPARK_VERSION);
  if (version === undefined) return undefined;
  const dates = version < '3.0.0' || keys.has(LEGACY_DATE_TIME);
  const int96 = version < '3.1.0' || keys.has(LEGACY_INT96);
  if (!dates && !int96) return undefined;
  const elements = leavesOf(footer).map(({ element }) => element);
  return {
    dates,
    // Spark gives all of a file's timestamps one physical type.
    timestamps: elements.some((element) => element.number(ELEMENT.type) === TYPE.int96) ? int96 : dates,
    widenedDates: dates && !elements.some(isLocalTime),
    zone: keys.get(TIME_ZONE),
  };
}

function isLocalTime(element: Struct): boolean {
  return element.struct(ELEMENT.logicalType)?.struct(LOGICAL.timestamp)?.flag(LOGICAL.isUtc) === false;
}

const plainFiles = new LRUCache<string, true>({ max: 100_000 });

/** For a table's files, which never change, so that a footer that needs nothing is read once. */
export async function findRebases(paths: readonly string[], schema: Schema): Promise<Rebases> {
  const rebases = new Map<string, Rebase>();
  if (!schema.some(({ type }) => hasTime(type))) return rebases;
  const unknown = paths.filter((path) => !plainFiles.has(path));
  await mapFooters(unknown, (footer, path) => {
    const rebase = rebaseOf(footer);
    if (rebase) rebases.set(path, rebase);
    else plainFiles.set(path, true);
  });
  return rebases;
}

function hasTime(type: DataType): boolean {
  if (type.kind === 'array') return hasTime(type.element);
  if (type.kind === 'map') return hasTime(type.key) || hasTime(type.value);
  if (type.kind === 'struct') return type.fields.some((member) => hasTime(member.type));
  return type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'timestamp_ntz';
}
