import type { Job } from '../../../table/job.ts';
import type { TableState } from '../state.ts';
import type { HudiTable } from '../table.ts';
import { type Instant, isCommit, isWrite } from '../timeline/instant.ts';
import { pendingServices } from '../timeline/pending.ts';
import { rollbackTarget } from '../upkeep/rollback.ts';

/**
 * Any commit since the snapshot is a conflict. That covers a racing insert of the same key and a changed
 * sidecar, and keeps instants in the order of their commits, which time travel in version 6 relies on.
 */
export async function conflictWith(
  job: Job,
  state: TableState,
  table: HudiTable,
  own: Instant,
): Promise<string | undefined> {
  const known = new Set(
    state.instants.map(({ time, state: reached }) => `${time} ${reached === 'completed'}`),
  );
  const isNew = ({ time, state: reached }: Instant) =>
    time !== own.time && !known.has(`${time} ${reached === 'completed'}`);
  // A scheduled service checks for no conflicts of its own, whether it is waiting or running.
  const scheduled = new Set((await pendingServices(job, table)).values());
  const rival = table.instants.find(
    (instant) =>
      isNew(instant) && (isCommit(instant) || instant.action === 'restore' || scheduled.has(instant)),
  );
  if (rival) return `The ${rival.action} ${rival.time} came first.`;
  const latest = table.instants.findLast(isCommit)?.time;
  if (latest !== state.version) return `The commit ${state.version} was undone.`;
  if (latest !== undefined && latest > own.time) return `The commit ${latest} came first.`;
  return JSON.stringify(table.config.properties) === JSON.stringify(state.config.properties)
    ? undefined
    : "The table's properties changed.";
}

/**
 * Whether a run of a scheduled service, which began on the timeline `before`, has since been taken for dead. Its
 * instant then belongs to the next run, which may be under way, complete or even archived.
 */
export async function isOvertaken(
  job: Job,
  before: HudiTable,
  table: HudiTable,
  own: Instant,
): Promise<boolean> {
  for (const instant of table.instants) {
    if (instant.action !== 'rollback' || before.instants.some(({ time }) => time === instant.time)) continue;
    if ((await rollbackTarget(job, table, instant))?.commitTime === own.time) return true;
  }
  return !table.instants.some((instant) => isWrite(instant) && instant.time <= own.time);
}
