import { HeadpondError, unsupported } from '../../core/errors.ts';
import { findField, visibleColumns } from '../../core/schema.ts';
import { ident, text } from '../../duck/quote.ts';
import { byName, findFiles } from '../../intake/find-files.ts';
import { sourceRows } from '../../sql/resolve.ts';
import type { ApplyChanges } from '../../sql/syntax/tree.ts';
import { inside, relativeTo } from '../../storage/location.ts';
import type { FileEntry } from '../../storage/storage.ts';
import type { Job } from '../../table/job.ts';
import type { Context } from '../../workspace/context.ts';
import type { Input } from '../input.ts';
import { type FileReading, readFileInput } from './file-input.ts';
import { columnsInput } from './relation-input.ts';
import { type Policy, REBUILD, remembering, type Source } from './source.ts';

// The sources of a rule FROM SNAPSHOT. Each batch is one whole snapshot, since a key that it lacks is deleted.

export function requireWholeSnapshots({ deadLetters }: Policy): void {
  if (deadLetters === undefined) return;
  throw unsupported('deadLetterTable with FROM SNAPSHOT', {
    hint: 'A row that was set aside would be taken for deleted.',
  });
}

/** Any relation, read anew for each batch. Its position is a digest of its rows, so one that has not changed commits nothing. */
export function relationSnapshots({ from }: ApplyChanges, policy: Policy): Source<string> {
  async function take(context: Context) {
    const { job } = context;
    const rows = await sourceRows(context, from.source);
    const input = await columnsInput(job, rows.sql, visibleColumns(rows), 'the snapshot');
    const digest = await job.duck.value<string>(
      `SELECT concat(count(*), ' rows, digest ', hex(sum(md5_number_lower(payload)))) FROM (${input.originals})`,
    );
    return { input, digest };
  }
  return {
    identity: 'snapshots',
    unit: 'snapshots',
    givesSnapshots: true,
    hasSchema: true,
    isWholeQuery: true,
    policy,
    async next(context, { position }) {
      const { input, digest } = await take(context);
      if (digest === position) return undefined;
      return {
        position: digest,
        checkpoint: digest,
        covers: 'a snapshot',
        consumed: 1,
        lag: 0,
        input: { ...input, isSnapshot: true },
      };
    },
    lag: async (context, { position }) => ((await take(context)).digest === position ? 0 : 1),
  };
}

interface LastSnapshot {
  readonly name: string;
  /** Changes when its files do, and starts with their number. */
  readonly stamp: string;
  /** How many snapshots lay before it. */
  readonly earlier: number;
  /** The digests of some of its keys. */
  readonly sample?: readonly string[];
  readonly rows?: number;
}

export interface SnapshotReading extends FileReading {
  /** The user vouches that no file or subfolder is only a part of an export. */
  readonly isWhole?: boolean;
}

const SAMPLE_SIZE = 100;
/** A table with fewer rows may well lose a third of them between two snapshots. */
const FEW_ROWS = 30;

/** Each file or subfolder of a folder, in order of name. Files that are numbered as parts are one snapshot. */
export function fileSnapshots(
  location: string,
  { key = [], isWhole, ...reading }: SnapshotReading,
  policy: Policy,
): Source<LastSnapshot> {
  if (reading.envelope) throw unsupported(`FROM SNAPSHOT over the change feed ${reading.envelope}`);

  async function waiting(job: Job, last: LastSnapshot | undefined) {
    const { root, files } = await findFiles(job.storage, location, reading.glob);
    const groups = new Map<string, FileEntry[]>();
    for (const file of files.filter(({ size }) => size > 0)) {
      const [first = ''] = relativeTo(root, file.location).split('/');
      if (/=\D*$/.test(first)) throw partitioned(location, first);
      const name = first
        .replace(/^part-\d.*/, 'part')
        .replace(/([-_. ]part)[-_]?\d{1,5}(\.[a-z]\w*)+$/i, '$1');
      groups.set(name, [...(groups.get(name) ?? []), file]);
    }
    const all = [...groups]
      .sort(([a], [b]) => byName(a, b))
      .map(([name, own], earlier) => {
        const stamp = `${own.length} ${own.reduce((sum, { size, modified }) => sum + size + modified, 0)}`;
        // A folder such as day=2024-01-31 names the snapshot, and is no column of it.
        const isFolder = own.every((file) => relativeTo(root, file.location).includes('/'));
        return {
          found: { root: isFolder ? inside(root, name) : root, files: own },
          position: { name, stamp, earlier },
          // Spark writes this last.
          marker: isFolder
            ? inside(inside(root, name), '_SUCCESS')
            : name === 'part' && inside(root, '_SUCCESS'),
        };
      });
    if (!last) return all;
    const before = all.filter(({ position }) => byName(position.name, last.name) < 0);
    if (before.length > last.earlier) {
      throw new HeadpondError(
        'bad-data',
        `A new snapshot in ${location} has a name that sorts before ${last.name}, which was applied.`,
        {
          hint: `Snapshots count in order of name. Rename it if it is newer, or else move it away. ${REBUILD}`,
        },
      );
    }
    return all
      .slice(before.length)
      .filter(({ position: { name, stamp } }) => name !== last.name || stamp !== last.stamp);
  }

  return {
    identity: `snapshots ${location}`,
    unit: 'snapshots',
    givesSnapshots: true,
    policy,
    async next({ job }, state) {
      const [first, ...rest] = await waiting(job, state.position);
      if (!first) return undefined;
      const { position, found, marker } = first;
      const input = await readFileInput(job, found, remembering(reading, state));
      const sample = await sampleOf(job, input, key);
      const rows = await job.duck.count(input.sql);
      if (!isWhole) {
        const { position: last } = state;
        if (last && last.name !== position.name && (await lacksAll(job, input, key, last.sample)))
          throw inParts(location, last.name, position.name);
        // A first part shares keys with the snapshot before it, so only the second gives it away.
        const [next] = rest;
        const later = next && (await readFileInput(job, next.found, remembering(reading, state)));
        if (later && (await lacksAll(job, later, key, sample)))
          throw inParts(location, position.name, next.position.name);
        const mayGrow = !next && found.files[0]?.location !== location;
        const isDoubtful = last && mayGrow && mayLackParts(last, { ...position, rows });
        if (isDoubtful && !(marker && (await job.storage.stat(marker))))
          throw firstPart(location, last, { ...position, rows });
      }
      return {
        position: { ...position, sample, rows },
        checkpoint: position.name,
        covers: position.name,
        consumed: 1,
        lag: rest.length,
        input: { ...input, isSnapshot: true },
      };
    },
    lag: async ({ job }, state) => (await waiting(job, state.position)).length,
  };
}

