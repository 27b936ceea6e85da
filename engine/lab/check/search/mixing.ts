import { sameName } from '../../../core/schema.ts';
import type { Column, Expression, Select } from '../../../sql/syntax/tree.ts';
import { conjunctsOf, lastName, type Part, partsOf } from '../../../sql/syntax/walk.ts';
import { hasAggregate } from '../../../sql/translate/expression/aggregate.ts';
import { Lineage } from './lineage.ts';
import type { Meaning } from './meaning.ts';
import { lookups, type Subject } from './subject.ts';

/**
 * Whether one key's events might affect another key's row, as they do under a watermark. It says no only when every
 * window, group, join and subquery goes by the whole key. Only then may all deliveries share the same few commits.
 */
export function mayMixKeys(subject: Subject, { key }: Meaning): boolean {
  const lineage = new Lineage(subject);
  const outside: Part[] = lookups(subject);
  const readsOnlyLookups = (tree: unknown) =>
    partsOf(tree, 'table', 'function').every((part) => outside.includes(part));

  const coversKey = (expressions: readonly Expression[]) => {
    const columns = expressions.flatMap(wholeColumns);
    return key.every(({ column, leaves }) =>
      columns.some(
        (found) =>
          sameName(lastName(found), column) ||
          lineage.origins(found).some(({ index }) => leaves.some((leaf) => leaf.index === index)),
      ),
    );
  };
  const equatesKey = (condition: Expression | undefined) =>
    coversKey(
      conjunctsOf(condition).flatMap((part) =>
        part.kind === 'binary' && ['=', '<=>'].includes(part.operator) ? [part.left, part.right] : [],
      ),
    );

  return partsOf(subject.body).some((part) => {
    switch (part.kind) {
      case 'if':
      case 'truncate':
      case 'pivot':
        return true;
      case 'insert':
        return part.overwrite || part.replaceWhere !== undefined;
      case 'merge':
        return !equatesKey(part.on) || part.clauses.some(({ when }) => when === 'not-matched-by-source');
      case 'query':
        return part.limit !== undefined && !readsOnlyLookups(part);
      case 'select': {
        if (readsOnlyLookups(part.from)) return false;
        const windows = [
          ...part.windows.map(({ spec }) => spec),
          ...partsOf([part.items, part.qualify], 'call').flatMap(({ over }) => over ?? []),
        ];
        if (windows.some(({ base, partitionBy }) => !base && !coversKey(partitionBy))) return true;
        const isGrouped =
          part.groupBy || part.having || part.items.some(({ expression }) => hasAggregate(expression));
        return !!isGrouped && !coversKey(groupsOf(part)) && !equatesKey(part.where);
      }
      case 'join': {
        if (readsOnlyLookups(part.left) || readsOnlyLookups(part.right)) return false;
        const using = part.using?.map(({ name, span }) => ({ kind: 'column' as const, parts: [name], span }));
        return using ? !coversKey(using) : !equatesKey(part.on);
      }
      case 'in-query':
        return !readsOnlyLookups(part.query) && !coversKey([part.operand]);
      case 'subquery':
      case 'exists':
        return (
          !readsOnlyLookups(part.query) &&
          !(part.query.body.kind === 'select' && equatesKey(part.query.body.where))
        );
      default:
        return false;
    }
  });
}

/** The columns that an expression tells apart in full. `id % 10` or a cast could join two keys. */
function wholeColumns(expression: Expression): Column[] {
  if (expression.kind === 'row') return expression.items.flatMap((item) => wholeColumns(item.expression));
  if (expression.kind === 'call' && /^(coalesce|nvl|ifnull)$/.test(expression.name))
    return expression.args.flatMap(wholeColumns);
  return expression.kind === 'column' ? [expression] : [];
}

function groupsOf({ groupBy = [], items }: Select): Expression[] {
  if (groupBy === 'all') return items.map(({ expression }) => expression);
  return groupBy.flatMap((group) => {
    if ('sets' in group) return [];
    return group.kind === 'literal' ? (items[Number(group.text) - 1]?.expression ?? []) : group;
  });
}
