import { attempt, redact } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';

/** Edits that have not reached their file. */
export interface Draft {
  /** The file's text that the edits started from. */
  readonly base: string;
  /** The text of a save that got no answer. The file may hold it. */
  readonly sent?: string;
  readonly text: string;
  /** The last rename that the file's name reflects. */
  readonly lastRename?: number;
}

/** A key is this, the file, a line break and the owner. */
const PREFIX = 'headpond.draft.1:';

/**
 * One open notebook's draft, which the browser keeps at once, so that it outlives a crash or a reload. Each
 * window has its own, and holds a lock for as long as it looks after it. The browser's storage may be full or
 * turned off, so saving to the file does not depend on it.
 */
export class Drafts {
  readonly #owner = crypto.randomUUID();
  readonly #closing = new AbortController();
  readonly #awaited = new Set<string>();
  #key: string | undefined;

  constructor() {
    const closed = new Promise((resolve) => this.#closing.signal.addEventListener('abort', resolve));
    void navigator.locks.request(this.#owner, () => closed);
  }

  write(file: string, draft: Draft): void {
    const key = `${PREFIX}${file}\n${this.#owner}`;
    if (key !== this.#key) this.clear();
    this.#key = key;
    // The browser's storage is no place for a password. Lines that were not edited get theirs back from the file.
    const json = JSON.stringify(draft, (_, value: unknown) =>
      typeof value === 'string' ? redact(value) : value,
    );
    attempt(() => localStorage.setItem(key, json));
  }

  clear(): void {
    attempt(() => this.#key && localStorage.removeItem(this.#key));
  }

  /** Leaves any draft to whoever opens the file next. */
  close(): void {
    this.#closing.abort();
  }

  /** Offers `adopt` each other draft of `file`, once its window has gone. One that it takes is removed. */
  async recover(file: string, adopt: (draft: Draft) => Promise<boolean>): Promise<void> {
    for (const key of attempt(() => Object.keys(localStorage)) ?? []) {
      const [was = '', owner = key] = key.slice(PREFIX.length).split('\n');
      if (!key.startsWith(PREFIX) || owner === this.#owner || this.#awaited.has(key)) continue;
      if ((await api.notebooks.locate({ file: was, lastRename: read(key)?.lastRename ?? 0 })) !== file)
        continue;
      this.#awaited.add(key);
      void navigator.locks.request(owner, async () => {
        const draft = read(key);
        if (draft && (await adopt(draft))) localStorage.removeItem(key);
        this.#awaited.delete(key);
      });
    }
  }
}

function read(key: string): Draft | undefined {
  return attempt(() => (JSON.parse(localStorage.getItem(key) ?? 'null') as Draft | null) ?? undefined);
}
