import { holdsVariant } from '../../../codecs/parquet/variant.ts';
import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { findField, requireField, requireUniqueNames } from '../../../core/schema.ts';
import { type DataType, field, type Field, type Schema, typeName } from '../../../core/types.ts';
import { debeziumPlaceholders } from '../../../merge/placeholder.ts';
import { requireExact } from '../../../intake/losses.ts';
import type { Rule, SequencePart } from '../../../merge/rule.ts';
import type { Changes } from '../../../table/apply/events.ts';
import { withPreviousKeys } from '../../../table/apply/key-changes.ts';
import { SEQUENCE, storesSequence } from '../../../table/apply/layout.ts';
import type { Context, Rows } from '../../../workspace/context.ts';
import { fittingOf } from '../../fitting.ts';
import { environmentOf, sourceRows } from '../../resolve.ts';
import { textOf } from '../../syntax/place.ts';
import type { ApplyChanges, Clause, ColumnChoice, Expression } from '../../syntax/tree.ts';
import { type InScope, translateCondition, translateExpression } from '../../translate/index.ts';
import { duckDialect, filterOf } from './bare-deletes.ts';
import { requireDeletesKept } from './dropped-deletes.ts';
import { feedingOf, feedStateAfter, keyChangesIn } from './feeding.ts';
import { requireLeftOutUnread, withColumnsLeftOut } from './left-out.ts';
import { withNestedKeys } from './nested-keys.ts';
import { requireNullsMeant, requirePlaceholdersKept } from './toast.ts';
import { hasDeletes, requireOpSeen, unwrappedIn } from './unseen-deletes.ts';

/** What streams and unwrapped envelopes call the operation: `i`, `u`, `d` or `t`. */
const OP = '_op';

/** A statement's rule and events. Only a change feed makes it look at the target. `source` stands in for the FROM clause. */
export async function bindRule(
  context: Context,
  statement: ApplyChanges,
  source?: Rows & { readonly qualifier?: readonly string[] },
): Promise<Changes> {
  const feeding = context.feeding ?? feedingOf(context, statement);
  const read = source ?? (await sourceRows({ ...context, feeding }, statement.from.source));
  const rows = await withNestedKeys(context, statement, read);
  requireUniqueNames(rows.schema, statement.from.span);
  const hidden = rows.schema.filter(({ name }) => rows.hidden?.includes(name));
  const visible = rows.schema.filter((column) => !hidden.includes(column));
  const scope: InScope[] = [{ schema: visible, hidden, qualifier: rows.qualifier ?? qualifierOf(statement) }];
  const environment = environmentOf(context);
  const conditionOf = (clause: Clause<{ condition: Expression }> | undefined) =>
    clause && translateCondition(clause.condition, scope, environment);
  requireConsistent(statement);

  const key = statement.keys.columns.map(({ name, span }) => requireField(rows.schema, name, span));
  requireUniqueNames(key, statement.keys.span);
  const listed = chosen(statement.columns, visible, rows.schema);
  const copies = key.filter((part, i) => statement.keys.columns[i]?.path && !listed.includes(part));
  const columns = [...listed, ...copies];
  for (const { name, type } of key) {
    requireOrderable(`The key ${name}`, type, statement.keys);
    await requireExact('key', field(name, type));
    if (findField(columns, name)) continue;
    throw new HeadpondError('invalid', `COLUMNS leaves out the key column ${name}.`, {
      hint: 'List it too: the table needs it to find the row again.',
      span: (statement.columns ?? statement.keys).span,
    });
  }

  const sequence: SequencePart[] = [];
  for (const expression of statement.sequenceBy?.expressions ?? []) {
    const { sql, type } = await translateExpression(expression, scope, environment);
    const column = columnOf(expression, rows.schema, type);
    const name = column?.name ?? textOf(context.text, expression).replace(/\s+/g, ' ');
    requireOrderable(`The sequence ${name}`, type, expression);
    await requireExact('sequence', field(name, type));
    sequence.push({ ...field(name, type), sql, isColumn: column !== undefined });
  }

  // A table that a rule filled has a `_sequence`, which `*` leaves out when this rule needs one of its own.
  const isStored = storesSequence({ sequence, columns });
  const isListed = statement.columns?.except === false;
  const stored = columns.filter(({ name }) => isStored || isListed || name !== SEQUENCE);

  // Left to its default, an unwrapped delete would be stored as a row.
  const marks = unwrappedIn(feeding).length > 0 ? rows.schema : hidden;
  const unwrapped = findField(marks, OP) !== undefined && !statement.from.snapshot;
  const isHistory = statement.storedAs?.scdType === 2;
  const placeholders = debeziumPlaceholders(stored.filter(({ name }) => !findField(key, name)));
  const rule: Rule = {
    key: key.map(({ name }) => name),
    sequence,
    columns: stored.map(({ name, type }) => field(name, type)),
    deleteWhen: (await conditionOf(statement.deleteWhen)) ?? (unwrapped ? `${OP} = 'd'` : undefined),
    truncateWhen: (await conditionOf(statement.truncateWhen)) ?? (unwrapped ? `${OP} = 't'` : undefined),
    ignoreNullUpdates: statement.ignoreNullUpdates !== undefined,
    unchangedWhen: statement.from.snapshot
      ? undefined
      : withColumnsLeftOut(placeholders, rows.schema, feeding),
    trackHistoryOn: isHistory
      ? chosen(statement.trackHistory, stored, stored).map(({ name }) => name)
      : undefined,
    fromSnapshot: statement.from.snapshot,
  };
  const where = await filterOf(statement, rule, rows, feeding.feeds.length > 0, duckDialect(context, scope));
  const events = {
    schema: rows.schema,
    sql: where ? `SELECT * FROM (${rows.sql}) WHERE ${where}` : rows.sql,
  };
  const feed = await feedStateAfter(context, statement, feeding, events);
  // A pipeline has counted its deletes already, and asks for itself.
  if (!rule.deleteWhen && !rule.fromSnapshot && !context.stream && (await hasDeletes(context.job, feeding)))
    requireOpSeen(statement, 'deletes', undefined, feeding);
  await requireDeletesKept(context, statement, feeding, rows);
  requireLeftOutUnread(statement, rows.schema, feeding);
  await requirePlaceholdersKept(context, statement, feeding);
  await requireNullsMeant(context.job, rule, events, feeding);
  const keyChanges = keyChangesIn(rows, rule, feeding);
  const linked = keyChanges && (await withPreviousKeys(context.job, rule, events, keyChanges));
  return { rule, events, ...linked, feed, fitting: fittingOf(context.job) };
}

