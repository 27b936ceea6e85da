import { sameName } from '../../core/schema.ts';
import type { BatchJob, FunctionSource, Statement, Step, TableSource, WriteStatement } from './tree.ts';
import { partsOf } from './walk.ts';

export type NamedSource = TableSource | FunctionSource;

/** Table functions that make rows from their arguments, and so are never a job's batch. */
const GENERATORS = /^(range|stack|inline|(pos)?explode|json_tuple)(_outer)?$/;

/** A job's statements as written, with those of every inner block and branch. */
export function statementsOf(step: Step): Statement[] {
  if (step.kind === 'block') return step.statements.flatMap(statementsOf);
  if (step.kind === 'if') return step.branches.flatMap(({ statements }) => statements.flatMap(statementsOf));
  return [step];
}

export function isWrite(statement: Statement): statement is WriteStatement {
  return ['insert', 'merge', 'update', 'delete', 'truncate'].includes(statement.kind);
}

export function writesOf(job: BatchJob): WriteStatement[] {
  return statementsOf(job).filter(isWrite);
}

/** What a job reads from outside itself, once for each mention: not its own views or common tables. */
export function sourcesOf(job: Statement): NamedSource[] {
  const [views, queries] = [partsOf(job, 'create-view'), partsOf(job, 'query')];
  const isOwn = ({ name: { parts: names }, span }: TableSource) => {
    const isCalled = (name: string | undefined) => names.length === 1 && sameName(names.join(), name ?? '');
    const follows = ({ end }: { end: number }) => end <= span.start;
    return (
      views.some((view) => isCalled(view.name.parts.join('.')) && follows(view.span)) ||
      queries.some(
        (query) =>
          span.end <= query.span.end &&
          query.with.some(
            (common) => isCalled(common.name.name) && (query.recursive || follows(common.query.span)),
          ),
      )
    );
  };
  return partsOf(job, 'table', 'function').filter((part) =>
    part.kind === 'table' ? !isOwn(part) : !GENERATORS.test(part.name),
  );
}
