import { useQuery } from '@tanstack/react-query';
import { MailX, Pencil, RotateCw, Trash2 } from 'lucide-react';
import { api } from '../../host/index.ts';
import {
  Badge,
  Button,
  type Column,
  confirm,
  count,
  DataTable,
  DataValue,
  EmptyState,
  IconButton,
  Pending,
  toast,
} from '../../ui/index.ts';
import { correctLetter, editPipeline, type Letter } from './dialogs.tsx';
import { act, type Status } from './queries.ts';

/** Correcting a letter shows all of it. */
const LONGEST_PAYLOAD = 1000;

export function DeadLetters({ status: { name, deadLetters, last } }: { status: Status }) {
  const { data, error } = useQuery({
    queryKey: ['tables', 'dead letters', name, last?.batch, deadLetters],
    queryFn: ({ signal }) => api.pipelines.deadLetters({ name }, { signal }),
  });
  if (deadLetters === undefined) {
    return (
      <EmptyState
        icon={MailX}
        title="A bad record stops this pipeline"
        actions={<Button onPress={() => editPipeline(name)}>Edit the pipeline…</Button>}
      >
        To set bad records aside instead, give its source a <code>deadLetterTable</code>.
      </EmptyState>
    );
  }
  if (error || !data) return <Pending error={error} />;

  async function discard(origins?: string[]): Promise<void> {
    const what = origins?.[0] ?? count(deadLetters ?? 0, 'waiting letter');
    const body = 'A discarded record never reaches the table.';
    if (await confirm({ title: `Discard ${what}?`, body, action: 'Discard' }))
      await api.pipelines.discardLetters({ name, origins });
  }

  async function replay(): Promise<void> {
    await api.pipelines.replay({ name });
    const left = (await api.pipelines.status({ name })).deadLetters ?? 0;
    if (left === 0) toast('Every letter was replayed.', { tone: 'success' });
    else
      toast(`${count(left, 'letter')} could not be replayed.`, {
        tone: 'warning',
        detail: 'Correct or discard what is still waiting.',
      });
  }

  // The reason and the payload each get the whole width, since they are what there is to read.
  const columns: Column<Letter & { status: string }>[] = [
    {
      title: 'Status',
      isNarrow: true,
      render: ({ status }) => <Badge tone={status === 'waiting' ? 'warning' : 'success'}>{status}</Badge>,
    },
    {
      title: 'Record',
      wraps: true,
      render: ({ origin, reason, payload }) => (
        <>
          <div>
            <span className="mono">{origin}</span> <span className="muted">· {reason}</span>
          </div>
          <DataValue value={payload} longest={LONGEST_PAYLOAD} />
        </>
      ),
    },
    {
      title: 'Actions',
      isNarrow: true,
      render: (letter) =>
        letter.status === 'waiting' && (
          <span className="row">
            <IconButton
              size="small"
              icon={Pencil}
              label={`Correct ${letter.origin}`}
              onPress={() => void correctLetter(name, letter)}
            />
            <IconButton
              size="small"
              icon={Trash2}
              label={`Discard ${letter.origin}`}
              onPress={() => act(discard([letter.origin]))}
            />
          </span>
        ),
    },
  ];
  return (
    <div className="stack">
      <div className="row">
        <span className="muted grow">
          A replayed record keeps its place in the order, so it cannot undo a later one.
        </span>
        <Button isDisabled={deadLetters === 0} onPress={() => act(discard())}>
          Discard all…
        </Button>
        <Button icon={RotateCw} isDisabled={deadLetters === 0} onPress={() => act(replay())}>
          Replay
        </Button>
      </div>
      <div className="frame">
        <DataTable label="Dead letters" columns={columns} rows={data} empty="No record has been set aside." />
      </div>
    </div>
  );
}
