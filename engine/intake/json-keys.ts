import { text } from '../duck/quote.ts';
import type { Job } from '../table/job.ts';
import { lambda, pointerTo } from './readers.ts';
import { ID, PROBLEM } from './records.ts';

const MAX_KEYS = 2000;

/** A place in a document: given SQL for the document, SQL for the list of JSON values that it has there. */
export interface Spot {
  (doc: string): string;
  /** For a member of an object: each way that its name is written. */
  readonly keys?: readonly string[];
}

export const TOP: Spot = (doc) => `[${doc}]`;

function below(spot: Spot, paths: string): Spot {
  return (doc) =>
    `flatten(list_transform(${spot(doc)}, ${lambda((one) => `json_extract(${one}, ${paths})`)}))`;
}

export const elementsAt = (spot: Spot) => below(spot, "'$[*]'");
export const memberAt = (spot: Spot, keys: readonly string[]): Spot =>
  Object.assign(below(spot, `[${keys.map(pointerTo).join(', ') || "'/'"}]`), { keys });

/** Objects whose keys were to become columns, but cannot. */
export interface Misfit {
  readonly spot: Spot;
  /** Keys that are columns already. */
  readonly known: readonly string[];
}

/** Our own working columns start with `_hp_`. */
const UNUSABLE = String.raw`^$|\x00|^_[hH][pP]_`;

/** `QTY` and `qty` are one column, under the first spelling. Undefined if the keys cannot be columns. */
export function columnNames(keys: readonly string[]): string[] | undefined {
  const unusable = new RegExp(UNUSABLE);
  const names = new Map<string, string>();
  for (const key of keys) {
    if (!names.has(key.toLowerCase())) names.set(key.toLowerCase(), key);
    if (names.size > MAX_KEYS || unusable.test(key)) return undefined;
  }
  return [...names.values()];
}

/**
 * `source` with the documents to blame marked as problems. If none is at fault alone, their keys are data, such as
 * ids, and the blame falls on those with the rarest keys.
 */
export async function withoutMisfits(job: Job, source: string, { spot, known }: Misfit): Promise<string> {
  const all = `flatten(list_transform(${spot('doc')}, ${lambda((one) => `json_keys(${one})`)}))`;
  const keys = await job.duck.table(`
    SELECT DISTINCT id, key FROM (SELECT ${ID} AS id, lower(unnest(${all})) AS key FROM (${source}))
    WHERE NOT list_contains([${known.map((name) => text(name.toLowerCase())).join()}]::VARCHAR[], key)`);
  let blamed = await job.duck.table(`
    SELECT id, CASE WHEN count(*) > ${MAX_KEYS} THEN 'it has over ${MAX_KEYS} keys in one object'
      ELSE min(CASE key WHEN '' THEN 'it has an empty key' ELSE 'it has the key ' || to_json(left(key, 200)) END)
        FILTER (regexp_matches(key, '${UNUSABLE}')) || ', which cannot name a column' END AS problem
    FROM ${keys.name} GROUP BY id HAVING problem IS NOT NULL`);
  if (blamed.count === 0) {
    blamed = await job.duck.table(`
      WITH uses AS (SELECT key, count(*) AS n FROM ${keys.name} GROUP BY key)
      SELECT id, concat('its key ', to_json(left(min(key), 200)), ' is one of over ${MAX_KEYS} in one object') AS problem
      FROM ${keys.name} JOIN uses USING (key)
      WHERE n <= (SELECT n FROM uses ORDER BY n DESC LIMIT 1 OFFSET ${MAX_KEYS}) GROUP BY id`);
  }
  if (blamed.count === 0) throw new Error('No document has the keys that were refused.');
  const unless = (column: string) => `CASE WHEN b.id IS NULL THEN s.${column} END AS ${column}`;
  const marked = await job.duck.table(`
    SELECT s.* REPLACE (coalesce(s.${PROBLEM}, b.problem) AS ${PROBLEM}, ${unless('doc')}, ${unless('exact')})
    FROM (${source}) s LEFT JOIN ${blamed.name} b ON b.id = s.${ID} ORDER BY s.${ID}`);
  return `FROM ${marked.name}`;
}
