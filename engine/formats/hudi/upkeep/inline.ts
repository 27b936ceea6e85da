import type { Job } from '../../../table/job.ts';
import type { TableHandle } from '../table.ts';

export function afterCommit(_job: Job, _table: TableHandle): Promise<void> {
  return Promise.resolve();
}
