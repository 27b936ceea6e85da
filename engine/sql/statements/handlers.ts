import type { Handlers } from '../../workspace/context.ts';
import { runBlock } from '../jobs/block.ts';
import { namedRows, queryRows } from '../resolve.ts';
import { alterTable } from './define/alter.ts';
import { createDatabase, dropDatabase, use } from './define/database.ts';
import { createFunction, dropFunction } from './define/function.ts';
import { defineTable, dropTable } from './define/table.ts';
import { createView, dropView } from './define/view.ts';
import { describeDatabase, describeQuery, describeTable } from './inspect/describe.ts';
import { describeDetail, describeHistory, restore } from './inspect/history.ts';
import { showCreateTable } from './inspect/show-create.ts';
import {
  showColumns,
  showDatabases,
  showFunctions,
  showPartitions,
  showProperties,
  showTables,
  showTablesExtended,
} from './inspect/show.ts';
import { merge } from './merge/merge.ts';
import { call, set } from './session.ts';
import { deleteRows, truncate } from './write/delete.ts';
import { insert } from './write/insert.ts';
import { update } from './write/update.ts';

/** The statements that are the same for every table format. */
export const coreHandlers: Handlers = {
  statements: {
    query: queryRows,
    insert,
    update,
    merge,
    block: runBlock,
    delete: deleteRows,
    truncate,
    restore,
    'create-table': defineTable,
    'alter-table': alterTable,
    'drop-table': dropTable,
    'create-view': createView,
    'drop-view': dropView,
    'create-function': createFunction,
    'drop-function': dropFunction,
    'create-database': createDatabase,
    'drop-database': dropDatabase,
    use,
    set,
    reset: ({ session }, { key }) => session.settings.reset(key),
    'call-procedure': call,
    'show-databases': showDatabases,
    'show-tables': showTables,
    'show-tables-extended': showTablesExtended,
    'show-views': showTables,
    'show-functions': showFunctions,
    'show-columns': showColumns,
    'show-partitions': showPartitions,
    'show-properties': showProperties,
    'show-create-table': showCreateTable,
    'describe-table': describeTable,
    'describe-query': describeQuery,
    'describe-database': describeDatabase,
    'describe-history': describeHistory,
    'describe-detail': describeDetail,
    async refresh(context, { table }) {
      if (table) await namedRows(context, table);
    },
  },
};
