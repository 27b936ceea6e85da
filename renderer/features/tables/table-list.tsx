import { useQuery } from '@tanstack/react-query';
import {
  Braces,
  ChevronDown,
  ChevronRight,
  Copy,
  Ellipsis,
  Eye,
  FileUp,
  FolderOpen,
  Plus,
  Table2,
  Trash2,
} from 'lucide-react';
import { useState } from 'react';
import { installed } from '../../app/feature.ts';
import {
  openPage,
  openTab,
  select,
  SidebarItem,
  type TableEntry,
  tablesChanged,
  useDatabases,
  useRoute,
  useSelection,
} from '../../app/index.ts';
import { chosenTab } from '../../app/panel.tsx';
import { selection } from '../../app/selection.ts';
import { api } from '../../host/index.ts';
import { confirm, copyText, IconButton, Menu, MenuItem, MenuSeparator, toastError } from '../../ui/index.ts';
import { addToNotebook, runCell } from '../notebook/index.ts';
import { chooseFile } from './import-file.tsx';
import { KINDS } from './kinds.ts';
import { openTable } from './open-table.tsx';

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
          description="CSV, JSON or Parquet. Or drop it on the window."
          onAction={() => void chooseFile().catch(toastError)}
        >
          Import a file…
        </MenuItem>
        <MenuItem
          icon={FolderOpen}
          description="A Hudi or Delta table, used where it is."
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
  const { page, argument } = useRoute();
  const isSelected = useSelection().table === table;
  // Only Hudi has kinds, and only the table itself knows which it is.
  const { data: kind } = useQuery({
    queryKey: ['tables', 'kind', table],
    queryFn: () => api.catalog.kind({ table }),
    enabled: format === 'hudi',
  });
  const isView = format === 'view';
  const ownPage = isView ? 'view' : 'table';

  /** Beside a notebook, a table opens in the inspector, so that the reader keeps their place. */
  function show(): void {
    if (isView || (page !== 'notebook' && page !== 'lesson')) return openPage(ownPage, table);
    select({ table });
    const tab = chosenTab.get();
    openTab(tab && tab !== 'why' ? tab : 'timeline');
  }

  const actions = isView ? [] : installed.flatMap(({ tableActions = [] }) => tableActions);
  return (
    <SidebarItem
      icon={isView ? Eye : Table2}
      detail={kind ? KINDS[kind].short : { view: 'View', hudi: 'Hudi', delta: 'Delta' }[format]}
      isCurrent={page === ownPage && argument === table}
      isMarked={isSelected}
      onPress={show}
      menu={
        <Menu
          placement="bottom start"
          trigger={<IconButton size="small" icon={Ellipsis} label={`Menu of ${name}`} />}
        >
          {actions.map(({ title, icon, run }) => (
            <MenuItem
              key={title}
              icon={icon}
              onAction={() => void Promise.resolve(table).then(run).catch(toastError)}
            >
              {title}
            </MenuItem>
          ))}
          <MenuItem icon={Braces} onAction={() => void queryTable(table).catch(toastError)}>
            Query in a notebook
          </MenuItem>
          <MenuItem icon={Copy} onAction={() => void copyText(table)}>
            Copy the name
          </MenuItem>
          <MenuSeparator />
          <MenuItem icon={Trash2} isDanger onAction={() => void drop(entry).catch(toastError)}>
            Drop…
          </MenuItem>
        </Menu>
      }
    >
      {name}
    </SidebarItem>
  );
}

export async function queryTable(table: string): Promise<void> {
  const id = await addToNotebook({ kind: 'sql', text: `SELECT * FROM ${table}` });
  if (id) await runCell(id);
}

async function drop({ table, format, managed }: TableEntry): Promise<void> {
  const what = format === 'view' ? 'view' : 'table';
  const kept =
    format === 'view'
      ? 'The tables that it reads stay as they are.'
      : 'Only its name is forgotten. Its files stay where they are.';
  const body = managed ? 'Its files are deleted, with all of its history. This cannot be undone.' : kept;
  if (!(await confirm({ title: `Drop ${table}?`, body, action: `Drop the ${what}`, isDanger: true }))) return;
  await api.catalog.run({ sql: `DROP ${what} ${table}` });
  if (selection.get().table === table) select({});
  tablesChanged();
}
