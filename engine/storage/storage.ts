/**
 * Files, wherever they are. A location is an absolute path or an `s3://` URL, with `/` between its parts
 * and nothing escaped. Folders are made on demand, and a change is durable once it resolves.
 */
export interface Storage {
  /** Undefined when there is no such file. */
  read(location: string): Promise<Buffer | undefined>;
  stat(location: string): Promise<FileEntry | undefined>;
  /** The names directly in a folder, sorted. Empty when there is no such folder. */
  list(folder: string): Promise<Listing>;
  /** Every file below a folder, at any depth, sorted by path. `except` is a folder below it to pass over. */
  walk(folder: string, options?: { readonly except?: string }): Promise<FileEntry[]>;
  /** Writes the whole file or nothing, and only if it is absent. False when it was already there. */
  create(location: string, content: Uint8Array | string): Promise<boolean>;
  /** Replaces the whole file or nothing. */
  write(location: string, content: Uint8Array | string, durability?: Durability): Promise<void>;
  /** Absent files count as removed. */
  remove(locations: readonly string[], durability?: Durability): Promise<void>;
  removeFolder(folder: string): Promise<void>;
  /** Paths on this machine with the same bytes, for DuckDB to read. */
  localPaths(locations: readonly string[]): Promise<string[]>;
  /** Makes a new, uniquely named file from what `write` puts at a local path. Not atomic. */
  produce<T>(location: string, write: (localPath: string) => Promise<T>): Promise<Produced<T>>;
  /** Streams a file to another place, where it appears whole or not at all. */
  copy(from: string, to: string, signal?: AbortSignal): Promise<void>;
  /** Runs `work` while no other process holds the same lock. A dead holder's lock is taken over. */
  lock<T>(location: string, work: () => Promise<T>): Promise<T>;
}

export interface Durability {
  /** A power cut may undo the change, or leave the file empty. It saves waiting for the disk. */
  readonly fleeting?: boolean;
}

export interface FileEntry {
  readonly location: string;
  readonly size: number;
  /** Epoch milliseconds. */
  readonly modified: number;
}

export interface Listing {
  readonly files: string[];
  readonly folders: string[];
}

export interface Produced<T> {
  readonly result: T;
  readonly size: number;
}
