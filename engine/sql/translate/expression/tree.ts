/** Questions about an expression that its syntax can answer. */
import type { Expression } from '../../syntax/tree.ts';
import { findColumn, type Scope } from '../scope.ts';

/** Does not look into subqueries. */
export function childrenOf(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case 'member':
    case 'json-path':
    case 'unary':
    case 'is':
    case 'cast':
    case 'in-query':
      return [node.operand];
    case 'subscript':
      return [node.operand, node.index];
    case 'binary':
      return [node.left, node.right];
    case 'logical':
      return node.operands;
    case 'between':
      return [node.operand, node.low, node.high];
    case 'in-list':
      return [node.operand, ...node.values];
    case 'like':
      return [node.operand, ...node.patterns];
    case 'case':
      return [
        node.operand,
        ...node.branches.flatMap(({ when, result }) => [when, result]),
        node.otherwise,
      ].filter((child) => child !== undefined);
    case 'call': {
      const keys = [...(node.withinGroup ?? []), ...(node.over?.orderBy ?? [])].map((key) => key.expression);
      return [
        ...node.args,
        ...node.named.map(({ value }) => value),
        ...keys,
        ...(node.over?.partitionBy ?? []),
        ...(node.filter ? [node.filter] : []),
      ];
    }
    case 'lambda':
      return [node.body];
    case 'row':
      return node.items.map((item) => item.expression);
    default:
      return [];
  }
}

export function contains(node: Expression, test: (node: Expression) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => contains(child, test));
}

/** Equal for two spellings of one expression, such as `t.a + 1` and `A + 1`. */
export function fingerprint(expression: Expression, scope: Scope): string {
  return JSON.stringify(expression, (key, value: unknown) => {
    if (key === 'span') return undefined;
    if (typeof value === 'bigint') return String(value);
    const node = value as Expression | undefined;
    if (node?.kind === 'subquery' || node?.kind === 'exists') return spelling(node);
    if (node?.kind !== 'column') return value;
    const found = findColumn(scope, node);
    return (found ? [found.column.sql, ...found.path] : node.parts).join('.').toLowerCase();
  });
}

/** Equal for two expressions that are written alike. */
export function spelling(expression: Expression): string {
  return JSON.stringify(expression, (key, value: unknown) =>
    key === 'span' ? undefined : typeof value === 'bigint' ? String(value) : value,
  );
}

/** A copy of some syntax, with each expression that `change` answers for replaced. Subqueries are left alone. */
export function rewrite<T>(tree: T, change: (node: Expression) => Expression | undefined): T {
  if (Array.isArray(tree)) return tree.map((item: unknown) => rewrite(item, change)) as T;
  if (typeof tree !== 'object' || tree === null || ('kind' in tree && tree.kind === 'query')) return tree;
  const changed = 'span' in tree && 'kind' in tree ? change(tree as unknown as Expression) : undefined;
  return (changed ??
    Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, rewrite(value, change)]))) as T;
}
