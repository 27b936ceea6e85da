import { HeadpondError } from '../../../core/errors.ts';
import { count } from '../../../core/words.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { TableEntry } from '../../../state/catalog.ts';
import { deleteTableFiles } from '../../../table/table-files.ts';
import type { Context } from '../../../workspace/context.ts';
import { queryRows } from '../../resolve.ts';
import type { CreateTable, DropTable } from '../../syntax/tree.ts';
import {
  entryName,
  findTable,
  formatAt,
  labelOf,
  locationOf,
  noSuchTable,
  pathOf,
  tableOf,
} from '../../tables.ts';
import { definitionOf, fileTableOf } from '../../views.ts';
import { alreadyExists, buildTable, type Created, type NewTable, register } from '../create-table.ts';
import { insertByName } from '../write/insert.ts';
import { writeNative } from '../write/target.ts';
import { newTable } from './new-table.ts';
import { replaceInPlace } from './replace.ts';
import { createView, entryToDrop } from './view.ts';

export async function defineTable(context: Context, statement: CreateTable): Promise<void> {
  const { catalog } = context.engine;
  const { name, mode, query } = statement;
  const isPath = pathOf(context, name) !== undefined;
  const old = isPath ? undefined : catalog.entry(entryName(context, name));
  const exists = (isPath ? await findTable(context, name) : old) !== undefined;
  const replace = mode === 'replace' || mode === 'or-replace';
  if (exists && mode === 'if-not-exists') return;
  if (!exists && mode === 'replace') throw noSuchTable(context, name);
  const files = fileTableOf(statement);
  if (files) return createView(context, files);
  if (old && (!replace || old.kind === 'view')) throw alreadyExists(old, name);

  const rows = query && (await queryRows(context, query));
  const wanted = await newTable(context, statement, rows?.schema, old?.format);
  const replacedAt = replace ? await replaceInPlace(context, statement, wanted, old) : undefined;
  if (replacedAt && old) return void catalog.add({ ...old, comment: wanted.comment }, { replace });
  const created = replacedAt
    ? await buildTable(context, name, { ...wanted, schema: [], partitionBy: [], properties: {} })
    : await filledTable(context, statement, { ...wanted, fresh: replace || rows !== undefined }, rows);

  // The name comes last, so that a failure leaves any earlier table of that name as it was.
  if (!(await register(context, created, replace)) && mode !== 'if-not-exists') {
    throw alreadyExists(entryName(context, name), name);
  }
  if (old) await removeFiles(context, old);
}

async function filledTable(
  context: Context,
  statement: CreateTable,
  wanted: NewTable,
  rows?: Relation,
): Promise<Created> {
  const { name, query } = statement;
  if (!query || !rows) return buildTable(context, name, wanted);
  const occupied = (location: string) =>
    new HeadpondError('already-exists', `There is already a table at ${location}.`, {
      hint: `Attach it with CREATE TABLE name LOCATION '${location}', or choose another name or LOCATION.`,
      span: name.span,
    });
  const location =
    wanted.location === undefined ? pathOf(context, name)?.location : locationOf(context, wanted.location);
  if (location && (await formatAt(context, location))) throw occupied(location);

  const created = await buildTable(context, name, wanted);
  if (created.attached) throw occupied(created.table.location);
  // Hudi loads a new table in bulk, which keeps repeated keys.
  const settings = new Map([
    ['hoodie.spark.sql.insert.into.operation', 'bulk_insert'],
    ...context.job.settings,
  ]);
  try {
    await writeNative({ ...context, job: { ...context.job, settings } }, created.table, (target) =>
      insertByName(target, name, query, rows),
    );
    return created;
  } catch (error) {
    await created.undo();
    throw error;
  }
}

export async function dropTable(context: Context, { name, ifExists, purge }: DropTable): Promise<void> {
  if (pathOf(context, name)) {
    throw new HeadpondError('invalid', 'A path has no name to drop.', {
      hint: 'To remove the table, delete its folder.',
      span: name.span,
    });
  }
  const entry = entryToDrop(context, name, ifExists);
  if (!entry) return;
  if (entry.kind === 'view' && definitionOf(entry).body.kind !== 'files')
    throw new HeadpondError('invalid', `${labelOf(entry)} is a view.`, {
      hint: 'Use DROP VIEW.',
      span: name.span,
    });
  context.engine.catalog.remove(entry);
  if (entry.kind === 'view') return;
  await removeFiles(context, entry);
  if (purge && !entry.managed) {
    context.job.warn({
      message: `${labelOf(entry)} is not managed, so PURGE leaves its files at ${entry.location}.`,
    });
  }
}

/** Deletes the files of a managed table that has left the catalog, unless another name still leads to them. */
export async function removeFiles(context: Context, entry: TableEntry): Promise<void> {
  const { engine, job } = context;
  const { managed, location } = entry;
  const user = engine.catalog.tableAt(location);
  if (!managed || user) engine.catalog.noteDropped(location);
  if (!managed) return;
  if (user)
    return job.warn({ message: `The files at ${location} stay, because ${labelOf(user)} uses them.` });
  const others = await deleteTableFiles(job, tableOf(context, entry));
  if (others.length === 0) return;
  job.warn({
    message: `${location} stays, for ${count(others.length, 'file')} that the table did not write, such as ${others[0]}.`,
  });
}
