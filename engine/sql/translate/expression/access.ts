/** Reaching into structs, arrays and maps, and what `*` stands for. */
import { findField, sameName } from '../../../core/schema.ts';
import { arrayOf, INT, isIntegral, typeName } from '../../../core/types.ts';
import { member } from '../../../duck/reshape.ts';
import type { Aliased, Expression, Star } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { canAssign } from '../coercion.ts';
import { findColumn, hasQualifier, located, pin, type Scope, unknownColumn } from '../scope.ts';
import { mapList, share } from '../share.ts';
import { choose, fail, ifPresent, invalid, textValue, typed, type Value } from '../value.ts';

export function fieldOf({ sql, type }: Value, name: string, timeZone: string): Value {
  if (type.kind === 'map') return elementOf({ sql, type }, textValue(name), timeZone);
  const struct = type.kind === 'array' ? type.element : type;
  if (struct.kind !== 'struct')
    throw invalid(`A value of type ${typeName(type)} has no fields, so none named ${name}.`);
  const found = findField(struct.fields, name);
  if (!found)
    throw invalid(
      `There is no field named ${name}.`,
      `The fields are ${struct.fields.map((f) => f.name).join(', ')}.`,
    );
  if (type.kind === 'struct') return typed(member(sql, found.name), found.type);
  return typed(
    mapList(sql, (item) => member(item, found.name)),
    arrayOf(found.type),
  );
}

/** `value[index]`. */
export function elementOf(value: Value, index: Value, timeZone: string): Value {
  const { type } = value;
  if (type.kind === 'map') {
    if (index.type.kind !== 'string' && !canAssign(index.type, type.key)) {
      throw invalid(`The keys of this map are ${typeName(type.key)}, not ${typeName(index.type)}.`);
    }
    return typed(`map_extract_value(${value.sql}, ${cast(index, type.key, { timeZone }).sql})`, type.value);
  }
  if (index.type.kind === 'string' && index.literal != null) return fieldOf(value, index.literal, timeZone);
  if (type.kind !== 'array' || !(isIntegral(index.type) || index.type.kind === 'void')) {
    throw invalid(`A value of type ${typeName(type)} cannot be indexed by ${typeName(index.type)}.`);
  }
  const sql = share([value.sql, cast(index, INT, { timeZone }).sql], (list, at) => {
    const error = fail`The index ${at} is outside an array of ${`len(${list})`} elements. Use get() to get NULL instead.`;
    return choose(
      `${at} >= 0 AND ${at} < len(${list})`,
      `list_extract(${list}, ${at} + 1)`,
      ifPresent([list, at], error),
    );
  });
  return typed(sql, type.element);
}

/** Replaces each star with the columns or fields that it stands for. */
export function expandStars<Item extends Aliased>(items: readonly Item[], scope: Scope): (Item | Aliased)[] {
  return items.flatMap((item): (Item | Aliased)[] => {
    const { expression } = item;
    return expression.kind === 'star'
      ? located(expression.span, () => expandStar(expression, scope))
      : [item];
  });
}

function expandStar({ qualifier, except, span }: Star, scope: Scope): Aliased[] {
  // As in Spark, a side's own copy of a USING column comes first.
  const reaches = qualifier.length > 0 ? ['by-qualifier', undefined] : [undefined];
  const columns = reaches.flatMap((reach) =>
    scope.columns.filter((c) => c.reach === reach && hasQualifier(c, qualifier)),
  );
  if (qualifier.length === 0 && scope.columns.length === 0)
    throw invalid('There are no columns for * to stand for.', 'Add a FROM clause.');
  let members = columns.map((column) => ({
    name: column.name,
    type: column.type,
    column,
    expression: pin(column, span) as Expression,
  }));
  if (qualifier.length > 0 && columns.length === 0) {
    const operand = { kind: 'column', parts: qualifier, span } as const;
    const found = findColumn(scope, operand);
    if (!found) throw invalid(`There is no table or struct named ${qualifier.join('.')} here.`);
    const { type } = found.path.reduce<Value>(
      (value, name) => fieldOf(value, name, scope.context.timeZone),
      found.column,
    );
    if (type.kind !== 'struct')
      throw invalid(`${qualifier.join('.')} is ${typeName(type)}, and only a struct has fields for *.`);
    members = type.fields.map((f) => ({
      ...f,
      column: found.column,
      expression: { kind: 'member', operand, name: f.name, span },
    }));
  }
  const dropped = except.map(({ parts }) => {
    for (let at = parts.length - 1; at >= 0; at--) {
      const target = members.find(
        (m) => sameName(m.name, parts[at] ?? '') && hasQualifier(m.column, parts.slice(0, at)),
      );
      if (target) return { target, path: parts.slice(at + 1) };
    }
    throw unknownColumn(scope, parts);
  });
  return members.flatMap((target) => {
    const paths = dropped.filter((drop) => drop.target === target).map(({ path }) => path);
    return without(target, paths);
  });
}

/** A column or field with the fields at `paths` taken out. An empty path takes out all of it. */
function without(
  { name, type, expression }: Pick<Value, 'type'> & { name: string; expression: Expression },
  paths: readonly (readonly string[])[],
): Aliased[] {
  if (paths.length === 0)
    return [
      { expression, alias: expression.kind === 'member' ? { name, span: expression.span } : undefined },
    ];
  if (paths.some((path) => path.length === 0)) return [];
  const { span } = expression;
  const fields = type.kind === 'struct' ? type.fields : [];
  const unknown = paths.find(([first = '']) => !findField(fields, first));
  if (unknown) throw invalid(`${name} has no field named ${unknown[0]}.`);
  const items = fields.flatMap((f) => {
    const below = paths.filter(([first = '']) => sameName(first, f.name)).map((path) => path.slice(1));
    return without({ ...f, expression: { kind: 'member', operand: expression, name: f.name, span } }, below);
  });
  return [{ expression: { kind: 'row', items, span }, alias: { name, span } }];
}
