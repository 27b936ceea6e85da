import { crc32 } from 'node:zlib';
import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { STRING } from '../../core/types.ts';
import { columnList, ident, text } from '../../duck/quote.ts';
import { member } from '../../duck/reshape.ts';
import { ID } from '../../intake/records.ts';
import type { Table } from '../../sql/tables.ts';
import { diffSnapshots, rowKey } from '../../table/diff.ts';
import type { Snapshot } from '../../table/format.ts';
import type { Job } from '../../table/job.ts';
import { hidden, OP, ORIGIN } from '../input.ts';
import { commitsAfter, settledCommits } from './commits.ts';
import { relationInput } from './relation-input.ts';
import type { Policy, Source } from './source.ts';

interface TablePosition {
  readonly version: string;
  /** Tells a Delta version from the same number in a table that was made again. */
  readonly fingerprint?: number;
}

/** A table's rows at first, and then the difference between each state that was read and the next. */
export function tableSource(table: Table, policy: Policy): Source<TablePosition> {
  const { format, location, label } = table;
  async function waiting(job: Job, position: TablePosition | undefined) {
    const commits = await settledCommits(job, table, position?.version);
    if (position && !commits.some(({ version }) => version === position.version)) {
      cleanedAway(new HeadpondError('not-found', 'it is not in the history.'), label, position.version);
    }
    return commitsAfter(commits, position?.version);
  }

  return {
    identity: `table ${location}`,
    unit: 'commits',
    hasSchema: true,
    policy,
    replay: { envelope: 'json', decoding: {} },
    async next({ job }, { position }) {
      const commits = await waiting(job, position);
      const version = commits.at(-1)?.version;
      if (version === undefined) return undefined;
      const fingerprintOf = async (own: string) =>
        format.name === 'delta' ? crc32((await format.describeCommit(job, location, own)).raw) : undefined;
      if (position && position.fingerprint !== (await fingerprintOf(position.version))) {
        cleanedAway(new HeadpondError('not-found', 'the table was made again.'), label, position.version);
      }
      const to = await format.open(job, location, { version });
      if (to.schema.length === 0) return undefined;
      const read = async (sql: string) => relationInput(job, sql, to.schema, `${label} at ${version}`);
      const input = position
        ? await changesSince(job, position.version, to)
            .then(read)
            .catch((error: unknown) => cleanedAway(error, label, position.version))
        : await read(`SELECT ${columnList(to.schema)}, 'i' AS _hp_x_op FROM (${(await to.scan(job)).sql})`);
      const origin = hidden(ORIGIN, STRING, `concat(${text(`${version}#`)}, ${ID} + 1)`);
      return {
        position: { version, fingerprint: await fingerprintOf(version) },
        checkpoint: version,
        covers: position ? `after ${position.version}, up to ${version}` : `everything up to ${version}`,
        consumed: commits.length,
        lag: 0,
        input: { ...input, hidden: [hidden(OP, STRING, '_hp_x_op'), origin] },
      };
    },
    lag: async ({ job }, { position }) => (await waiting(job, position)).length,
  };
}

/** Deletes come first, so that in a table with no key a row's new state follows its old one. */
async function changesSince(job: Job, version: string, to: Snapshot): Promise<string> {
  const from = await to.format.open(job, to.location, { version });
  const { sql } = await diffSnapshots(job, from, to, await rowKey(job, to));
  const columns = to.schema.map(
    ({ name }) => `${member('coalesce("after", "before")', name)} AS ${ident(name)}`,
  );
  return `SELECT ${columns.join(', ')}, left(change, 1) AS _hp_x_op FROM (${sql}) ORDER BY change <> 'delete'`;
}

function cleanedAway(caught: unknown, label: string, version: string): never {
  const cause = asHeadpondError(caught);
  if (!['not-found', 'corrupt', 'invalid'].includes(cause.code)) throw cause;
  throw new HeadpondError(
    'corrupt',
    `The pipeline has read ${label} up to ${version}, which can no longer be read: ${cause.message}`,
    {
      hint: 'Reset the pipeline to read the whole table again. Rows that were deleted meanwhile will stay in the target.',
      cause,
    },
  );
}
