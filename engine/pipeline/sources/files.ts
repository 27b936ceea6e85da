import { randomUUID } from 'node:crypto';
import { findFiles, type FoundFiles } from '../../intake/find-files.ts';
import { badOption, type Options } from '../../intake/options.ts';
import { relativeTo } from '../../storage/location.ts';
import type { FileEntry } from '../../storage/storage.ts';
import type { Job } from '../../table/job.ts';
import { withPartitionColumns } from './file-columns.ts';
import {
  type FileReading,
  inReadingOrder,
  readFileInput,
  readFileOptions,
  withOrigins,
} from './file-input.ts';
import { type Memory, nameInOrigin, type Policy, remembering, type Source } from './source.ts';

const DEFAULT_FILES = 1000;
const DEFAULT_BYTES = 1024 ** 3;
const MAX_LISTS = 16;

/** Files are remembered by name, since their times say nothing sure about when they arrived. */
interface FilesPosition {
  /** Attachments, each a list of files that were loaded. */
  readonly lists: readonly string[];
  /** The newest modification time so far, which is Hudi Streamer's checkpoint. */
  readonly newest: number;
  /** Set by a checkpoint from outside, which counts every file up to `newest` as loaded. */
  readonly byTime?: boolean;
}

/** `generation` counts the times that it was read before. */
type LoadedFile = readonly [path: string, size: number, modified: number, generation?: number];

export interface FilesOptions extends FileReading {
  readonly maxFiles?: number;
  readonly maxBytes?: number;
  /** Reads a file again when it changes. */
  readonly allowOverwrites?: boolean;
  /** As Hudi Streamer does: oldest first, and never parting files of the same time. */
  readonly byTime?: boolean;
}

/** How to read the files, and how many to take at once. */
export function readStreamOptions(options: Options): FilesOptions {
  const maxFiles = options.count('maxFilesPerTrigger', 1);
  const maxBytes = options.count('maxBytesPerTrigger', 1);
  return {
    ...readFileOptions(options),
    maxFiles,
    maxBytes,
    allowOverwrites: options.flag('allowOverwrites'),
  };
}

export function filesSource(location: string, options: FilesOptions, policy: Policy): Source<FilesPosition> {
  let lists = new Map<string, LoadedFile[]>();

  async function survey(job: Job, memory: Memory<FilesPosition>) {
    const { position } = memory;
    const kept = new Map<string, LoadedFile[]>();
    for (const name of position?.lists ?? []) {
      kept.set(name, lists.get(name) ?? ((await memory.attachment(job, name)) as LoadedFile[]));
    }
    lists = kept;
    const loaded = new Map([...lists.values()].flat().map((file) => [file[0], file]));

    const { root, files } = inReadingOrder(await findFiles(job.storage, location, options.glob), options);
    const entryOf = ({ location: own, size, modified }: FileEntry): LoadedFile => [
      relativeTo(root, own),
      size,
      modified,
    ];
    const isPassed = ({ modified }: FileEntry) => position?.byTime && modified <= position.newest;
    const fresh = files.filter((file) => {
      const [path, size, modified] = entryOf(file);
      const before = loaded.get(path);
      // An empty file may only just have been opened by its writer.
      if (!before) return size > 0 && !isPassed(file);
      if (options.allowOverwrites) return before[1] !== size || before[2] !== modified;
      if (before[1] !== size) job.warn(changedFile(file));
      return false;
    });
    if (options.byTime) fresh.sort((a, b) => a.modified - b.modified);
    return { root, fresh, loaded, entryOf, passed: files.filter(isPassed) };
  }

  return {
    identity: `files ${location}`,
    unit: 'files',
    policy,
    replay: {
      envelope: options.envelope ?? 'json',
      decoding: options,
      locate: options.envelope ? undefined : withPartitionColumns,
    },
    async next({ job }, memory) {
      const { root, fresh, loaded, entryOf, passed } = await survey(job, memory);
      if (fresh.length === 0) {
        if (loaded.size + passed.length === 0) job.warn(noFiles(location));
        return undefined;
      }
      const found = { root, files: firstBatch(fresh, options) };
      const taken = found.files.map((file): LoadedFile => {
        const [path, size, modified] = entryOf(file);
        const before = loaded.get(path);
        return before ? [path, size, modified, (before[3] ?? 0) + 1] : [path, size, modified];
      });
      const input = await withOrigins(
        job,
        await readFileInput(job, found, remembering(options, memory)),
        taken.map((file) => nameInOrigin(file[0], file[3])),
      );

      const merges = lists.size >= MAX_LISTS;
      const entries = [...(merges ? loaded.values() : []), ...passed.map(entryOf), ...taken];
      const attachments = new Map<string, string | undefined>(
        merges ? [] : [...lists.keys()].map((name) => [name, undefined]),
      );
      attachments.set(`files-${randomUUID()}.json`, JSON.stringify(entries));
      const newest = found.files.reduce(
        (most, { modified }) => Math.max(most, modified),
        memory.position?.newest ?? 0,
      );
      return {
        position: { lists: [...attachments.keys()], newest },
        checkpoint: options.byTime ? String(newest) : `${loaded.size + found.files.length} files`,
        covers: describe(found),
        consumed: found.files.length,
        lag: fresh.length - found.files.length,
        input,
        attachments,
      };
    },
    lag: async ({ job }, memory) => (await survey(job, memory)).fresh.length,
    parse(checkpoint) {
      if (/^-?\d+$/.test(checkpoint)) return { lists: [], newest: Number(checkpoint), byTime: true };
      throw badOption('The checkpoint', checkpoint, 'For files it is a time in epoch milliseconds.');
    },
  };
}

/** At least one file, however large. */
function firstBatch(files: readonly FileEntry[], options: FilesOptions): FileEntry[] {
  const { maxFiles = DEFAULT_FILES, maxBytes = DEFAULT_BYTES, byTime } = options;
  let bytes = 0;
  const end = files.findIndex(({ size, modified }, i) => {
    bytes += size;
    return i > 0 && (i >= maxFiles || bytes > maxBytes) && !(byTime && modified === files[i - 1]?.modified);
  });
  return files.slice(0, end < 0 ? undefined : end);
}

function noFiles(location: string) {
  return {
    message: `There is nothing to read at ${location} yet.`,
    hint: 'If there should be, check the path. Empty files, and names that start with . or _, are skipped.',
  };
}

function changedFile({ location }: FileEntry) {
  return {
    message: `${location} changed after it was loaded, and is not read again.`,
    hint: 'Write files under a name that starts with . or _ and then rename them, or pass allowOverwrites => true.',
  };
}

function describe({ root, files }: FoundFiles): string {
  const names = files.slice(0, 2).map(({ location }) => relativeTo(root, location));
  return names.join(', ') + (files.length > 2 ? ` and ${files.length - 2} more` : '');
}
