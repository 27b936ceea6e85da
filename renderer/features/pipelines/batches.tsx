import { sum, type Verdict, VERDICTS } from '../../../engine/browser.ts';
import {
  Badge,
  Banner,
  type Column,
  count,
  DataTable,
  duration,
  figure,
  timeOfDay,
  type Tone,
} from '../../ui/index.ts';
import type { Status } from './queries.ts';

const SHOWN = 200;

type Batch = Status['batches'][number];

const TONES: Partial<Record<Verdict, Tone>> = {
  inserted: 'success',
  updated: 'info',
  deleted: 'danger',
  rejected: 'warning',
};

function Verdicts({ counts }: { counts: Batch['counts'] }) {
  return (
    <span className="row">
      {VERDICTS.filter((verdict) => counts[verdict]).map((verdict) => (
        <Badge key={verdict} tone={TONES[verdict]}>
          {count(counts[verdict] ?? 0, verdict, verdict)}
        </Badge>
      ))}
    </span>
  );
}

const COLUMNS: readonly Column<Batch>[] = [
  { title: 'Batch', align: 'end', render: ({ batch }) => batch },
  { title: 'Read', render: ({ covers }) => <span className="mono">{covers}</span> },
  { title: 'Records', align: 'end', render: ({ records }) => figure(records) },
  { title: 'Verdicts', render: ({ counts }) => <Verdicts counts={counts} /> },
  { title: 'Took', align: 'end', render: ({ millis }) => duration(millis) },
  { title: 'At', render: ({ time }) => timeOfDay(time) },
];

export function Batches({ status }: { status: Status }) {
  return (
    <div className="stack">
      {status.unit === 'offsets' && <Account batches={status.batches} />}
      <div className="frame">
        <DataTable
          label="Batches"
          columns={COLUMNS}
          rows={status.batches.slice(-SHOWN).reverse()}
          empty="No batch yet. Start keeps reading; Catch up reads what is waiting, and stops."
          maxHeight={440}
        />
      </div>
    </div>
  );
}

/** Where each offset went, over the unbroken run of batches that the checkpoint store knows. */
function Account({ batches }: { batches: readonly Batch[] }) {
  const start = batches.findLastIndex(
    ({ kind, batch }, i) => kind === 'reset' || batches[i - 1]?.batch !== batch - 1,
  );
  const reads = batches.slice(Math.max(start, 0)).filter(({ kind }) => kind === 'read');
  const [offsets, records] = [sum(reads, ({ consumed }) => consumed), sum(reads, (batch) => batch.records)];
  if (offsets === 0) return null;
  const verdicts = VERDICTS.map((verdict) => [verdict, sum(reads, ({ counts }) => counts[verdict])] as const);
  const judged = sum(verdicts, ([, amount]) => amount);
  const parts = [
    ...verdicts,
    ['left out by the query', records - judged],
    ['markers, aborted or tombstones', offsets - records],
  ] as const;
  return (
    <Banner tone="neutral" title={`${count(offsets, 'offset')} since batch ${reads[0]?.batch}:`}>
      {parts.flatMap(([what, amount]) => (amount > 0 ? [count(amount, what, what)] : [])).join(', ')}.
    </Banner>
  );
}
