import type { Call, Expression, Identifier } from '../../syntax/tree.ts';
import { plainCall } from '../expression/call.ts';
import { findFunction } from '../functions/table.ts';
import { type Column, located, type Scope } from '../scope.ts';
import { share } from '../share.ts';
import { choose, invalid, membersOf } from '../value.ts';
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
