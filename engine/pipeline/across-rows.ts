import { unsupported } from '../core/errors.ts';
import { sameName } from '../core/schema.ts';
import type { CommonTable, CreatePipeline, Expression, QueryBody, Source } from '../sql/syntax/tree.ts';
import { hasAggregate } from '../sql/translate/expression/aggregate.ts';
import type { Job } from '../table/job.ts';

type Part = QueryBody | Source | Expression;

/** A pipeline keeps no state but its position, so a clause that looks across rows sees only one batch of them. */
export function checkClausesAcrossRows(job: Job, { body }: CreatePipeline): void {
  const parts = partsOf(body);
  const common = parts.flatMap((part) => (part.kind === 'query' ? part.with : []));
  for (const part of parts) {
    const clause = clauseOf(part, (node) => readsStream(node, common));
    if (clause === 'LIMIT or OFFSET') {
      throw unsupported(`${clause} over a STREAM`, {
        hint: 'The rows it left out would never be read again. Use maxFilesPerTrigger or maxOffsetsPerTrigger for smaller batches.',
        span: part.span,
      });
    }
    if (!clause) continue;
    job.warn({
      message: `${clause} over a STREAM sees one batch at a time, so its result depends on how the rows are batched.`,
      hint: 'To cover every row, stream them into a table and query that.',
    });
  }
}

function clauseOf(part: Part, streams: (node: unknown) => boolean): string | undefined {
  switch (part.kind) {
    case 'query':
      return (part.limit ?? part.offset) && streams(part.body) ? 'LIMIT or OFFSET' : undefined;
    case 'select': {
      if (!streams(part.from)) return undefined;
      if (part.groupBy || part.items.some(({ expression }) => hasAggregate(expression)))
        return 'An aggregate';
      if (partsOf([part.items, part.qualify]).some((own) => own.kind === 'call' && own.over))
        return 'A window function';
      return part.distinct ? 'DISTINCT' : undefined;
    }
    case 'join': {
      const keepsLeft = ['left', 'full', 'anti'].includes(part.type) && streams(part.right);
      const keepsRight = ['right', 'full'].includes(part.type) && streams(part.left);
      return keepsLeft || keepsRight ? 'A join that keeps the unmatched rows of its other side' : undefined;
    }
    default:
      return undefined;
  }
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

export function partsOf(node: unknown): Part[] {
  if (typeof node !== 'object' || node === null) return [];
  const inner = Object.values(node).flatMap(partsOf);
  return 'kind' in node ? [node as Part, ...inner] : inner;
}
