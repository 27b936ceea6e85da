import { useState } from 'react';
import { FORMAT_NAMES, FORMATS, type Link } from '../../../engine/browser.ts';
import { tablesChanged } from '../../app/index.ts';
import { offers } from '../../host/hints.ts';
import { api } from '../../host/index.ts';
import {
  Button,
  Checkbox,
  confirm,
  count,
  Dialog,
  ErrorBanner,
  Segmented,
  showDialog,
  TextField,
  toast,
  toastWarning,
} from '../../ui/index.ts';
import { nameFromPath, nameProblem, qualified } from '../tables/kinds.ts';
import { useStoppable } from './use-stoppable.ts';

/** `first` is SQL that makes room for it, and `watch` names what is to be kept in step afterwards. */
type Request = Parameters<typeof api.remotes.sync>[0] & {
  readonly first?: string;
  readonly watch?: { readonly name: string; readonly isOn: boolean };
};

const MOST_NAMED = 10;
const RESUMES = 'Only what is missing is copied. If it is cut off, do it again and it carries on.';
const OWN = 'own';
const FORMS = [
  { id: OWN, label: 'Its own format' },
  ...FORMAT_NAMES.filter((id) => FORMATS[id].mirrorFiles).map((id) => ({
    id,
    label: `Also ${FORMATS[id].title}`,
  })),
  { id: 'parquet', label: 'Plain Parquet' },
];

/** A push or pull, with its progress. Leaving the screen cancels it, which leaves a whole table. */
export function useTransfer(onDone?: () => void) {
  const [step, onProgress] = useState('');
  const { start, stop, reset, isPending, error, input } = useStoppable(
    async ({ first, watch, ...request }: Request, signal) => {
      onProgress('');
      const { to } = request;
      const options = { signal, onProgress, onWarning: toastWarning };
      if (
        request.replace &&
        !(await confirmLosses(await api.remotes.sync({ ...request, dryRun: true }, options)))
      )
        return;
      if (first) await api.catalog.run({ sql: first }, { signal });
      try {
        const { commits, files } = await api.remotes.sync(request, options);
        if (watch) await api.remotes.watch(watch);
        const copied = commits > 0 ? count(commits, 'commit') : count(files, 'file');
        toast(files === 0 ? `${to} is up to date.` : `Copied ${copied} to ${to}.`, { tone: 'success' });
      } finally {
        tablesChanged();
      }
      onDone?.();
    },
  );
  const replace = (request: Request) => start({ ...request, replace: true });

  const remedy =
    error &&
    input &&
    (offers(error, '--prune') ? (
      <Button onPress={() => start({ ...input, prune: true })}>Remove them and go on</Button>
    ) : (
      offers(error, '--replace') && <Button onPress={() => replace(input)}>Replace the copy…</Button>
    ));
  return {
    start,
    replace,
    reset,
    isPending,
    status: isPending ? (
      <div className="row" role="status">
        <span className="muted grow">{step}</span>
        <Button size="small" onPress={stop}>
          Stop
        </Button>
      </div>
    ) : (
      error && <ErrorBanner error={error} actions={remedy} />
    ),
  };
}

async function confirmLosses({
  losses,
  removed,
}: Awaited<ReturnType<typeof api.remotes.sync>>): Promise<boolean> {
  const body = (
    <>
      {losses.map(({ to, discarded }) => (
        <p key={to}>
          <span className="mono">{to}</span> will lose {discarded.slice(0, MOST_NAMED).join(', ')}
          {discarded.length > MOST_NAMED && ` and ${discarded.length - MOST_NAMED} more`}.
        </p>
      ))}
      <p>
        {removed > 0 &&
          `This deletes ${count(removed, 'file')}, and readers get an error until the table has arrived. `}
        It cannot be undone.
      </p>
    </>
  );
  return confirm({ title: 'Replace the copy?', body, action: 'Replace' });
}

export async function pushDialog(table: string, remote?: string) {
  const { remotes, links } = await api.remotes.list();
  const name = table.replaceAll('`', '');
  const home = remote ?? remotes[0]?.url;
  const last = links.find((link) => link.table === name && (!remote || link.url.startsWith(`${remote}/`)));
  // A made-up bucket name may well be someone's.
  const url = home ? `${home}/${name.replace('.', '/')}` : 's3://';
  await showDialog((close) => (
    <PushDialog what={{ from: table }} name={name} last={last ?? { url }} close={close} />
  ));
}

export async function pushDatabaseDialog(database: string, remote: string) {
  const { databases } = await api.remotes.list();
  const last = databases.find(
    (link) => link.database === database && `${link.url}/`.startsWith(`${remote}/`),
  );
  await showDialog((close) => (
    <PushDialog
      what={{ database }}
      name={database}
      last={last ?? { url: `${remote}/${database}` }}
      close={close}
    />
  ));
}

export function pullDialog(url: string) {
  return showDialog((close) => <PullDialog url={url} close={close} />);
}

function PushDialog(props: {
  what: Request['what'];
  name: string;
  last: Omit<Link, 'table'>;
  close: () => void;
}) {
  const { what, name, last, close } = props;
  const [typed, setTyped] = useState(last.url);
  const [form, setForm] = useState(FORMS.find(({ id }) => id === last.as)?.id ?? OWN);
  const [isOn, setIsOn] = useState(last.watch ?? false);
  const transfer = useTransfer(close);
  const to = typed.trim();
  const isDatabase = 'database' in what;
  // A table that is known only by its path is not in the catalog that the host watches.
  const canWatch = !/[/\\]/.test(name);
  const isComplete = (isDatabase ? /^s3[an]?:\/\/[^/]/ : /^s3[an]?:\/\/[^/]+\/./).test(to);
  return (
    <Dialog
      title={`Push ${isDatabase ? `every table of ${name}` : what.from}`}
      action="Push"
      isDisabled={!isComplete}
      isPending={transfer.isPending}
      onClose={close}
      onSubmit={() => isComplete && transfer.start({ what, to, as: form, watch: { name, isOn } })}
    >
      <TextField
        label="To"
        description={`${isDatabase ? 'Each table gets a folder in this one. ' : ''}${RESUMES}`}
        mono
        autoFocus
        value={typed}
        onChange={(text) => {
          setTyped(text);
          transfer.reset();
        }}
      />
      {last.url === 's3://' && (
        <p className="muted">
          Type a bucket and a folder. Your AWS variables or default profile will sign in; for anything else,
          add a remote first.
        </p>
      )}
      <div className="row">
        <span className="field-label">As</span>
        <Segmented label="As" options={FORMS} value={form} onChange={setForm} />
      </div>
      {canWatch && (
        <Checkbox isSelected={isOn} onChange={setIsOn}>
          Keep in step: push after each commit, while Headpond is open
        </Checkbox>
      )}
      {transfer.status}
    </Dialog>
  );
}

function PullDialog({ url, close }: { url: string; close: () => void }) {
  const [typed, setTyped] = useState(nameFromPath(url));
  const transfer = useTransfer(close);
  const to = typed.trim();
  const problem = nameProblem(to);
  return (
    <Dialog
      title={`Pull ${url}`}
      action="Pull"
      isDisabled={!!problem}
      isPending={transfer.isPending}
      onClose={close}
      onSubmit={() =>
        !problem && transfer.start({ what: { from: url }, to, first: qualified(to).createDatabase })
      }
    >
      <TextField
        label="As the table"
        description={RESUMES}
        mono
        autoFocus
        value={typed}
        error={problem}
        onChange={(text) => {
          setTyped(text);
          transfer.reset();
        }}
      />
      {transfer.status}
    </Dialog>
  );
}
