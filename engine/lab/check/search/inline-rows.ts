import { columnList } from '../../../duck/quote.ts';
import { queryRows } from '../../../sql/resolve.ts';
import { edited, replacing } from '../../../sql/syntax/edits.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { parseQuery } from '../../../sql/syntax/parse.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { RuleBody } from '../../../sql/syntax/tree.ts';
import { partsOf } from '../../../sql/syntax/walk.ts';
import { openTable } from '../../../sql/tables.ts';
import type { Context } from '../../../workspace/context.ts';

/** The view that stands for a job's VALUES while it is checked. */
export const INLINE_ROWS = '_hp_values';

export interface InlineRows {
  /** The job, reading INLINE_ROWS. */
  readonly job: string;
  /** What INLINE_ROWS stands for, in brackets. */
  readonly query: string;
  /** It knows INLINE_ROWS. */
  readonly context: Context;
}

/** A job that reads nothing else takes its events from its one VALUES. Undefined if it has none, or several. */
export async function inlineRows(context: Context, body: RuleBody): Promise<InlineRows | undefined> {
  const [holder, another] = partsOf(body, 'derived', 'insert').filter(
    ({ query }) => query.body.kind === 'values',
  );
  if (!holder || another) return undefined;
  const given = holder.kind === 'derived' ? (holder.alias?.columns ?? []) : holder.columns;
  const columns =
    holder.kind === 'insert' && given.length === 0
      ? (await openTable(context, holder.table)).snapshot.schema
      : given;
  const list = columns.length > 0 ? `(${columns.map(({ name }) => quoteName(name)).join(', ')})` : '';
  const { rows: tuples } = holder.query.body.kind === 'values' ? holder.query.body : { rows: [] };
  const values = tuples.map((row) => `(${row.map((value) => textOf(context.text, value)).join(', ')})`);
  const text = `SELECT * FROM VALUES ${values.join(', ')} AS v${list}`;

  const { sql, schema } = await queryRows({ ...context, text }, parseQuery(text));
  const session = context.session.fork();
  session.bindView(INLINE_ROWS, { sql: `SELECT ${columnList(schema)} FROM (${sql})`, schema });
  const edit =
    holder.kind === 'insert'
      ? replacing(holder.query, `SELECT * FROM ${INLINE_ROWS}`)
      : replacing(holder, `${INLINE_ROWS} ${quoteName(holder.alias?.name.name ?? 'v')}`);
  return {
    job: edited(context.text, [edit], body.span),
    query: `(${text})`,
    context: { ...context, session },
  };
}
