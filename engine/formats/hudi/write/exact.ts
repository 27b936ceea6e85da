import type { WorkingTable } from '../../../duck/duck.ts';
import { laterWins } from '../../../merge/rank.ts';
import { ACTION, ADDRESS } from '../../../table/change-set.ts';
import type { RowCounts } from '../../../table/format.ts';
import { fieldValues, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { addressedOrdering } from '../read/address.ts';
import { baseRecords, isDelete, logRecords } from '../read/records.ts';
import type { Batch, Writing } from './batch.ts';
import { rowId } from './numbered-rows.ts';
import { freshPlacement, loggedKeys, placed, placedInserts, type Placement } from './placement.ts';

const AT = `i.${ADDRESS}`;
const MOVES = `(${AT}.partition <> i.${PARTITION} OR ${AT}.key <> i.${KEY})`;
const LEAVES = `(i.${ACTION} = 'delete' OR ${MOVES})`;

interface Summary extends RowCounts {
  readonly touched: number[] | null;
  readonly unsafe: number[] | null;
  readonly moved: boolean | null;
}

/** Places changes so that every reader sees precisely them, whatever the table's merge mode. */
export async function placeExactly(writing: Writing, batch: Batch): Promise<Placement> {
  const { job, state } = writing;
  const count = (action: string) => `CAST(count(*) FILTER (${ACTION} = '${action}') AS DOUBLE)`;
  const slices = (when: string) => `list(DISTINCT ${AT}.slice) FILTER (${when})`;
  const { touched, unsafe, moved, ...counts } = await job.duck.row<Summary>(
    `SELECT ${count('insert')} AS inserted, ${count('update')} AS updated, ${count('delete')} AS deleted,
       ${slices(`${AT} IS NOT NULL`)} AS touched, bool_or(${MOVES}) AS moved,
       ${state.config.mergeOnRead ? slices(`NOT ${LEAVES} AND (${doubtfulInLog(writing)})`) : 'NULL'} AS unsafe
     FROM ${batch.name} i`,
  );
  const adds = counts.inserted > 0 || moved;
  const logged = adds ? await loggedKeys(writing, batch.name) : undefined;
  if (!touched && !logged) return freshPlacement(writing, batch.name, 'UPSERT');

  const inPlace = placed(writing, {
    action: `CASE WHEN ${LEAVES} THEN 'delete' ELSE 'update' END`,
    partition: `${AT}.partition`,
    key: `${AT}.key`,
    slice: `${AT}.slice`,
    row: `${AT}.row`,
  });
  const left = `SELECT ${AT}.partition AS ${PARTITION}, ${AT}.key AS ${KEY}, ${AT}.slice AS ${SLICE} FROM ${batch.name} i WHERE ${LEAVES}`;
  const inserts = placedInserts(
    writing,
    `FROM ${batch.name} i WHERE ${AT} IS NULL OR ${MOVES}`,
    state.config.mergeOnRead ? [logged, left] : [],
  );
  const records = `${inPlace} FROM ${batch.name} i WHERE ${AT} IS NOT NULL${adds ? ` UNION ALL ${inserts}` : ''}`;
  const numbered = batch.isSorted && !moved ? asAddressed(writing, batch) : undefined;
  if (!state.config.mergeOnRead) return { records, numbered, counts, operation: 'UPSERT' };

  const checks = [
    ...(adds ? [`SELECT ${SLICE} FROM (${inserts}) WHERE ${SLICE} IS NOT NULL`] : []),
    ...(await outrankedByEarlierVersions(writing, batch, touched ?? [])),
  ];
  const found =
    checks.length === 0
      ? []
      : await job.duck.rows<{ slice: number }>(
          `SELECT DISTINCT slice FROM (${checks.join(' UNION ALL ')}) t(slice)`,
        );
  const rewrites = new Set([...(unsafe ?? []), ...found.map(({ slice }) => slice)]);
  // An insert that must join a slice is not yet beside that slice's records.
  return {
    records,
    numbered: found.length === 0 ? numbered : undefined,
    counts,
    rewrites,
    operation: 'UPSERT',
  };
}

function asAddressed(writing: Writing, batch: Batch): string {
  const columns = placed(writing, { action: `i.${ACTION}`, slice: `${AT}.slice`, row: `${AT}.row` });
  const number = rowId(writing.schema);
  return `(${columns}, i.${number} AS ${number} FROM ${batch.name} i)`;
}

/**
 * Readers differ on whether the latest or the highest version wins, and on a row that follows its own delete.
 * A log is safe where they all agree: each record ranks at least as high as every stored version of its key.
 * This is SQL for whether an update fails that against the version that it replaces.
 */
function doubtfulInLog({ state: { config }, schema }: Writing): string {
  if (config.merge.keepsOnNull || config.merge.keepsOn !== undefined) return 'true';
  const fields = addressedOrdering(config);
  const replaced = fields.map((_, i) => `${AT}.o${i}`);
  return `${isDelete(config, schema)} OR ${mayLose(fieldValues(schema, fields, 'i'), replaced)}`;
}

/** The same for the versions that logs have hidden: SELECTs of the slices where an update fails it. */
async function outrankedByEarlierVersions(
  writing: Writing,
  batch: WorkingTable,
  touched: readonly number[],
): Promise<string[]> {
  const { job, state, schema } = writing;
  const slices = writing.slices.filter(({ number, logs }) => logs.length > 0 && touched.includes(number));
  if (slices.length === 0) return [];
  const fields = addressedOrdering(state.config);
  const loses = mayLose(fieldValues(schema, fields, 'i'), fieldValues(schema, fields, 's'));
  const against = (versions: string, same: string, fails: string) =>
    `SELECT s.${SLICE} FROM ${batch.name} i JOIN (${versions}) s ON s.${SLICE} = ${AT}.slice AND ${same}
     WHERE NOT ${LEAVES} AND (${fails})`;
  const { sql } = await logRecords(job, { ...writing, slices });
  const inLogs = against(sql, `s.${KEY} = ${AT}.key`, `s.${GONE} OR ${loses}`);
  // Where the merge itself orders by these fields, what hid the base file's row had outranked it.
  if (fields.length === state.config.merge.ordering.length) return [inLogs];
  return [inLogs, against(await baseRecords(job, { ...writing, slices }), `s.${ROW} = ${AT}.row`, loses)];
}

function mayLose(ours: readonly string[], theirs: readonly string[]): string {
  return [...[...ours, ...theirs].map((value) => `${value} IS NULL`), `NOT ${laterWins(ours, theirs)}`].join(
    ' OR ',
  );
}
