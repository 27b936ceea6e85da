import { Send, Trash2, Workflow } from 'lucide-react';
import { useEffect, useState } from 'react';
import { leavePage, select } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Button,
  type Column,
  confirm,
  count,
  DataTable,
  DataValue,
  ErrorBanner,
  IconButton,
  Loading,
  Page,
  Section,
  TextField,
} from '../../ui/index.ts';
import { newPipeline } from './dialogs.tsx';
import { act, type TopicRef, useMessages } from './queries.ts';
import { timeOfDay } from './time.ts';

type Browsed = Awaited<ReturnType<typeof api.pipelines.browse>>;

const COLUMNS: readonly Column<Browsed['messages'][number]>[] = [
  { title: 'Partition', align: 'end', render: ({ partition }) => partition },
  { title: 'Offset', align: 'end', render: ({ offset }) => offset },
  { title: 'Key', render: ({ key }) => <DataValue value={key} /> },
  { title: 'Value', render: ({ value }) => <DataValue value={value} /> },
  { title: 'At', render: ({ timestamp }) => timeOfDay(timestamp) },
];

export function TopicPage({ argument: topic }: { argument: string }) {
  useEffect(() => select({}), []);
  async function drop() {
    const body = 'Its messages are deleted. Tables that were filled from it keep their rows.';
    if (!(await confirm({ title: `Delete the topic ${topic}?`, body, action: 'Delete', isDanger: true })))
      return;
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
  if (error) return <ErrorBanner error={error} />;
  if (!data) return <Loading />;
  const offsets = data.partitions.reduce((sum, { start, end }) => sum + end - start, 0);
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

function Producer({
  topic,
  browsed: { name, servers, messages: earlier },
}: {
  topic: TopicRef;
  browsed: Browsed;
}) {
  const [key, setKey] = useState(earlier[0]?.key ?? '');
  const [value, setValue] = useState(
    // Each line is sent as a message of its own.
    earlier[0]?.value?.replace(/\s*\n\s*/g, ' ') ?? '{"txn_id": "t1", "amount": 19.99, "status": "new"}',
  );

  async function send() {
    const lines = value.split('\n').filter((line) => line.trim() !== '');
    const messages = (lines.length > 0 ? lines : [null]).map((line) => ({ key: key || null, value: line }));
    const body = `Everything that reads ${name} at ${servers} will get ${count(messages.length, 'message')}, which cannot be taken back.`;
    if (
      servers !== 'local' &&
      !(await confirm({ title: 'Send to Kafka?', body, action: 'Send', isDanger: true }))
    )
      return;
    await api.pipelines.produce({ to: topic, messages });
  }
  return (
    <div className="card producer">
      <TextField label="Key" mono placeholder="none" value={key} onChange={setKey} />
      <TextField
        label="Values"
        description="One message a line. Leave it empty to send a tombstone."
        mono
        rows={2}
        grows
        value={value}
        onChange={setValue}
      />
      <Button icon={Send} onPress={() => act(send())}>
        Send
      </Button>
    </div>
  );
}
