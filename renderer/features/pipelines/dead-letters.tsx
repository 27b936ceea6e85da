import { useQuery } from '@tanstack/react-query';
import { MailX, Pencil, RotateCw } from 'lucide-react';
import { api } from '../../host/index.ts';
import {
  Badge,
  Button,
  type Column,
  DataTable,
  DataValue,
  EmptyState,
  ErrorBanner,
  IconButton,
  Loading,
} from '../../ui/index.ts';
import { correctLetter, editPipeline, type Letter } from './dialogs.tsx';
import { act, type Status } from './queries.ts';

export function DeadLetters({ status: { name, deadLetters, last } }: { status: Status }) {
  const { data, error } = useQuery({
    queryKey: ['tables', 'dead letters', name, last?.batch],
    queryFn: ({ signal }) => api.pipelines.deadLetters({ name }, { signal }),
  });
  if (deadLetters === undefined) {
    return (
      <EmptyState
        icon={MailX}
        title="A bad record stops this pipeline"
        actions={<Button onPress={() => act(editPipeline(name))}>Edit the pipeline…</Button>}
      >
        To set bad records aside instead, give its source a <code>deadLetterTable</code>.
      </EmptyState>
    );
  }
  if (error) return <ErrorBanner error={error} />;
  if (!data) return <Loading />;

  const columns: Column<Letter & { status: string }>[] = [
    {
      title: 'Status',
      render: (letter) => (
        <span className="row">
          <Badge tone={letter.status === 'waiting' ? 'warning' : 'success'}>{letter.status}</Badge>
          {letter.status === 'waiting' && (
            <IconButton
              size="small"
              icon={Pencil}
              label={`Correct ${letter.origin}`}
              onPress={() => void correctLetter(name, letter)}
            />
          )}
        </span>
      ),
    },
    { title: 'From', render: ({ origin }) => <DataValue value={origin} /> },
    { title: 'Reason', render: ({ reason }) => reason },
    { title: 'Payload', render: ({ payload }) => <DataValue value={payload?.slice(0, 200)} /> },
  ];
  return (
    <div className="stack">
      <div className="row">
        <span className="muted grow">
          A replayed record keeps its place in the order, so it cannot undo a later one.
        </span>
        <Button
          icon={RotateCw}
          isDisabled={deadLetters === 0}
          onPress={() => act(api.pipelines.replay({ name }))}
        >
          Replay
        </Button>
      </div>
      <div className="frame">
        <DataTable label="Dead letters" columns={columns} rows={data} empty="No record has been set aside." />
      </div>
    </div>
  );
}
