import type { Job } from '../../../table/job.ts';
import { pathIn } from '../slices/files.ts';
import type { HudiTable } from '../table.ts';
import type { Instant } from './instant.ts';
import { plannedSlices, readInstant, type ServicePlan } from './metadata.ts';

/** The compaction or clustering that each file group is scheduled for, by the group's id. */
export async function pendingServices(job: Job, table: HudiTable): Promise<Map<string, Instant>> {
  const byGroup = new Map<string, Instant>();
  for (const instant of table.instants) {
    if (instant.state === 'completed') continue;
    for (const { partitionPath, fileId } of await planOf(job, table, instant))
      byGroup.set(pathIn(partitionPath, fileId), instant);
  }
  return byGroup;
}

/** Empty for an instant that is no compaction or clustering. */
export async function planOf(job: Job, table: HudiTable, instant: Instant) {
  if (!['compaction', 'clustering', 'replacecommit'].includes(instant.action)) return [];
  return plannedSlices(await readInstant<ServicePlan>(job, table, instant, 'requested'));
}
