import { ScanSearch } from 'lucide-react';
import type { Feature } from '../../app/feature.ts';
import { openPage } from '../../app/route.ts';
import { TablePage } from './page.tsx';
import { FilesPanel, SchemaPanel, TimelinePanel } from './panels.tsx';
import './inspect.css';

export const feature: Feature = {
  tabs: [
    { id: 'timeline', title: 'Timeline', order: 20, View: TimelinePanel },
    { id: 'files', title: 'Files', order: 30, View: FilesPanel },
    { id: 'schema', title: 'Schema', order: 40, View: SchemaPanel },
  ],
  pages: [{ id: 'table', title: (table) => table, View: TablePage }],
  tableActions: [{ title: 'Look inside', icon: ScanSearch, run: (table) => openPage('table', table) }],
};
