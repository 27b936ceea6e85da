import { sameName } from '../../../core/schema.ts';
import type { Expression, SortKey } from '../../syntax/tree.ts';
import { isConstant } from '../expression/constant.ts';
import { translate } from '../expression/expression.ts';
import { sortKey } from '../expression/window.ts';
import { type Column, findColumn, located, type Scope, valueOf } from '../scope.ts';
import { invalidAt } from '../value.ts';

/** The item of the SELECT list that a number in ORDER BY or GROUP BY stands for. */
export function byPosition<Item>(node: Expression, items: readonly Item[]): Item | undefined {
  if (node.kind !== 'literal' || node.type.kind !== 'integer') return undefined;
  const item = items[Number(node.text) - 1];
  if (item) return item;
  throw invalidAt(
    node.span,
    `There is no column at position ${node.text}.`,
    `The positions are 1 to ${items.length}.`,
  );
}

/** Empty, or ORDER BY after a space. */
export function orderClause(keys: readonly SortKey[], outputs: readonly Column[], scope: Scope): string {
  const parts = keys.flatMap((key) => {
    const { expression: node } = key;
    return located(node.span, () => {
      const isAll =
        keys.length === 1 &&
        node.kind === 'column' &&
        sameName(node.parts.join('.'), 'all') &&
        !findColumn(scope, node);
      const picked = isAll ? outputs : [byPosition(node, outputs)].filter((column) => column !== undefined);
      if (picked.length > 0) return picked.map((column) => sortKey(valueOf(column), key));
      const value = translate(node, scope);
      return isConstant(node, scope) ? [] : [sortKey(value, key)];
    });
  });
  return parts.length > 0 ? ` ORDER BY ${parts.join(', ')}` : '';
}
