import { ListChecks, NotebookPen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  Badge,
  Button,
  type Column,
  count,
  DataTable,
  DataValue,
  Pending,
  Select,
  Tabs,
  timeOfDay,
  type Tone,
} from '../../ui/index.ts';
import { runInNotebook } from '../notebook/index.ts';
import { type Recent, useOverview, useRecent } from './queries.ts';
import { copyToNotebook } from './sample.ts';

type Change = Recent['changes'][number];

const TABS = [
  { id: 'tables', label: 'Tables' },
  { id: 'changes', label: 'Changes' },
  { id: 'batches', label: 'Batches' },
];

const TONES: Record<Change['op'], Tone> = {
  insert: 'success',
  update: 'info',
  delete: 'danger',
  truncate: 'warning',
};

/** The tabs of a capture's page. `batches` is the one that every pipeline has. */
export function CaptureTabs({
  name,
  isRunning,
  batches,
}: {
  name: string;
  isRunning: boolean;
  batches: ReactNode;
}) {
  const [tab, setTab] = useState('tables');
  const recent = useRecent(name, isRunning);
  return (
    <Tabs label="Capture" options={TABS} value={tab} onChange={setTab}>
      {tab === 'tables' && <CapturedTables name={name} />}
      {tab === 'changes' && <ArrivingChanges name={name} recent={recent} />}
      {tab === 'batches' && batches}
    </Tabs>
  );
}

/** A capture's tables, each with a way to compare it with its source. */
function CapturedTables({ name }: { name: string }) {
  const { data, error } = useOverview(name);
  if (!data) return <Pending error={error} />;
  const columns: Column<(typeof data.tables)[number]>[] = [
    { title: 'Source', render: (row) => <span className="mono">{row.name}</span> },
    {
      title: 'Table',
      render: ({ table, last }) =>
        last ? <a href={`#/table/${encodeURIComponent(table)}`}>{table}</a> : table,
    },
    {
      title: 'Last commit',
      render: ({ last }) =>
        last ? (
          `${count(last.records, 'row')} from ${last.covers}, at ${timeOfDay(last.time)}`
        ) : (
          <span className="muted">Not copied yet</span>
        ),
    },
    {
      title: 'Compare',
      isNarrow: true,
      render: (row) => (
        <Button
          size="small"
          icon={ListChecks}
          isDisabled={!row.last}
          aria-label={`Check ${row.table} against its source`}
          onPress={() => runInNotebook(row.check, `Check ${row.table}`)}
        >
          Check
        </Button>
      ),
    },
  ];
  return (
    <div className="stack">
      <div className="frame">
        <DataTable label="Captured tables" columns={columns} rows={data.tables} maxHeight={440} />
      </div>
      {data.slot && (
        <p className="muted small">
          Replication slot: <span className="mono">{data.slot}</span>
        </p>
      )}
    </div>
  );
}

/** The changes that have arrived, newest first. */
function ArrivingChanges({ name, recent }: { name: string; recent: ReturnType<typeof useRecent> }) {
  const [picked, setPicked] = useState<string>();
  const newestOf = ([, { changes }]: [string, Recent]) => changes.at(-1)?.time ?? 0;
  const tables = [...(recent ?? [])];
  const table = picked ?? tables.toSorted((a, b) => newestOf(b) - newestOf(a))[0]?.[0];
  const shown = table === undefined ? undefined : recent?.get(table);
  if (table === undefined || !shown)
    return (
      <p className="muted">
        No change has arrived yet. While {name} runs here, change a row in PostgreSQL, and it shows within a
        second.
      </p>
    );

  const columns: Column<Change>[] = [
    { title: 'Change', isNarrow: true, render: ({ op }) => <Badge tone={TONES[op]}>{op}</Badge> },
    { title: 'Committed', isNarrow: true, render: ({ time }) => timeOfDay(time) },
    ...shown.schema.map((column, i) => ({
      title: column.name,
      render: ({ values }: Change) => <DataValue value={values[i] ?? null} />,
    })),
  ];
  return (
    <div className="stack">
      <div className="row">
        <Select
          label="Table"
          hideLabel
          options={tables.map(([id]) => ({ id, label: id }))}
          value={table}
          onChange={setPicked}
        />
        <Button icon={NotebookPen} onPress={() => copyToNotebook(table, shown)}>
          Copy to a notebook
        </Button>
      </div>
      <div className="frame">
        <DataTable label="Changes" columns={columns} rows={shown.changes.toReversed()} maxHeight={400} />
      </div>
    </div>
  );
}
