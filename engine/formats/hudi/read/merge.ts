import { sameName } from '../../../core/schema.ts';
import { isIntegral } from '../../../core/types.ts';
import { columnList } from '../../../duck/quote.ts';
import { duckType } from '../../../duck/types.ts';
import { laterWins, winners } from '../../../merge/rank.ts';
import type { Job } from '../../../table/job.ts';
import { META_COLUMNS } from '../avro/schema.ts';
import { ARRIVAL, fieldValues, FORCED, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { bareKeyField } from '../keys/record-key.ts';
import { combined, hasRepeats, payloadSupplies, sinceForcedDelete, type Supplies } from './combine.ts';
import { baseRecords, BLOCK, type LogRecords, logRecords, type Reading } from './records.ts';

/** The slices' rows with their logs applied: the meta columns and the schema's, then SLICE, PARTITION, KEY and ROW. */
export async function mergedRecords(job: Job, reading: Reading): Promise<string> {
  const { schema } = reading;
  const columns = `${columnList([...META_COLUMNS, ...schema])}, ${SLICE}, ${PARTITION}, ${KEY}`;
  const only = (hasLogs: boolean) => ({
    ...reading,
    slices: reading.slices.filter(({ logs }) => logs.length > 0 === hasLogs),
  });
  const [plain, logged] = [only(false), only(true)];
  const unchanged = `SELECT ${columns}, ${ROW} FROM (${await baseRecords(job, plain)})`;
  if (logged.slices.length === 0) return unchanged;

  const [base, logs] = [await baseRecords(job, logged), await logRecords(job, logged)];
  const supplies = suppliesOf(reading, logs);
  // Logs are small beside base files, so they meet in a join and not in a sort.
  const { replaced, fromLogs } = await (schema.some((column) => supplies(column))
    ? mergeColumns(job, reading, base, logs.sql, supplies)
    : mergeRecords(job, reading, base, logs.sql));
  const kept = `FROM (${base}) ANTI JOIN (${replaced}) USING (${SLICE}, ${ROW})`;
  const parts = [kept, fromLogs].map((rows) => `SELECT ${columns}, ${ROW} FROM (${rows})`);
  return [...(plain.slices.length > 0 ? [unchanged] : []), ...parts].join(' UNION ALL ');
}

interface Merged {
  /** A SELECT of SLICE and ROW, for the base files' rows that give way. */
  readonly replaced: string;
  /** A SELECT of the records that take their place or are new, with ROW. */
  readonly fromLogs: string;
}

/** A key's winner is a whole record, so only keys and ordering values compete. Its other columns are read on demand. */
async function mergeRecords({ duck }: Job, reading: Reading, base: string, logs: string): Promise<Merged> {
  const ordering = (alias?: string) =>
    fieldValues(reading.schema, reading.state.config.merge.ordering, alias);
  const sequence = ordering().map((_, i) => `_hp_order${i}`);
  const columns = [
    SLICE,
    KEY,
    ARRIVAL,
    FORCED,
    ...ordering().map((value, i) => `${value} AS ${sequence[i]}`),
  ];
  const records = await duck.table(`SELECT ${columns.join(', ')} FROM (${logs})`);
  const ranking = { key: [SLICE, KEY], sequence, arrival: ARRIVAL };
  const newest = (await hasRepeats(duck, records, ranking.key))
    ? await duck.table(winners(sinceForcedDelete(`FROM ${records.name}`, ranking), ranking))
    : records;

  const met =
    await duck.table(`SELECT l.${SLICE}, l.${ARRIVAL}, b.${ROW}, ${FORCED} OR ${laterWins(sequence, ordering('b'))} AS _hp_wins
    FROM (${base}) b JOIN ${newest.name} l ON ${sameRecord(reading)}`);
  const counted = newest === records ? '' : `SEMI JOIN ${newest.name} USING (${SLICE}, ${ARRIVAL})`;
  return {
    replaced: `SELECT ${SLICE}, ${ROW} FROM ${met.name} WHERE _hp_wins`,
    fromLogs: `SELECT l.*, coalesce(m.${ROW}, -1 - l.${ARRIVAL}) AS ${ROW} FROM (FROM (${logs}) ${counted}) l
      LEFT JOIN ${met.name} m USING (${SLICE}, ${ARRIVAL}) WHERE NOT ${GONE} AND _hp_wins IS NOT FALSE`,
  };
}

/** Partial updates: each of a row's columns may come from another record. */
async function mergeColumns(
  { duck }: Job,
  reading: Reading,
  base: string,
  logs: string,
  supplies: Supplies,
): Promise<Merged> {
  const { state, schema } = reading;
  const ranking = {
    key: [SLICE, KEY],
    sequence: fieldValues(schema, state.config.merge.ordering),
    arrival: ARRIVAL,
  };
  const counted = (await duck.table(sinceForcedDelete(logs, ranking))).name;
  const stored = `SELECT *, -1 AS ${ARRIVAL}, false AS ${GONE} FROM (${base}) b SEMI JOIN ${counted} l ON ${sameRecord(reading)}`;
  const all = (await duck.table(`FROM ${counted} UNION ALL BY NAME ${stored}`)).name;
  const spared = `FROM ${all} QUALIFY NOT coalesce(bool_or(${FORCED}) OVER (PARTITION BY ${SLICE}, ${KEY}), false)`;
  const placed = `SELECT * REPLACE (max(${ROW}) OVER (PARTITION BY ${SLICE}, ${KEY}) AS ${ROW}) FROM (${spared})`;
  return {
    replaced: `SELECT ${SLICE}, ${ROW} FROM ${all} WHERE ${ROW} IS NOT NULL`,
    fromLogs: `SELECT * REPLACE (coalesce(${ROW}, -1 - ${ARRIVAL}) AS ${ROW})
      FROM (${combined(placed, ranking, schema, supplies)}) WHERE NOT ${GONE}`,
  };
}

/** Of a base row `b` and a log record `l`. An integer is several times cheaper to read and to hash than its text. */
function sameRecord({ state, schema }: Reading): string {
  const part = bareKeyField(state.config, schema, 'b');
  const sameKey =
    part && isIntegral(part.type)
      ? `${part.sql} = TRY_CAST(l.${KEY} AS ${duckType(part.type)})`
      : `b.${KEY} = l.${KEY}`;
  return `b.${SLICE} = l.${SLICE} AND ${sameKey}`;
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
