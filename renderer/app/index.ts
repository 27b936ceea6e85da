export { Boundary } from './boundary.tsx';
export type { Command, Feature } from './feature.ts';
export { openTab } from './panel.tsx';
export {
  onReconnect,
  queries,
  type TableEntry,
  tablesChanged,
  useAppInfo,
  useDatabases,
  useTables,
} from './queries.ts';
export { leavePage, openPage, useRoute } from './route.ts';
export { select, selectRow, useSelection } from './selection.ts';
export { PageItem, SidebarItem } from './sidebar-item.tsx';
export { whileBusy } from './status.ts';
