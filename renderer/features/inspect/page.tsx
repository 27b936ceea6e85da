import { Ellipsis, GitCommitHorizontal, Table2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import { asHeadpondError, KINDS } from '../../../engine/browser.ts';
import { useTables } from '../../app/index.ts';
import { select, selection, selectRow } from '../../app/selection.ts';
import { api } from '../../host/index.ts';
import { EmptyState, IconButton, Page, Pending, Tabs } from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { TableMenu } from '../tables/table-menu.tsx';
import { Changes } from './changes.tsx';
import { Disk } from './disk.tsx';
import { useHeld } from './held.ts';
import { type Inspected, useInspected } from './history.ts';
import { Obstacle } from './obstacle.tsx';
import { RestoreButton, Scrubber } from './timeline.tsx';
import { Upkeep } from './upkeep.tsx';

const VIEWS = [
  { id: 'rows', label: 'Rows' },
  { id: 'changes', label: 'Changes' },
  { id: 'files', label: 'File groups' },
  { id: 'tombstones', label: 'Tombstones' },
  { id: 'upkeep', label: 'Upkeep' },
] as const;

type ViewId = (typeof VIEWS)[number]['id'];

export function TablePage({ argument: table }: { argument: string }) {
  const { inspected, error } = useInspected(table);
  const [chosen, setView] = useState<ViewId>('rows');
  useEffect(() => {
    if (selection.get().table !== table) select({ table });
  }, [table]);

  const entry = useTables().find((known) => known.table === table);
  if (error && !entry && asHeadpondError(error).code === 'not-found') {
    return (
      <EmptyState icon={Table2} title={`There is no table named ${table}`}>
        It may have been dropped, or the cell that makes it has not run yet.
      </EmptyState>
    );
  }
  const menu = entry && (
    <TableMenu
      entry={entry}
      trigger={<IconButton icon={Ellipsis} label="Table menu" />}
      placement="bottom end"
    />
  );
  if (!inspected)
    return (
      <Page actions={menu} title={table}>
        <Pending error={error} />
      </Page>
    );
  const { kind, key, rule } = inspected.overview;
  const views = VIEWS.filter(({ id }) => id !== 'tombstones' || rule);
  const view = views.some(({ id }) => id === chosen) ? chosen : 'rows';
  return (
    <Page
      title={table}
      subtitle={`${KINDS[kind].long}${key.length > 0 ? ` · keyed by ${key.join(', ')}` : ''}`}
      actions={
        <>
          <RestoreButton inspected={inspected} />
          {menu}
        </>
      }
    >
      <Obstacle inspected={inspected} />
      <Scrubber inspected={inspected} isLabelled />
      <Tabs label="Views of the table" options={views} value={view} onChange={setView}>
        <div className="stack table-view">
          <TableView key={table} view={view} inspected={inspected} />
        </div>
      </Tabs>
    </Page>
  );
}

function TableView({ view, inspected }: { view: ViewId; inspected: Inspected }) {
  const { table, current } = inspected;
  if (view === 'upkeep') return <Upkeep inspected={inspected} />;
  if (view === 'tombstones') return <Tombstones inspected={inspected} />;
  if (!current) return <NoCommits />;
  if (view === 'changes') return <Changes inspected={inspected} to={current} />;
  return view === 'files' ? <Disk table={table} step={current} /> : <Rows inspected={inspected} />;
}

export function NoCommits() {
  return (
    <EmptyState icon={GitCommitHorizontal} title="No commits yet">
      Insert some rows or apply a rule, and each commit appears here.
    </EmptyState>
  );
}

function Rows({ inspected: { table, current } }: { inspected: Inspected }) {
  const request = { table, version: current?.version };
  const { result, error, isStale } = useHeld([request, current?.time], async (signal) => ({
    ...(await api.inspect.rows(request, { signal })),
    title: `After ${current?.label.toLowerCase()}`,
  }));
  if (error || !result) return <Pending error={error} />;
  return (
    <div className="frame" aria-busy={isStale}>
      <ResultView result={result} title={result.title} onSelectRow={(row) => selectRow(table, row)} />
    </div>
  );
}

function Tombstones({ inspected: { table, steps } }: { inspected: Inspected }) {
  const { result, error } = useHeld([table, steps.at(-1)], (signal) =>
    api.inspect.tombstones({ table }, { signal }),
  );
  if (error || !result) return <Pending error={error} />;
  return (
    <>
      <p className="muted">
        Each tombstone stops older events from bringing its key back. These are the ones in force now. To
        forget some, run <code>EXPIRE TOMBSTONES FROM {table} WHERE …</code>
      </p>
      <div className="frame">
        <ResultView result={result} title="Tombstones" onSelectRow={(row) => selectRow(table, row)} />
      </div>
    </>
  );
}
