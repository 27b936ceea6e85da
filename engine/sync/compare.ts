import { an } from '../core/words.ts';
import { FORMAT_NAMES, FORMATS, tableOfLogFile } from '../formats/descriptions.ts';
import { baseName, inside, relativeTo } from '../storage/location.ts';
import type { FileEntry } from '../storage/storage.ts';
import type { FormatName, TableFormat, TableRef } from '../table/format.ts';
import type { Job } from '../table/job.ts';
import type { Inventory, LogEntry, Standing } from '../table/sync-layout.ts';
import { COPY_MARKER, innerTables, isScratch, outsideInnerTables } from '../table/table-files.ts';

/** A file of this name is in a table's log while it is being removed to make room for another. */
export const REPLACE_MARKER = '_headpond_replace';
/** A slow writer's commit may land behind newer ones. */
const RECENT_COMMITS = 10;

/** One copy of a table, as it was listed. */
export interface Side extends Inventory {
  readonly location: string;
  readonly files: ReadonlyMap<string, FileEntry>;
  /** The folders of other tables that are kept inside it. Their files are left out. */
  readonly innerTables: readonly string[];
  /** The other format that also describes the table. Its files are left out, since they name this copy's. */
  readonly mirror?: { readonly format: FormatName; readonly paths: readonly string[] };
  /** A copy to it was cut off while its commits were being published. */
  readonly isUnfinished: boolean;
  /** Its removal was cut off, and it is no table any more. */
  readonly isHalfRemoved: boolean;
}

export type { Standing };

/** Text that changes whenever the table does, and is cheap to ask for. */
export async function revisionOf(job: Job, { format, location }: TableRef): Promise<string> {
  const commits = await format.history(job, location, RECENT_COMMITS);
  return commits.map(({ version, time }) => `${version}@${time}`).join();
}

/** The log is listed first, so every file that its commits name is in the listing that follows. */
export async function listSide(job: Job, format: TableFormat, location: string): Promise<Side> {
  const logFolder = inside(location, format.logFolder);
  const log = await job.storage.walk(logFolder);
  const rest = await job.storage.walk(location, { except: logFolder });
  return sideOf(format, location, [...log, ...rest]);
}

export function listSides(job: Job, format: TableFormat, ours: string, theirs: string) {
  return Promise.all([listSide(job, format, ours), listSide(job, format, theirs)]);
}

/** A side with its commits, and without its data. */
export async function listLog(job: Job, format: TableFormat, location: string): Promise<Side> {
  return sideOf(format, location, await job.storage.walk(inside(location, format.logFolder)));
}

/** What a side will be once these files, and every marker, have gone. */
export function without(format: TableFormat, { location, files }: Side, paths: readonly string[]): Side {
  const gone = new Set(paths);
  return sideOf(
    format,
    location,
    [...files].flatMap(([path, file]) => (gone.has(path) ? [] : file)),
  );
}

function sideOf(format: TableFormat, location: string, found: readonly FileEntry[]): Side {
  const entries = found.map((file) => [relativeTo(location, file.location), file] as const);
  const paths = entries.map(([path]) => path);
  const outer = new Set(outsideInnerTables(paths));
  const isMarker = (path: string) => [COPY_MARKER, REPLACE_MARKER].includes(baseName(path));
  const markers = [...outer].filter(isMarker).map(baseName);
  const mirror = mirrorAmong(format, [...outer]);
  for (const path of mirror?.paths ?? []) outer.delete(path);
  const files = new Map(entries.filter(([path]) => outer.has(path) && !isScratch(path) && !isMarker(path)));
  return {
    ...format.syncLayout.inventory([...files.keys()]),
    location,
    files,
    innerTables: innerTables(paths),
    mirror,
    isUnfinished: markers.includes(COPY_MARKER),
    isHalfRemoved: markers.includes(REPLACE_MARKER),
  };
}

function mirrorAmong({ name, logFolder }: TableFormat, all: readonly string[]): Side['mirror'] {
  // Without this format's log they are a table of their own.
  if (!all.some((path) => path.startsWith(`${logFolder}/`))) return undefined;
  return FORMAT_NAMES.filter((format) => format !== name)
    .map((format) => ({ format, paths: all.filter((path) => FORMATS[format].mirrorFiles?.test(path)) }))
    .find(({ paths }) => paths.length > 0);
}

