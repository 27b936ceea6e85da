import { asHeadpondError, HeadpondError, required } from '../../core/errors.ts';
import { columnList, text } from '../../duck/quote.ts';
import { COMMIT_TIME, PARTITION_PATH } from '../../formats/hudi/index.ts';
import { badOption, Options } from '../../intake/options.ts';
import type { Commit, TableRef } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { isAfter, settledCommits } from '../sources/commits.ts';
import { relationInput } from '../sources/relation-input.ts';
import type { Policy, Source } from '../sources/source.ts';
import type { StreamerConfig } from './config.ts';

const STRATEGY = 'hoodie.streamer.source.hoodieincr.missing.checkpoint.strategy';
const INSTANTS = 'hoodie.streamer.source.hoodieincr.num_instants';

/** The last commit that was read, by when it began or by when it completed. */
interface Instant {
  readonly time: string;
  readonly byCompletion: boolean;
}

function timeOf({ version, parameters }: Commit, byCompletion: boolean): string {
  return (byCompletion && parameters.completionTime) || version;
}

/** HoodieIncrSource. A target of table version 8 or later keeps completion times, so `byCompletion` says which. */
export function incrementalSource(
  config: StreamerConfig,
  table: TableRef,
  byCompletion: boolean,
  policy: Policy,
): Source<Instant> {
  const options = new Options(Object.fromEntries(config.properties));
  const chosen = options.choice(STRATEGY, ['READ_LATEST', 'READ_UPTO_LATEST_COMMIT']);
  const strategy = config.isOn('source.hoodieincr.read_latest_on_missing_ckpt') ? 'READ_LATEST' : chosen;
  const limit = options.count(INSTANTS, 1) ?? 5;
  const keepsPartitionPath = !config.isOn('source.hoodieincr.drop.all.meta.fields.from.source');

  async function waiting(job: Job, position: Instant | undefined): Promise<Commit[]> {
    const commits = await settledCommits(job, table, position?.byCompletion ? undefined : position?.time);
    const unread = commits.filter(
      (commit) =>
        commit.changesRows && (!position || isAfter(timeOf(commit, position.byCompletion), position.time)),
    );
    return unread.sort((a, b) => (isAfter(timeOf(a, byCompletion), timeOf(b, byCompletion)) ? 1 : -1));
  }

  async function read(job: Job, version: string, filter: string, since: string | undefined) {
    const snapshot = await table.format.open(job, table.location, { version });
    const bounds =
      since === undefined ? [] : [{ column: COMMIT_TIME, operator: '>=', values: [text(since)] } as const];
    const { sql } = await snapshot.scan(job, { bounds });
    const schema = [
      ...snapshot.metaColumns.filter(({ name }) => keepsPartitionPath && name === PARTITION_PATH),
      ...snapshot.schema,
    ];
    if (snapshot.schema.length === 0) return undefined;
    const rows = `SELECT ${columnList(schema)} FROM (${sql}) WHERE ${filter} ORDER BY ${COMMIT_TIME}`;
    return relationInput(job, rows, schema, table.location);
  }

  return {
    identity: `table ${table.location}`,
    unit: 'commits',
    hasSchema: true,
    policy,
    async next({ job }, { position }) {
      if (!position && !strategy) {
        throw new HeadpondError(
          'invalid',
          'The target has no checkpoint, so there is nowhere to start from.',
          {
            hint: `Set ${STRATEGY} to READ_UPTO_LATEST_COMMIT or READ_LATEST, or pass --checkpoint.`,
          },
        );
      }
      const all = await waiting(job, position);
      const isWhole = !position && strategy === 'READ_UPTO_LATEST_COMMIT';
      const from = position || isWhole ? all : all.slice(-1);
      if (from.length === 0) return undefined;

      const take = async (commits: readonly Commit[]) => {
        const versions = commits.map(({ version }) => version).sort();
        // A range takes in commits that have been archived. A commit that completed late lies below it.
        const lowest = isWhole ? undefined : [...versions, ...(position ? [position.time] : [])].sort()[0];
        const isListed = `${COMMIT_TIME} IN (${versions.map(text).join()})`;
        const filter = position ? `${isListed} OR ${COMMIT_TIME} > ${text(position.time)}` : isListed;
        const input = await read(
          job,
          required(versions.at(-1), 'a commit'),
          isWhole ? 'true' : filter,
          lowest,
        );
        if (!isWhole) warnOfDeletes(job, commits);
        const time = timeOf(required(commits.at(-1), 'a commit'), byCompletion);
        const covers = isWhole
          ? `everything up to ${time}`
          : position
            ? `after ${position.time}, up to ${time}`
            : time;
        return {
          position: { time, byCompletion },
          checkpoint: time,
          covers,
          consumed: commits.length,
          lag: from.length - commits.length,
          input,
        };
      };
      if (isWhole || from.length <= limit) return take(from);
      return take(from.slice(0, limit)).catch((error: unknown) => {
        if (!['not-found', 'corrupt'].includes(asHeadpondError(error).code)) throw error;
        job.warn({
          message: `The files of ${table.location}'s older commits were cleaned away, so the rows changed since are read from its newest state.`,
        });
        return take(from);
      });
    },
    lag: async ({ job }, { position }) => (await waiting(job, position)).length,
    upgradeCheckpoint: (instant) => `resumeFromInstantRequestTime:${instant}`,
    parse(checkpoint) {
      const [, clock, time] = /^(?:resumeFromInstant(Request|Completion)Time:)?(\d+)$/.exec(checkpoint) ?? [];
      if (time === undefined)
        throw badOption(
          'The checkpoint',
          checkpoint,
          'For HoodieIncrSource it is an instant, or 0 for the beginning.',
        );
      return { time, byCompletion: clock ? clock === 'Completion' : byCompletion };
    },
  };
}

function warnOfDeletes(job: Job, commits: readonly Commit[]): void {
  const deleting = commits.find(
    ({ counts, operation }) => counts.deleted || /DELETE|OVERWRITE/i.test(operation),
  );
  if (!deleting) return;
  job.warn({
    message: `Commit ${deleting.version} of the source deleted rows. HoodieIncrSource cannot carry deletes, so they stay in the target.`,
    hint: 'A pipeline carries them: CREATE PIPELINE … FROM STREAM table.',
  });
}
