import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { asHeadpondError } from '../../../engine/core/errors.ts';
import { tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Button, count, Dialog, ErrorBanner, showDialog, TextField, toast } from '../../ui/index.ts';

type Request = Parameters<typeof api.remotes.sync>[0];

/** A push or pull, with its progress. Leaving the screen cancels it, which leaves a whole table. */
export function useTransfer(onDone?: () => void) {
  const [step, setStep] = useState('');
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const mutation = useMutation({
    mutationFn(request: Request) {
      running.current = new AbortController();
      const onWarning = ({ message, hint }: { message: string; hint?: string }) =>
        toast(message, { tone: 'warning', detail: hint });
      return api.remotes.sync(request, { signal: running.current.signal, onProgress: setStep, onWarning });
    },
    onSuccess({ commits, files }, { to }) {
      toast(files === 0 ? `${to} is up to date.` : `Copied ${count(commits, 'commit')} to ${to}.`, {
        tone: 'success',
      });
      onDone?.();
    },
    onSettled: () => tablesChanged(),
  });

  const { error, variables, mutate, isPending } = mutation;
  const failure = error && asHeadpondError(error);
  const prune = failure?.hint?.includes('--prune') && variables && (
    <Button onPress={() => mutate({ ...variables, prune: true })}>Remove them and go on</Button>
  );
  return {
    start: mutate,
    isPending,
    status: isPending ? (
      <div className="row" role="status">
        <span className="muted grow">{step}</span>
        <Button size="small" onPress={() => running.current?.abort()}>
          Stop
        </Button>
      </div>
    ) : (
      failure && failure.code !== 'cancelled' && <ErrorBanner error={failure} actions={prune} />
    ),
  };
}

export async function pushDialog(table: string, remote?: string) {
  const { remotes, links } = await api.remotes.list();
  const name = table.replaceAll('`', '');
  const home = remote ?? remotes[0]?.url;
  const linked = remote ? undefined : links.find((link) => link.table === name)?.url;
  // A made-up bucket name may well be someone's.
  const to = linked ?? (home ? `${home}/${name.replace('.', '/')}` : 's3://');
  await showDialog((close) => <TransferDialog action="Push" from={table} to={to} close={close} />);
}

export function pullDialog(url: string) {
  const name = url.slice(url.lastIndexOf('/') + 1).replace(/\W/g, '_');
  return showDialog((close) => <TransferDialog action="Pull" from={url} to={name} close={close} />);
}

function TransferDialog(props: { action: 'Push' | 'Pull'; from: string; to: string; close: () => void }) {
  const { action, from, close } = props;
  const [to, setTo] = useState(props.to);
  const { start, isPending, status } = useTransfer(close);
  const isComplete = action === 'Push' ? /^s3[an]?:\/\/[^/]+\/./.test(to.trim()) : to.trim() !== '';
  return (
    <Dialog
      title={`${action} ${from}`}
      onClose={() => close()}
      onSubmit={() => isComplete && !isPending && start({ from, to: to.trim() })}
      footer={
        <>
          <Button onPress={() => close()}>Cancel</Button>
          <Button type="submit" variant="primary" isPending={isPending} isDisabled={!isComplete}>
            {action}
          </Button>
        </>
      }
    >
      <TextField
        label={action === 'Push' ? 'To' : 'As the table'}
        description="Only what is missing is copied. If it is cut off, do it again and it carries on."
        mono
        autoFocus
        value={to}
        onChange={setTo}
      />
      {props.to === 's3://' && (
        <p className="muted">
          Type a bucket and a folder. Your AWS variables or default profile will sign in; for anything else,
          add a remote first.
        </p>
      )}
      {status}
    </Dialog>
  );
}
