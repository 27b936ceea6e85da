import { useQuery } from '@tanstack/react-query';
import { sum, VERDICTS } from '../../../engine/browser.ts';
import { fetchPage, type ResultInfo } from '../../host/results.ts';
import { count } from '../../ui/index.ts';
import { Tally } from '../events/marks.tsx';

/** What applying a rule did, as one line. The result has a row of counts for each batch. */
export function Counts({ result }: { result: ResultInfo }) {
  const { data } = useQuery({
    queryKey: ['counts', result.id],
    queryFn: ({ signal }) => fetchPage({ id: result.id, offset: 0, limit: 10_000 }, signal),
    staleTime: Infinity,
  });
  if (!data) return null;
  const total = (verdict: string) => {
    const column = result.schema.findIndex(({ name }) => [verdict, `num_${verdict}_rows`].includes(name));
    return sum(data.rows, (row) => Number(row[column] ?? 0));
  };
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, total(verdict)]));
  // A block has no counts of its own.
  const isUnchanged =
    result.schema.length > 1 && total('inserted') + total('updated') + total('deleted') === 0;
  return (
    <p className="rule-note small">
      <strong>
        Applied{data.rows.length > 1 && ` ${count(data.rows.length, 'batch', 'batches')}`}
        {isUnchanged && ', and no row changed'}.
      </strong>{' '}
      <span className="muted">
        <Tally counts={counts} />
      </span>
    </p>
  );
}
