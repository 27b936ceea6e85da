import { keepPreviousData, useQueries, useQuery } from '@tanstack/react-query';
import { type Cell, fetchPage, type View } from '../../host/results.ts';

const PAGE = 200;
const LARGEST_PAGE = 10_000;

function pageQuery(id: string, view: View, page: number) {
  return {
    queryKey: ['result', id, view, page],
    queryFn: ({ signal }: { signal: AbortSignal }) =>
      fetchPage({ id, view, offset: page * PAGE, limit: PAGE }, signal),
    staleTime: Infinity,
    gcTime: 20_000,
    structuralSharing: false,
  };
}

/** It also says how many rows the view has. The last view's stays until this one's is here. */
export function useFirstPage(id: string, view: View) {
  return useQuery({ ...pageQuery(id, view, 0), placeholderData: keepPreviousData });
}

/** For a result that is short enough to show whole. */
export function useFirstRows(id: string): readonly Cell[][] | undefined {
  return useFirstPage(id, {}).data?.rows;
}

/** Loads the rows from `first` to `last` and half a page on each side. A row is undefined until it is here. */
export function useRows(id: string, view: View, total: number, first: number, last: number) {
  const from = Math.floor(Math.max(0, first - PAGE / 2) / PAGE);
  const to = Math.floor(Math.max(0, Math.min(total - 1, last + PAGE / 2)) / PAGE);
  const pages = useQueries({
    queries: Array.from({ length: Math.max(0, to - from + 1) }, (_, i) => pageQuery(id, view, from + i)),
  });
  return {
    rowAt: (row: number): readonly Cell[] | undefined =>
      pages[Math.floor(row / PAGE) - from]?.data?.rows[row % PAGE],
    error: pages.find((page) => page.error)?.error,
  };
}

export async function fetchRange(
  id: string,
  view: View,
  offset: number,
  count: number,
  signal?: AbortSignal,
): Promise<Cell[][]> {
  const pages: Cell[][][] = [];
  for (let done = 0; done < count; done += LARGEST_PAGE) {
    const limit = Math.min(LARGEST_PAGE, count - done);
    pages.push((await fetchPage({ id, view, offset: offset + done, limit }, signal)).rows);
  }
  return pages.flat();
}
