import { HeadpondError } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import type { Schema } from '../../../core/types.ts';
import type { WorkingTable } from '../../../duck/duck.ts';
import { ident } from '../../../duck/quote.ts';
import type { Relation } from '../../../duck/relation.ts';
import { typedNull } from '../../../duck/types.ts';
import { ACTION, ADDRESS } from '../../../table/change-set.ts';
import type { Properties, ScanOptions, Snapshot } from '../../../table/format.ts';
import type { Context } from '../../../workspace/context.ts';
import { textOf } from '../../syntax/place.ts';
import type { Delete, Expression, PartitionSpec, Truncate } from '../../syntax/tree.ts';
import { requireTable, type Table } from '../../tables.ts';
import { boundsOf, type InScope, translateCondition } from '../../translate/index.ts';
import { byColumnName, countsRow, partitionValues, scopeOf, type Target, writeNative } from './target.ts';

export async function deleteRows(context: Context, { table, alias, where }: Delete): Promise<Relation> {
  const counts = await writeNative(context, await requireTable(context, table), async (target) => {
    const { schema } = target.snapshot;
    if (schema.length === 0) return undefined;
    const { edits, scanned } = await deletions(target, scopeOf(target, alias), where, schema);
    return edits.count === 0
      ? undefined
      : { operation: 'delete', schema, edits, scanned, parameters: predicateOf(context, where) };
  });
  return countsRow(counts, false);
}

export function predicateOf({ text }: Context, where: Expression | undefined): Properties {
  return where ? { predicate: textOf(text, where) } : {};
}

/** FROM and WHERE for the stored rows that meet a condition, with their addresses. */
export async function matchingRows(
  { context, snapshot, environment }: Target,
  scope: InScope,
  where?: Expression,
): Promise<{ rows: string; scanned: ScanOptions }> {
  const condition = where ? await translateCondition(where, [scope], environment) : 'true';
  const bounds = where && (await boundsOf(where, scope, [scope], environment));
  const { sql } = await snapshot.scan(context.job, { addresses: true, bounds });
  return { rows: `FROM (${sql}) t WHERE ${condition}`, scanned: { bounds } };
}

/** A delete needs only these columns of its row, so the others are never read. */
export function identifies(
  { key, partitionBy }: Snapshot,
  column: string,
  more: readonly string[] = [],
): boolean {
  return [...key, ...partitionBy, ...more].some((path) => sameName(column, path.split('.')[0] ?? path));
}

export async function deletions(
  target: Target,
  scope: InScope,
  where: Expression | undefined,
  schema: Schema,
): Promise<{ edits: WorkingTable; scanned: ScanOptions }> {
  const columns = schema.map(
    ({ name, type }) =>
      `${identifies(target.snapshot, name) ? `t.${ident(name)}` : typedNull(type)} AS ${ident(name)}`,
  );
  const { rows, scanned } = await matchingRows(target, scope, where);
  const edits = await target.context.job.duck.table(
    `SELECT ${columns.join(', ')}, 'delete' AS ${ACTION}, t.${ADDRESS} ${rows}`,
  );
  return { edits, scanned };
}

export async function truncate(context: Context, { table, partition }: Truncate): Promise<void> {
  await empty(context, await requireTable(context, table), partition);
}

/** Removes the rows of some partitions, or with no columns given, of the table. */
export async function empty(context: Context, table: Table, partition: PartitionSpec): Promise<void> {
  const bare = partition.find(({ value }) => !value)?.column;
  if (bare)
    throw new HeadpondError('invalid', `The partition column ${bare.name} needs a value.`, {
      span: bare.span,
    });
  await writeNative(context, table, async (target) => {
    const { schema } = target.snapshot;
    const values = byColumnName(await partitionValues(target, partition));
    if (schema.length === 0) return undefined;
    return {
      operation: 'truncate',
      schema,
      overwrite: partition.length > 0 ? { scope: 'partitions', values } : { scope: 'table' },
    };
  });
}
