export interface Draft {
  /** The file's text that the edits started from. */
  readonly base: string;
  readonly text: string;
}

/** Edits that have not reached their file. The browser keeps them at once, so they outlive a crash or a reload. */
export class Drafts {
  readonly #key: string;

  constructor(file: string) {
    this.#key = `headpond.draft.1:${file}`;
  }

  read(): Draft | undefined {
    return attempt(
      () => (JSON.parse(localStorage.getItem(this.#key) ?? 'null') as Draft | null) ?? undefined,
    );
  }

  write(draft: Draft): void {
    attempt(() => localStorage.setItem(this.#key, JSON.stringify(draft)));
  }

  clear(): void {
    attempt(() => localStorage.removeItem(this.#key));
  }
}

/** The browser's storage may be full or turned off. Saving to the file does not depend on it. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
