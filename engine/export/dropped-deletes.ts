import { findField } from '../core/schema.ts';
import type { Schema } from '../core/types.ts';
import type { Feeding } from '../sql/feed.ts';
import { droppedDeletes, type Events, translated } from '../sql/statements/apply/dropped-deletes.ts';
import { edited } from '../sql/syntax/edits.ts';
import { quotePath } from '../sql/syntax/names.ts';
import type { ApplyChanges, Expression } from '../sql/syntax/tree.ts';
import { partsOf } from '../sql/syntax/walk.ts';
import type { Context } from '../workspace/context.ts';

/** Queries that find a delete which a filter would drop for having only its key. `read` is by what goes after FROM. */
export async function droppedDeleteQueries(
  context: Context,
  apply: ApplyChanges,
  feeding: Feeding,
  read: ReadonlyMap<string, Events>,
): Promise<string[]> {
  /** Without the alias that it gives its source. */
  async function condition(own: Expression, schema: Schema) {
    if (partsOf(own, 'select').length > 0 || !(await translated(context, own, schema))) return undefined;
    const unqualified = partsOf(own, 'column')
      .filter(({ parts }) => parts.length > 1 && !findField(schema, `${parts[0]}`))
      .map(({ parts, span }) => ({ ...span, text: quotePath(parts.slice(1)) }));
    return edited(context.text, unqualified, own.span);
  }
  const dialect = { condition, generated: (sql: string) => sql };
  const queries: string[] = [];
  for (const [from, events] of read) {
    // A view is Spark's own, and its query may be any.
    const tests = await droppedDeletes(apply, { ...feeding, views: [] }, events, dialect);
    if (tests.length > 0)
      queries.push(`SELECT 1 FROM ${from} WHERE ${tests.map(({ isDropped }) => isDropped).join(' OR ')}`);
  }
  return queries;
}
