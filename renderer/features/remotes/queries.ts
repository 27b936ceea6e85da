import { useQuery } from '@tanstack/react-query';
import type { Link } from '../../../engine/storage/remotes.ts';
import type { Standing } from '../../../engine/sync/compare.ts';
import { api } from '../../host/index.ts';
import type { Tone } from '../../ui/index.ts';

export type Listed = Awaited<ReturnType<typeof api.remotes.list>>;

export function useRemotes(): Listed | undefined {
  return useQuery({ queryKey: ['tables', 'remotes'], queryFn: () => api.remotes.list() }).data;
}

/** Offline it fails, and the sidebar then shows no state. */
export function useStanding(link: Link) {
  return useQuery({
    queryKey: ['tables', 'standing', link.table, link.url],
    queryFn: ({ signal }) => api.remotes.standing(link, { signal }),
  });
}

export function wordsFor(standing: Standing): { label: string; tone: Tone } {
  switch (standing.state) {
    case 'same':
      return { label: 'up to date', tone: 'success' };
    case 'absent':
      return { label: 'not there', tone: 'warning' };
    case 'ahead':
      return { label: `${standing.ahead} to push`, tone: 'info' };
    case 'behind':
      return { label: `${standing.behind} to pull`, tone: 'info' };
    default:
      return { label: standing.state === 'diverged' ? 'diverged' : 'another table', tone: 'danger' };
  }
}
