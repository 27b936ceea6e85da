import { HeadpondError, required, type Span } from '../../../core/errors.ts';
import { findField, requireField, sameName } from '../../../core/schema.ts';
import type { Field, Schema } from '../../../core/types.ts';
import { ident } from '../../../duck/quote.ts';
import { member } from '../../../duck/reshape.ts';
import { typedNull } from '../../../duck/types.ts';
import { fittingOf } from '../../fitting.ts';
import type { Assignment } from '../../syntax/tree.ts';
import { type InScope, translateExpressions, type Typed } from '../../translate/index.ts';
import { defaultSql, explicit, isDefault, requireUpdatable } from './supplied.ts';
import { stored, type Target } from './target.ts';

/** A value for a column, or for a field inside one. */
export interface Assigned {
  readonly path: readonly string[];
  readonly value: Typed;
  readonly span: Span;
  /** Whether the statement leaves the value to the table. */
  readonly isDefault?: boolean;
}

export async function translateAssignments(
  target: Target,
  own: InScope,
  scope: readonly InScope[],
  assignments: readonly Assignment[],
): Promise<Assigned[]> {
  const all = assignments.map(({ column: { parts, span }, value }) => {
    const path = withoutQualifier(parts, own);
    const whole = path.length === 1 ? findField(target.snapshot.schema, path.join()) : undefined;
    return { path, span, value, defaulted: isDefault(value, scope) ? whole : undefined };
  });
  const given = all.flatMap(({ value, defaulted }) => (defaulted ? [] : [value]));
  const values = await translateExpressions(given, scope, target.environment);
  const assigned: Assigned[] = [];
  for (const { path, span, defaulted } of all) {
    assigned.push(
      defaulted
        ? await assignedDefault(target, defaulted, span)
        : { path, span, value: required(values.shift(), 'a value') },
    );
  }
  return assigned;
}

export async function assignedDefault({ environment }: Target, column: Field, span: Span): Promise<Assigned> {
  const value = { sql: await defaultSql(environment, column), type: column.type };
  return { path: [column.name], value, span, isDefault: true };
}

export function withoutQualifier(parts: readonly string[], { qualifier = [] }: InScope): readonly string[] {
  for (let length = Math.min(qualifier.length, parts.length - 1); length > 0; length--) {
    if (qualifier.slice(-length).every((name, i) => sameName(name, parts[i] ?? '')))
      return parts.slice(length);
  }
  return parts;
}

/** SQL for each of `schema`'s columns. Those that get no value keep `previous`, or else are null. */
export function rowAfter(
  target: Target,
  schema: Schema,
  assigned: readonly Assigned[],
  previous: (column: Field) => Typed | undefined,
): string[] {
  for (const { path, span } of assigned) requireField(schema, path[0] ?? '', span);
  return schema.map((column) => {
    const own = assigned.filter(({ path }) => sameName(path[0] ?? '', column.name));
    const old = previous(column);
    const [first, second] = own;
    if (!first) return old ? widened(target, old, column) : typedNull(column.type);
    if (own.some(({ path }) => path.length === 1)) {
      if (second)
        throw new HeadpondError('invalid', `${column.name} is assigned more than once.`, {
          span: second.span,
        });
      if (old) requireUpdatable(column, first.span);
      const sql = stored(target, first.value, column, {
        byName: matchesByName(first.value, column),
        span: first.span,
      });
      return first.isDefault ? sql : explicit(sql, column, first.span);
    }
    if (column.type.kind !== 'struct')
      throw new HeadpondError('invalid', `${column.name} is not a struct, so it has no fields.`, {
        span: first.span,
      });
    const { fields } = column.type;
    const inner = own.map((each) => ({ ...each, path: each.path.slice(1) }));
    const values = rowAfter(target, fields, inner, ({ name }) => old && memberOf(old, name));
    return `struct_pack(${fields.map(({ name }, i) => `${ident(name)} := ${values[i]}`).join(', ')})`;
  });
}

/** The column's type may have evolved in this statement. */
function widened({ context }: Target, { sql, type }: Typed, column: Field): string {
  return fittingOf(context.job).convert(sql, type, column);
}

export function memberOf({ sql, type }: Typed, name: string): Typed | undefined {
  const found = type.kind === 'struct' ? findField(type.fields, name) : undefined;
  return found && { sql: member(sql, found.name), type: found.type };
}

/** Structs match by name, unless none of the value's names is the column's, as with `struct(1, 2)`. */
function matchesByName({ type }: Typed, column: Field): boolean {
  if (type.kind !== 'struct' || column.type.kind !== 'struct') return true;
  const { fields } = column.type;
  return type.fields.some(({ name }) => findField(fields, name));
}
