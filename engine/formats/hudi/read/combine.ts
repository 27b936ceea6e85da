import type { Field, Schema } from '../../../core/types.ts';
import type { Duck, WorkingTable } from '../../../duck/duck.ts';
import { ident, text } from '../../../duck/quote.ts';
import { contest, type Ranking, winners } from '../../../merge/rank.ts';
import { FORCED, GONE } from '../columns.ts';
import type { MergeMode } from '../config/merge-mode.ts';

/** SQL for whether a record has a value to give for a column, or undefined when it always has. */
export type Supplies = (column: Field) => string | undefined;

export function payloadSupplies({ keepsOnNull, keepsOn }: MergeMode): Supplies {
  return ({ name, type }) => {
    if (keepsOnNull) return `${ident(name)} IS NOT NULL`;
    if (keepsOn === undefined) return undefined;
    if (type.kind === 'string') return `${ident(name)} IS DISTINCT FROM ${text(keepsOn)}`;
    return type.kind === 'binary' ? `${ident(name)} IS DISTINCT FROM encode(${text(keepsOn)})` : undefined;
  };
}

/**
 * Each key's winner. A column that the winner does not supply comes from the best record that does, unless a
 * delete lies between them. The records have GONE.
 */
export function combined(records: string, ranking: Ranking, schema: Schema, supplies: Supplies): string {
  const filled = schema.flatMap((column) => {
    const [name, condition] = [ident(column.name), supplies(column)];
    const best = `first_value(CASE WHEN _hp_live AND ${condition} THEN {v: ${name}} END IGNORE NULLS) OVER rivals`;
    return condition ? [`coalesce(${best}, {v: ${name}}).v AS ${name}`] : [];
  });
  if (filled.length === 0) return winners(records, ranking);
  return `SELECT * EXCLUDE (_hp_live, _hp_rank) FROM (
    SELECT * REPLACE (${filled.join(', ')}) FROM (
      SELECT *, NOT bool_or(${GONE}) OVER (${contest(ranking)}) AS _hp_live, row_number() OVER (${contest(ranking)}) AS _hp_rank
      FROM (${records}))
    WINDOW rivals AS (PARTITION BY ${ranking.key.join(', ')} ORDER BY _hp_rank ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
  ) WHERE _hp_rank = 1`;
}

/** Whether any key has rivals at all. Hashes that collide only cost a needless sort. */
export async function hasRepeats(
  duck: Duck,
  records: WorkingTable,
  key: readonly string[],
): Promise<boolean> {
  if (records.count < 2) return false;
  const { keys } = await duck.row<{ keys: bigint }>(
    `SELECT count(DISTINCT hash(${key.join(', ')})) AS keys FROM ${records.name}`,
  );
  return Number(keys) < records.count;
}

/** A forced delete beats all that came before it, and loses to all that follows. */
export function sinceForcedDelete(records: string, { key, sequence, arrival }: Ranking): string {
  if (sequence.length === 0) return records;
  const own = `OVER (PARTITION BY ${key.join(', ')})`;
  return `SELECT * FROM (${records})
    QUALIFY ${arrival} > coalesce(max(${arrival}) FILTER (${FORCED}) ${own}, -1) OR ${arrival} = max(${arrival}) ${own}`;
}
