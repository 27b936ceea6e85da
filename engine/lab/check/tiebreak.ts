import { type Field, isNested, isNumeric } from '../../core/types.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import { textOf } from '../../sql/syntax/place.ts';
import { fieldOf } from '../../table/apply/events.ts';
import { BATCH, type Experiment, ROW } from '../preview/experiment.ts';
import { operationOf, OPERATIONS } from '../preview/operations.ts';
import { sequenceTexts } from '../rules/edit.ts';
import type { Evidence } from './evidence.ts';
import { type Fix, orderBy } from './finding.ts';
import type { TrueOrder } from './true-order.ts';
import { brief, listed, tuple } from './words.ts';

export const LOG_NAME =
  /(^|_)(lsn|scn|seq|seqno|sequence|offset|pos|position|version|revision|rev|txid|ordinal)($|_)/i;
export const RANK_NAME = /(^|_)(weight|rank|priority|step|counter)($|_)/i;

/** The source's columns that might say when a change happened, the likeliest first. */
export function orderingColumns({ changes, staged }: Experiment): Field[] {
  const excluded = [...changes.rule.key, ROW, BATCH, ...(staged ? ['_batch', '_position'] : [])];
  const likelihood = ({ name, type }: Field) => {
    if (excluded.includes(name)) return 0;
    if (LOG_NAME.test(name) && (isNumeric(type) || name === '_position')) return 3;
    if (type.kind.startsWith('timestamp')) return 2;
    return isNumeric(type) && /(^|_)(ts|time|at|ts_ms|timestamp)$/i.test(name) ? 1 : 0;
  };
  return changes.events.schema.filter(likelihood).sort((a, b) => likelihood(b) - likelihood(a));
}

export function weightColumns({ changes }: Experiment): Field[] {
  return changes.events.schema.filter(({ name, type }) => RANK_NAME.test(name) && isNumeric(type));
}

/** What to add to the sequence so that different events never tie, from the most telling to the least. */
export async function tiebreak(evidence: Evidence, truth: TrueOrder | undefined): Promise<Fix> {
  const { experiment, operation } = evidence;
  const own = sequenceTexts(experiment);
  const add = (parts: readonly string[], label?: string) =>
    orderBy([...own, ...parts], label ?? `Break ties by ${brief(tuple(parts), 'the true order')}`);
  const expected = truth?.parts.filter((part) => !own.includes(part)) ?? [];
  if (expected.length > 0) return add(expected);

  const columns = [...orderingColumns(experiment), ...weightColumns(experiment)];
  const separates = await separating(evidence, [...columns.map(({ name }) => fieldOf('event', name)), 'op']);
  const column = columns.find((_, i) => separates[i]);
  if (column) return add([quoteName(column.name)]);
  if (operation && separates.at(-1))
    return add([await operationRank(evidence, operation)], 'Break ties by operation');

  const { part, names } = byValues(evidence);
  return add([part], `Break ties by the values of ${names}`);
}

/** When nothing says which event came last, the best on offer is the same winner on every run. */
export function byValues({ experiment: { apply, text, changes } }: Evidence) {
  const { columns, key, sequence } = changes.rule;
  const free = columns.filter(
    ({ name }) => !key.includes(name) && !sequence.some((part) => part.name === name),
  );
  const deletes = apply.deleteWhen
    ? `CASE WHEN ${textOf(text, apply.deleteWhen.condition)} THEN 'z' ELSE 'a' END`
    : "'a'";
  return {
    part: `concat_ws('|', ${[deletes, ...free.map(asComparable)].join(', ')})`,
    names: brief(listed(free.map(({ name }) => name)), '') || 'the row',
  };
}

function asComparable({ name, type }: Field): string {
  return `coalesce(${isNested(type) ? `to_json(${quoteName(name)})` : `CAST(${quoteName(name)} AS STRING)`}, '~')`;
}

/** Whether each expression is never null, and differs between any two different events that tie. */
async function separating(
  { duck, contenders, k, s }: Evidence,
  expressions: readonly string[],
): Promise<boolean[]> {
  const tests = expressions.map(
    (sql) => `NOT EXISTS (FROM ${contenders} WHERE ${sql} IS NULL) AND NOT EXISTS (
      SELECT 1 FROM tied GROUP BY ${[...k, ...s, sql].join(', ')} HAVING min(digest) <> max(digest))`,
  );
  return duck.value<boolean[]>(`
    WITH tied AS MATERIALIZED (SELECT *, hash(kind, content) AS digest FROM ${contenders}
      QUALIFY count(*) OVER (PARTITION BY ${[...k, ...s].join(', ')}) > 1)
    SELECT [${tests.join(', ')}]`);
}

/** At one instant a row is most likely inserted, then updated, then deleted. */
async function operationRank({ duck, contenders }: Evidence, operation: Field): Promise<string> {
  const spellings = await duck.rows<{ spelling: string | null }>(
    `SELECT DISTINCT ${fieldOf('event', operation.name)} AS spelling FROM ${contenders} ORDER BY 1 LIMIT 20`,
  );
  const branches = OPERATIONS.flatMap((known, rank) =>
    spellings
      .filter(({ spelling }) => operationOf(spelling) === known)
      .map(({ spelling }) => `WHEN ${quoteString(`${spelling}`)} THEN ${rank + 1}`),
  );
  return `CASE ${quoteName(operation.name)} ${branches.join(' ')} ELSE 0 END`;
}
