import { setImmediate as nextTurn } from 'node:timers/promises';
import { field, typeName } from '../../../core/types.ts';
import type { Values } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { commonType } from '../coercion.ts';
import { translate } from '../expression/expression.ts';
import { ownName } from '../expression/names.ts';
import type { Rows, Scope } from '../scope.ts';
import { invalid, invalidAt, type Value, zip } from '../value.ts';

const ROWS_PER_TURN = 500;

/** A long list of literals needs nothing from the pass, so it is translated once, and lets other work in between. */
export function valuesRows(node: Values, scope: Scope): Rows {
  const steps = translateRows(node, scope);
  const { rows } = node;
  if (rows.length > ROWS_PER_TURN && rows.every((row) => row.every(({ kind }) => kind === 'literal'))) {
    return scope.context.waitFor(node, async () => {
      for (let step = steps.next(); ; step = steps.next()) {
        if (step.done) return step.value;
        await nextTurn();
      }
    });
  }
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

function* translateRows({ rows }: Values, scope: Scope): Generator<void, Rows> {
  const [first = []] = rows;
  const cells: Value[][] = [];
  for (const row of rows) {
    if (row.length !== first.length) {
      throw invalidAt(row[0]?.span, `This row has ${row.length} values, and the first has ${first.length}.`);
    }
    if (cells.push(row.map((cell) => translate(cell, scope))) % ROWS_PER_TURN === 0) yield;
  }
  const schema = first.map((cell, i) => {
    const types = [...new Set(cells.flatMap((row) => row[i]?.type ?? []))];
    const name = (cell.kind === 'member' && ownName(cell)) || `col${i + 1}`;
    const type = commonType(types, `The values of column ${i + 1}`);
    // Unlike UNION, VALUES does not read text as another type.
    const other = types.find(({ kind }) => kind !== 'string' && kind !== 'void');
    if (other && types.some(({ kind }) => kind === 'string')) {
      throw invalid(
        `The values of column ${i + 1} have no common type: string and ${typeName(other)}.`,
        'Cast one to the type of the other.',
      );
    }
    return field(name, type);
  });
  const tuples: string[] = [];
  for (const row of cells) {
    const values = zip(row, schema).map(([value, { type }]) => cast(value, type, scope.context).sql);
    if (tuples.push(`(${values.join(', ')})`) % ROWS_PER_TURN === 0) yield;
  }
  return { sql: `SELECT * FROM (VALUES ${tuples.join(', ')})`, schema };
}
