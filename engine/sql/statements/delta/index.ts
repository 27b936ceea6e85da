import type { Dialect } from '../../context.ts';
import { tableChanges } from './changes.ts';
import { optimizeTable } from './optimize.ts';
import { vacuumTable } from './vacuum.ts';

export const deltaDialect: Dialect = {
  statements: { optimize: optimizeTable, vacuum: vacuumTable },
  tableFunctions: { table_changes: tableChanges, table_changes_by_path: tableChanges },
};
