import type { Call, Expression, Grouping, Identifier, Select } from '../../syntax/tree.ts';
import { plainCall } from '../expression/call.ts';
import { rewrite, spelling } from '../expression/tree.ts';
import { findFunction } from '../functions/table.ts';
import { type Column, located, type Scope } from '../scope.ts';
import { share } from '../share.ts';
import { choose, invalid, invalidAt, membersOf } from '../value.ts';
import { renamed } from './query.ts';
import type { Steps } from './rows.ts';

export function isGenerator(node: Expression): node is Call {
  return node.kind === 'call' && findFunction(node.name)[0]?.kind === 'generator';
}

/** Adds a step that turns each row into the generator's rows, and gives the new columns. */
export function generate(
  node: Call,
  names: readonly Identifier[],
  isOuter: boolean,
  scope: Scope,
  steps: Steps,
): readonly Column[] {
  return located(node.span, () => {
    if (!findFunction(node.name).some(({ kind }) => kind === 'generator'))
      throw invalid(`${node.name} is not a generator such as explode.`);
    const { sql, type } = plainCall(node, scope);
    const keepsRow = isOuter || node.name.endsWith('_outer');
    const rows = keepsRow ? share([sql], (list) => choose(`len(${list}) > 0`, list, '[NULL]')) : sql;
    const row = { sql: steps.add(`unnest(${rows})`), type: type.kind === 'array' ? type.element : type };
    const columns = membersOf(row).map(([name, value]) => ({ ...value, name, qualifier: [] }));
    return renamed(columns, { name: node.name, span: node.span }, names);
  });
}

/** `GROUP BY window(…)` groups by a column named window, which a generator adds to the rows. */
export function withTimeWindow(select: Select): Select {
  const { from: source, groupBy = 'all', items, having } = select;
  const isWindow = (node: Expression | Grouping): node is Call =>
    node.kind === 'call' && node.name === 'window';
  const generator = groupBy === 'all' ? undefined : groupBy.find(isWindow);
  if (!source || !generator) return select;
  const clauses = rewrite({ groupBy, items, having }, (node) => {
    if (!isWindow(node)) return undefined;
    if (spelling(node) !== spelling(generator))
      throw invalidAt(node.span, 'A SELECT can have only one time window.');
    return { kind: 'column', parts: ['window'], span: node.span };
  });
  return {
    ...select,
    ...clauses,
    from: { kind: 'lateral-view', source, generator, outer: false, columns: [], span: generator.span },
  };
}
