import { sum } from '../../../core/collections.ts';
import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { field, LONG, STRING } from '../../../core/types.ts';
import { an } from '../../../core/words.ts';
import { text } from '../../../duck/quote.ts';
import { type Relation, relationOf, type Scalar } from '../../../duck/relation.ts';
import { badOption, Options } from '../../../intake/options.ts';
import { readArguments } from '../../../sql/arguments.ts';
import { tableFromText } from '../../../sql/tables.ts';
import { checksumsOf } from '../../../storage/location.ts';
import type { CommitOutcome } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { untilCommitted } from '../../../table/write.ts';
import type { Procedure } from '../../../workspace/context.ts';
import type { IcebergFormat } from '../index.ts';
import type { IcebergSnapshot } from '../metadata/metadata.ts';
import { ancestorsOf, snapshotAsOf } from '../metadata/snapshots.ts';
import { contentsOf } from '../read/live-files.ts';
import type { IcebergTable } from '../table.ts';
import { expireSnapshots, orphanFiles } from '../upkeep/expire.ts';
import type { FileKind } from '../upkeep/reachable.ts';
import { requireAncestor, setCurrent } from '../upkeep/restore.ts';
import { rewriteDataFiles, rewriteManifests } from '../upkeep/rewrite.ts';

/** One CALL, with its table found. */
interface Call {
  readonly job: Job;
  readonly load: () => Promise<IcebergTable>;
  /** Runs `attempt` on the newest state until it commits. */
  readonly retrying: <T extends { outcome: CommitOutcome }>(
    attempt: (table: IcebergTable) => Promise<T>,
  ) => Promise<T>;
}

const DAY = 86_400_000;

/** `order` names the arguments after `table`, in Iceberg's order. */
function procedure<Args>(
  name: string,
  order: readonly string[],
  read: (options: Options, need: (name: string) => string) => Args,
  run: (call: Call, args: Args) => Promise<Relation>,
): [string, Procedure] {
  const handler: Procedure = async (context, given) => {
    const { job } = context;
    const [typed, args] = readArguments(
      name,
      given,
      ['table', ...order],
      (options, need) => [need('table'), read(options, need)] as const,
    );
    const found = await tableFromText(context, typed);
    const { format, location, label } = found;
    if (format.name !== 'iceberg') {
      throw new HeadpondError(
        'invalid',
        `${label} is ${an(format.title)} table, and this procedure is Iceberg's.`,
        {
          hint: format.dialect.hints.CALL,
        },
      );
    }
    const load = () => (format as IcebergFormat).table(job, location);
    const retrying = async <T extends { outcome: CommitOutcome }>(
      attempt: (table: IcebergTable) => Promise<T>,
    ) => {
      let result!: T;
      await untilCommitted(job, found, async () => (result = await attempt(await load())).outcome);
      return result;
    };
    return run({ job, load, retrying }, args);
  };
  return [name, handler];
}

/** One row of whole numbers. */
function figures(row: Readonly<Record<string, Scalar>>): Relation {
  return relationOf(
    Object.keys(row).map((name) => field(name, LONG)),
    [Object.values(row)],
  );
}

async function epochMillis(
  { duck }: Job,
  name: string,
  typed: string | undefined,
): Promise<number | undefined> {
  if (typed === undefined) return undefined;
  const { millis } = await duck.row<{ millis: bigint | null }>(
    `SELECT epoch_ms(TRY_CAST(${text(typed)} AS TIMESTAMPTZ)) AS millis`,
  );
  if (millis === null) throw badOption(name, typed, "Give a time, such as TIMESTAMP '2026-05-01 12:00:00'.");
  return Number(millis);
}

/** A map arrives as Spark prints it: `{a -> 1, b -> 2}`. */
function rewriteOptions(printed = '{}') {
  const pairs = printed
    .replace(/^\{|\}$/g, '')
    .split(', ')
    .filter(Boolean)
    .map((pair) => pair.split(' -> '));
  const options = new Options(Object.fromEntries(pairs.map(([key = '', value = '']) => [key, value])));
  const chosen = {
    targetSize: options.count('target-file-size-bytes', 1),
    minInputFiles: options.count('min-input-files', 1),
    deleteFileThreshold: options.count('delete-file-threshold'),
    rewriteAll: options.flag('rewrite-all'),
  };
  options.finish('rewrite_data_files');
  return chosen;
}

async function moveTo(
  { job, retrying }: Call,
  find: (table: IcebergTable) => IcebergSnapshot,
): Promise<Relation> {
  const { from, to } = await retrying(async (table) => {
    const target = find(table);
    return { outcome: await setCurrent(job, table, target), from: table.snapshot, to: target };
  });
  return figures({ previous_snapshot_id: from?.['snapshot-id'], current_snapshot_id: to['snapshot-id'] });
}

function named({ metadata, location }: IcebergTable, version: string): IcebergSnapshot {
  return snapshotAsOf(metadata, location, { version });
}

