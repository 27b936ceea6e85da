import { HeadpondError } from '../../core/errors.ts';
import { findField, requireField, sameName } from '../../core/schema.ts';
import type { Field, Schema } from '../../core/types.ts';
import { columnList, ident } from '../../duck/quote.ts';
import { rowsWhere } from '../../duck/relation.ts';
import { duckType } from '../../duck/types.ts';
import { partsOf, readsColumn } from '../../sql/syntax/walk.ts';
import type { Context, Rows } from '../../workspace/context.ts';
import type { ApplyChanges } from '../../sql/syntax/tree.ts';
import type { Changes } from '../../table/apply/events.ts';
import type { Snapshot } from '../../table/format.ts';
import { type Loaded, OP, POSITION, type TableChanges } from '../input.ts';
import { reconcile, type SourceView } from './reconcile.ts';
import { liveKeys, requireKeysFit, withStoredSequence } from './target.ts';

/** A rule that streams a table. `bind` runs its query over some of that table's rows. */
export interface Follower {
  readonly context: Context;
  readonly body: ApplyChanges;
  readonly isDirect: boolean;
  readonly bind: (rows: Rows) => Promise<Changes>;
}

/** The events that make the target agree with what the query gives for the source as it now is. */
export async function followTable(
  { context: { job }, body, isDirect, bind }: Follower,
  snapshot: Snapshot,
  batch: Loaded,
  table: TableChanges,
): Promise<Changes> {
  const eventsOf = async (rows: Rows) => (await bind(rows)).events.sql;
  // A query that works with _op may keep deleted rows, or store them with a flag.
  const usesOp = readsColumn([body.from, body.where], OP, { unlessSelected: true });
  const arriving = await bind(rowsWhere(batch.rows, `${batch.deletes === 0} OR ${OP} <> 'd'`));
  const { rule, events } = arriving;
  const key = rule.key.map((name) => requireField(events.schema, name));
  const isDelete = `coalesce(${rule.deleteWhen ?? false}, false)`;
  const flagged =
    (usesOp || readsColumn(body.deleteWhen, OP)) &&
    batch.deletes > 0 &&
    `FROM (${await eventsOf(rowsWhere(batch.rows, `${OP} = 'd'`))})
    ANTI JOIN (${events.sql}) USING (${columnList(key)}) WHERE NOT ${isDelete}`;
  const changes = flagged
    ? { ...arriving, events: { ...events, sql: `${flagged} UNION ALL BY NAME FROM (${events.sql})` } }
    : arriving;
  const isNew =
    (await snapshot.sidecarId(job)) === undefined && (await snapshot.fileGroups(job)).length === 0;
  if (isNew || snapshot.schema.length === 0) return changes;

  const replaced = table.replaced === undefined ? undefined : batch.rowsLike(table.replaced);
  const carriesDeletes = !usesOp || (await deletesGetThrough());
  async function deletesGetThrough(): Promise<boolean> {
    const all = [await table.scan('d'), table.replaced ?? []].flat().map((sql) => `FROM (${sql})`);
    const deleted = await eventsOf(
      batch.rowsLike(`SELECT * REPLACE ('d' AS _hp_x_op) FROM (${all.join(' UNION ALL BY NAME ')})`),
    );
    return (await job.duck.rows(`SELECT 1 FROM (${deleted}) WHERE ${isDelete} LIMIT 1`)).length > 0;
  }

  const isByPosition = rule.sequence.every(({ name }) => sameName(name, POSITION));
  const withdrawn = replaced && (await eventsOf(replaced));
  const source: SourceView = table.isRescan
    ? {
        doubtsLateEvents: true,
        missing: carriesDeletes
          ? (withdrawn ?? (table.ownsTarget ? await liveKeys(job, snapshot, rule, key) : undefined))
          : undefined,
      }
    : {
        withdrawn,
        missing: carriesDeletes && replaced ? keysIn(replaced, body, key) : undefined,
        doubtsLateEvents: carriesDeletes,
        current: async (keys) => eventsOf(batch.rowsLike(await table.scan('i', isDirect ? keys : undefined))),
      };
  if (isByPosition && !table.isRescan && !replaced) return changes;

  if (table.isRescan && table.ownsTarget) await requireKeysFit(job, snapshot, key);
  const reconciled = await reconcile(job, snapshot, await withStoredSequence(job, snapshot, changes), source);
  const hidesDeletes = body.deleteWhen && !usesOp && !readsColumn(body.deleteWhen, OP);
  if (reconciled.removed > 0 && hidesDeletes && (batch.deletes > 0 || table.isRescan)) {
    throw new HeadpondError(
      'invalid',
      'Rows were deleted from the source, but APPLY AS DELETE does not say whether they leave the target.',
      {
        hint: `If they should, add OR ${OP} = 'd' to it. If the source is a log that was purged, add WHERE ${OP} <> 'd'.`,
        span: body.deleteWhen.span,
      },
    );
  }
  return reconciled.changes;
}

/**
 * The keys of source rows, where the query passes them on as they are. A join may no longer find a deleted row's
 * partner, and then its key is known only this way.
 */
function keysIn(rows: Rows, { from }: ApplyChanges, key: Schema): string | undefined {
  const items = partsOf(from, 'select').flatMap((select) => select.items);
  const inSource = ({ name, type }: Field) => {
    const { expression } = items.find(({ alias }) => alias && sameName(alias.name, name)) ?? {};
    const own = expression ? expression.kind === 'column' && expression.parts.at(-1) : name;
    const column = own ? findField(rows.schema, own) : undefined;
    return column && `TRY_CAST(${columnList([column])} AS ${duckType(type)}) AS ${ident(name)}`;
  };
  const columns = key.map(inSource);
  return columns.every(Boolean) ? `SELECT ${columns.join(', ')} FROM (${rows.sql})` : undefined;
}
