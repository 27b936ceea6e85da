import { HeadpondError } from '../../core/errors.ts';
import { type Changes, firstRejected, loadEvents } from '../../table/apply/events.ts';
import { layoutOf } from '../../table/apply/layout.ts';
import type { Job } from '../../table/job.ts';

/** For work of several steps, which must not begin if an event would stop it halfway. */
export async function requireUsable(job: Job, changes: Changes): Promise<void> {
  const events = await loadEvents(job, changes, layoutOf(changes.rule, changes.fitting).shape, 'none');
  const first = await firstRejected(job, events);
  if (!first) return;
  throw new HeadpondError('bad-data', `An event would be rejected: ${first.problem}.`, {
    hint: 'Nothing was written. Correct the event, or leave it out with WHERE.',
  });
}