export async function standingOf(job: Job, table: TableRef, ours: Side, theirs: Side): Promise<Standing> {
  const other = [...theirs.files.keys()]
    .map(tableOfLogFile)
    .find((found) => found && found.format !== table.format.name);
  if (other) return { state: 'unrelated', reason: `it holds ${an(other.format)} table` };
  if (theirs.isHalfRemoved)
    return { state: 'diverged', reason: 'a replacement of it was cut off', isReplaceable: true };
  if (theirs.commits.length === 0) {
    const [inner] = theirs.innerTables;
    if (inner) return { state: 'unrelated', reason: `it holds another table, in ${inner}` };
    const { anchor, bookkeeping } = table.format.syncLayout;
    if (anchor && theirs.files.has(anchor) && !(await sameBytes(job, ours, theirs, anchor)))
      return { state: 'unrelated', reason: 'it holds another table', isReplaceable: true };
    const paths = [...theirs.files.keys()].filter((path) => !bookkeeping.test(path));
    if (
      paths.length > 0 &&
      !table.format.ownFiles([...ours.files.keys()]).some((path) => theirs.files.has(path)) &&
      !paths.every((path) => ours.files.has(path))
    ) {
      return { state: 'unrelated', reason: `it holds other files, such as ${paths[0]}` };
    }
    if (!anchor || !theirs.files.has(anchor))
      return { state: 'absent', ahead: ours.commits.length, behind: 0 };
  }

  const [ahead, behind] = [await beyond(job, table, ours, theirs), await beyond(job, table, theirs, ours)];
  const common = ours.commits.filter(({ path }) => theirs.files.has(path));
  const agreed = await agreedPrefix(job, ours, theirs, common);
  const parting = common[agreed] ?? (ahead.length > 0 && behind.length > 0 ? ahead[0] : undefined);
  if (!parting) {
    // To copy a commit that the other side has undone would bring it back.
    const [lacking, extra] = ahead.length > 0 ? [theirs, ahead] : [ours, behind];
    const undone = extra.length > 0 ? await table.format.undoneVersions?.(job, lacking.location) : undefined;
    const revived = extra.find(({ version }) => undone?.includes(version));
    if (revived) {
      const reason = `${revived.label} was undone in ${lacking.location}, and the other still has it`;
      return { state: 'diverged', reason, isReplaceable: true };
    }
    return {
      state: ahead.length > 0 ? 'ahead' : behind.length > 0 ? 'behind' : 'same',
      ahead: ahead.length,
      behind: behind.length,
    };
  }
  const last = common[agreed - 1];
  return last
    ? {
        state: 'diverged',
        reason: `they agree up to ${last.label}, and each has its own commits after that`,
        isReplaceable: true,
      }
    : { state: 'unrelated', reason: `it holds another table, with no commit in common`, isReplaceable: true };
}

/** The commits of `a` that `b` never had. One that `b` has only cleaned up or archived does not count. */
async function beyond(job: Job, { format }: TableRef, a: Side, b: Side): Promise<LogEntry[]> {
  const missing = a.commits.filter(({ path }) => !b.files.has(path));
  const start = b.commits.map(({ version }) => version).sort()[0];
  const older = new Set(missing.filter(({ version }) => start !== undefined && version < start));
  if (older.size === 0 || missing.length < a.commits.length)
    return missing.filter((commit) => !older.has(commit));
  // With nothing in common, only an archive can tell.
  const archived = new Set((await format.history(job, b.location)).map(({ version }) => version));
  return missing.filter(({ version }) => !archived.has(version));
}

/** How many of the common commits are the same. A commit that is the same vouches for those before it. */
export async function agreedPrefix(job: Job, a: Side, b: Side, common: readonly LogEntry[]): Promise<number> {
  let [low, high] = [0, common.length];
  for (let probe = high - 1; low < high; probe = (low + high) >> 1) {
    if (await sameBytes(job, a, b, common[probe]?.path ?? '')) low = probe + 1;
    else high = probe;
  }
  return low;
}

export async function sameBytes(job: Job, a: Side, b: Side, path: string): Promise<boolean> {
  if (a.files.get(path)?.size !== b.files.get(path)?.size) return false;
  const [first, second] = await Promise.all(
    [a, b].map(({ location }) => job.storage.read(inside(location, path))),
  );
  return first !== undefined && second !== undefined && first.equals(second);
}
