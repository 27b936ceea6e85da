import { Braces, Copy, Trash2 } from 'lucide-react';
import type { ComponentProps } from 'react';
import { installed } from '../../app/feature.ts';
import { leavePage, select, type TableEntry, tablesChanged } from '../../app/index.ts';
import { route } from '../../app/route.ts';
import { selection } from '../../app/selection.ts';
import { api } from '../../host/index.ts';
import { confirm, copyText, Menu, MenuItem, MenuSeparator, toast } from '../../ui/index.ts';
import { runInNotebook } from '../notebook/index.ts';

export function TableMenu({
  entry,
  ...anchor
}: Omit<ComponentProps<typeof Menu>, 'children'> & { entry: TableEntry }) {
  const { table, format } = entry;
  const actions = format === 'view' ? [] : installed.flatMap(({ tableActions = [] }) => tableActions);
  return (
    <Menu {...anchor}>
      {actions.map(({ title, icon, run }) => (
        <MenuItem key={title} icon={icon} onAction={() => run(table)}>
          {title}
        </MenuItem>
      ))}
      <MenuItem icon={Braces} onAction={() => queryTable(table)}>
        Query in a notebook
      </MenuItem>
      <MenuItem icon={Copy} onAction={() => void copyText(table)}>
        Copy the name
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Trash2} isDanger onAction={() => drop(entry)}>
        Drop…
      </MenuItem>
    </Menu>
  );
}

export const queryTable = (table: string) => runInNotebook(`SELECT * FROM ${table}`);

async function drop({ table, format, managed }: TableEntry): Promise<void> {
  const what = format === 'view' ? 'view' : 'table';
  const kept =
    format === 'view'
      ? 'The tables that it reads stay as they are.'
      : 'Only its name is forgotten. Its files stay where they are.';
  const body = managed ? 'Its files are deleted, with all of its history. This cannot be undone.' : kept;
  if (!(await confirm({ title: `Drop ${table}?`, body, action: `Drop the ${what}` }))) return;
  await api.catalog.run({ sql: `DROP ${what} ${table}` });
  if (selection.get().table === table) select({});
  if (route.get().page === what && route.get().argument === table) leavePage();
  tablesChanged();
  toast(`Dropped ${table}.`);
}
