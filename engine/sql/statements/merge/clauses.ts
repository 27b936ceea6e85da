import { HeadpondError } from '../../../core/errors.ts';
import { textMetadata } from '../../../core/fields.ts';
import { findField } from '../../../core/schema.ts';
import { defaultOf, identityRule } from '../../../core/supplied-values.ts';
import type { Field, Schema } from '../../../core/types.ts';
import { ident } from '../../../duck/quote.ts';
import { ADDRESS } from '../../../table/change-set.ts';
import { evolve, orAllowNewColumns, sqlEvolves } from '../../evolve.ts';
import { GENERATED } from '../../metadata.ts';
import type { MergeClause } from '../../syntax/tree.ts';
import { type InScope, translateCondition } from '../../translate/index.ts';
import {
  type Assigned,
  assignedDefault,
  rowAfter,
  translateAssignments,
  withoutQualifier,
} from '../write/assignments.ts';
import { identifies } from '../write/delete.ts';
import { ARRIVAL, type Merging } from './matching.ts';

const APPLIES = {
  matched: `t.${ADDRESS} IS NOT NULL AND s.${ARRIVAL} IS NOT NULL`,
  'not-matched': `t.${ADDRESS} IS NULL`,
  'not-matched-by-source': `s.${ARRIVAL} IS NULL`,
};

function evolves({ statement, context, snapshot }: Merging): boolean {
  return statement.evolveSchema || sqlEvolves(context.job, snapshot);
}

/** With schema evolution, the table takes in the source's columns that a clause assigns. */
export function schemaAfter(merging: Merging): Schema {
  const { statement, context, snapshot, source, own } = merging;
  if (!evolves(merging)) return snapshot.schema;
  const assigns = ({ assignments }: MergeClause, column: Field) =>
    assignments === '*' ||
    assignments.some(({ column: { parts } }) => findField([column], withoutQualifier(parts, own)[0] ?? ''));
  const incoming = source.schema.filter((column) =>
    statement.clauses.some((clause) => assigns(clause, column)),
  );
  return evolve(context.job, snapshot, incoming, { addColumns: true, widenTypes: true });
}

function scopeOf({ own, source }: Merging, { when }: MergeClause): InScope[] {
  return { matched: [own, source], 'not-matched': [source], 'not-matched-by-source': [own] }[when];
}

/** SQL that is true for the joined rows that a clause would take, and never null. */
export async function conditionOf(merging: Merging, clause: MergeClause): Promise<string> {
  const { when, condition } = clause;
  if (!condition) return `(${APPLIES[when]})`;
  const holds = await translateCondition(condition, scopeOf(merging, clause), merging.environment);
  // CASE keeps a condition that can fail away from rows of the other kinds.
  return `CASE WHEN ${APPLIES[when]} THEN coalesce(${holds}, false) ELSE false END`;
}

/** SQL for each column of the row that a clause leaves. */
export async function valuesOf(merging: Merging, clause: MergeClause, schema: Schema): Promise<string[]> {
  const { snapshot, own } = merging;
  const assigned =
    clause.assignments === '*'
      ? everyColumn(merging, clause, schema)
      : await translateAssignments(merging, own, scopeOf(merging, clause), clause.assignments);
  const { merge } = merging.table.format.dialect;
  if (merge && clause.action === 'delete') assigned.push(...(await merge.deleteValues(merging, clause)));
  if (clause.action === 'insert') {
    const isGiven = (column: Field) => assigned.some(({ path }) => findField([column], path[0] ?? ''));
    for (const column of schema)
      if (defaultOf(column) && !isGiven(column))
        assigned.push(await assignedDefault(merging, column, clause.span));
  }
  const previous = ({ name }: Field) => {
    const isKept =
      clause.action === 'update' ||
      (clause.action === 'delete' && identifies(snapshot, name, snapshot.ordering));
    const old = isKept ? findField(snapshot.schema, name) : undefined;
    return old && { sql: `t.${ident(old.name)}`, type: old.type };
  };
  return rowAfter(merging, schema, assigned, previous);
}

function everyColumn(merging: Merging, { span }: MergeClause, schema: Schema): Assigned[] {
  return schema.flatMap((column) => {
    const { name } = column;
    const found = findField(merging.source.schema, name);
    if (found) return [{ path: [name], value: { sql: `s.${ident(found.name)}`, type: found.type }, span }];
    if (evolves(merging) || textMetadata(column, GENERATED) || identityRule(column)) return [];
    throw new HeadpondError('invalid', `* needs every column of the table, and the source has no ${name}.`, {
      hint: `Add it to the source, or list the columns to assign${orAllowNewColumns(merging.snapshot)}.`,
      span,
    });
  });
}
