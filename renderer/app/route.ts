import { attempt } from '../../engine/browser.ts';
import { createStore, useStore } from '../ui/index.ts';
import { select } from './selection.ts';

export interface Route {
  readonly page: string;
  readonly argument: string;
}

function readHash(): Route {
  const [, page = '', argument = ''] = /^#\/([^/]*)\/?(.*)$/.exec(location.hash) ?? [];
  return { page, argument: attempt(() => decodeURIComponent(argument)) ?? argument };
}

export const route = createStore(readHash());

addEventListener('popstate', () => route.set(readHash()));

/** The lesson page takes no name to mean the first lesson. */
export const FIRST_PAGE: Route = { page: 'lesson', argument: '' };

export function showsNotebook({ page }: Route): boolean {
  return page === 'lesson' || page === 'notebook';
}

export function sameRoute(a: Route, b: Route): boolean {
  return a.page === b.page && a.argument === b.argument;
}

let lastNotebook = FIRST_PAGE;
function noteNotebook(): void {
  const now = route.get();
  if (!showsNotebook(now) || sameRoute(now, lastNotebook)) return;
  lastNotebook = now;
  // What was chosen in one notebook means nothing in the next.
  select({});
}
route.subscribe(noteNotebook);
noteNotebook();

/** For a page whose subject has been deleted: back to the last notebook or lesson. */
export function leavePage(): void {
  openPage(lastNotebook.page, lastNotebook.argument, { replace: true });
}

export function useRoute(): Route {
  return useStore(route);
}

export function openPage(page: string, argument = '', { replace = false } = {}): void {
  const hash = `#/${page}/${encodeURIComponent(argument).replaceAll('%2F', '/')}`;
  if (hash === location.hash) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', hash);
  route.set({ page, argument });
}
