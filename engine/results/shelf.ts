import { sum } from '../core/collections.ts';
import { type HeldResult, resultGone } from './held.ts';

export interface Bounds {
  readonly results: number;
  /** Rows times columns, over all results. */
  readonly cells: number;
}

const DEFAULT_BOUNDS: Bounds = { results: 500, cells: 200_000_000 };

/** The results of one page. Past its bounds the least recently read go, but never the newest. */
export class ResultShelf {
  /** Oldest first. */
  readonly #held = new Map<string, HeldResult>();
  readonly #bounds: Bounds;

  constructor(bounds = DEFAULT_BOUNDS) {
    this.#bounds = bounds;
  }

  async add(result: HeldResult): Promise<void> {
    this.#held.set(result.info.id, result);
    for (const [id, oldest] of this.#held) {
      if (oldest === result || this.#fits()) return;
      await this.release(id);
    }
  }

  get(id: string): HeldResult {
    const result = this.#held.get(id);
    if (!result) throw resultGone();
    this.#held.delete(id);
    this.#held.set(id, result);
    return result;
  }

  async release(id: string): Promise<void> {
    const result = this.#held.get(id);
    this.#held.delete(id);
    await result?.release();
  }

  async close(): Promise<void> {
    for (const id of this.#held.keys()) await this.release(id);
  }

  #fits(): boolean {
    const cells = sum([...this.#held.values()], ({ info }) => info.rowCount * info.schema.length);
    return this.#held.size <= this.#bounds.results && cells <= this.#bounds.cells;
  }
}
