import { HeadpondError } from '../../../core/errors.ts';
import { inside } from '../../../storage/location.ts';
import type { Job } from '../../../table/job.ts';
import { mapConcurrently } from '../../../core/concurrently.ts';
import { writeContainer } from '../../../codecs/avro/container.ts';
import { REQUESTED_REPLACE } from '../avro/models.ts';
import { groupBy, sum } from '../../../core/collections.ts';
import { fieldValues } from '../columns.ts';
import { setting } from '../config/settings.ts';
import { fieldList } from '../config/table-config.ts';
import { plainBase } from '../read/records.ts';
import { type FileSlice, filesOf } from '../slices/slices.ts';
import { type TableState, totalSize } from '../state.ts';
import type { HudiTable, TableHandle } from '../table.ts';
import type { Instant } from '../timeline/instant.ts';
import { IMMEDIATE_KEY, readInstant, type ServicePlan } from '../timeline/metadata.ts';
import { isUnscheduled } from '../timeline/pending.ts';
import { type DataFiles, inserted, newFileGroup } from '../write/data-files.ts';
import { refuseBuckets } from '../write/indexes.ts';
import { numberedTable, rowId } from '../write/numbered-rows.ts';
import { split } from '../write/sizing.ts';
import { type Summary, transact } from '../write/transaction.ts';
import { plannedSlice, rowsOf } from './compaction.ts';
import { latestState, runScheduled, schedule, unclaimedSlices } from './services.ts';

const SORT_COLUMNS = 'hoodie.clustering.plan.strategy.sort.columns';
const SPARK_STRATEGY = 'org.apache.hudi.client.clustering.run.strategy.SparkSortAndSizeExecutionStrategy';

export interface ClusteringOptions {
  /** Columns to sort by, with commas between. */
  readonly order?: string;
  readonly partitions?: readonly string[];
}

/** Joins each partition's small files now. Writers are not held up: if one commits first, this gives way. */
export async function cluster(
  job: Job,
  handle: TableHandle,
  options: ClusteringOptions = {},
): Promise<string | undefined> {
  const state = await latestState(job, handle);
  const planned = await planClustering(job, state, await unclaimedSlices(job, state), options, true);
  if (!planned) return undefined;
  const outcome = await transact(job, state, { ...planned, schema: state.schema }, ({ files }) =>
    rewrite(job, state, planned.slices, planned.order, files),
  );
  if (outcome.status === 'committed') return outcome.version;
  throw new HeadpondError(
    'conflict',
    `Clustering ${state.location} gave way to another writer. ${outcome.reason}`,
    {
      hint: 'Nothing was changed. Run it again when the table is quieter.',
    },
  );
}

export function scheduleClustering(
  job: Job,
  handle: TableHandle,
  options: ClusteringOptions,
): Promise<string | undefined> {
  return schedule(job, handle, (state, slices) => planClustering(job, state, slices, options));
}

export async function pendingClusterings(job: Job, table: HudiTable): Promise<Instant[]> {
  const pending = table.instants.filter(
    ({ action, state }) => state !== 'completed' && action !== 'compaction',
  );
  const unscheduled = await mapConcurrently(pending, (instant) => isUnscheduled(job, table, instant));
  return pending.filter((_, i) => !unscheduled[i]);
}

export function runClustering(job: Job, handle: TableHandle, instant: Instant): Promise<boolean> {
  return runScheduled(job, handle, instant.time, async (state, slices, { files }) => {
    const { clusteringPlan } = await readInstant<ServicePlan>(job, state, instant, 'requested');
    return rewrite(job, state, slices, clusteringPlan?.strategy?.strategyParams?.[SORT_COLUMNS] ?? '', files);
  });
}

