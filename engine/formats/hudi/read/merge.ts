import { sameName } from '../../../core/schema.ts';
import { isIntegral } from '../../../core/types.ts';
import { columnList } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { laterWins } from '../../../merge/rank.ts';
import type { Job } from '../../../table/job.ts';
import { META_COLUMNS } from '../avro/schema.ts';
import { ARRIVAL, fieldValue, fieldValues, FORCED, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { combined, payloadSupplies, sinceForcedDelete, type Supplies } from './combine.ts';
import { baseRecords, BLOCK, type LogRecords, logRecords, type Reading } from './records.ts';

/** The slices' rows with their logs applied: the meta columns and the schema's, then SLICE, PARTITION, KEY and ROW. */
export async function mergedRecords(job: Job, reading: Reading): Promise<string> {
  const { state, schema } = reading;
  const columns = `${columnList([...META_COLUMNS, ...schema])}, ${SLICE}, ${PARTITION}, ${KEY}`;
  const only = (hasLogs: boolean) => ({
    ...reading,
    slices: reading.slices.filter(({ logs }) => logs.length > 0 === hasLogs),
  });
  const [plain, logged] = [only(false), only(true)];
  const unchanged = `SELECT ${columns}, ${ROW} FROM (${await baseRecords(job, plain)})`;
  if (logged.slices.length === 0) return unchanged;

  const [base, logs] = [await baseRecords(job, logged), await logRecords(job, logged)];
  const ordering = (alias?: string) => fieldValues(schema, state.config.merge.ordering, alias);
  const ranking = { key: [SLICE, KEY], sequence: ordering(), arrival: ARRIVAL };
  const counted = ranking.sequence.length > 0 ? sinceForcedDelete(logs.sql, ranking) : logs.sql;
  const supplies = suppliesOf(reading, logs);
  const isPartial = schema.some((column) => supplies(column));
  const newest = (await job.duck.table(isPartial ? counted : combined(counted, ranking, schema, supplies)))
    .name;

  // Logs are small beside base files, so they meet in a join and not in a sort.
  const sameRecord = `b.${SLICE} = l.${SLICE} AND ${sameKey(reading)}`;
  let replaced: string;
  let fromLogs: string;
  if (isPartial) {
    const stored = `SELECT *, -1 AS ${ARRIVAL}, false AS ${GONE} FROM (${base}) b SEMI JOIN ${newest} l ON ${sameRecord}`;
    const all = (await job.duck.table(`FROM ${newest} UNION ALL BY NAME ${stored}`)).name;
    const spared = `FROM ${all} QUALIFY NOT coalesce(bool_or(${FORCED}) OVER (PARTITION BY ${SLICE}, ${KEY}), false)`;
    const placed = `SELECT * REPLACE (max(${ROW}) OVER (PARTITION BY ${SLICE}, ${KEY}) AS ${ROW}) FROM (${spared})`;
    replaced = `SELECT ${SLICE}, ${ROW} FROM ${all} WHERE ${ROW} IS NOT NULL`;
    fromLogs = `SELECT ${columns}, coalesce(${ROW}, -1 - ${ARRIVAL}) AS ${ROW}
      FROM (${combined(placed, ranking, schema, supplies)}) WHERE NOT ${GONE}`;
  } else {
    const wins = `l.${FORCED} OR ${laterWins(ordering('l'), ordering('b'))}`;
    const met = (
      await job.duck
        .table(`SELECT l.${ARRIVAL} AS arrival, b.${SLICE} AS slice, b.${ROW} AS position, ${wins} AS wins
        FROM (${base}) b JOIN ${newest} l ON ${sameRecord}`)
    ).name;
    replaced = `SELECT slice AS ${SLICE}, position AS ${ROW} FROM ${met} WHERE wins`;
    fromLogs = `SELECT ${columnList([...META_COLUMNS, ...schema], 'l')}, ${SLICE}, ${PARTITION}, ${KEY},
        coalesce(m.position, -1 - ${ARRIVAL}) AS ${ROW}
      FROM ${newest} l LEFT JOIN ${met} m ON m.slice = l.${SLICE} AND m.arrival = l.${ARRIVAL} WHERE NOT ${GONE} AND m.wins IS NOT FALSE`;
  }
  const kept = `SELECT ${columns}, ${ROW} FROM (${base}) ANTI JOIN (${replaced}) USING (${SLICE}, ${ROW})`;
  return [...(plain.slices.length > 0 ? [unchanged] : []), kept, fromLogs].join(' UNION ALL ');
}

/** An integer key column is several times cheaper to read and to hash than its text. */
function sameKey({ state, schema }: Reading): string {
  const [only, ...others] = state.config.key;
  const part = only === undefined || others.length > 0 ? undefined : fieldValue(schema, only, 'b');
  if (!part || !isIntegral(part.type)) return `b.${KEY} = l.${KEY}`;
  return `${part.sql} = TRY_CAST(split_part(l.${KEY}, ':', -1) AS ${duckType(part.type)})`;
}

function suppliesOf({ state }: Reading, { blocks }: LogRecords): Supplies {
  const byPayload = payloadSupplies(state.config.merge);
  return (column) => {
    const lacking = blocks.flatMap(({ only }, i) =>
      only && !only.some((name) => sameName(name, column.name)) ? [i] : [],
    );
    const inBlock =
      lacking.length > 0 ? `coalesce(${BLOCK} NOT IN (${lacking.join(', ')}), true)` : undefined;
    return [inBlock, byPayload(column)].filter((test) => test !== undefined).join(' AND ') || undefined;
  };
}
