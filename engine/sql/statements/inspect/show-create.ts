import { CLUSTER_BY, parseClusterBy } from '../../../core/clustering.ts';
import { redact } from '../../../core/secrets.ts';
import type { Relation } from '../../../duck/relation.ts';
import type { Snapshot } from '../../../table/format.ts';
import type { Context } from '../../../workspace/context.ts';
import type { Format } from '../../../workspace/format.ts';
import { columnText } from '../../metadata.ts';
import { quoteName, quotePath, quoteString } from '../../syntax/names.ts';
import { quoteTerm } from '../../syntax/partition-terms.ts';
import type { AboutTable } from '../../syntax/tree.ts';
import { entryName, openTable, pathOf } from '../../tables.ts';
import { textRows } from './listing.ts';

export async function showCreateTable(
  context: Context,
  { table: name }: AboutTable<'show-create-table'>,
): Promise<Relation> {
  const found = pathOf(context, name) ? undefined : context.engine.catalog.entry(entryName(context, name));
  if (found?.kind === 'view') return textRows(['createtab_stmt'], [[redact(found.sql)]]);

  const { table, snapshot } = await openTable(context, name);
  const { entry, format, location } = table;
  const parts = entry ? [entry.database, entry.name] : [format.name, location];
  const own = { comment: entry?.comment, location: entry && !entry.managed ? location : undefined };
  return textRows(['createtab_stmt'], [[createTableText(parts, format, snapshot, own)]]);
}

/** The statement that makes an empty table like this one, under the name `parts`. */
export function createTableText(
  parts: readonly string[],
  format: Format,
  snapshot: Snapshot,
  { comment, location }: { readonly comment?: string; readonly location?: string } = {},
): string {
  const { [CLUSTER_BY]: clustering = '[]', ...defining } = format.dialect.definingProperties(snapshot);
  const clusterBy = parseClusterBy(clustering).map(quotePath);
  const properties = Object.entries(defining).map((pair) => pair.map(quoteString).join(' = '));
  const terms = snapshot.hiddenPartitioning?.terms.map(quoteTerm) ?? snapshot.partitionBy.map(quoteName);
  const block = (items: readonly string[]) => `(\n  ${items.join(',\n  ')})`;
  const lines = [
    `CREATE TABLE ${quotePath(parts)}${snapshot.schema.length > 0 ? ` ${block(snapshot.schema.map(columnText))}` : ''}`,
    `USING ${format.name}`,
    terms.length > 0 && `PARTITIONED BY (${terms.join(', ')})`,
    clusterBy.length > 0 && `CLUSTER BY (${clusterBy.join(', ')})`,
    comment !== undefined && `COMMENT ${quoteString(comment)}`,
    location !== undefined && `LOCATION ${quoteString(location)}`,
    properties.length > 0 && `TBLPROPERTIES ${block(properties)}`,
  ];
  return redact(lines.filter(Boolean).join('\n'));
}
