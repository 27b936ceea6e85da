import {
  ArrowRight,
  Ellipsis,
  Eraser,
  FastForward,
  Pencil,
  Play,
  RotateCcw,
  Share,
  Square,
  Trash2,
  Workflow,
  X,
  Zap,
} from 'lucide-react';
import { useEffect, useState } from 'react';
import { HeadpondError } from '../../../engine/browser.ts';

import { leavePage, select } from '../../app/index.ts';
import { forTheApp, inAppWords, offers } from '../../host/hints.ts';
import { api } from '../../host/index.ts';
import {
  Badge,
  Banner,
  Button,
  confirm,
  EmptyState,
  ErrorBanner,
  IconButton,
  Menu,
  MenuItem,
  MenuSeparator,
  Page,
  Pending,
  Tabs,
  toast,
} from '../../ui/index.ts';
import { CaptureTabs } from '../capture/index.ts';
import { showExport } from '../export/export-dialog.tsx';
import { Batches } from './batches.tsx';
import { DeadLetters } from './dead-letters.tsx';
import { editPipeline } from './dialogs.tsx';
import { act, type Status, useListing, useStatus } from './queries.ts';
import { Summary } from './summary.tsx';
import { Messages } from './topic.tsx';

export function PipelinePage({ argument: name }: { argument: string }) {
  const { data: status, error } = useStatus(name);
  const [tab, setTab] = useState('batches');
  const isUnknown = useListing()?.pipelines.every((pipeline) => pipeline.name !== name.toLowerCase());
  const table = status?.table;
  useEffect(() => select({ table }), [table]);
  if (error && isUnknown) {
    return (
      <EmptyState icon={Workflow} title={`There is no pipeline named ${name}`}>
        It may have been deleted, or the cell that makes it has not run yet.
      </EmptyState>
    );
  }
  if (error || !status) {
    return (
      <Page title={name} actions={<More name={name} />}>
        <Pending error={error} />
      </Page>
    );
  }
  const { source, target, readsTopic, deadLetters, run } = status;
  const tabs = [
    { id: 'batches', label: 'Batches' },
    { id: 'letters', label: deadLetters ? `Dead letters (${deadLetters})` : 'Dead letters' },
    ...(readsTopic ? [{ id: 'topic', label: 'Topic' }] : []),
  ];
  const route = (
    <span className="pipeline-route row wrap">
      <Badge tone={run.isRunning ? 'success' : 'neutral'}>{run.isRunning ? 'Running' : 'Stopped'}</Badge>
      {source}
      <ArrowRight role="img" aria-label="into" aria-hidden={false} />
      {table ? (
        <a href={`#/table/${encodeURIComponent(table)}`}>{table}</a>
      ) : status.isCapture ? (
        'its mirrors'
      ) : (
        (target ?? 'a new table')
      )}
    </span>
  );
  return (
    <Page title={name} subtitle={route} actions={<Controls status={status} />}>
      <Notices status={status} />
      <Summary status={status} />
      {status.isCapture ? (
        <CaptureTabs name={status.name} isRunning={run.isRunning} batches={<Batches status={status} />} />
      ) : (
        <Tabs label="Pipeline" options={tabs} value={tab} onChange={setTab}>
          {tab === 'batches' && <Batches status={status} />}
          {tab === 'letters' && <DeadLetters status={status} />}
          {tab === 'topic' && <Messages topic={{ pipeline: name }} />}
        </Tabs>
      )}
    </Page>
  );
}

function Controls({ status: { name, run, isCapture, retained } }: { status: Status }) {
  const start = (options: Omit<Parameters<typeof api.pipelines.start>[0], 'name'>) => () =>
    act(api.pipelines.start({ name, ...options }));
  return (
    <>
      <Menu trigger={<Button icon={Zap}>Crash</Button>}>
        <MenuItem
          description="The batch is read again, and written once"
          onAction={start({ until: 'stopped', crashAt: 'before-commit' })}
        >
          Before the next commit
        </MenuItem>
        <MenuItem
          description="The table remembers what was read"
          onAction={start({ until: 'stopped', crashAt: 'after-commit' })}
        >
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
      <More name={name} isCapture={isCapture} hasSlot={isCapture || retained !== undefined} />
    </>
  );
}

function More({ name, isCapture, hasSlot }: { name: string; isCapture?: boolean; hasSlot?: boolean }) {
  async function reset(rebuild: boolean) {
    const action = rebuild ? 'Rebuild' : 'Reset';
    const body = rebuild
      ? 'It stops, and its target is emptied. When you next start it, the target is filled again from what the source still holds.'
      : 'It forgets its schema, and reads its source again unless that would store rows twice. Its target keeps its rows.';
    if (!(await confirm({ title: `${action} ${name}?`, body, action }))) return;
    toast(inAppWords(await api.pipelines.reset({ name, rebuild })));
  }
  async function drop() {
    const body = hasSlot
      ? 'Its replication slot is removed from the server, with any publication that it made. What it has written here stays.'
      : 'Its table stays, and remembers how far the pipeline had read.';
    if (!(await confirm({ title: `Delete the pipeline ${name}?`, body, action: 'Delete' }))) return;
    await api.pipelines.drop({ name });
    leavePage();
  }
  return (
    <Menu trigger={<IconButton icon={Ellipsis} label="More pipeline actions" />}>
      <MenuItem icon={Pencil} onAction={() => editPipeline(name)}>
        Edit…
      </MenuItem>
      {!isCapture && (
        <>
          <MenuItem icon={Share} onAction={() => showExport({ pipeline: name })}>
            Export to Spark…
          </MenuItem>
          <MenuItem icon={RotateCcw} onAction={() => act(reset(false))}>
            Reset…
          </MenuItem>
        </>
      )}
      <MenuItem icon={Eraser} onAction={() => act(reset(true))}>
        Rebuild…
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Trash2} isDanger onAction={() => act(drop())}>
        Delete…
      </MenuItem>
    </Menu>
  );
}

function Notices({ status: { name, error, run } }: { status: Status }) {
  const { warnings, isRunning, crashAt } = run;
  const [dismissed, setDismissed] = useState<readonly string[]>([]);
  const failure = run.failure && forTheApp(run.failure);
  const accept = failure && offers(failure, '--accept-data-loss') && (
    <Button onPress={() => act(api.pipelines.start({ name, until: 'caught-up', acceptDataLoss: true }))}>
      Accept the loss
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
      {warnings
        .map(forTheApp)
        .filter(({ message }) => !dismissed.includes(message))
        .map(({ message, hint }, i) => (
          <Banner
            key={i}
            tone={hint ? 'warning' : 'info'}
            actions={
              <IconButton
                size="small"
                icon={X}
                label="Dismiss"
                onPress={() => setDismissed([...dismissed, message])}
              />
            }
          >
            {message} {hint}
          </Banner>
        ))}
    </>
  );
}
