import { useState } from 'react';
import { firstFree, quoteName, quoteString } from '../../../engine/browser.ts';
import { openPage, useTables } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Dialog, NumberField, Segmented, showDialog, TextField } from '../../ui/index.ts';
import { SqlEditor } from '../editor/index.ts';
import { act, useListing } from './queries.ts';

const PARTITIONS = 3;

const starter = (name: string, source: string) => `CREATE PIPELINE ${name} AS
APPLY CHANGES INTO ${name} USING delta
FROM STREAM ${source}
KEYS (txn_id)
SEQUENCE BY _position`;

const kafka = (servers: string, topic: string, format: string) => `read_kafka(
  bootstrapServers => '${servers}', subscribe => ${quoteString(topic)},
  format => '${format}', deadLetterTable => 'dead_letters')`;

const SOURCES = [
  { id: 'local', label: 'Local topic', source: (topic: string) => kafka('local', topic, 'json') },
  { id: 'kafka', label: 'Kafka', source: () => kafka('localhost:9092', 'payments', 'json') },
  {
    id: 'debezium',
    label: 'Debezium',
    source: () => kafka('localhost:9092', 'shop.public.payments', 'debezium'),
  },
  { id: 'files', label: 'Files', source: () => "read_files('~/incoming', format => 'json')" },
  { id: 'table', label: 'Table', source: () => 'bronze_payments' },
] as const;

/** For a new pipeline and its table, so that it neither fails on another's name nor writes another's rows. */
function useStarterName(topic: string): string {
  const taken = [...(useListing()?.pipelines ?? []), ...useTables()].map(({ name }) => name.toLowerCase());
  const [name] = useState(() => firstFree(topic.toLowerCase().replace(/\W+/g, '_'), new Set(taken)));
  return quoteName(name);
}

function PipelineForm({
  close,
  topic = 'payments',
  editing,
}: {
  close: () => void;
  topic?: string;
  editing?: { name: string; sql: string };
}) {
  const [kind, setKind] = useState<(typeof SOURCES)[number]['id']>('local');
  // One for each source, so that a look at another loses nothing.
  const [drafts, setDrafts] = useState<Partial<Record<typeof kind, string>>>({ local: editing?.sql });
  const name = useStarterName(topic);
  const sql = drafts[kind] ?? starter(name, SOURCES.find(({ id }) => id === kind)?.source(topic) ?? '');
  const lacksTopic =
    useListing()?.topics.includes(topic) === false &&
    !editing &&
    sql.includes(`'local', subscribe => ${quoteString(topic)}`);
  async function submit() {
    const saved = await api.pipelines.save({ sql, replacing: editing?.name });
    if (lacksTopic) await api.pipelines.createTopic({ topic, partitions: PARTITIONS });
    openPage('pipeline', saved);
  }
  return (
    <Dialog
      title={editing ? `Edit ${editing.name}` : 'New pipeline'}
      action={editing ? 'Save' : 'Create'}
      size="large"
      onClose={close}
      onSubmit={() => act(submit()).then(() => close())}
    >
      {editing ? (
        <p className="muted">Saving stops the pipeline. It keeps its position.</p>
      ) : (
        <div className="row">
          <span className="field-label">Start from</span>
          <Segmented label="Source" options={SOURCES} value={kind} onChange={setKind} />
        </div>
      )}
      <div className="frame">
        <SqlEditor
          key={kind}
          label="Pipeline"
          value={sql}
          onChange={(text) => setDrafts({ ...drafts, [kind]: text })}
        />
      </div>
      {lacksTopic && (
        <p className="muted">The local topic {topic} is created too, so that you can send it messages.</p>
      )}
    </Dialog>
  );
}

function TopicForm({ close }: { close: () => void }) {
  const taken = new Set(useListing()?.topics);
  const [topic, setTopic] = useState(firstFree('payments', taken));
  const [partitions, setPartitions] = useState(PARTITIONS);
  async function submit() {
    await act(api.pipelines.createTopic({ topic, partitions }));
    openPage('topic', topic);
    close();
  }
  return (
    <Dialog title="New local topic" action="Create" size="small" onClose={close} onSubmit={submit}>
      <TextField label="Name" value={topic} onChange={setTopic} autoFocus />
      <NumberField
        label="Partitions"
        value={partitions}
        onChange={setPartitions}
        minValue={1}
        maxValue={100}
        step={1}
      />
    </Dialog>
  );
}

export interface Letter {
  readonly origin: string;
  readonly reason: string;
  readonly payload: string | null;
}

function LetterForm({ name, letter, close }: { name: string; letter: Letter; close: () => void }) {
  const [payload, setPayload] = useState(letter.payload ?? '');
  const submit = () =>
    act(api.pipelines.editLetter({ name, origin: letter.origin, payload })).then(() => close());
  return (
    <Dialog title={`Correct ${letter.origin}`} action="Save" onClose={close} onSubmit={submit}>
      <TextField
        label="Payload"
        description={`Set aside because ${letter.reason}.`}
        rows={6}
        mono
        autoFocus
        value={payload}
        onChange={setPayload}
      />
    </Dialog>
  );
}

export const newPipeline = (topic?: string) =>
  showDialog((close) => <PipelineForm close={close} topic={topic} />);
export const newTopic = () => showDialog((close) => <TopicForm close={close} />);
export const correctLetter = (name: string, letter: Letter) =>
  showDialog((close) => <LetterForm {...{ name, letter, close }} />);

export async function editPipeline(name: string) {
  const sql = await api.pipelines.definition({ name });
  await showDialog((close) => <PipelineForm close={close} editing={{ name, sql }} />);
}
