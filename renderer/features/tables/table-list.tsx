import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronRight, Ellipsis, Eye, FileUp, FolderOpen, Plus, Table2 } from 'lucide-react';
import { useState } from 'react';

import { ANY_FORMAT, FORMATS, KINDS, kindsOf } from '../../../engine/browser.ts';
import {
  openPage,
  openTab,
  select,
  SidebarItem,
  type TableEntry,
  useDatabases,
  useRoute,
  useSelection,
} from '../../app/index.ts';
import { chosenTab } from '../../app/panel.tsx';
import { showsNotebook } from '../../app/route.ts';

import { api } from '../../host/index.ts';
import { IconButton, Menu, MenuItem } from '../../ui/index.ts';

import { chooseFile } from './import-file.tsx';
import { openTable } from './open-table.tsx';
import { TableMenu } from './table-menu.tsx';

export function TableList() {
  const { data: databases = [], error } = useDatabases();
  const shown = databases.filter(({ name, tables }) => tables.length > 0 || name !== 'default');
  return (
    <>
      {error && <p className="sidebar-note">{error.message}</p>}
      {shown.map(({ name, tables }) => (
        <DatabaseItem key={name} name={name} tables={tables} />
      ))}
      <Menu
        placement="bottom start"
        trigger={
          <SidebarItem icon={Plus} isQuiet>
            Open or import…
          </SidebarItem>
        }
      >
        <MenuItem
          icon={FileUp}
          description="CSV, JSON, Parquet, Avro or Excel. Or drop it on the window."
          onAction={chooseFile}
        >
          Import a file…
        </MenuItem>
        <MenuItem
          icon={FolderOpen}
          description={`A ${ANY_FORMAT} table, used where it is.`}
          onAction={() => openTable()}
        >
          Open a table’s folder…
        </MenuItem>
      </Menu>
    </>
  );
}

function DatabaseItem({ name, tables }: { name: string; tables: readonly TableEntry[] }) {
  const [isOpen, setOpen] = useState(true);
  return (
    <>
      <SidebarItem
        icon={isOpen ? ChevronDown : ChevronRight}
        isExpanded={isOpen}
        detail={tables.length === 0 ? 'empty' : !isOpen && tables.length}
        onPress={() => setOpen(!isOpen)}
      >
        {name}
      </SidebarItem>
      {isOpen && (
        <div className="database-tables">
          {tables.map((entry) => (
            <TableItem key={entry.name} entry={entry} />
          ))}
        </div>
      )}
    </>
  );
}

function TableItem({ entry }: { entry: TableEntry }) {
  const { name, table, format } = entry;
  const route = useRoute();
  const isSelected = useSelection().table === table;
  // Where a format has several kinds, only the table itself knows which it is.
  const { data: kind } = useQuery({
    queryKey: ['tables', 'kind', table],
    queryFn: () => api.catalog.kind({ table }),
    enabled: format !== 'view' && kindsOf(format).length > 1,
  });
  const isView = format === 'view';
  const ownPage = isView ? 'view' : 'table';

  /** Beside a notebook, a table opens in the inspector, so that the reader keeps their place. */
  function show(): void {
    if (isView || !showsNotebook(route)) return openPage(ownPage, table);
    select({ table });
    const tab = chosenTab.get();
    openTab(tab && tab !== 'why' ? tab : 'timeline');
  }

  return (
    <SidebarItem
      icon={isView ? Eye : Table2}
      detail={isView ? 'View' : kind ? KINDS[kind].short : FORMATS[format].title}
      isCurrent={route.page === ownPage && route.argument === table}
      isMarked={isSelected}
      onPress={show}
      menu={
        <TableMenu
          entry={entry}
          placement="bottom start"
          trigger={<IconButton size="small" icon={Ellipsis} label={`Menu of ${name}`} />}
        />
      }
    >
      {name}
    </SidebarItem>
  );
}
