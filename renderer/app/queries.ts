import { QueryClient, useQuery } from '@tanstack/react-query';
import { api, client } from '../host/index.ts';

// The host is on this machine: being offline is no reason to pause, and a failure is not a passing one.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** Calls `listener` when the host is back, with its sessions and results gone. */
export function onReconnect(listener: () => void): void {
  let seen = 1;
  client.watchState(() => {
    const { epoch } = client.state();
    if (epoch <= seen) return;
    seen = epoch;
    listener();
  });
}

onReconnect(() => void queries.invalidateQueries());

/** Fetches again every query whose key starts with `tables`. Call it after anything that may have written. */
export function tablesChanged(): void {
  void queries.invalidateQueries({ queryKey: ['tables'] });
}

// A terminal beside the app may have written.
addEventListener('focus', tablesChanged);

export const catalogQuery = { queryKey: ['tables', 'catalog'], queryFn: () => api.catalog.list() };

export type TableEntry = Awaited<ReturnType<typeof api.catalog.list>>[number]['tables'][number];

export function useDatabases() {
  return useQuery(catalogQuery);
}

const NO_TABLES: readonly TableEntry[] = [];
const allTables = (databases: readonly { tables: TableEntry[] }[]) =>
  databases.flatMap(({ tables }) => tables);

/** Every table and view in the catalog. */
export function useTables(): readonly TableEntry[] {
  return useQuery({ ...catalogQuery, select: allTables }).data ?? NO_TABLES;
}

export function useAppInfo() {
  return useQuery({ queryKey: ['app'], queryFn: () => api.app.info(), staleTime: Infinity }).data;
}
