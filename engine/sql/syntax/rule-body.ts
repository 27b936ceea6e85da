import { writesOf } from './jobs.ts';
import type { ApplyChanges, QualifiedName, RuleBody, Statement } from './tree.ts';

/** Undefined for a job. */
export function asApplyChanges(body: RuleBody): ApplyChanges | undefined {
  return body.kind === 'apply-changes' ? body : undefined;
}

/** The table that a rule fills, or those that a job writes, once for each write. */
export function writtenNames(body: RuleBody): QualifiedName[] {
  return body.kind === 'apply-changes' ? [body.target] : writesOf(body).map(({ table }) => table);
}

/** The first of them. Undefined for a block that writes none. */
export function targetNameOf(body: RuleBody): QualifiedName | undefined {
  return writtenNames(body)[0];
}

/** The table or lasting view that a statement creates, or that the rule which it saves would. */
export function nameCreatedBy(statement: Statement): QualifiedName | undefined {
  if (statement.kind === 'create-rule' || statement.kind === 'create-pipeline')
    return nameCreatedBy(statement.body);
  if (statement.kind === 'apply-changes') return statement.using && statement.target;
  const creates =
    statement.kind === 'create-table' || (statement.kind === 'create-view' && !statement.temporary);
  return creates ? statement.name : undefined;
}
