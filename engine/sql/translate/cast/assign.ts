import { required, type Span } from '../../../core/errors.ts';
import { findField, sameName } from '../../../core/schema.ts';
import { arrayOf, type DataType, type Field, mapOf, typeName } from '../../../core/types.ts';
import { canAssign } from '../coercion.ts';
import { located } from '../scope.ts';
import { mapEntries, mapList, shareValues } from '../share.ts';
import { ifPresent, invalid, membersOf, structValue, type Value } from '../value.ts';
import { cast } from './cast.ts';

export interface AssignOptions {
  readonly timeZone: string;
  /** Matches the fields of structs by name, not by position. */
  readonly byName?: boolean;
  readonly span?: Span;
}

/** ANSI store assignment: a value as its column stores it. NOT NULL is left to the writer. */
export function assign(value: Value, column: Field, { timeZone, byName, span }: AssignOptions): Value {
  return located(span, () => {
    const source = byName ? reorder(value, column.type, column.name) : value;
    if (canAssign(source.type, column.type))
      return cast(source, column.type, { timeZone, column: column.name });
    const [from, to] = [typeName(value.type), typeName(column.type)];
    throw invalid(
      `The column ${column.name} is ${to}, and cannot safely take a value of type ${from}.`,
      `If that is what you mean, write CAST(… AS ${to}).`,
    );
  });
}

/** Puts the fields of every struct in the order that `to` has them. */
function reorder(value: Value, to: DataType, path: string): Value {
  const from = value.type;
  if (typeName(from) === typeName(to)) return value;
  const part = (type: DataType, target: DataType) => (sql: string) => reorder({ sql, type }, target, path);
  return shareValues([value], (whole) => {
    if (from.kind === 'array' && to.kind === 'array') {
      const element = part(from.element, to.element);
      return { sql: mapList(whole.sql, (item) => element(item).sql), type: arrayOf(element('item').type) };
    }
    if (from.kind === 'map' && to.kind === 'map') {
      const [key, item] = [part(from.key, to.key), part(from.value, to.value)];
      const sql = mapEntries(
        whole.sql,
        (own) => key(own).sql,
        (own) => item(own).sql,
      );
      return { sql, type: mapOf(key('entry').type, item('entry').type) };
    }
    if (from.kind !== 'struct' || to.kind !== 'struct') return whole;
    const extra = from.fields.find(({ name }) => !findField(to.fields, name));
    if (extra) throw invalid(`The column ${path} has no field named ${extra.name}.`);
    const missing = to.fields.find(({ name }) => !findField(from.fields, name));
    if (missing) throw invalid(`The value for ${path} lacks the field ${missing.name}.`);
    const members = membersOf(whole);
    const rebuilt = structValue(
      to.fields.map(({ name, type }) => {
        const [, member] = required(
          members.find(([given]) => sameName(given, name)),
          'a field',
        );
        return [name, reorder(member, type, `${path}.${name}`)];
      }),
    );
    return { sql: ifPresent([whole.sql], rebuilt.sql), type: rebuilt.type };
  });
}
