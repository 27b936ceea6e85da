import { HeadpondError } from '../../../core/errors.ts';
import type { Commit, CommitDetail, Properties, RowCounts } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { dataFilesOf } from '../files/groups.ts';
import { decodePath } from '../files/paths.ts';
import { liveRows } from '../files/statistics.ts';
import { type Action, commitInfoOf } from './actions.ts';
import type { DeltaLog } from './log.ts';
import { readTimeline } from './times.ts';

export async function history(job: Job, log: DeltaLog, limit = Infinity): Promise<Commit[]> {
  const timeline = await readTimeline(job, log);
  return mapConcurrently(timeline.versions.toReversed().slice(0, limit), async (version) =>
    summarise(version, await timeline.timeOf(version), await log.read(job, version)),
  );
}

export async function describeCommit(job: Job, log: DeltaLog, version: number): Promise<CommitDetail> {
  const timeline = await readTimeline(job, log);
  if (!timeline.versions.includes(version)) {
    throw new HeadpondError('not-found', `The log of ${log.location} has no commit ${version}.`);
  }
  const actions = await log.read(job, version);
  const removed = new Set(actions.flatMap(({ remove }) => (remove ? [decodePath(remove.path)] : [])));
  const added = new Set(actions.flatMap(({ add }) => (add ? [decodePath(add.path)] : [])));
  const written = actions.flatMap(({ add, cdc }): CommitDetail['written'] => {
    if (cdc) {
      const path = decodePath(cdc.path);
      return [{ role: 'change-feed', path, size: cdc.size ?? 0, version: String(version), group: path }];
    }
    if (!add) return [];
    const group = decodePath(add.path);
    // A file that is removed and added again only got a new deletion vector.
    return dataFilesOf(add)
      .filter(({ role }) => role !== 'base' || !removed.has(group))
      .map((file) => ({ ...file, version: String(version), group }));
  });
  const lines = String(await log.readBytes(job, version)).split('\n');
  return {
    ...summarise(version, await timeline.timeOf(version), actions),
    written,
    removed: [...removed].filter((path) => !added.has(path)),
    raw: `[\n${lines.filter((line) => line.trim()).join(',\n')}\n]`,
  };
}

function summarise(version: number, time: number, actions: readonly Action[]): Commit {
  const info = commitInfoOf(actions);
  return {
    version: String(version),
    time,
    operation: typeof info.operation === 'string' ? info.operation : 'UNKNOWN',
    changesRows: actions.some(({ add, remove }) => (add ?? remove)?.dataChange),
    isSnapshot: true,
    counts: countsOf(actions),
    parameters: asProperties(info.operationParameters),
    metrics: asProperties(info.operationMetrics),
    metadata: userMetadata(info.userMetadata),
  };
}

/** Spark's names for each count, then those of delta-rs. */
const COUNT_METRICS = {
  inserted: ['numTargetRowsInserted', 'num_target_rows_inserted'],
  updated: ['numTargetRowsUpdated', 'numUpdatedRows', 'num_target_rows_updated', 'num_updated_rows'],
  deleted: ['numTargetRowsDeleted', 'numDeletedRows', 'num_target_rows_deleted', 'num_deleted_rows'],
};

export function countsOf(actions: readonly Action[]): Partial<RowCounts> {
  const metrics = asProperties(commitInfoOf(actions).operationMetrics);
  const [inserted, updated, deleted] = Object.values(COUNT_METRICS).map((names) =>
    names.map((name) => metrics[name]).find((value) => value !== undefined),
  );
  if ((inserted ?? updated ?? deleted) !== undefined) {
    return { inserted: Number(inserted ?? 0), updated: Number(updated ?? 0), deleted: Number(deleted ?? 0) };
  }
  if (actions.some(({ remove }) => remove?.dataChange)) return {};
  const added = actions.reduce((sum, { add }) => sum + (add?.dataChange ? (liveRows(add) ?? NaN) : 0), 0);
  return Number.isNaN(added) ? {} : { inserted: added, updated: 0, deleted: 0 };
}

function asProperties(value: unknown): Properties {
  if (typeof value !== 'object' || value === null) return {};
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, typeof item === 'string' ? item : JSON.stringify(item)]),
  );
}

/** Headpond stores a JSON object there, and other writers any text. */
function userMetadata(stored: unknown): Properties {
  if (typeof stored !== 'string') return {};
  try {
    return stored.startsWith('{') ? asProperties(JSON.parse(stored)) : { userMetadata: stored };
  } catch {
    return { userMetadata: stored };
  }
}
