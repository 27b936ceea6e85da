import { createStore, useStore } from '../ui/index.ts';

export interface Route {
  readonly page: string;
  readonly argument: string;
}

function readHash(): Route {
  const [, page = '', argument = ''] = /^#\/([^/]*)\/?(.*)$/.exec(location.hash) ?? [];
  try {
    return { page, argument: decodeURIComponent(argument) };
  } catch {
    return { page, argument };
  }
}

export const route = createStore(readHash());

addEventListener('popstate', () => route.set(readHash()));

/** The lesson page takes no name to mean the first lesson. */
export const FIRST_PAGE: Route = { page: 'lesson', argument: '' };

export function showsNotebook({ page }: Route): boolean {
  return page === 'lesson' || page === 'notebook';
}

let lastNotebook = FIRST_PAGE;
function noteNotebook(): void {
  if (showsNotebook(route.get())) lastNotebook = route.get();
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
