import { HeadpondError } from '../../../core/errors.ts';
import type { Job } from '../../../table/job.ts';
import { pathIn } from '../slices/files.ts';
import type { HudiTable } from '../table.ts';
import type { Instant } from './instant.ts';
import { IMMEDIATE_KEY, plannedSlices, readInstant, type ServicePlan, TimelineMoved } from './metadata.ts';

/** The compaction or clustering that each file group is scheduled for, by the group's id. */
export async function pendingServices(job: Job, table: HudiTable): Promise<Map<string, Instant>> {
  const byGroup = new Map<string, Instant>();
  for (const instant of table.instants) {
    if (instant.state === 'completed') continue;
    try {
      // A clustering that was never scheduled apart from its run gives way to writers.
      if (instant.action !== 'compaction' && (await isUnscheduled(job, table, instant))) continue;
      for (const { partitionPath, fileId } of await planOf(job, table, instant))
        byGroup.set(pathIn(partitionPath, fileId), instant);
    } catch (error) {
      // Writers take their own instants back without the lock, and one that is gone claims nothing.
      if (!(error instanceof TimelineMoved)) throw error;
    }
  }
  return byGroup;
}

/** A clustering writes the group's rows as they were planned, which would undo any change to them. */
export function refuseClustering(group: string, service: Instant | undefined): void {
  if (!service || service.action === 'compaction') return;
  throw new HeadpondError(
    'conflict',
    `The file group ${group} is waiting to be clustered, since ${service.time}, and cannot be changed.`,
    { hint: 'Finish that first: CALL run_clustering(table => …).' },
  );
}

/** Empty for an instant that is no compaction or clustering. */
export async function planOf(job: Job, table: HudiTable, instant: Instant) {
  if (!/\.(compaction|clustering|replacecommit)\./.test(instant.files.requested ?? '')) return [];
  return plannedSlices(await readInstant<ServicePlan>(job, table, instant, 'requested'));
}

export async function isUnscheduled(job: Job, table: HudiTable, instant: Instant): Promise<boolean> {
  if ((await planOf(job, table, instant)).length === 0) return true;
  return (
    (await readInstant<ServicePlan>(job, table, instant, 'requested')).extraMetadata?.[IMMEDIATE_KEY] ===
    'true'
  );
}
