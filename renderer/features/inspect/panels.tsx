import { Table2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { asHeadpondError, KINDS } from '../../../engine/browser.ts';
import { openPage, useRoute } from '../../app/route.ts';
import { useSelection } from '../../app/selection.ts';
import { Button, EmptyState, Pending, Section } from '../../ui/index.ts';
import { Disk } from './disk.tsx';
import { type Inspected, type Step, useInspected } from './history.ts';
import { Obstacle } from './obstacle.tsx';
import { NoCommits } from './page.tsx';
import { SchemaView } from './schema.tsx';
import { CommitList, RestoreButton, Scrubber } from './timeline.tsx';

type Render = (inspected: Inspected) => ReactNode;

export function TimelinePanel() {
  const isOnPage = useRoute().page === 'table';
  const render = atCommit((inspected, current) => (
    <>
      {!isOnPage && <Scrubber inspected={inspected} />}
      <Section title={`What ${current.label.toLowerCase()} did on disk`}>
        <Disk table={inspected.table} step={current} touchedOnly />
      </Section>
      <Section title="Commits">
        <CommitList inspected={inspected} />
      </Section>
      {!isOnPage && <RestoreButton inspected={inspected} />}
    </>
  ));
  return <Panel empty="Its commits appear here, to step through and restore." render={render} />;
}

export function FilesPanel() {
  const render = atCommit((inspected, current) => (
    <>
      <Scrubber inspected={inspected} />
      <Disk table={inspected.table} step={current} />
    </>
  ));
  return <Panel empty="Its file groups appear here, with their base and log files." render={render} />;
}

export function SchemaPanel() {
  const render: Render = ({ overview }) => <SchemaView overview={overview} />;
  return <Panel empty="Its columns, key and properties appear here." render={render} />;
}

function atCommit(render: (inspected: Inspected, current: Step) => ReactNode): Render {
  return (inspected) => (inspected.current ? render(inspected, inspected.current) : <NoCommits />);
}

function Panel({ empty, render }: { empty: string; render: Render }) {
  const { table } = useSelection();
  if (table !== undefined) return <TablePanel key={table} table={table} render={render} />;
  return (
    <EmptyState icon={Table2} title="Choose a table">
      {empty}
    </EmptyState>
  );
}

function TablePanel({ table, render }: { table: string; render: Render }) {
  const { inspected, error } = useInspected(table);
  const { page, argument } = useRoute();
  if (error && asHeadpondError(error).code === 'not-found') {
    return (
      <EmptyState icon={Table2} title={`${table} does not exist`}>
        If a cell writes it, run that cell.
      </EmptyState>
    );
  }
  if (!inspected) return <Pending error={error} />;
  return (
    <div className="stack table-panel">
      <div className="row">
        <div className="grow">
          <div className="truncate">
            <strong>{table}</strong>
          </div>
          <div className="muted small">{KINDS[inspected.overview.kind].long}</div>
        </div>
        {(page !== 'table' || argument !== table) && (
          <Button size="small" onPress={() => openPage('table', table)}>
            Look inside
          </Button>
        )}
      </div>
      {page !== 'table' && <Obstacle inspected={inspected} />}
      {render(inspected)}
    </div>
  );
}
