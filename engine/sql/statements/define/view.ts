import { HeadpondError } from '../../../core/errors.ts';
import type { Entry } from '../../../state/catalog.ts';
import type { Context } from '../../../workspace/context.ts';
import { textOf } from '../../syntax/place.ts';
import type { CreateView, DropView, QualifiedName } from '../../syntax/tree.ts';
import {
  canBeTemporary,
  entryName,
  labelOf,
  locationOf,
  noSuchTable,
  requireDatabase,
  requirePlainName,
  temporaryView,
  viewKey,
} from '../../tables.ts';
import { entering, viewFrom } from '../../resolve.ts';
import { alreadyExists } from '../create-table.ts';

export async function createView(context: Context, statement: CreateView): Promise<void> {
  const { engine, session, text } = context;
  const { name, comment, orReplace, ifNotExists } = statement;
  const view = viewFrom(text, statement, session);
  if (statement.temporary) {
    const { span } = name;
    const key = viewKey(name);
    if (!canBeTemporary(name))
      throw new HeadpondError('invalid', 'A temporary view belongs to no database.', {
        hint: 'Give it a name of one part.',
        span,
      });
    if (session.views.has(key) && ifNotExists) return;
    if (session.views.has(key) && !orReplace) {
      throw new HeadpondError('already-exists', `The temporary view ${key} already exists.`, {
        hint: 'Use CREATE OR REPLACE TEMPORARY VIEW.',
        span,
      });
    }
    await view(entering(context, key));
    return session.bindView(key, view);
  }

  const parts = entryName(context, name);
  requirePlainName(parts.name, name);
  requireDatabase(context, parts.database, name);
  const old = engine.catalog.entry(parts);
  if (old && ifNotExists) return;
  if (old && (!orReplace || old.kind === 'table')) throw alreadyExists(old, name);
  await view(entering(context, labelOf(parts)));
  const origin = {
    sql: textOf(text, statement),
    currentDatabase: session.database,
    directory: locationOf(context, '.'),
  };
  if (!engine.catalog.add({ ...parts, kind: 'view', ...origin, comment }, { replace: orReplace }))
    throw alreadyExists(parts, name);
}

/** What a name stands for in the catalog. A temporary view of that name comes first, and is dropped here. */
export function entryToDrop(context: Context, name: QualifiedName, ifExists: boolean): Entry | undefined {
  if (temporaryView(context, name)) return void context.session.views.delete(viewKey(name));
  const entry = context.engine.catalog.entry(entryName(context, name));
  if (!entry && !ifExists) throw noSuchTable(context, name);
  return entry;
}

export function dropView(context: Context, { name, ifExists }: DropView): void {
  const entry = entryToDrop(context, name, ifExists);
  if (!entry) return;
  if (entry.kind === 'table')
    throw new HeadpondError('invalid', `${labelOf(entry)} is a table.`, {
      hint: 'Use DROP TABLE.',
      span: name.span,
    });
  context.engine.catalog.remove(entry);
}
