import { FileUp, FolderOpen, Table2 } from 'lucide-react';
import { type Command, type Feature, openPage, useTables } from '../../app/index.ts';
import { DropZone } from './drop-zone.tsx';
import { chooseFile } from './import-file.tsx';
import { openTable } from './open-table.tsx';
import { TableList } from './table-list.tsx';
import { ViewPage } from './view-page.tsx';
import './tables.css';

function useCommands(): Command[] {
  return [
    { group: 'Table', title: 'Import a file…', icon: FileUp, run: chooseFile },
    { group: 'Table', title: 'Open a table’s folder…', icon: FolderOpen, run: () => openTable() },
    ...useTables().map(({ table, format }) => ({
      group: 'Table',
      title: table,
      icon: Table2,
      run: () => openPage(format === 'view' ? 'view' : 'table', table),
    })),
  ];
}

export const feature: Feature = {
  sections: [{ id: 'tables', title: 'Tables', order: 30, View: TableList }],
  pages: [{ id: 'view', title: (view) => view, View: ViewPage }],
  useCommands,
  Background: DropZone,
};
