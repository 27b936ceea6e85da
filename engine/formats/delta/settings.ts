import { HeadpondError, unsupported } from '../../core/errors.ts';
import { sameName } from '../../core/schema.ts';
import type { WriteOptions } from '../../duck/parquet.ts';
import type { Properties } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import type { Txn } from './log/actions.ts';
import { parseSize } from './metadata/properties.ts';
import { SIDECAR_APP } from './sidecar-id.ts';

const PREFIX = 'spark.databricks.delta.';
const DEFAULTS = `${PREFIX}properties.defaults.`;

function setting(job: Job, key: string): string | undefined {
  return [...job.settings].find(([name]) => sameName(name, key))?.[1];
}

/** Spark's settings for speed, file sizes and plumbing, and the values of others that match what Headpond does. */
const ACCEPTED = new RegExp(
  `^(${[
    '(write\\.txn(AppId|Version)|commitInfo\\.userMetadata|retentionDurationCheck\\.enabled)=',
    '(optimize|optimizeWrite|autoCompact|vacuum|checkpoint|stats|snapshotCache|catalog|history|deletionVectors)\\.',
    '(logStore\\.[\\w.]+|snapshotPartitions|stalenessLimit|maxCommitAttempts|formatCheck\\.enabled|writeChecksumFile\\.enabled)=',
    'merge\\.(enableLowShuffle|repartitionBeforeWrite|optimize|materializeSource)',
    '(delete|update|merge)\\.deletionVectors\\.persistent=true$',
    '(write\\.txnVersion\\.autoReset\\.enabled|restore\\.protocolDowngradeAllowed)=false$',
  ].join('|')})`,
  'i',
);

/** Whether a `spark.databricks.delta.*` setting is honoured, or cannot change a row. */
export function acceptsSetting(key: string, value: string): boolean {
  const name = key.replace(/^spark\.(databricks\.)?delta\./i, '');
  return isDefault(key) || ACCEPTED.test(`${name}=${value}`);
}

function isDefault(key: string): boolean {
  return sameName(key.slice(0, DEFAULTS.length), DEFAULTS);
}

/** The table properties that the session gives to new tables. */
export function defaultProperties(job: Job): Properties {
  const defaults = [...job.settings].filter(([key]) => isDefault(key));
  return Object.fromEntries(defaults.map(([key, value]) => [`delta.${key.slice(DEFAULTS.length)}`, value]));
}

/** What makes a write idempotent. */
export function sessionTransaction(job: Job): Txn | undefined {
  const [appId, version] = [
    setting(job, `${PREFIX}write.txnAppId`),
    setting(job, `${PREFIX}write.txnVersion`),
  ];
  if (appId === undefined && version === undefined) return undefined;
  if (appId === undefined || version === undefined) {
    throw new HeadpondError(
      'invalid',
      `Set both ${PREFIX}write.txnAppId and ${PREFIX}write.txnVersion, or neither.`,
    );
  }
  if (appId === SIDECAR_APP) throw new HeadpondError('invalid', `The txnAppId ${appId} is Headpond's own.`);
  if (!/^-?\d+$/.test(version) || BigInt.asIntN(64, BigInt(version)) !== BigInt(version)) {
    throw new HeadpondError('invalid', `${PREFIX}write.txnVersion must be a BIGINT, not '${version}'.`);
  }
  return { appId, version: BigInt(version), lastUpdated: job.now() };
}

export function userMetadata(job: Job): string | undefined {
  return setting(job, `${PREFIX}commitInfo.userMetadata`);
}

export const RETENTION_CHECK = `${PREFIX}retentionDurationCheck.enabled`;

export function checksRetention(job: Job): boolean {
  return setting(job, RETENTION_CHECK)?.toLowerCase() !== 'false';
}

export function optimizeFileSize(job: Job, which: 'minFileSize' | 'maxFileSize'): number | undefined {
  const typed = setting(job, `${PREFIX}optimize.${which}`);
  if (typed === undefined) return undefined;
  if (parseSize(typed) > 0) return parseSize(typed);
  throw new HeadpondError('invalid', `${PREFIX}optimize.${which} must be a size in bytes, not '${typed}'.`);
}

export function compression(job: Job): WriteOptions['compression'] {
  const codec = setting(job, 'spark.sql.parquet.compression.codec')?.toLowerCase() ?? 'snappy';
  if (codec === 'none' || codec === 'uncompressed') return 'uncompressed';
  if (codec === 'lz4' || codec === 'lz4_raw') return 'lz4_raw';
  if (codec === 'snappy' || codec === 'zstd' || codec === 'gzip') return codec;
  throw unsupported(`The Parquet codec ${codec}`, { hint: 'Use snappy, zstd, gzip, lz4 or uncompressed.' });
}
