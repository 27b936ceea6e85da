import { Send, Trash2, Workflow } from 'lucide-react';
import { useEffect, useState } from 'react';
import { sum } from '../../../engine/browser.ts';
import { leavePage, select } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Button,
  type Column,
  confirm,
  count,
  createStore,
  DataTable,
  DataValue,
  IconButton,
  Page,
  Pending,
  Section,
  TextField,
  timeOfDay,
  toast,
  useStore,
} from '../../ui/index.ts';
import { newPipeline } from './dialogs.tsx';
import { act, type TopicRef, useMessages } from './queries.ts';

type Browsed = Awaited<ReturnType<typeof api.pipelines.browse>>;

const LONGEST_SHOWN = 400;

const COLUMNS: readonly Column<Browsed['messages'][number]>[] = [
  { title: 'Partition', align: 'end', render: ({ partition }) => partition },
  { title: 'Offset', align: 'end', render: ({ offset }) => offset },
  { title: 'Key', render: ({ key }) => <DataValue value={key} /> },
  {
    title: 'Value',
    wraps: true,
    render: ({ value }) =>
      value === null ? (
        <span className="absent">tombstone</span>
      ) : (
        <DataValue value={value} longest={LONGEST_SHOWN} />
      ),
  },
  { title: 'At', render: ({ timestamp }) => timeOfDay(timestamp) },
];

export function TopicPage({ argument: topic }: { argument: string }) {
  useEffect(() => select({}), []);
  async function drop() {
    const body = 'Its messages are deleted. Tables that were filled from it keep their rows.';
    if (!(await confirm({ title: `Delete the topic ${topic}?`, body, action: 'Delete' }))) return;
    await api.pipelines.dropTopic({ topic });
    leavePage();
  }
  const actions = (
    <>
      <Button icon={Workflow} onPress={() => void newPipeline(topic)}>
        New pipeline
      </Button>
      <IconButton icon={Trash2} label="Delete topic" onPress={() => act(drop())} />
    </>
  );
  return (
    <Page title={topic} subtitle="A local topic: partitions and offsets, with no broker" actions={actions}>
      <Messages topic={{ topic }} />
    </Page>
  );
}

export function Messages({ topic }: { topic: TopicRef }) {
  const { data, error } = useMessages(topic);
  if (error || !data) return <Pending error={error} />;
  const offsets = sum(data.partitions, ({ start, end }) => end - start);
  const summary = `${count(offsets, 'offset')} in ${count(data.partitions.length, 'partition')}`;
  return (
    <div className="stack">
      <Producer topic={topic} browsed={data} />
      <Section title="Newest messages" actions={<span className="muted small">{summary}</span>}>
        <div className="frame">
          <DataTable label="Messages" columns={COLUMNS} rows={data.messages} empty="The topic is empty." />
        </div>
      </Section>
    </div>
  );
}

/** By topic, so that what was typed is still there after a look at the batches. */
const drafts = createStore<Readonly<Record<string, { key: string; value: string }>>>({});

function Producer({
  topic,
  browsed: { name, servers, messages: earlier },
}: {
  topic: TopicRef;
  browsed: Browsed;
}) {
  const id = `${name} at ${servers}`;
  const [example] = useState(() => {
    const last = earlier.find(({ value }) => value !== null);
    // Each line is sent as a message of its own.
    if (last?.value) return { key: last.key ?? '', value: last.value.replace(/\s*\n\s*/g, ' ') };
    return { key: '', value: '{"txn_id": "t1", "amount": 19.99, "status": "new"}' };
  });
  const { key, value } = useStore(drafts)[id] ?? example;
  const change = (changes: Partial<typeof example>) =>
    drafts.set({ ...drafts.get(), [id]: { key, value, ...changes } });
  const lines = value.split('\n').filter((line) => line.trim() !== '');
  const isTombstone = lines.length === 0;

  async function send() {
    const messages = (isTombstone ? [null] : lines).map((line) => ({ key: key || null, value: line }));
    const what = isTombstone ? 'a tombstone' : count(messages.length, 'message');
    const body = `Everything that reads ${id} will get ${what}, which cannot be taken back.`;
    if (servers !== 'local' && !(await confirm({ title: 'Send to Kafka?', body, action: 'Send' }))) return;
    await api.pipelines.produce({ to: topic, messages });
    toast(`Sent ${what}.`, { tone: 'success' });
  }
  return (
    <div className="card producer">
      <TextField
        label="Key"
        mono
        placeholder="none"
        value={key}
        onChange={(typed) => change({ key: typed })}
      />
      <TextField
        label="Values"
        description="One message a line. To delete a row, give its key and no value: that is a tombstone."
        mono
        rows={2}
        grows
        value={value}
        onChange={(typed) => change({ value: typed })}
      />
      <Button icon={Send} isDisabled={isTombstone && !key} onPress={() => act(send())}>
        {isTombstone ? 'Send a tombstone' : 'Send'}
      </Button>
    </div>
  );
}
