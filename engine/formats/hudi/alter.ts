import { unsupported } from '../../core/errors.ts';
import type { Alteration, CommitOutcome } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import type { TableState } from './state.ts';

export function alter(
  _job: Job,
  _state: TableState,
  _alterations: readonly Alteration[],
): Promise<CommitOutcome> {
  throw unsupported('ALTER TABLE on Hudi');
}
