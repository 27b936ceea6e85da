import { type Field, type Schema } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { typedNull } from '../../duck/types.ts';
import type { Column } from './catalog.ts';
import { type Changes, ROW_START, UNCHANGED } from './pgoutput.ts';
import type { ChangesDelivery } from './subscription.ts';
import { valueOf } from './values.ts';

/** Beside the table's columns, each event has these: the cells that start its row in the spool. */
export const EVENT = {
  op: '_hp_x_op',
  number: '_hp_x_number',
  lsn: '_hp_x_lsn',
  micros: '_hp_x_micros',
  xid: '_hp_x_xid',
};

/** True where an update left the column as it was, and the log did not give its value. */
export const isUnchanged = (place: number) => `_hp_x_same${place}`;

export interface Events {
  /** In the order of the log. */
  readonly sql: string;
  readonly schema: Schema;
  /** The places of the columns that have an `isUnchanged`. */
  readonly unchanged: readonly number[];
}

/** A delivery's changes as rows. `standIn` is SQL for what an unchanged value is to look like. */
export function eventsOf(
  { table, changes, from }: ChangesDelivery,
  standIn = ({ type }: Field) => typedNull(type),
): Events {
  const { columns } = table;
  const omits = (run: Changes, { source }: Column) => run.unchanged.has(run.names.indexOf(source));
  const unchanged = columns.flatMap((column, place) =>
    changes.some((run) => omits(run, column)) ? [place] : [],
  );
  const select = (run: Changes) => {
    const cell = ({ source }: Column) => `s.c${run.names.indexOf(source)}`;
    const isSame = (column: Column) =>
      omits(run, column) ? `(${cell(column)} IS NOT DISTINCT FROM chr(${UNCHANGED}))` : 'false';
    const value = (column: Column) => {
      if (!run.names.includes(column.source)) return typedNull(column.type);
      const given = valueOf(cell(column), column, table.name);
      return omits(run, column)
        ? `CASE WHEN ${isSame(column)} THEN ${standIn(column)} ELSE ${given} END`
        : given;
    };
    const list = [
      ...columns.map((column) => `${value(column)} AS ${ident(column.name)}`),
      ...ROW_START.map((name) => `s.${name} AS ${EVENT[name]}`),
      ...columns.flatMap((column, place) =>
        unchanged.includes(place) ? `${isSame(column)} AS ${isUnchanged(place)}` : [],
      ),
    ];
    return `SELECT ${list.join(', ')} FROM (${run.spool.read()}) s WHERE s.lsn >= ${from}`;
  };
  return {
    sql: changes.map(select).join(' UNION ALL '),
    schema: columns.map(({ name, type, nullable }) => ({ name, type, nullable })),
    unchanged,
  };
}
