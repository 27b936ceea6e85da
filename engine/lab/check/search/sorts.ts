import { type Edit, edited } from '../../../sql/syntax/edits.ts';
import type { RuleBody } from '../../../sql/syntax/tree.ts';
import { partsOf } from '../../../sql/syntax/walk.ts';
import { batchMentions, type Subject, withJob } from './subject.ts';
import { looksAcrossRows } from './views.ts';

/* One process keeps a sort that a cluster may lose, so a job that relies on one would pass here and fail there. */

const SORT_CLAUSE = /[ \t]*\b(ORDER|CLUSTER|DISTRIBUTE|SORT)\s+BY\b/i;

/** The job without the sorts that Spark does not promise to keep. Undefined if it has none. */
export async function withoutLooseSorts(subject: Subject): Promise<Subject | undefined> {
  const { text, body } = subject;
  const edits = [...subquerySorts(text, body), ...partitionSorts(body)];
  if (edits.length === 0) return undefined;
  const unsorted = await withJob(subject, edited(text, edits, body.span));
  const mentions = batchMentions(unsorted);
  return { ...unsorted, batch: mentions.find(({ stream }) => stream) ?? mentions[0] ?? subject.batch };
}

/** An ORDER BY below a window or an aggregate. A limit keeps it, and so do numbers that are given in its order. */
function subquerySorts(text: string, body: RuleBody): Edit[] {
  const queries = partsOf(body, 'query');
  return queries.flatMap((query) => {
    const around = queries.filter((other) => partsOf(other).includes(query));
    const isKept = around.some(
      (other) =>
        other.limit ??
        other.offset ??
        partsOf(other, 'call').some(({ name }) => name === 'monotonically_increasing_id'),
    );
    const decidesRows = around.some((other) => other !== query && looksAcrossRows(other));
    if (query.orderBy.length === 0 || isKept || !decidesRows) return [];
    const { end } = query.body.span;
    return [{ start: end + text.slice(end).search(SORT_CLAUSE), end: query.span.end, text: '' }];
  });
}

/** Spark chooses each row's partition, so what row_number() sorts by after that decides nothing. */
function partitionSorts(body: RuleBody): Edit[] {
  return partsOf(body, 'call').flatMap((call) => {
    if (call.name !== 'row_number' || call.over?.frame) return [];
    const key = call.over?.orderBy
      .slice(0, -1)
      .find(({ expression }) => expression.kind === 'call' && expression.name === 'spark_partition_id');
    return key ? [{ start: key.expression.span.end, end: call.span.end, text: ')' }] : [];
  });
}
