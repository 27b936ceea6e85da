import { findField, sameName } from '../../../core/schema.ts';
import { isIntegral } from '../../../core/types.ts';
import { columnList, ident, text } from '../../../duck/quote.ts';
import { laterWins } from '../../../merge/rank.ts';
import { ADDRESS } from '../../../table/change-set.ts';
import { ARRIVAL, fieldValues, FORCED, GONE, KEY, PARTITION, ROW, SLICE } from '../columns.ts';
import { bareKeyField } from '../keys/record-key.ts';
import { addressedOrdering } from '../read/address.ts';
import { payloadSupplies } from '../read/combine.ts';
import { mergedRecords } from '../read/merge.ts';
import { pruneSlices } from '../read/prune.ts';
import type { Writing } from './batch.ts';
import { indexBehaviour } from './indexes.ts';
import { partitionsOf } from './placement.ts';

/** The stored row that a record meets: its SLICE, ROW and PARTITION, and the columns that merging reads. */
export const STORED = '_hp_stored';
/** Whether the record outranks that row. */
export const WINS = '_hp_wins';

/** Incoming records against the table. */
export interface Contest {
  /** What follows FROM, for each record `i` that meets a row, with STORED and WINS. */
  readonly met: string;
  /** A SELECT of the records that become new rows. */
  readonly unmatched: string;
}

/** Looks each record up, by its address or else by its key. `incoming` has ARRIVAL, GONE and FORCED. */
export async function lookUp(
  writing: Writing,
  incoming: string,
  byAddress: boolean,
): Promise<Contest & { readonly count: number }> {
  const { job, state, schema } = writing;
  const { config } = state;
  const isGlobal = !byAddress && indexBehaviour(job, config).isGlobal;
  const keyColumns = config.key.flatMap((name) => findField(schema, name) ?? []);
  const keys = { sql: `SELECT ${columnList(keyColumns)} FROM (${incoming})`, schema: keyColumns };
  const partitions =
    isGlobal || config.partitionBy.length === 0 ? undefined : await partitionsOf(writing, `(${incoming})`);
  const near = writing.slices.filter(({ partition }) => partitions?.has(partition) ?? true);
  const slices = keyColumns.length > 0 ? await pruneSlices(job, state, near, { keys }) : near;
  const same = byAddress
    ? `s.${SLICE} = i.${ADDRESS}.slice AND s.${ROW} = i.${ADDRESS}.row`
    : `${sameKey(writing)}${partitions ? ` AND s.${PARTITION} = i.${PARTITION}` : ''}`;

  const needed = [...config.key, ...config.ordering, ...config.merge.ordering, ...config.partitionBy].map(
    (name) => name.replace(/\..*/, ''),
  );
  const supplies = payloadSupplies(config.merge);
  const kept = schema.filter(
    (column) => supplies(column) ?? needed.some((name) => sameName(name, column.name)),
  );
  const { name, count } = await job.duck.table(
    `SELECT ${kept.map((column) => `s.${ident(column.name)}, `).join('')} s.${SLICE}, s.${ROW}, s.${PARTITION},
      i.${ARRIVAL}, ${wins(writing, 's')} AS ${WINS}
    FROM (${await mergedRecords(job, { ...writing, slices })}) s JOIN (${incoming}) i ON ${same}`,
  );
  return {
    met: `(${incoming}) i JOIN ${name} ${STORED} USING (${ARRIVAL})`,
    unmatched: `FROM (${incoming}) ANTI JOIN ${name} USING (${ARRIVAL}) WHERE NOT ${GONE} AND ${ADDRESS} IS NULL`,
    count,
  };
}

/**
 * The same without reading the table, where each record meets just the row at its address. Undefined if merging
 * needs more of that row than an address holds.
 */
export function asAddressed(writing: Writing, incoming: string): Contest | undefined {
  const { state, schema } = writing;
  const ordering = addressedOrdering(state.config);
  const supplies = payloadSupplies(state.config.merge);
  if (schema.some((column) => supplies(column)) || ordering.some((name) => !findField(schema, name)))
    return undefined;
  const members = [
    `${SLICE}: ${ADDRESS}.slice, ${ROW}: ${ADDRESS}.row, ${PARTITION}: ${ADDRESS}.partition`,
    ...schema.flatMap((column) => {
      const place = ordering.findIndex((name) => sameName(name, column.name));
      return place < 0 ? [] : `${text(column.name)}: ${ADDRESS}.o${place}`;
    }),
  ];
  const addressed = `SELECT *, {${members.join(', ')}} AS ${STORED} FROM (${incoming}) WHERE ${ADDRESS} IS NOT NULL`;
  return {
    met: `(SELECT *, ${wins(writing, STORED)} AS ${WINS} FROM (${addressed}) i) i`,
    unmatched: `FROM (${incoming}) WHERE NOT ${GONE} AND ${ADDRESS} IS NULL`,
  };
}

function wins({ state, schema }: Writing, stored: string): string {
  const ordering = (alias: string) => fieldValues(schema, state.config.merge.ordering, alias);
  return `i.${FORCED} OR ${laterWins(ordering('i'), ordering(stored))}`;
}

/** An integer is several times cheaper to read and to hash than its text, and its range rules row groups out. */
function sameKey({ state, schema }: Writing): string {
  const [stored, incoming] = ['s', 'i'].map((alias) => bareKeyField(state.config, schema, alias));
  return stored && incoming && isIntegral(stored.type)
    ? `${stored.sql} = ${incoming.sql}`
    : `s.${KEY} = i.${KEY}`;
}
