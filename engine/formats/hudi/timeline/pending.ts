import type { Job } from '../../../table/job.ts';
import { pathIn } from '../slices/files.ts';
import type { HudiTable } from '../table.ts';
import type { Instant } from './instant.ts';
import { IMMEDIATE_KEY, plannedSlices, readInstant, type ServicePlan } from './metadata.ts';

/** The compaction or clustering that each file group is scheduled for, by the group's id. */
export async function pendingServices(job: Job, table: HudiTable): Promise<Map<string, Instant>> {
  const byGroup = new Map<string, Instant>();
  for (const instant of table.instants) {
    if (instant.state === 'completed') continue;
    // A clustering that was never scheduled apart from its run gives way to writers.
    if (instant.action !== 'compaction' && (await isUnscheduled(job, table, instant))) continue;
    for (const { partitionPath, fileId } of await planOf(job, table, instant))
      byGroup.set(pathIn(partitionPath, fileId), instant);
  }
  return byGroup;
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
