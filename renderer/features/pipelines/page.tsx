import { Ellipsis, FastForward, Play, Square, Table2, Zap } from 'lucide-react';
import { useState } from 'react';
import { HeadpondError } from '../../../engine/core/errors.ts';
import { typeName } from '../../../engine/core/types.ts';
import { openPage } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Banner,
  Button,
  confirm,
  count,
  ErrorBanner,
  Facts,
  IconButton,
  Loading,
  Menu,
  MenuItem,
  Page,
  Tabs,
} from '../../ui/index.ts';
import { Batches } from './batches.tsx';
import { DeadLetters } from './dead-letters.tsx';
import { editPipeline } from './dialogs.tsx';
import { act, type Status, useStatus } from './queries.ts';
import { Messages } from './topic.tsx';

export function PipelinePage({ argument: name }: { argument: string }) {
  const { data: status, error } = useStatus(name);
  const [tab, setTab] = useState('batches');
  if (error || !status) {
    return (
      <Page title={name} actions={<More name={name} />}>
        {error ? <ErrorBanner error={error} /> : <Loading />}
      </Page>
    );
  }
  const { source, target, table, checkpoint, lag, unit, schema, deadLetters, run } = status;
  const tabs = [
    { id: 'batches', label: 'Batches' },
    { id: 'letters', label: deadLetters ? `Dead letters (${deadLetters})` : 'Dead letters' },
    ...(unit === 'offsets' ? [{ id: 'topic', label: 'Topic' }] : []),
  ];
  const facts = {
    Source: source,
    Target: table ? (
      <Button size="small" icon={Table2} onPress={() => openPage('table', table)}>
        {table}
      </Button>
    ) : (
      (target ?? 'Made by the first batch')
    ),
    Checkpoint: <span className="mono">{checkpoint ?? 'None yet'}</span>,
    Lag: lag === undefined ? 'Unknown' : lag === 0 ? 'Caught up' : `${count(lag, unit.slice(0, -1))} waiting`,
    Schema: (
      <span className="mono">
        {schema?.map((column) => `${column.name} ${typeName(column.type)}`).join(', ') ?? 'None yet'}
      </span>
    ),
  };
  return (
    <Page
      title={name}
      subtitle={run.isRunning ? 'Running' : 'Stopped'}
      actions={<Controls status={status} />}
    >
      <Notices status={status} />
      <div className="card">
        <Facts facts={facts} />
      </div>
      <Tabs label="Pipeline" options={tabs} value={tab} onChange={setTab}>
        {tab === 'batches' && <Batches status={status} />}
        {tab === 'letters' && <DeadLetters status={status} />}
        {tab === 'topic' && <Messages topic={{ pipeline: name }} />}
      </Tabs>
    </Page>
  );
}

function Controls({ status: { name, run } }: { status: Status }) {
  const start = (options: Omit<Parameters<typeof api.pipelines.start>[0], 'name'>) => () =>
    act(api.pipelines.start({ name, ...options }));
  return (
    <>
      <Menu trigger={<Button icon={Zap}>Crash</Button>}>
        <MenuItem onAction={start({ until: 'stopped', crashAt: 'before-commit' })}>
          Before the next commit
        </MenuItem>
        <MenuItem onAction={start({ until: 'stopped', crashAt: 'after-commit' })}>
          After the next commit
        </MenuItem>
      </Menu>
      <Button icon={FastForward} isDisabled={run.isRunning} onPress={start({ until: 'caught-up' })}>
        Catch up
      </Button>
      <Button
        variant="primary"
        icon={run.isRunning ? Square : Play}
        onPress={run.isRunning ? () => act(api.pipelines.stop({ name })) : start({ until: 'stopped' })}
      >
        {run.isRunning ? 'Stop' : 'Start'}
      </Button>
      <More name={name} />
    </>
  );
}

function More({ name }: { name: string }) {
  async function reset() {
    const body =
      'It will read its source again from the start. The target keeps its rows, so a pipeline that inserts will insert them again.';
    if (await confirm({ title: `Reset ${name}?`, body, action: 'Reset', isDanger: true }))
      await api.pipelines.reset({ name });
  }
  async function drop() {
    const body = 'The target keeps its rows, and the position too.';
    if (!(await confirm({ title: `Delete ${name}?`, body, action: 'Delete', isDanger: true }))) return;
    await api.pipelines.drop({ name });
    openPage('');
  }
  return (
    <Menu trigger={<IconButton icon={Ellipsis} label="More pipeline actions" />}>
      <MenuItem onAction={() => act(editPipeline(name))}>Edit…</MenuItem>
      <MenuItem onAction={() => act(reset())}>Reset…</MenuItem>
      <MenuItem onAction={() => act(drop())}>Delete…</MenuItem>
    </Menu>
  );
}

function Notices({ status: { name, error, run } }: { status: Status }) {
  const { failure, warnings, isRunning, crashAt } = run;
  const accept = failure?.hint?.includes('--accept-data-loss') && (
    <Button onPress={() => act(api.pipelines.start({ name, until: 'caught-up', acceptDataLoss: true }))}>
      Go on without them
    </Button>
  );
  return (
    <>
      {isRunning && crashAt && <Banner tone="warning">It will crash in its next batch.</Banner>}
      {failure?.code === 'cancelled' ? (
        <Banner tone="warning" title={failure.message}>
          Start it again, and see that every offset is read once.
        </Banner>
      ) : failure ? (
        <ErrorBanner error={new HeadpondError(failure.code, failure.message, failure)} actions={accept} />
      ) : (
        error && <Banner tone="danger" title={error} />
      )}
      {warnings.map(({ message, hint }, i) => (
        <Banner key={i} tone={hint ? 'warning' : 'info'}>
          {message} {hint}
        </Banner>
      ))}
    </>
  );
}
