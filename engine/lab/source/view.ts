import { BOOLEAN, field, INT, LONG, type Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { materialized } from '../../duck/relation.ts';
import type { Job } from '../../table/job.ts';
import type { Rows } from '../../workspace/context.ts';
import type { View } from '../../workspace/session.ts';
import { BATCH, POSITION } from '../notebook/notebook.ts';
import { typedRows } from '../notebook/typed-rows.ts';
import { CHANGED_AT, LSN, OP, timeText } from '../simulate/subject.ts';
import { truthName } from '../simulate/view.ts';
import { type ChangeEvent, deliver } from './capture.ts';
import { BEFORE, hiddenColumns } from './columns.ts';
import { historyOf } from './history.ts';
import { readSourceSettings } from './settings.ts';
import type { SourceTable } from './table.ts';

/** A source cell's two views: its events, and the table as it ends. Its statements run when one of them is read. */
export function sourceViews(name: string, text: string): Record<string, View> {
  return {
    async [name]({ job }) {
      const history = await historyOf(text, job.signal);
      return eventRows(job, history.table, deliver(history, readSourceSettings(text)));
    },
    async [truthName(name)]({ job }) {
      const { table, batches } = await historyOf(text, job.signal);
      return materialized(job.duck, typedRows(job, table.columns, batches.at(-1)?.rows ?? []));
    },
  };
}

/** Those that `*` gives. */
export function eventColumns({ columns }: SourceTable): Schema {
  return [OP, ...columns, CHANGED_AT, LSN];
}

async function eventRows(job: Job, table: SourceTable, events: readonly ChangeEvent[]): Promise<Rows> {
  const { columns, key } = table;
  const visible = eventColumns(table);
  const old = columns.map(({ name, type }) => field(`_hp_before.${name}`, type));
  const flat = [...visible, ...old, field('_hp_existed', BOOLEAN), field(BATCH, INT), field(POSITION, LONG)];
  const rows = events.map(({ op, before, after, time, lsn, batch }, i) => [
    op,
    // Like a simulation's, a delete has nulls outside its key.
    ...columns.map((_, at) => (after ?? (key.includes(at) ? before : null))?.[at] ?? null),
    timeText(time),
    String(lsn),
    ...columns.map((_, at) => before?.[at] ?? null),
    String(before !== null),
    String(batch),
    String(i + 1),
  ]);
  const members = columns.map(({ name }) => `${ident(name)} := ${ident(`_hp_before.${name}`)}`);
  const hidden = hiddenColumns(columns);
  const sql = `SELECT ${columnList(visible)}, CASE WHEN _hp_existed THEN struct_pack(${members.join(', ')}) END AS ${BEFORE},
    ${BATCH}, ${POSITION} FROM (${typedRows(job, flat, rows).sql})`;
  return materialized(job.duck, {
    sql,
    schema: [...visible, ...hidden],
    hidden: hidden.map(({ name }) => name),
  });
}
