import { crc32 } from 'node:zlib';
import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { STRING } from '../../core/types.ts';
import { text } from '../../duck/quote.ts';
import { ID } from '../../intake/records.ts';
import type { Table } from '../../sql/tables.ts';
import type { Commit, Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { hidden, OP, ORIGIN } from '../input.ts';
import { settledCommits } from './commits.ts';
import { relationInput } from './relation-input.ts';
import { type Policy, REBUILD, type Source, type SourceState } from './source.ts';
import { type FormerNames, streamedTable } from './table-rows.ts';

interface TablePosition {
  readonly version: string;
  /** Tells a counted version from the same number in a table that was made again. */
  readonly fingerprint?: number;
  readonly formerNames?: FormerNames;
}

export interface TableOptions {
  /** Every batch is the whole table, for a query that looks across rows. */
  readonly alwaysRescans: boolean;
  /** A rescan may leave deleted rows in a target that has other writers. */
  readonly acceptDataLoss?: boolean;
}

/**
 * A table's rows at first, and then the difference between each state that was read and the next. Where that cannot
 * be had, a *rescan* gives all the rows again, and the rule compares them with its target.
 */
export function tableSource(table: Table, options: TableOptions, policy: Policy): Source<TablePosition> {
  const { format, location, label } = table;
  const fingerprintOf = async (job: Job, version: string) =>
    format.versions === 'counted'
      ? crc32((await format.describeCommit(job, location, version)).raw)
      : undefined;

  async function waiting(
    job: Job,
    { position, isRepeatable }: SourceState<TablePosition>,
  ): Promise<Commit[]> {
    const commits = await settledCommits(job, table, position?.version);
    const read = commits.findIndex(({ version }) => version === position?.version);
    if (position && read < 0) {
      throw lostState(label, position, 'it is not in the history.', isRepeatable ? RESET : REBUILD);
    }
    return commits.slice(read + 1);
  }

  async function stateAt(job: Job, { version, fingerprint }: TablePosition): Promise<Snapshot> {
    if (fingerprint === (await fingerprintOf(job, version))) return format.open(job, location, { version });
    throw new HeadpondError('already-exists', 'the table was made again.');
  }

  async function read(job: Job, state: SourceState<TablePosition>, to: Snapshot) {
    const { position, isRepeatable, ownsTarget } = state;
    const last = position ?? state.earlier;
    const inputOf = (sql: string, rows: { schema: Snapshot['schema'] }) =>
      relationInput(job, sql, rows.schema, `${label} at ${to.version}`);
    let rows = await streamedTable(job, undefined, to, last?.formerNames);
    let replaced: string | undefined;
    try {
      if (last) rows = await streamedTable(job, await stateAt(job, last), to, last.formerNames);
      if (position && !options.alwaysRescans && !(rows.hasLostColumns && isRepeatable)) {
        const { events, ...changes } = await rows.changes();
        return { rows, input: await inputOf(events, rows), changes: { ...changes, isRescan: false } };
      }
      if (last && !ownsTarget) replaced = await rows.earlier();
    } catch (caught) {
      const cause = asHeadpondError(caught);
      if (!last || !['not-found', 'corrupt', 'invalid', 'already-exists'].includes(cause.code)) throw cause;
      if (!isRepeatable) throw lostState(label, last, cause.message, REBUILD);
      if (position && cause.code === 'already-exists') throw lostState(label, last, cause.message, RESET);
      if (!ownsTarget && !options.acceptDataLoss) throw lostState(label, last, cause.message, SHARED);
    }
    return { rows, input: await inputOf(await rows.scan('i'), rows), changes: { replaced, isRescan: true } };
  }

  return {
    identity: `table ${location}`,
    unit: 'commits',
    canRescan: true,
    hasSchema: true,
    policy,
    replay: { envelope: 'json', decoding: {} },
    async next({ job }, state) {
      const commits = await waiting(job, state);
      const version = commits.at(-1)?.version;
      if (version === undefined) return undefined;
      const to = await format.open(job, location, { version });
      if (to.schema.length === 0) return undefined;
      const { rows, input, changes } = await read(job, state, to);
      const { formerNames, scan } = rows;
      const origin = hidden(ORIGIN, STRING, `concat(${text(`${version}#`)}, ${ID} + 1)`);
      return {
        position: { version, fingerprint: await fingerprintOf(job, version), formerNames },
        checkpoint: version,
        covers: changes.isRescan
          ? `everything up to ${version}`
          : `after ${state.position?.version}, up to ${version}`,
        consumed: commits.length,
        lag: 0,
        input: {
          ...input,
          hidden: [hidden(OP, STRING, '_hp_x_op'), origin],
          table: { ...changes, formerNames, scan, ownsTarget: state.ownsTarget },
        },
      };
    },
    lag: async ({ job }, state) => (await waiting(job, state)).length,
  };
}

const RESET =
  'Reset the pipeline. It then reads the whole table, and removes the rows that the table no longer has.';
const SHARED = `The target has rows from elsewhere too, so those that were deleted meanwhile cannot be told. To keep them all, run it with --accept-data-loss. ${REBUILD}`;

function lostState(label: string, { version }: TablePosition, reason: string, hint: string): HeadpondError {
  const message = `The pipeline has read ${label} up to ${version}, which can no longer be read: ${reason}`;
  return new HeadpondError('corrupt', message, { hint });
}
