import { writtenIds } from '../../../sql/jobs/stand-ins.ts';
import { edited, replacing } from '../../../sql/syntax/edits.ts';
import { type NamedSource, sourcesOf } from '../../../sql/syntax/jobs.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { CreateView, Query, RuleBody } from '../../../sql/syntax/tree.ts';
import { lastName, partsOf } from '../../../sql/syntax/walk.ts';
import { entryName, pathOf, sourceId, temporaryView } from '../../../sql/tables.ts';
import { hasAggregate } from '../../../sql/translate/expression/aggregate.ts';
import { definitionOf } from '../../../sql/views.ts';
import type { Context } from '../../../workspace/context.ts';

const MOST_DEPTH = 100;

/** Whether a row's result can depend on other rows, as in a step that removes duplicates. */
export function looksAcrossRows(tree: unknown): boolean {
  return partsOf(tree).some((part) => {
    if (part.kind === 'call') return part.over !== undefined || hasAggregate(part);
    if (part.kind === 'select') return part.distinct || part.groupBy !== undefined;
    return part.kind === 'query' && part.limit !== undefined;
  });
}

/**
 * A view that removes duplicates or reads the target is part of the job, and the events are what it reads. This
 * gives the job's text with such views written out, or undefined if it has none.
 */
export function withViewsInlined(context: Context, body: RuleBody, batch?: NamedSource): string | undefined {
  const written = writtenIds(context, body);
  const batchId = batch && sourceId(context, batch);

  function inline(text: string, tree: RuleBody | Query, depth: number): string | undefined {
    const edits = sourcesOf(tree).flatMap((source) => {
      const view =
        sourceId(context, source) === batchId || depth > MOST_DEPTH ? undefined : viewOf(context, source);
      const query = view?.statement.body;
      if (!view || query?.kind !== 'query') return [];
      const reads = sourcesOf(query).map((inner) => sourceId(context, inner));
      const inner = inline(view.text, query, depth + 1);
      const isPartOfJob =
        inner !== undefined ||
        reads.some((id) => id === batchId || written.includes(id)) ||
        (!batch && reads.length > 0 && looksAcrossRows(query));
      if (!isPartOfJob) return [];
      const name = source.alias?.name.name ?? lastName(view.statement.name);
      const columns = source.alias?.columns.length ? source.alias.columns : view.statement.columns;
      const list =
        columns.length > 0 ? `(${columns.map((column) => quoteName(column.name)).join(', ')})` : '';
      return [replacing(source, `(${inner ?? textOf(view.text, query)}) ${quoteName(name)}${list}`)];
    });
    return edits.length > 0 ? edited(text, edits, tree.span) : undefined;
  }
  return inline(context.text, body, 0);
}

function viewOf(context: Context, source: NamedSource): { text: string; statement: CreateView } | undefined {
  if (source.kind !== 'table' || pathOf(context, source.name)) return undefined;
  const temporary = temporaryView(context, source.name);
  if (temporary) return temporary.definition;
  const entry = context.engine.catalog.entry(entryName(context, source.name));
  // The names in another database's view would mean other tables here.
  if (entry?.kind !== 'view' || entry.currentDatabase !== context.session.database) return undefined;
  return { text: entry.sql, statement: definitionOf(entry) };
}