export const procedures: Readonly<Record<string, Procedure>> = Object.fromEntries([
  procedure(
    'rewrite_data_files',
    ['strategy', 'sort_order', 'options', 'where'],
    (options) => {
      options.choice('strategy', ['binpack']);
      return rewriteOptions(options.text('options'));
    },
    async ({ job, retrying }, options) => {
      const { rewritten, added } = await retrying((table) => rewriteDataFiles(job, table, options));
      return figures({
        rewritten_data_files_count: rewritten.length,
        added_data_files_count: added.length,
        rewritten_bytes_count: sum(rewritten, ({ file }) => file.size),
      });
    },
  ),

  procedure(
    'rewrite_manifests',
    ['use_caching'],
    (options) => options.flag('use_caching'),
    async ({ job, retrying, load }) => {
      const { before } = await retrying(async (table) => ({
        outcome: await rewriteManifests(job, table),
        before: table,
      }));
      const [old, now] = [
        (await contentsOf(job, before)).manifests,
        (await contentsOf(job, await load())).manifests,
      ];
      const only = (own: typeof old, other: typeof old) =>
        own.filter(({ path }) => !other.some((each) => each.path === path)).length;
      return figures({ rewritten_manifests_count: only(old, now), added_manifests_count: only(now, old) });
    },
  ),

  procedure(
    'expire_snapshots',
    ['older_than', 'retain_last', 'max_concurrent_deletes', 'stream_results', 'snapshot_ids'],
    (options) => {
      options.count('max_concurrent_deletes');
      options.flag('stream_results');
      const ids = options.text('snapshot_ids')?.match(/-?\d+/g) ?? undefined;
      return {
        time: options.text('older_than'),
        retainLast: options.count('retain_last', 1),
        ids,
        isDryRun: options.flag('dry_run'),
      };
    },
    async ({ job, retrying }, { time, ...expiry }) => {
      const olderThan = await epochMillis(job, 'older_than', time);
      const { deleted } = await retrying((table) => expireSnapshots(job, table, { ...expiry, olderThan }));
      if (expiry.isDryRun)
        return relationOf(
          [field('path', STRING), field('kind', STRING)],
          deleted.map(({ location, kind }) => [location, kind]),
        );
      const count = (kind: FileKind) => deleted.filter((each) => each.kind === kind).length;
      return figures({
        deleted_data_files_count: count('data'),
        deleted_position_delete_files_count: count('position-deletes'),
        deleted_equality_delete_files_count: count('equality-deletes'),
        deleted_manifest_files_count: count('manifest'),
        deleted_manifest_lists_count: count('manifest-list'),
        deleted_statistics_files_count: count('statistics'),
      });
    },
  ),

  procedure(
    'remove_orphan_files',
    ['older_than', 'location', 'dry_run'],
    (options) => ({ time: options.text('older_than'), isDryRun: options.flag('dry_run') }),
    async ({ job, load }, { time, isDryRun }) => {
      const olderThan = await epochMillis(job, 'older_than', time);
      if (!isDryRun && olderThan !== undefined && olderThan > job.now() - DAY)
        throw unsupported('Removing orphan files less than 24 hours old', {
          hint: 'They may belong to a write that is still running.',
        });
      const files = await orphanFiles(job, await load(), olderThan);
      if (!isDryRun)
        await job.storage.remove(files.flatMap((location) => [location, ...checksumsOf(location)]));
      return relationOf(
        [field('orphan_file_location', STRING)],
        files.map((location) => [location]),
      );
    },
  ),

  procedure(
    'rollback_to_snapshot',
    ['snapshot_id'],
    (_, need) => need('snapshot_id'),
    (call, id) => moveTo(call, (table) => requireAncestor(table, named(table, id))),
  ),

  procedure(
    'rollback_to_timestamp',
    ['timestamp'],
    (_, need) => need('timestamp'),
    async (call, time) => {
      const limit = (await epochMillis(call.job, 'timestamp', time)) ?? 0;
      return moveTo(call, ({ metadata, snapshot, location }) => {
        const found = [...ancestorsOf(metadata, snapshot)].find((each) => each['timestamp-ms'] < limit);
        if (found) return found;
        throw new HeadpondError('not-found', `${location} has no snapshot older than ${time}.`);
      });
    },
  ),

  procedure(
    'set_current_snapshot',
    ['snapshot_id', 'ref'],
    (options, need) => options.text('ref') ?? need('snapshot_id'),
    (call, version) => moveTo(call, (table) => named(table, version)),
  ),

  procedure(
    'ancestors_of',
    ['snapshot_id'],
    (options) => options.text('snapshot_id'),
    async ({ load }, id) => {
      const table = await load();
      const line = [...ancestorsOf(table.metadata, id === undefined ? table.snapshot : named(table, id))];
      const rows = line.map((snapshot) => [snapshot['snapshot-id'], snapshot['timestamp-ms']]);
      return relationOf([field('snapshot_id', LONG), field('timestamp', LONG)], rows);
    },
  ),
]);