async function planClustering(
  job: Job,
  state: TableState,
  candidates: readonly FileSlice[],
  options: ClusteringOptions,
  isImmediate = false,
) {
  const { config, location } = state;
  refuseBuckets(candidates);
  const order = options.order ?? setting(job, config, 'clusteringOrder');
  const isSorted = fieldValues(state.schema, fieldList(order)).length > 0;
  const sizes = await mapConcurrently(candidates, (slice) => totalSize(job, state, filesOf(slice)));
  const small = candidates.filter(
    ({ partition }, i) =>
      (sizes[i] ?? 0) < setting(job, config, 'clusteringSmallBytes') &&
      (options.partitions?.includes(partition) ?? true),
  );
  const groups = [...groupBy(small, ({ partition }) => partition).values()].filter(
    (slices) => isSorted || slices.length > 1,
  );
  if (groups.length === 0) return undefined;
  const plan = await writeContainer(REQUESTED_REPLACE, {
    operationType: 'CLUSTER',
    extraMetadata: { [IMMEDIATE_KEY]: String(isImmediate) },
    clusteringPlan: {
      inputGroups: groups.map((slices) => ({
        slices: slices.map((slice) => ({
          bootstrapFilePath: '',
          ...plannedSlice(slice, (path) => inside(location, path)),
        })),
        metrics: {},
      })),
      strategy: {
        strategyClassName: SPARK_STRATEGY,
        strategyParams: isSorted ? { [SORT_COLUMNS]: order } : {},
      },
      extraMetadata: {},
      preserveHoodieMetadata: true,
    },
  });
  return {
    action: config.version === 6 ? 'replacecommit' : 'clustering',
    plan,
    slices: groups.flat(),
    order,
  };
}

async function rewrite(
  job: Job,
  state: TableState,
  replaced: readonly FileSlice[],
  order: string,
  files: DataFiles,
): Promise<Summary> {
  const sort = fieldValues(state.schema, fieldList(order)).map((value) => `${value} NULLS FIRST`);
  const limit = setting(job, state.config, 'clusteringTargetBytes');
  for (const [partition, slices] of groupBy(replaced, (slice) => slice.partition)) {
    job.progress(`Clustering ${partition || 'the table'}`);
    const sized = await mapConcurrently(slices, async (slice) => ({
      slice,
      bytes: await totalSize(job, state, filesOf(slice)),
    }));
    for (const bundle of sort.length > 0 ? [sized] : bundled(sized, limit)) {
      const some = bundle.map(({ slice }) => slice);
      const fileCount = Math.ceil(sum(bundle, ({ bytes }) => bytes) / limit);
      if (sort.length === 0 && fileCount === 1) await join(job, state, partition, some, files);
      else await divide(job, state, { partition, slices: some, sort, fileCount }, files);
    }
  }
  return { operation: 'CLUSTER', replaced };
}

/** Neighbours share a bundle while they fit in `limit` bytes. */
function bundled<T extends { readonly bytes: number }>(items: readonly T[], limit: number): T[][] {
  const bundles: T[][] = [];
  let room = -1;
  for (const item of items) {
    if (item.bytes > room) {
      bundles.push([]);
      room = limit;
    }
    bundles.at(-1)?.push(item);
    room -= item.bytes;
  }
  return bundles;
}

async function join(
  job: Job,
  state: TableState,
  partition: string,
  slices: readonly FileSlice[],
  files: DataFiles,
) {
  const stored = await mapConcurrently(slices, async (slice) => ({
    slice,
    path: await plainBase(job, state, slice),
  }));
  await files.joinBases(partition, stored, (some) =>
    rowsOf(
      job,
      state,
      some.map(({ slice }) => slice),
    ),
  );
}

interface Division {
  readonly partition: string;
  readonly slices: readonly FileSlice[];
  readonly sort: readonly string[];
  readonly fileCount: number;
}

/** Shares the slices' rows out evenly, in order. */
async function divide(
  job: Job,
  state: TableState,
  { partition, slices, sort, fileCount }: Division,
  files: DataFiles,
) {
  const rows = `FROM (${await rowsOf(job, state, slices)})${sort.length > 0 ? ` ORDER BY ${sort.join(', ')}` : ''}`;
  const sorted = await numberedTable(job.duck, state.schema, rows);
  for (const { first, count } of split(
    { first: 0, count: sorted.count },
    Math.ceil(sorted.count / fileCount),
  )) {
    const run = `SELECT ${files.columns} FROM ${sorted.name} WHERE ${rowId(state.schema)} BETWEEN ${first} AND ${first + count - 1}`;
    await files.writeBase(newFileGroup(partition), run, inserted(count));
  }
  await job.duck.drop(sorted);
}
