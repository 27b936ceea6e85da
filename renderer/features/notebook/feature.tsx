import { useQuery } from '@tanstack/react-query';
import {
  Copy,
  Database,
  Ellipsis,
  FilePlus2,
  FileText,
  Play,
  Plus,
  Redo2,
  RotateCcw,
  Save,
  Settings2,
  Square,
  TextCursorInput,
  Trash2,
  Undo2,
} from 'lucide-react';
import { useEffect } from 'react';
import { type Command, type Feature, openPage, PageItem, SidebarItem, useRoute } from '../../app/index.ts';
import { onDesktopCommand } from '../../host/index.ts';
import { IconButton, Menu, MenuItem, MenuSeparator, toastError, useStore } from '../../ui/index.ts';
import { NextStep } from '../home/next-step.tsx';
import { addCell, runAll, TEMPLATES } from './actions.ts';
import { activeCell, cellsNow, indexOf, removeCell } from './cells.ts';
import { current } from './documents.ts';
import { deleteNotebook, duplicateNotebook, namesQuery, newNotebook, renameNotebook } from './files.ts';
import { travel } from './keys.ts';
import { NotebookPage } from './notebook-page.tsx';
import { restartSession, stopRuns } from './runs.ts';
import { askDatabase, showSettings } from './settings.tsx';
import { SaveStatus, SessionStatus, Toolbar } from './toolbar.tsx';

/** Files may be put in the folder by hand. */
const LIST_EVERY_MILLIS = 4000;

function Notebooks() {
  const { data: names = [] } = useQuery({ ...namesQuery, refetchInterval: LIST_EVERY_MILLIS });
  return (
    <>
      {' '}
      {names.map((name) => (
        <PageItem
          key={name}
          page="notebook"
          argument={name}
          icon={FileText}
          menu={
            <Menu
              placement="bottom start"
              trigger={<IconButton size="small" icon={Ellipsis} label={`Menu of ${name}`} />}
            >
              <MenuItem icon={TextCursorInput} onAction={() => void renameNotebook(name)}>
                Rename…
              </MenuItem>
              <MenuItem icon={Copy} onAction={() => duplicateNotebook(name)}>
                Duplicate
              </MenuItem>
              <MenuSeparator />
              <MenuItem icon={Trash2} isDanger onAction={() => deleteNotebook(name)}>
                Delete
              </MenuItem>
            </Menu>
          }
        >
          {name}
        </PageItem>
      ))}
      <SidebarItem icon={Plus} isQuiet onPress={() => void newNotebook().catch(toastError)}>
        New notebook
      </SidebarItem>
    </>
  );
}

function useCommands(): Command[] {
  const { data: names = [] } = useQuery(namesQuery);
  const { page, argument } = useRoute();
  const document = useStore(current);
  const group = 'Notebook';
  const anywhere = [
    { group, title: 'New notebook', icon: FilePlus2, run: () => newNotebook() },
    ...names.map((name) => ({
      group: 'Open',
      title: name,
      icon: FileText,
      run: () => openPage('notebook', name),
    })),
  ];
  if (page !== document.ref.kind) return anywhere;
  const here = () => Math.max(0, indexOf(activeCell.get()));
  return [
    { group, title: 'Run all cells', icon: Play, shortcut: 'Mod+Shift+Enter', run: () => runAll() },
    { group, title: 'Run the cells above', icon: Play, run: () => runAll(cellsNow().slice(0, here())) },
    {
      group,
      title: 'Run this cell and those below',
      icon: Play,
      run: () => runAll(cellsNow().slice(here())),
    },
    { group, title: 'Stop', icon: Square, shortcut: 'I I', run: stopRuns },
    {
      group,
      title: 'Restart the session and clear results',
      icon: RotateCcw,
      shortcut: '0 0',
      run: restartSession,
    },
    ...anywhere,
    { group, title: 'Notebook settings…', icon: Settings2, run: showSettings },
    { group, title: 'Use a new database…', icon: Database, run: askDatabase },
    ...(names.includes(argument) && page === 'notebook'
      ? [{ group, title: 'Rename the notebook…', icon: TextCursorInput, run: () => renameNotebook(argument) }]
      : []),
    { group, title: 'Save now', icon: Save, shortcut: 'Mod+S', run: () => document.save() },
    { group, title: 'Undo', icon: Undo2, shortcut: 'Z', run: () => travel('undo') },
    { group, title: 'Redo', icon: Redo2, shortcut: 'Shift+Z', run: () => travel('redo') },
    ...TEMPLATES.map((template) => ({
      group: 'Cell',
      title: `Add a cell: ${template.title}`,
      icon: template.icon,
      run: () => addCell(template, { after: activeCell.get() }),
    })),
    {
      group: 'Cell',
      title: 'Delete the cell',
      icon: Trash2,
      shortcut: 'D D',
      run: () => removeCell(activeCell.get() ?? ''),
    },
  ];
}

function DesktopMenus() {
  useEffect(
    () =>
      onDesktopCommand((command) => {
        if (command.name === 'new-notebook') newNotebook().catch(toastError);
        if (command.name === 'open-notebook') openPage('notebook', command.path);
      }),
    [],
  );
  return null;
}

export const feature: Feature = {
  sections: [{ id: 'notebooks', title: 'Notebooks', order: 20, View: Notebooks }],
  pages: [
    {
      id: 'notebook',
      title: (name) => name.replace(/^.*[/\\]/, ''),
      View: ({ argument }) => (
        <NotebookPage of={{ kind: 'notebook', name: argument }}>
          <NextStep />
        </NotebookPage>
      ),
      Status: SaveStatus,
      Actions: () => (
        <Toolbar reset={restartSession} resetHelp="Clear the results and temporary views. Tables stay." />
      ),
      Footnote: SessionStatus,
    },
  ],
  useCommands,
  Background: DesktopMenus,
};
