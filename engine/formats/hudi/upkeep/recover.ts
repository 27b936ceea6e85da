import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { type HudiTable, loadTable } from '../table.ts';
import { heartbeatOf, removeHeartbeat } from '../timeline/heartbeat.ts';
import { type Instant, isWrite } from '../timeline/instant.ts';
import { planOf } from '../timeline/pending.ts';
import { finishRestore, finishRollback, rollBack } from './rollback.ts';

/** Finishes or undoes what dead writers left. Needs the table's lock, and resolves to the timeline after. */
export async function recover(job: Job, found: HudiTable): Promise<HudiTable> {
  let table = found;
  const pending = () => table.instants.filter(({ state }) => state !== 'completed');
  for (const instant of pending().filter(({ action }) => action === 'restore' || action === 'rollback')) {
    await (instant.action === 'restore' ? finishRestore : finishRollback)(job, table, instant);
    table = await loadTable(job, table);
  }
  for (const instant of pending().filter(isWrite)) {
    const heartbeat = await heartbeatOf(job, table, instant.time);
    if (heartbeat === 'alive') continue;
    const keepsPlan = await mustRun(job, table, instant, heartbeat === 'none');
    if (keepsPlan && instant.state === 'requested') continue;
    await rollBack(job, table, instant, keepsPlan);
    await removeHeartbeat(job, table, instant.time);
    await job.storage.removeFolder(inside(table.location, '.hoodie/.temp', instant.time));
    table = await loadTable(job, table);
  }
  return table;
}

/** A scheduled service outlives a failed run, because later logs may be named after it. */
async function mustRun(
  job: Job,
  table: HudiTable,
  instant: Instant,
  wasScheduled: boolean,
): Promise<boolean> {
  if ((await planOf(job, table, instant)).length === 0) return false;
  return wasScheduled || table.instants.some((later) => later.time > instant.time && isWrite(later));
}
