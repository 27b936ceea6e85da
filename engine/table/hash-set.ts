import type { Duck } from '../duck/duck.ts';
import { streamColumns } from '../duck/stream.ts';

/** Hashes of 40 bits, in order. The first 8 bits choose a run, so that only the other 32 are kept. */
export class HashSet {
  size = 0;
  #tails = new Uint32Array(0);
  readonly #runEnds = new Uint32Array(256);

  /** `hashes` is a SELECT of one DOUBLE. */
  static async of(duck: Duck, hashes: string): Promise<HashSet> {
    const set = new HashSet();
    await streamColumns(duck, `${hashes} ORDER BY 1`, ([chunk = []]) => set.#append(chunk as number[]));
    set.#tails = set.#tails.slice(0, set.size);
    for (let run = 1; run < 256; run++) set.#runEnds[run] ||= set.#runEnds[run - 1] ?? 0;
    return set;
  }

  has(hash: number): boolean {
    const [run, tail] = [runOf(hash), hash >>> 0];
    for (let low = this.#runEnds[run - 1] ?? 0, high = this.#runEnds[run] ?? 0; low < high;) {
      const middle = (low + high) >>> 1;
      const found = this.#tails[middle] ?? 0;
      if (found === tail) return true;
      if (found < tail) low = middle + 1;
      else high = middle;
    }
    return false;
  }

  #append(hashes: readonly number[]): void {
    if (this.size + hashes.length > this.#tails.length) {
      const larger = new Uint32Array(2 * (this.size + hashes.length));
      larger.set(this.#tails);
      this.#tails = larger;
    }
    for (const hash of hashes) {
      this.#tails[this.size] = hash >>> 0;
      this.#runEnds[runOf(hash)] = ++this.size;
    }
  }
}

function runOf(hash: number): number {
  return Math.floor(hash / 2 ** 32);
}
