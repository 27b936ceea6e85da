import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { findField, requireField } from '../../../core/schema.ts';
import { type DataType, type Schema, structOf } from '../../../core/types.ts';
import { an } from '../../../core/words.ts';
import { childrenOf } from '../../../table/apply/recorded-columns.ts';
import { refreshMemory } from '../../../table/apply/refresh.ts';
import type { Alteration, Snapshot } from '../../../table/format.ts';
import { untilCommitted } from '../../../table/write.ts';
import type { Context } from '../../../workspace/context.ts';
import { environmentOf } from '../../resolve.ts';
import { textOf } from '../../syntax/place.ts';
import type { AlterAction, AlterTable, QualifiedName } from '../../syntax/tree.ts';
import {
  entryName,
  labelOf,
  requireDatabase,
  requirePlainName,
  requireTable,
  type Table,
} from '../../tables.ts';
import { translateCondition } from '../../translate/index.ts';
import { alreadyExists, requireClusterable } from '../create-table.ts';
import { empty } from '../write/delete.ts';
import { requireFittingDefault } from '../write/supplied.ts';
import { fieldOf, requireSuppliedValues } from './new-table.ts';
import { withoutSecrets } from './properties.ts';

type SchemaAction = Exclude<AlterAction, { kind: 'rename' | 'repartition' | 'drop-partitions' }>;

export async function alterTable(context: Context, { name, action }: AlterTable): Promise<void> {
  const table = await requireTable(context, name);
  if (action.kind === 'rename') return rename(context, table, action.to);
  if (action.kind === 'repartition') {
    await untilCommitted(context.job, table, (snapshot) => {
      if (snapshot.repartition) return snapshot.repartition(context.job, action);
      throw unsupported(`Changing the partitioning of ${an(table.format.title)} table`, {
        hint: 'Make another table AS SELECT.',
      });
    });
    return;
  }
  if (action.kind === 'drop-partitions') {
    if (!table.format.dialect.hasDropPartition)
      throw unsupported(`DROP PARTITION on ${an(table.format.title)} table`, {
        hint: 'Use DELETE FROM … WHERE.',
      });
    for (const partition of action.partitions) await empty(context, table, partition);
    return;
  }
  // Memory follows a column by its id, which version 1 of the sidecar did not record.
  if (action.kind === 'rename-column' || action.kind === 'drop-columns')
    await refreshMemory(context.job, table, (rule) => !rule.columns);
  await untilCommitted(context.job, table, async (snapshot) => {
    const alterations = await alterationsOf(context, snapshot, action);
    return alterations.length > 0
      ? snapshot.alter(context.job, alterations)
      : { status: 'committed', version: snapshot.version };
  });
  // History may remember values of the dropped column. They are already out of reach, and this takes them off the disk.
  if (action.kind === 'drop-columns')
    await refreshMemory(context.job, table, ({ home, memory }) => home === 'history' && memory.length > 0);
}

/** Only the name changes. The files stay where they are, so that nothing that reads them by path breaks. */
async function rename(context: Context, { entry }: Table, to: QualifiedName): Promise<void> {
  if (!entry) throw new HeadpondError('invalid', 'A path has no name to change.');
  const wanted = entryName(
    context,
    to.parts.length === 1 ? { ...to, parts: [entry.database, ...to.parts] } : to,
  );
  requirePlainName(wanted.name, to);
  requireDatabase(context, wanted.database, to);
  if (!context.engine.catalog.rename(entry, wanted)) throw alreadyExists(wanted, to);
  await context.engine.remotes.rename(labelOf(entry), labelOf(wanted));
}

async function alterationsOf(
  context: Context,
  snapshot: Snapshot,
  action: SchemaAction,
): Promise<Alteration[]> {
  const { schema, properties } = snapshot;
  switch (action.kind) {
    case 'add-columns':
      return action.columns.flatMap((column) => {
        const { name, position, generated } = column;
        if (action.ifNotExists && findPath(schema, name.parts)) return [];
        if (generated || column.identity)
          throw unsupported('Adding a generated column to a table that exists', {
            span: generated?.span ?? name.span,
          });
        if (column.default) {
          throw unsupported('Adding a column with a DEFAULT', {
            hint: 'Add the column, then use ALTER COLUMN … SET DEFAULT. Stored rows will have NULL there.',
            span: column.default.span,
          });
        }
        const parent = requirePath(schema, { ...name, parts: name.parts.slice(0, -1) });
        return {
          kind: 'add-column',
          parent,
          field: fieldOf(context, column, context.engine.formats[snapshot.format.name]),
          position,
        };
      });
    case 'drop-columns':
      return action.columns
        .filter((column) => !action.ifExists || findPath(schema, column.parts))
        .map((column) => ({ kind: 'drop-column', column: requirePath(schema, column) }));
    case 'rename-column':
      return [{ kind: 'rename-column', column: requirePath(schema, action.column), to: action.to.name }];
    case 'change-column':
      return [{ ...action, column: requirePath(schema, action.column) }];
    case 'set-default':
    case 'sync-identity': {
      const { parts, span } = action.column;
      requireSuppliedValues(context.engine.formats[snapshot.format.name], span);
      if (parts.length > 1) throw unsupported('A default or an identity in a nested field', { span });
      const field = requireField(schema, parts.join(), span);
      const change = { kind: 'change-column', column: [field.name] } as const;
      if (action.kind === 'sync-identity') return [{ ...change, syncsIdentity: true }];
      if (!action.value) return [{ ...change, default: null }];
      await requireFittingDefault(environmentOf(context), action.value, field);
      return [{ ...change, default: textOf(context.text, action.value) }];
    }
    case 'set-properties':
      requireClusterable(context.engine.formats[snapshot.format.name], action.properties);
      return [{ ...action, properties: withoutSecrets(context.job, action.properties) }];
    case 'unset-properties': {
      const keys = action.keys.filter((key) => Object.hasOwn(properties, key));
      const missing = action.keys.find((key) => !keys.includes(key));
      if (missing !== undefined && !action.ifExists) {
        throw new HeadpondError('not-found', `The table has no property ${missing}.`, {
          hint: 'Add IF EXISTS.',
        });
      }
      return keys.length > 0 ? [{ kind: 'unset-properties', keys }] : [];
    }
    case 'add-constraint': {
      const { name, condition } = action.constraint;
      await translateCondition(condition, [{ schema }], environmentOf(context));
      return [{ kind: 'add-constraint', name: name.name, expression: textOf(context.text, condition) }];
    }
    case 'drop-constraint': {
      const { name } = action.name;
      const isAbsent = !Object.hasOwn(properties, `delta.constraints.${name.toLowerCase()}`);
      return isAbsent && action.ifExists ? [] : [{ kind: 'drop-constraint', name }];
    }
  }
}

/** A column or nested field, in the table's own spelling. */
function findPath(schema: Schema, parts: readonly string[]): string[] | undefined {
  const path: string[] = [];
  let type: DataType = structOf(schema);
  for (const part of parts) {
    const found = findField(childrenOf(type), part);
    if (!found) return undefined;
    path.push(found.name);
    type = found.type;
  }
  return path;
}

function requirePath(schema: Schema, { parts, span }: QualifiedName): string[] {
  const path = findPath(schema, parts);
  if (path) return path;
  throw new HeadpondError('invalid', `There is no column named ${parts.join('.')}.`, {
    hint: `The columns are ${schema.map(({ name }) => name).join(', ')}.`,
    span,
  });
}
