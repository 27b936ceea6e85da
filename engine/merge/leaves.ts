import { required } from '../core/errors.ts';
import { sameName } from '../core/schema.ts';
import type { DataType, Schema } from '../core/types.ts';
import { ident } from '../duck/quote.ts';
import { member } from '../duck/reshape.ts';

/**
 * The smallest part of a row that an event can leave unchanged: a column, or a field of a struct. A struct is a
 * leaf too, which says only whether the struct is null. A *mask* is a set of leaves, as a BIT with a bit for each.
 */
export interface Leaf {
  /** Its bit in a mask. */
  readonly index: number;
  readonly path: readonly string[];
  readonly type: DataType;
}

/** Each column in turn, a struct before its fields. */
export function leavesOf(columns: Schema): Leaf[] {
  const within = (fields: Schema, parent: readonly string[]): Omit<Leaf, 'index'>[] =>
    fields.flatMap(({ name, type }) => {
      const path = [...parent, name];
      return [{ path, type }, ...(type.kind === 'struct' ? within(type.fields, path) : [])];
    });
  return within(columns, []).map((leaf, index) => ({ ...leaf, index }));
}

/** Its dotted path, for people. */
export function leafName({ path }: Leaf): string {
  return path.map((name) => (/^\w+$/.test(name) ? name : `\`${name}\``)).join('.');
}

/** Whether it is one of these columns, or inside one. */
export function isWithin({ path: [column = ''] }: Leaf, columns: readonly string[]): boolean {
  return columns.some((name) => sameName(name, column));
}

export function valueIn(row: string, { path, type }: Leaf): string {
  const value = path.reduce(member, row);
  return type.kind === 'struct' ? `nullif(${value} IS NOT NULL, false)` : value;
}

/** Puts a row together from SQL for each leaf's value. */
export function assemble(leaves: readonly Leaf[], valueOf: (leaf: Leaf) => string): string {
  let next = 0;
  const pack = (depth: number): string => {
    const members: string[] = [];
    while (leaves[next]?.path.length === depth) {
      const leaf = required(leaves[next++], 'a leaf');
      const value =
        leaf.type.kind === 'struct'
          ? `CASE WHEN ${valueOf(leaf)} THEN ${pack(depth + 1)} END`
          : valueOf(leaf);
      members.push(`${ident(leaf.path.at(-1) ?? '')} := ${value}`);
    }
    return `struct_pack(${members.join(', ')})`;
  };
  return pack(1);
}

/** The mask of the leaves that pass a test, which may answer at once or with a SQL condition. */
export function maskOf(leaves: readonly Leaf[], test: (leaf: Leaf) => string | boolean): string {
  const tests = leaves.map(test);
  if (tests.every((answer) => typeof answer === 'boolean')) return `'${tests.map(Number).join('')}'::BIT`;
  const bits = tests.map((answer) =>
    typeof answer === 'boolean' ? `'${Number(answer)}'` : `CASE WHEN ${answer} THEN '1' ELSE '0' END`,
  );
  return `concat(${bits.join(', ')})::BIT`;
}

export const allOf = (leaves: readonly Leaf[]) => maskOf(leaves, () => true);
export const noneOf = (leaves: readonly Leaf[]) => maskOf(leaves, () => false);

export function maskOfColumns(leaves: readonly Leaf[], columns: readonly string[]): string {
  return maskOf(leaves, (leaf) => isWithin(leaf, columns));
}

export function notNullIn(leaves: readonly Leaf[], row: string): string {
  return maskOf(leaves, (leaf) => `${valueIn(row, leaf)} IS NOT NULL`);
}

export function differing(leaves: readonly Leaf[], a: string, b: string): string {
  return maskOf(leaves, (leaf) => `${valueIn(a, leaf)} IS DISTINCT FROM ${valueIn(b, leaf)}`);
}

/** A null mask is an empty one. */
export const orNone = (leaves: readonly Leaf[], mask: string) => `coalesce(${mask}, ${noneOf(leaves)})`;
export const has = (mask: string, { index }: Pick<Leaf, 'index'>) => `get_bit(${mask}, ${index}) = 1`;
export const hasAny = (mask: string) => `coalesce(bit_count(${mask}) > 0, false)`;
