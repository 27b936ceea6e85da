import { HeadpondError } from '../../core/errors.ts';
import { inside } from '../../storage/location.ts';
import type { Job } from '../../table/job.ts';
import type { FileCache } from './cache.ts';
import { readProperties, type TableConfig, tableConfig } from './config/table-config.ts';
import { type Instant, parseInstants } from './timeline/instant.ts';
import { TimelineMoved } from './timeline/metadata.ts';

/** A table's configuration and active timeline, as they were at one moment. */
export interface HudiTable {
  readonly location: string;
  readonly config: TableConfig;
  readonly timelineFolder: string;
  /** Oldest first, pending ones included. */
  readonly instants: readonly Instant[];
  readonly cache: FileCache;
}

export type TableHandle = Pick<HudiTable, 'location' | 'cache'>;

const MAX_LISTINGS = 10;

export async function loadTable(job: Job, { location, cache }: TableHandle): Promise<HudiTable> {
  const properties = await readProperties(job, location);
  if (!properties) {
    throw new HeadpondError('not-found', `There is no Hudi table at ${location}.`, {
      hint: "A Hudi table's folder holds .hoodie/hoodie.properties.",
    });
  }
  const config = tableConfig(location, properties);
  const folder = config.version === 6 ? '' : (properties['hoodie.timeline.path'] ?? 'timeline');
  const timelineFolder = inside(location, '.hoodie', folder);
  const instants = parseInstants((await job.storage.list(timelineFolder)).files);
  return { location, config, timelineFolder, instants, cache };
}

/** Readers take no lock, so they start again when a writer moves the timeline under them. */
export async function readTable<T>(
  job: Job,
  handle: TableHandle,
  read: (table: HudiTable) => Promise<T>,
): Promise<T> {
  for (let listings = 1; ; listings++) {
    try {
      return await read(await loadTable(job, handle));
    } catch (error) {
      if (!(error instanceof TimelineMoved) || listings === MAX_LISTINGS) throw error;
    }
  }
}

/** Runs `work` on the newest timeline, while no other Headpond process changes it. */
export function withTableLock<T>(
  job: Job,
  handle: TableHandle,
  work: (table: HudiTable) => Promise<T>,
): Promise<T> {
  const lock = inside(handle.location, '.hoodie/.aux/headpond-lock');
  return job.storage.lock(lock, async () => work(await loadTable(job, handle)));
}

export function sidecarFolder({ location }: TableHandle): string {
  return inside(location, '.hoodie/headpond');
}
