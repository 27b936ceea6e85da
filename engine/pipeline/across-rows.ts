import { type Span, unsupported } from '../core/errors.ts';
import { sameName } from '../core/schema.ts';
import type { ApplyChanges, CommonTable, CreatePipeline, Select } from '../sql/syntax/tree.ts';
import { isColumn, lastName, type Part, partsOf } from '../sql/syntax/walk.ts';
import { hasAggregate } from '../sql/translate/expression/aggregate.ts';
import type { Source } from './sources/source.ts';

/** A clause whose result for one row of the stream depends on others, so that one batch is too little for it. */
export interface AcrossRows {
  readonly clause: string;
  readonly span: Span;
}

/** A MERGE or a block has none, since it is written for one batch at a time. */
export function clauseAcrossRows({ body }: CreatePipeline): AcrossRows | undefined {
  if (body.kind === 'merge' || body.kind === 'block') return undefined;
  const common = partsOf(body, 'query').flatMap((query) => query.with);
  const rule = body.kind === 'insert' ? undefined : body;
  for (const part of partsOf(body)) {
    const clause = clauseOf(part, (node) => readsStream(node, common), rule);
    if (clause) return { clause, span: part.span };
  }
  return undefined;
}

/** Only a rule over a table can run such a query again on all the rows. */
export function requireWholeResults(statement: CreatePipeline, { givesSnapshots, canRescan }: Source): void {
  if (givesSnapshots) return;
  const found = clauseAcrossRows(statement);
  if (!found || (canRescan && statement.body.kind !== 'insert')) return;
  const { clause, span } = found;
  const rule = 'a pipeline with APPLY CHANGES, which runs its query on the whole table whenever that changes';
  throw unsupported(`${clause} over a STREAM${canRescan ? ' in an INSERT' : ' of files or messages'}`, {
    hint: `It would see one batch at a time. ${canRescan ? `Use ${rule}.` : `Stream the rows into a table, and stream that table in ${rule}.`}`,
    span,
  });
}

function clauseOf(part: Part, streams: (node: unknown) => boolean, rule?: ApplyChanges): string | undefined {
  switch (part.kind) {
    case 'query':
      return (part.limit ?? part.offset) && streams(part) ? 'LIMIT or OFFSET' : undefined;
    case 'select': {
      if (streams([part.items, part.where, part.having, part.qualify])) return 'A subquery';
      if (!streams(part.from)) return undefined;
      if (part.groupBy || part.having || part.items.some(({ expression }) => hasAggregate(expression)))
        return 'An aggregate';
      const windows = partsOf([part.items, part.qualify], 'call').filter(({ over }) => over);
      if (!windows.every((call) => rule && picksRulesWinner(call, part, rule))) return 'A window function';
      // A rule ignores a repeat, in whichever batch.
      return part.distinct && !rule ? 'DISTINCT' : undefined;
    }
    case 'join': {
      if (streams(part.on) || (streams(part.left) && streams(part.right))) return 'A join with itself';
      const keepsLeft = ['left', 'full', 'anti', 'semi'].includes(part.type) && streams(part.right);
      const keepsRight = ['right', 'full'].includes(part.type) && streams(part.left);
      return keepsLeft || keepsRight ? 'A join that keeps the rows of its other side' : undefined;
    }
    case 'set-operation': {
      const isRowByRow =
        part.operator === 'union' && (part.all || rule) && streams(part.left) && streams(part.right);
      return streams(part) && !isRowByRow ? part.operator.toUpperCase() : undefined;
    }
    case 'pivot':
      return streams(part.source) ? 'PIVOT' : undefined;
    default:
      return part === rule?.where?.condition && streams(part) ? 'A subquery' : undefined;
  }
}

/** True for `row_number() OVER (PARTITION BY key ORDER BY sequence DESC) = 1`, which leaves what type 1 would keep anyway. */
function picksRulesWinner(call: Part, { items }: Select, rule: ApplyChanges): boolean {
  if (call.kind !== 'call' || call.name !== 'row_number' || !call.over) return false;
  if (rule.storedAs?.scdType === 2 || rule.ignoreNullUpdates) return false;
  const { partitionBy, orderBy } = call.over;
  const [key, sequence] = [rule.keys.columns, rule.sequenceBy?.expressions ?? []];
  const alias = items.find(({ expression }) => expression === call)?.alias?.name;
  const isFirst = (part: Part) =>
    part.kind === 'binary' &&
    part.operator === '=' &&
    (part.left === call || isColumn(part.left, alias ?? '')) &&
    part.right.kind === 'literal' &&
    part.right.text === '1';
  return (
    partitionBy.length === key.length &&
    key.every(({ name }) => partitionBy.some((part) => isColumn(part, name))) &&
    orderBy.length === sequence.length &&
    orderBy.every(
      ({ expression, descending }, i) =>
        descending && expression.kind === 'column' && isColumn(sequence[i], lastName(expression)),
    ) &&
    partsOf(rule).some(isFirst)
  );
}

function readsStream(node: unknown, common: readonly CommonTable[]): boolean {
  return partsOf(node).some((part) => {
    if ('stream' in part && part.stream) return true;
    const named =
      part.kind === 'table' && common.find(({ name }) => sameName(name.name, part.name.parts.join('.')));
    return named
      ? readsStream(
          named.query,
          common.filter((other) => other !== named),
        )
      : false;
  });
}