function qualifierOf({ from: { source } }: ApplyChanges): readonly string[] | undefined {
  if ('alias' in source && source.alias) return [source.alias.name.name];
  return source.kind === 'table' ? source.name.parts : undefined;
}

/** `*` stands for `star`, and a name may be any of `all`. */
function chosen(choice: Clause<ColumnChoice> | undefined, star: Schema, all: Schema): Schema {
  if (!choice) return star;
  const named = choice.names.map(({ name, span }) => requireField(all, name, span));
  requireUniqueNames(named, choice.span);
  return choice.except ? star.filter((column) => !named.includes(column)) : named;
}

/** The column that an expression is, as against a field of a struct that shares a column's name. */
function columnOf(expression: Expression, schema: Schema, type: DataType): Field | undefined {
  if (expression.kind !== 'column') return undefined;
  const { parts } = expression;
  if (parts.slice(0, -1).some((part) => findField(schema, part)?.type.kind === 'struct')) return undefined;
  const column = findField(schema, parts.at(-1) ?? '');
  return column && typeName(column.type) === typeName(type) ? column : undefined;
}

function requireOrderable(what: string, type: DataType, { span }: Clause): void {
  if (!/\bmap</.test(typeName(type)) && type.kind !== 'interval' && !holdsVariant(type)) return;
  throw new HeadpondError('invalid', `${what} is ${typeName(type)}, which cannot be ordered.`, { span });
}

function requireConsistent(statement: ApplyChanges): void {
  const { from, storedAs, truncateWhen, trackHistory, sequenceBy, deleteWhen, ignoreNullUpdates } = statement;
  if (storedAs?.scdType === 2 && truncateWhen) {
    throw unsupported('APPLY AS TRUNCATE with SCD type 2', { span: truncateWhen.span });
  }
  if (storedAs?.scdType !== 2 && trackHistory) {
    throw new HeadpondError('invalid', 'TRACK HISTORY needs STORED AS SCD TYPE 2.', {
      span: trackHistory.span,
    });
  }
  const forEvents = sequenceBy ?? deleteWhen ?? truncateWhen ?? ignoreNullUpdates;
  if (from.snapshot && forEvents) {
    throw new HeadpondError('invalid', 'This clause is for events, and the source is a snapshot.', {
      hint: 'Snapshots count in the order they are applied, and a key that is missing from one is deleted.',
      span: forEvents.span,
    });
  }
}
