import { useState } from 'react';
import { DEFAULT_FORMAT, KINDS, kindsOf, quoteString, type TableKind } from '../../../engine/browser.ts';
import { openPage, tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Banner,
  Button,
  Checkbox,
  type Column,
  count,
  DataTable,
  Dialog,
  figure,
  Select,
  showDialog,
  TextField,
} from '../../ui/index.ts';
import { nameFromPath } from '../tables/kinds.ts';

type Survey = Awaited<ReturnType<typeof api.capture.survey>>;
type Problem = Survey['problems'][number];

interface Connected {
  readonly url: string;
  readonly publication: string | undefined;
  readonly survey: Survey;
}

const KIND_OPTIONS = Object.entries(KINDS).map(([id, { long }]) => ({ id: id as TableKind, label: long }));

export function newCapture() {
  return showDialog((close) => <CaptureDialog close={close} />);
}

/** The password has a field of its own, so that it is hidden and needs no escaping. */
function withPassword(url: string, password: string): string {
  if (password === '') return url;
  const encoded = /^\$\{env:\w+\}$/.test(password)
    ? password
    : encodeURIComponent(password).replaceAll("'", '%27');
  return url.replace(
    /^(\w+:\/\/)(?:([^:@/]*)[^/]*@)?/,
    (_, scheme: string, user = '') => `${scheme}${user}:${encoded}@`,
  );
}

function usingOf(kind: TableKind): string {
  const { format, properties } = KINDS[kind];
  const pairs = Object.entries(properties).map((pair) => pair.map(quoteString).join(' = '));
  return pairs.length > 0 ? `${format} TBLPROPERTIES (${pairs.join(', ')})` : format;
}

function CaptureDialog({ close }: { close: () => void }) {
  const [address, setAddress] = useState('postgresql://postgres@localhost:5432/postgres');
  const [password, setPassword] = useState('');
  const [publication, setPublication] = useState('');
  const [connected, setConnected] = useState<Connected>();
  const [chosen, setChosen] = useState<readonly string[]>([]);
  const [into, setInto] = useState('');
  const [kind, setKind] = useState(kindsOf(DEFAULT_FORMAT)[0]);

  async function connect() {
    const wanted = {
      url: withPassword(address.trim(), password),
      publication: publication.trim() || undefined,
    };
    const survey = await api.capture.survey(wanted);
    setConnected({ ...wanted, survey });
    setChosen(survey.tables.filter(({ problem }) => !problem).map(({ name }) => name));
    setInto(into || nameFromPath(survey.database));
  }

  async function start({ url, publication: own }: Connected) {
    const sql = await api.capture.statement({
      url,
      publication: own,
      into,
      tables: [...chosen],
      using: usingOf(kind),
    });
    const name = await api.pipelines.save({ sql });
    // Asking first has the run keep its very first changes.
    await api.capture.recent({ name });
    await api.pipelines.start({ name, until: 'stopped' });
    tablesChanged();
    openPage('pipeline', name);
    close();
  }

  const isName = /^\w{1,128}$/.test(into);
  const isReady = connected?.survey.problems.length === 0 && chosen.length > 0 && isName;
  const footer = (
    <>
      <Button onPress={() => close()}>Cancel</Button>
      {connected && <Button onPress={() => setConnected(undefined)}>Back</Button>}
      <Button type="submit" variant="primary" isDisabled={connected && !isReady}>
        {connected ? `Capture ${count(chosen.length, 'table')}` : 'Connect'}
      </Button>
    </>
  );
  return (
    <Dialog
      title="Capture from PostgreSQL"
      size="large"
      onClose={close}
      onSubmit={() => (connected ? isReady && start(connected) : connect())}
      footer={footer}
    >
      {connected ? (
        <>
          {connected.survey.problems.map((problem) => (
            <Banner key={problem.message} tone="danger">
              <Remedy problem={problem} />
            </Banner>
          ))}
          <Tables survey={connected.survey} chosen={chosen} onChange={setChosen} />
          <div className="capture-pair">
            <TextField
              label="Into the database"
              mono
              value={into}
              onChange={setInto}
              error={isName ? undefined : 'Use letters, digits and underscores.'}
            />
            <Select label="Kind of table" options={KIND_OPTIONS} value={kind} onChange={setKind} />
          </div>
          <p className="muted">
            This creates a replication slot{connected.publication ? '' : ' and a publication'} at{' '}
            {connected.survey.server}. The server keeps its log for the slot until the pipeline has read it,
            also while Headpond is closed. Deleting the pipeline removes what was created.
          </p>
        </>
      ) : (
        <>
          <div className="capture-address">
            <TextField
              label="Address"
              mono
              autoFocus
              value={address}
              onChange={setAddress}
              description="Connecting only looks. It changes nothing on the server."
            />
            <TextField label="Password" type="password" value={password} onChange={setPassword} />
          </div>
          <TextField
            label="Publication"
            mono
            placeholder="Create one"
            description="Name one that exists if this role does not own the tables."
            value={publication}
            onChange={setPublication}
          />
        </>
      )}
    </Dialog>
  );
}

function Remedy({ problem: { message, fix, advice } }: { problem: Problem }) {
  return (
    <>
      {message} {fix && <code className="capture-fix">{fix}</code>}
      {advice}
    </>
  );
}

function Tables({
  survey,
  chosen,
  onChange,
}: {
  survey: Survey;
  chosen: readonly string[];
  onChange: (chosen: readonly string[]) => void;
}) {
  const usable = survey.tables.filter(({ problem }) => !problem).map(({ name }) => name);
  const toggle = (name: string) => (isOn: boolean) =>
    onChange(usable.filter((own) => (own === name ? isOn : chosen.includes(own))));
  const columns: Column<Survey['tables'][number]>[] = [
    {
      title: 'Table',
      render: ({ name, problem }) => (
        <Checkbox
          isSelected={chosen.includes(name)}
          isDisabled={problem !== undefined}
          onChange={toggle(name)}
        >
          {name}
        </Checkbox>
      ),
    },
    {
      title: 'Rows, about',
      align: 'end',
      isNarrow: true,
      render: ({ rows }) => rows !== null && figure(rows),
    },
    {
      title: 'Key',
      wraps: true,
      render: ({ key, problem }) =>
        problem ? <Remedy problem={problem} /> : key.join(', ') || 'The whole row',
    },
  ];
  return (
    <>
      <Checkbox
        isSelected={chosen.length > 0 && chosen.length === usable.length}
        isDisabled={usable.length === 0}
        onChange={(isOn) => onChange(isOn ? usable : [])}
      >
        Every table that can be captured
      </Checkbox>
      <div className="frame">
        <DataTable
          label="Tables"
          columns={columns}
          rows={survey.tables}
          empty="This database has no tables."
          maxHeight={240}
        />
      </div>
    </>
  );
}
