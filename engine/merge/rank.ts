/** Which candidates compete, and how they compare. Each entry is DuckDB SQL over a candidate's columns. */
export interface Ranking {
  readonly key: readonly string[];
  /** Compared left to right. The highest wins, and a null is lowest. Empty when only arrival counts. */
  readonly sequence: readonly string[];
  /** Breaks ties: the later arrival wins. */
  readonly arrival: string;
}

/** An ORDER BY list that puts a key's winner first. Every ranking in Headpond sorts by this. */
export function bestFirst({ sequence, arrival }: Omit<Ranking, 'key'>): string {
  return [...sequence.map((part) => `${part} DESC NULLS LAST`), `${arrival} DESC`].join(', ');
}

/** A window over one key's candidates, best first. */
export function contest(ranking: Ranking): string {
  return `PARTITION BY ${ranking.key.join(', ')} ORDER BY ${bestFirst(ranking)}`;
}

/** Each key's winner, with all of its columns. */
export function winners(candidates: string, ranking: Ranking): string {
  return `SELECT * FROM (${candidates}) QUALIFY row_number() OVER (${contest(ranking)}) = 1`;
}

/** The same order for a join: whether a later arrival with sequence `later` beats one with `earlier`. */
export function laterWins(later: readonly string[], earlier: readonly string[]): string {
  return later.reduceRight((rest, a, i) => {
    const b = earlier[i];
    return `CASE WHEN ${a} IS NOT DISTINCT FROM ${b} THEN ${rest} ELSE coalesce(${a} > ${b}, ${b} IS NULL) END`;
  }, 'true');
}
