const CAPACITY = 4096;

/** What was read from immutable files, by location. The least recently used entries go first. */
export class FileCache {
  readonly #entries = new Map<string, unknown>();

  peek<T>(location: string): T | undefined {
    return this.#entries.get(location) as T | undefined;
  }

  put<T>(location: string, value: T): T {
    this.#entries.delete(location);
    this.#entries.set(location, value);
    if (this.#entries.size > CAPACITY) this.#entries.delete(this.#entries.keys().next().value ?? location);
    return value;
  }

  async get<T>(location: string, read: () => Promise<T>): Promise<T> {
    return this.put(location, this.peek<T>(location) ?? (await read()));
  }

  /** For a table made anew, whose files may reuse the old one's names. */
  forget(folder: string): void {
    for (const location of this.#entries.keys()) {
      if (location.startsWith(`${folder}/`)) this.#entries.delete(location);
    }
  }
}
