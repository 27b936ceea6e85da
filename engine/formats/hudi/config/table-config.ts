import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { isTrue } from '../../../core/words.ts';
import { inside } from '../../../storage/location.ts';
import type { Properties } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { overwriteFile } from '../overwrite.ts';
import { type MergeMode, mergeModeOf } from './merge-mode.ts';
import { formatProperties, parseProperties } from './properties.ts';

/** What `hoodie.properties` says. */
export interface TableConfig {
  readonly properties: Properties;
  readonly name: string;
  readonly version: 6 | 8 | 9;
  readonly mergeOnRead: boolean;
  /** Empty when Hudi generates the keys. */
  readonly key: readonly string[];
  /** These order a batch, even where `merge` lets the later commit win, unless it goes `byArrival`. */
  readonly ordering: readonly string[];
  readonly partitionBy: readonly string[];
  readonly merge: MergeMode;
  readonly populatesMetaFields: boolean;
  readonly logsChanges: boolean;
}

export function propertiesFile(location: string): string {
  return inside(location, '.hoodie/hoodie.properties');
}

export async function readProperties(job: Job, location: string): Promise<Properties | undefined> {
  const file = propertiesFile(location);
  let found: Properties | undefined;
  // Hudi replaces the file in steps, and keeps a backup meanwhile.
  for (const candidate of [file, `${file}.backup`]) {
    const bytes = await job.storage.read(candidate);
    if (bytes) found = parseProperties(bytes.toString('latin1'));
    if (found?.['hoodie.table.name']) break;
  }
  return found;
}

export function writeProperties(job: Job, location: string, properties: Properties): Promise<void> {
  return overwriteFile(job, propertiesFile(location), formatProperties(properties));
}

export function tableConfig(location: string, properties: Properties): TableConfig {
  const name = properties['hoodie.table.name'];
  if (!name) throw new HeadpondError('corrupt', `${propertiesFile(location)} has no hoodie.table.name.`);
  const version = Number(properties['hoodie.table.version'] ?? 0);
  if (version !== 6 && version !== 8 && version !== 9) {
    throw unsupported(`Hudi table version ${properties['hoodie.table.version'] ?? 0}, at ${location},`, {
      hint: 'Headpond works with table versions 6 (Hudi 0.14 and 0.15), 8 (1.0) and 9 (1.1 and later).',
    });
  }
  refuseUnknownLayouts(location, properties);
  const ordering = fieldList(
    properties['hoodie.table.ordering.fields'] ?? properties['hoodie.table.precombine.field'],
  );
  return {
    properties,
    name,
    version,
    mergeOnRead: properties['hoodie.table.type'] === 'MERGE_ON_READ',
    key: fieldList(properties['hoodie.table.recordkey.fields']),
    ordering,
    partitionBy: fieldList(properties['hoodie.table.partition.fields']).map((f) => f.replace(/:.*/, '')),
    merge: mergeModeOf(properties, ordering),
    populatesMetaFields: !isFalse(properties['hoodie.populate.meta.fields']),
    logsChanges: isTrue(properties['hoodie.table.cdc.enabled']),
  };
}

function refuseUnknownLayouts(location: string, properties: Properties): void {
  const expected = [
    ['hoodie.table.base.file.format', 'base file format', ['PARQUET']],
    ['hoodie.table.format', 'table format', ['NATIVE']],
    ['hoodie.table.type', 'table type', ['COPY_ON_WRITE', 'MERGE_ON_READ']],
  ] as const;
  for (const [key, what, known] of expected) {
    const value = properties[key];
    if (value && !known.some((name) => name === value.toUpperCase())) {
      throw unsupported(`The Hudi ${what} ${value}, at ${location},`);
    }
  }
  if (properties['hoodie.bootstrap.base.path']) throw unsupported(`The bootstrapped Hudi table ${location}`);
}

export function fieldList(value: string | undefined): string[] {
  return (value ?? '')
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
}

function isFalse(value: string | undefined): boolean {
  return value?.toLowerCase() === 'false';
}
