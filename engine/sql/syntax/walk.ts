import { sameName } from '../../core/schema.ts';
import type { Column, Expression, QueryBody, Source, Step } from './tree.ts';

export type Part = Step | QueryBody | Source | Expression;

/** Every statement, query, source and expression in a piece of syntax, outermost first, or only those of `kinds`. */
export function partsOf<Kind extends Part['kind']>(
  tree: unknown,
  ...kinds: Kind[]
): (Part & { kind: Kind })[] {
  if (typeof tree !== 'object' || tree === null) return [];
  const inner = Object.values(tree).flatMap((child) => partsOf(child, ...kinds));
  const isWanted = 'kind' in tree && (kinds.length === 0 || kinds.includes(tree.kind as Kind));
  return isWanted ? [tree as Part & { kind: Kind }, ...inner] : inner;
}

/** The conditions that AND joins. None where there is no condition. */
export function conjunctsOf(condition: Expression | undefined): Expression[] {
  if (!condition) return [];
  return condition.kind === 'logical' && condition.operator === 'and'
    ? condition.operands.flatMap(conjunctsOf)
    : [condition];
}

/** A name without what qualifies it. */
export function lastName({ parts }: { readonly parts: readonly string[] }): string {
  return parts.at(-1) ?? '';
}

export function isColumn(part: Part | undefined, name: string): boolean {
  return part?.kind === 'column' && sameName(lastName(part), name);
}

/** Leaves out a column that a SELECT only passes on under its own name. */
export function columnsUsedIn(tree: unknown): Column[] {
  const items = partsOf(tree, 'select').flatMap((select) => select.items);
  const passedOn = new Set(items.flatMap(({ expression, alias }) => (alias ? [] : [expression])));
  return partsOf(tree, 'column').filter((column) => !passedOn.has(column));
}

/** With `unlessSelected`, a column that is only passed on under its own name does not count. */
export function readsColumn(tree: unknown, name: string, { unlessSelected = false } = {}): boolean {
  return (unlessSelected ? columnsUsedIn(tree) : partsOf(tree, 'column')).some((column) =>
    isColumn(column, name),
  );
}
