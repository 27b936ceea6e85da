import type { WorkingTable } from '../../../duck/duck.ts';
import { laterWins } from '../../../merge/rank.ts';
import { ACTION, ADDRESS } from '../../../table/change-set.ts';
import { fieldValues, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { baseRecords, isDelete, logRecords } from '../read/records.ts';
import type { Writing } from './batch.ts';
import {
  freshPlacement,
  loggedKeys,
  partitionsOf,
  placed,
  placedInserts,
  type Placement,
} from './placement.ts';

/** Places changes so that every reader sees precisely them, whatever the table's merge mode. */
export async function placeExactly(writing: Writing, batch: WorkingTable): Promise<Placement> {
  const { job, state } = writing;
  const count = (action: string) => `CAST(count(*) FILTER (${ACTION} = '${action}') AS DOUBLE)`;
  const { touched, ...counts } = await job.duck.row<{
    inserted: number;
    updated: number;
    deleted: number;
    touched: number[] | null;
  }>(
    `SELECT ${count('insert')} AS inserted, ${count('update')} AS updated, ${count('delete')} AS deleted,
       list(DISTINCT ${ADDRESS}.slice) FILTER (${ADDRESS} IS NOT NULL) AS touched FROM ${batch.name}`,
  );
  const hasLogs = writing.slices.some(({ logs }) => logs.length > 0);
  const logged = hasLogs ? await loggedKeys(writing, await partitionsOf(writing, batch.name)) : undefined;
  if (!touched && !logged) return freshPlacement(writing, batch.name, 'UPSERT');

  const at = `i.${ADDRESS}`;
  const moves = `(${at}.partition <> i.${PARTITION} OR ${at}.key <> i.${KEY})`;
  const leaves = `(i.${ACTION} = 'delete' OR ${moves})`;
  const inPlace = placed(writing, {
    action: `CASE WHEN ${leaves} THEN 'delete' ELSE 'update' END`,
    partition: `${at}.partition`,
    key: `${at}.key`,
    slice: `${at}.slice`,
    row: `${at}.row`,
  });
  const left = `SELECT ${at}.partition AS ${PARTITION}, ${at}.key AS ${KEY}, ${at}.slice AS ${SLICE} FROM ${batch.name} i WHERE ${leaves}`;
  const inserts = `FROM ${batch.name} i WHERE ${at} IS NULL OR ${moves}`;
  const records = `${inPlace} FROM ${batch.name} i WHERE ${at} IS NOT NULL
    UNION ALL ${placedInserts(writing, inserts, state.config.mergeOnRead ? [logged, left] : [])}`;
  if (!state.config.mergeOnRead) return { records, counts, operation: 'UPSERT' };

  const { name } = await job.duck.table(records);
  return {
    records: `FROM ${name}`,
    counts,
    rewrites: await unsafeForLogs(writing, name, touched ?? []),
    operation: 'UPSERT',
  };
}

/**
 * Readers differ on whether the latest or the highest version wins, and on a row that follows its own delete.
 * A log is safe where they all agree: each record ranks at least as high as every stored version of its key.
 */
async function unsafeForLogs(
  writing: Writing,
  records: string,
  touched: readonly number[],
): Promise<Set<number>> {
  const { job, state, schema } = writing;
  const { ordering, merge } = state.config;
  const checks = [`SELECT ${SLICE} FROM ${records} WHERE ${SLICE} IS NOT NULL AND ${ACTION} = 'insert'`];
  const updates = `(FROM ${records} WHERE ${ACTION} = 'update')`;
  if (merge.keepsOnNull || merge.keepsOn !== undefined) checks.push(`SELECT ${SLICE} FROM ${updates}`);
  else if (touched.length > 0) {
    const reading = { ...writing, slices: writing.slices.filter(({ number }) => touched.includes(number)) };
    const fields = [...new Set([...merge.ordering, ...ordering])];
    const [ours, theirs] = [fieldValues(schema, fields, 'i'), fieldValues(schema, fields, 's')];
    const loses = [
      ...[...ours, ...theirs].map((value) => `${value} IS NULL`),
      `NOT ${laterWins(ours, theirs)}`,
    ].join(' OR ');
    checks.push(`SELECT ${SLICE} FROM ${updates} WHERE ${isDelete(state.config, schema)}`);
    if (fields.length > 0) {
      checks.push(
        `SELECT ${SLICE} FROM ${updates} i JOIN (${await baseRecords(job, reading)}) s USING (${SLICE}, ${ROW}) WHERE ${loses}`,
      );
    }
    if (reading.slices.some(({ logs }) => logs.length > 0)) {
      const { sql } = await logRecords(job, reading);
      checks.push(
        `SELECT ${SLICE} FROM ${updates} i JOIN (${sql}) s USING (${SLICE}, ${KEY}) WHERE s.${GONE} OR ${loses}`,
      );
    }
  }
  const rows = await job.duck.rows<{ slice: number }>(
    `SELECT DISTINCT ${SLICE} AS slice FROM (${checks.join(' UNION ALL ')})`,
  );
  return new Set(rows.map(({ slice }) => slice));
}
