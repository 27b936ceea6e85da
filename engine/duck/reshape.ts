import { required } from '../core/errors.ts';
import type { DataType } from '../core/types.ts';
import { ident, text } from './quote.ts';

/** SQL for a changed leaf value, or the same SQL to leave it alone. */
export type LeafChange = (sql: string, type: DataType) => string;

/**
 * Rebuilds a value of type `from` with the field names of `to`, which has the same shape, and with `leaf`
 * applied at every depth. A cast cannot do this, because DuckDB matches a struct's fields by name. Surplus
 * fields at the end of a struct are dropped.
 */
export function reshape(
  sql: string,
  from: DataType,
  to: DataType,
  leaf: LeafChange = (same) => same,
): string {
  const visit = (value: string, source: DataType, target: DataType, depth: number): string => {
    const item = `_hp_item${depth}`;
    const inner = (part: string, a: DataType, b: DataType) => visit(part, a, b, depth + 1);
    if (source.kind === 'array' && target.kind === 'array') {
      const element = inner(item, source.element, target.element);
      return element === item ? value : `list_transform(${value}, lambda ${item}: ${element})`;
    }
    if (source.kind === 'map' && target.kind === 'map') {
      const [oldKey, oldValue] = [member(item, 'key'), member(item, 'value')];
      const [newKey, newValue] = [
        inner(oldKey, source.key, target.key),
        inner(oldValue, source.value, target.value),
      ];
      if (newKey === oldKey && newValue === oldValue) return value;
      const entry = `{'key': ${newKey}, 'value': ${newValue}}`;
      return `map_from_entries(list_transform(map_entries(${value}), lambda ${item}: ${entry}))`;
    }
    if (source.kind === 'struct' && target.kind === 'struct') {
      const members = target.fields.map((renamed, i) => {
        const { name, type } = required(source.fields[i], 'types of the same shape');
        const rebuilt = inner(member(value, name), type, renamed.type);
        const changed = renamed.name !== name || rebuilt !== member(value, name);
        return { changed, sql: `${ident(renamed.name)} := ${rebuilt}` };
      });
      if (members.length === source.fields.length && !members.some(({ changed }) => changed)) return value;
      return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${members.map((m) => m.sql).join(', ')}) END`;
    }
    return leaf(value, target);
  };
  return visit(sql, from, to, 0);
}

export function member(struct: string, name: string): string {
  return `struct_extract(${struct}, ${text(name)})`;
}
