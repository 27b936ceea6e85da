import { unsupported } from '../core/errors.ts';
import { oneOf } from '../core/words.ts';
import { FORMAT_NAMES } from '../formats/descriptions.ts';
import type { Dialect } from './dialect.ts';

export const OVERWRITE_MODE = 'spark.sql.sources.partitionOverwriteMode';
export const DEFAULT_SOURCE = 'spark.sql.sources.default';

/** Settings that would change rows, with the values for which Headpond does what Spark does. */
const VALUES = new Map<string, readonly string[]>([
  [OVERWRITE_MODE, ['static', 'dynamic']],
  [DEFAULT_SOURCE, FORMAT_NAMES],
  ['spark.sql.ansi.enabled', ['true']],
  ['spark.sql.ansi.doubleQuotedIdentifiers', ['false']],
  ['spark.sql.caseSensitive', ['false']],
  ['spark.sql.decimalOperations.allowPrecisionLoss', ['true']],
  ['spark.sql.groupByOrdinal', ['true']],
  ['spark.sql.orderByOrdinal', ['true']],
  ['spark.sql.legacy.timeParserPolicy', ['corrected', 'exception']],
  ['spark.sql.mapKeyDedupPolicy', ['exception']],
  ['spark.sql.parser.escapedStringLiterals', ['false']],
  ['spark.sql.storeAssignmentPolicy', ['ansi']],
  ['spark.sql.timestampType', ['timestamp_ltz']],
  ['spark.sql.files.ignoreCorruptFiles', ['false']],
  ['spark.sql.files.ignoreMissingFiles', ['false']],
  ['spark.sql.parquet.binaryAsString', ['false']],
  ['spark.sql.parquet.outputTimestampType', ['timestamp_micros', 'int96']],
]);

/** Spark SQL's settings for speed, plumbing and display. */
const HARMLESS_SQL = new RegExp(
  `^spark\\.sql\\.(${[
    'extensions|catalog\\.|catalogImplementation|warehouse\\.dir|hive\\.|cli\\.|thriftServer\\.|ui\\.|repl\\.|debug\\.',
    'shuffle\\.|adaptive\\.|autoBroadcastJoinThreshold|broadcastTimeout|cbo\\.|codegen\\.|execution\\.|join\\.',
    'optimizer\\.|statistics\\.|streaming\\.|inMemoryColumnarStorage\\.|queryExecutionListeners|crossJoin\\.enabled',
    'files\\.(max|min|openCost)|sources\\.(parallelPartitionDiscovery|bucketing|commitProtocolClass)',
    '(parquet|orc|avro)\\.(compression|filterPushdown|enableVectorized|columnarReader|writeLegacyFormat|output\\.committer|fs\\.)',
  ].join('|')})`,
);

/** A setting that is not implemented is accepted when it cannot change any row, and refused otherwise. */
export function requireAcceptable(dialects: readonly Dialect[], key: string, value: string): void {
  const allowed =
    VALUES.get(key) ??
    dialects
      .flatMap(({ settingValues = {} }) => Object.entries(settingValues))
      .find(([name]) => name === key)?.[1];
  if (allowed ? allowed.includes(value.toLowerCase()) : isAccepted(dialects, key, value)) return;
  throw unsupported(`The setting ${key} = ${value}`, {
    hint: allowed
      ? `It may be ${oneOf(allowed)}.`
      : 'Headpond does not implement it, and ignoring it could change rows. Remove it, or check its spelling.',
  });
}

function isAccepted(dialects: readonly Dialect[], key: string, value: string): boolean {
  for (const dialect of dialects) {
    const accepted = dialect.acceptsSetting(key, value);
    if (accepted !== undefined) return accepted;
  }
  if (/^spark\.sql\./i.test(key)) return HARMLESS_SQL.test(key) || isSparkDefault(key, value);
  // The rest configure a cluster, or belong to the user.
  return true;
}

function isSparkDefault(key: string, value: string): boolean {
  if (/RebaseModeIn(Read|Write)$/.test(key)) return /^(corrected|exception)$/i.test(value);
  return /^spark\.sql\.legacy\.(createHiveTableByDefault|sizeOfNull)$/.test(key) && /^false$/i.test(value);
}
