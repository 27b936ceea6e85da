import { useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Download, Equal } from 'lucide-react';
import { useState } from 'react';
import { type ColumnChange, isNumeric } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { type Cell, fetchPage, type View } from '../../host/results.ts';
import {
  Badge,
  Banner,
  Button,
  type Column,
  DataTable,
  DataValue,
  EmptyState,
  Frame,
  IconButton,
  figure,
  Pending,
  Segmented,
  Select,
  type Tone,
} from '../../ui/index.ts';
import { ExportMenu } from '../grid/index.ts';
import { useHeld } from './held.ts';
import type { Inspected, Step } from './history.ts';

const PAGE = 100;
const EMPTY = 'empty';
const NO_KEY = '_hp_none';
const TONES = { insert: 'success', update: 'info', delete: 'danger' } as const satisfies Record<string, Tone>;

type Kind = keyof typeof TONES;
type Diff = Awaited<ReturnType<typeof api.inspect.diff>> & { readonly title: string };

/** The rows that differ between the commit being looked at and any other. */
export function Changes({ inspected, to }: { inspected: Inspected; to: Step }) {
  const { table, states, overview, goTo } = inspected;
  const [chosenFrom, setFrom] = useState<string>();
  const [matchBy, setMatchBy] = useState(NO_KEY);
  const isKnown = chosenFrom === EMPTY || states.some(({ version }) => version === chosenFrom);
  const from = (isKnown ? chosenFrom : to.previous) ?? EMPTY;
  const request = {
    table,
    from: from === EMPTY ? undefined : from,
    to: to.version,
    key: matchBy === NO_KEY ? undefined : [matchBy],
  };
  const fromLabel = states.find(({ version }) => version === from)?.label ?? 'The empty table';
  const { result, error, isStale } = useHeld([request, to.time], async (signal) => ({
    ...(await api.inspect.diff(request, { signal })),
    title: `${fromLabel} to ${to.label.toLowerCase()}`,
  }));
  const options = states
    .toReversed()
    .map(({ version, label, summary }) => ({ id: version, label, description: summary }));

  return (
    <div className="stack">
      <div className="row wrap diff-choices">
        <Select
          label="From"
          options={[...options, { id: EMPTY, label: 'The empty table' }]}
          value={from}
          onChange={setFrom}
        />
        <Select
          label="To"
          options={options}
          value={to.version}
          onChange={(id) => goTo(states.find(({ version }) => version === id) ?? to)}
        />
        {overview.key.length === 0 && (
          <Select
            label="Pair updates by"
            options={[
              { id: NO_KEY, label: 'No key' },
              ...overview.columns.map(({ name }) => ({ id: name, label: name })),
            ]}
            value={matchBy}
            onChange={setMatchBy}
          />
        )}
      </div>
      {result && !error ? (
        <div className="stack" aria-busy={isStale}>
          {result.columnChanges.length > 0 && (
            <Banner title="The columns differ.">{result.columnChanges.map(sentenceFor).join(' ')}</Banner>
          )}
          <DiffRows key={result.id} diff={result} name={`${table} changes`} />
        </div>
      ) : (
        <Pending error={error}>Comparing…</Pending>
      )}
    </div>
  );
}

function sentenceFor(change: ColumnChange): string {
  if (change.kind === 'renamed') return `${change.from} was renamed to ${change.column}.`;
  if (change.kind === 'retyped') return `${change.column} was ${change.from}, and became ${change.to}.`;
  return `${change.column} was ${change.kind}.`;
}

function DiffRows({ diff, name }: { diff: Diff; name: string }) {
  const [kind, setKind] = useState<Kind | 'all'>('all');
  const [offset, setOffset] = useState(0);
  const view: View = { filters: kind === 'all' ? [] : [{ column: 0, op: '=', value: kind }] };
  const { data: page, error } = useQuery({
    queryKey: ['diff-page', diff.id, kind, offset],
    queryFn: ({ signal }) => fetchPage({ id: diff.id, offset, limit: PAGE, view }, signal),
    gcTime: 0,
  });
  if (diff.rowCount === 0) {
    return (
      <EmptyState
        icon={Equal}
        title={diff.columnChanges.length > 0 ? 'Nothing else differs' : 'No row differs'}
      >
        {diff.title}:{' '}
        {diff.columnChanges.length > 0
          ? 'the columns that both have hold the same values.'
          : 'the rows are the same.'}
      </EmptyState>
    );
  }

  const kinds = (['insert', 'update', 'delete'] as const).filter((id) => diff.counts[id] > 0);
  const tallies = kinds.map((id) => ({ id, label: `${figure(diff.counts[id])} ${id.replace(/e?$/, 'ed')}` }));
  const total = kind === 'all' ? diff.rowCount : diff.counts[kind];
  return (
    <Frame
      title={diff.title}
      subtitle={
        total > PAGE
          ? `${figure(offset + 1)} to ${figure(Math.min(total, offset + PAGE))} of ${figure(total)}`
          : undefined
      }
      actions={
        <>
          {total > PAGE && (
            <>
              <IconButton
                icon={ChevronLeft}
                label="Previous page"
                repeats
                isDisabled={offset === 0}
                onPress={() => setOffset(offset - PAGE)}
              />
              <IconButton
                icon={ChevronRight}
                label="Next page"
                repeats
                isDisabled={offset + PAGE >= total}
                onPress={() => setOffset(offset + PAGE)}
              />
            </>
          )}
          <Segmented
            label="Kind of change"
            options={[{ id: 'all', label: 'All' }, ...tallies]}
            value={kind}
            onChange={(id) => {
              setKind(id);
              setOffset(0);
            }}
          />
          <ExportMenu
            {...{ name, view, total }}
            id={diff.id}
            trigger={<Button icon={Download}>Export</Button>}
          />
        </>
      }
    >
      {page && !error ? (
        <DataTable isPacked label="Changed rows" columns={columnsOf(diff)} rows={page.rows} maxHeight={420} />
      ) : (
        <Pending error={error} />
      )}
    </Frame>
  );
}

/** A row is its kind, the names of the columns that changed, each value, and then each earlier value. */
function columnsOf({ schema }: Diff): Column<Cell[]>[] {
  const width = (schema.length - 2) / 2;
  const values = schema.slice(2, 2 + width).map(({ name, type }, i): Column<Cell[]> => ({
    title: name,
    align: isNumeric(type) ? 'end' : undefined,
    render(row) {
      const value = <DataValue value={row[2 + i]} />;
      if (row[0] === 'delete') return <span className="muted">{value}</span>;
      if (!(JSON.parse(String(row[1])) as string[]).includes(name)) return value;
      return (
        <>
          <del>
            <DataValue value={row[2 + width + i]} />
          </del>{' '}
          <ins>{value}</ins>
        </>
      );
    },
  }));
  return [
    { title: 'change', render: ([kind]) => <Badge tone={TONES[kind as Kind]}>{String(kind)}</Badge> },
    ...values,
  ];
}
