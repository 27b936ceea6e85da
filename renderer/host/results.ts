import type { Saved } from '../../main/api/handler.ts';
import { type Cell, readCells } from './cells.ts';
import { api } from './index.ts';

export type { Cell };
export type { Filter, ResultInfo, View } from '../../engine/browser.ts';

export async function fetchPage(query: Parameters<typeof api.results.page>[0], signal?: AbortSignal) {
  const { total, arrow } = await api.results.page(query, { signal });
  return { total, rows: readCells(arrow) };
}

export async function exportResult(what: Parameters<typeof api.results.export>[0]) {
  return deliver(await api.results.export(what));
}

/** A failure does no harm, since the host frees what is left when the page goes. */
export function release({ id }: { readonly id: string }): void {
  api.results.release({ id }).catch(() => undefined);
}

/** Finishes what a handler's `shell.save` began. In a browser, that is starting the download. */
export function deliver<T extends Saved>(saved: T): T {
  if (saved.kind === 'download') {
    Object.assign(document.createElement('a'), { href: saved.url, download: '' }).click();
  }
  return saved;
}