/** Each row's key as a digest. Where the rule's query makes the key from nothing in the file, the row stands in. */
function digestsOf({ schema, sql }: Input, key: readonly string[]): string {
  const parts = key.flatMap((name) => findField(schema, name) ?? []);
  const values = (parts.length > 0 ? parts : schema).map(({ name }) => `, ${ident(name)}::VARCHAR`);
  return `SELECT left(md5(concat_ws(chr(31), ''${values.join('')})), 16) AS digest FROM (${sql})`;
}

async function sampleOf({ duck }: Job, input: Input, key: readonly string[]): Promise<string[]> {
  const rows = await duck.rows<{ digest: string }>(
    `${digestsOf(input, key)} ORDER BY 1 LIMIT ${SAMPLE_SIZE}`,
  );
  return [...new Set(rows.map(({ digest }) => digest))];
}

/** Two copies of a table have keys in common, and two parts of one copy have none. */
async function lacksAll({ duck }: Job, input: Input, key: readonly string[], sample: readonly string[] = []) {
  if (sample.length === 0) return false;
  const shared = await duck.rows(
    `FROM (${digestsOf(input, key)}) WHERE digest IN (${sample.map(text).join()}) LIMIT 1`,
  );
  return shared.length === 0;
}

/** Nothing says that more files are to come, but a first part is small, and often has fewer files or a longer name. */
function mayLackParts(last: LastSnapshot, own: LastSnapshot): boolean {
  const [before = 0, rows = 0] = [last.rows, own.rows];
  const files = ({ stamp }: LastSnapshot) => parseInt(stamp, 10);
  const pieces = ({ name }: LastSnapshot) => name.match(/\d+|[a-z]+/gi)?.length ?? 0;
  if (rows >= before) return false;
  return (
    files(own) < files(last) ||
    (rows <= (before * 2) / 3 && (before >= FEW_ROWS || pieces(own) > pieces(last)))
  );
}

function firstPart(location: string, last: LastSnapshot, { name, rows }: LastSnapshot): HeadpondError {
  return new HeadpondError(
    'bad-data',
    `${name} in ${location} has ${rows} of the last snapshot's ${last.rows} rows, so it may be only the first part of an export. The other parts' rows would be deleted.`,
    {
      hint: 'Run again once all the parts are in one subfolder. If it is whole, run with --accept-data-loss, or pass wholeSnapshots => true.',
    },
  );
}

function inParts(location: string, first: string, second: string): HeadpondError {
  return new HeadpondError(
    'bad-data',
    `${second} in ${location} lacks the keys of ${first}, so the two look like parts of one export. As a snapshot, each would delete the other's rows.`,
    {
      hint: "Put each export's files in a subfolder, or leave out STREAM to read the whole folder as one snapshot. If each is a whole snapshot, pass wholeSnapshots => true, or for this once run with --accept-data-loss.",
    },
  );
}

function partitioned(location: string, folder: string): HeadpondError {
  return new HeadpondError(
    'invalid',
    `${folder} in ${location} looks like a partition of one snapshot, and not like a snapshot.`,
    {
      hint: 'To read the whole folder as one snapshot at each run, leave out STREAM.',
    },
  );
}
