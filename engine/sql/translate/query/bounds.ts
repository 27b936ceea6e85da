import { isFloating, isNested, isNumeric, sameType } from '../../../core/types.ts';
import type { Bound } from '../../../table/format.ts';
import type { Expression } from '../../syntax/tree.ts';
import { conjunctsOf } from '../../syntax/walk.ts';
import { cast } from '../cast/cast.ts';
import { comparisonType } from '../expression/comparison.ts';
import { isConstant } from '../expression/constant.ts';
import { translate } from '../expression/expression.ts';
import { findColumn, type Scope } from '../scope.ts';

type Operator = Bound['operator'];

const SIDES: Record<string, [asWritten: Operator, mirrored: Operator]> = {
  '=': ['in', 'in'],
  '<': ['<', '>'],
  '<=': ['<=', '>='],
  '>': ['>', '<'],
  '>=': ['>=', '<='],
};

/**
 * Tells stored columns what a filter demands of them, so that their tables can skip files. No bound lets a
 * null through, so this holds on either side of an outer join too.
 */
export function narrowScans(condition: Expression, scope: Scope): void {
  const narrow = (subject: Expression, operator: Operator, nodes: readonly Expression[]) => {
    const found = subject.kind === 'column' ? findColumn(scope, subject) : undefined;
    if (!found?.column.narrow || found.path.length > 0 || !nodes.every((node) => isConstant(node, scope)))
      return;
    // Padding makes a CHAR column equal to text that its statistics would rule out.
    if (found.column.width !== undefined) return;
    const values = nodes.map((node) => translate(node, scope));
    const type = comparisonType([found.column.type, ...values.map((value) => value.type)]);
    const keepsOrder =
      sameType(type, found.column.type) || (isNumeric(found.column.type) && !isFloating(type));
    if (!keepsOrder || isNested(type) || values.length === 0) return;
    found.column.narrow({ operator, values: values.map((value) => cast(value, type, scope.context).sql) });
  };
  for (const node of conjunctsOf(condition)) {
    const operators = node.kind === 'binary' && SIDES[node.operator];
    if (node.kind === 'binary' && operators) {
      narrow(node.left, operators[0], [node.right]);
      narrow(node.right, operators[1], [node.left]);
    } else if (node.kind === 'in-list' && !node.negated) {
      narrow(node.operand, 'in', node.values);
    } else if (node.kind === 'between' && !node.negated) {
      narrow(node.operand, '>=', [node.low]);
      narrow(node.operand, '<=', [node.high]);
    }
  }
}
