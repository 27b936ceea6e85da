import { useMutation } from '@tanstack/react-query';
import { Cloud, CloudUpload } from 'lucide-react';
import { useEffect } from 'react';
import type { Link } from '../../../engine/storage/remotes.ts';
import { leavePage, select, tablesChanged, useTables } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Badge,
  Banner,
  Button,
  confirm,
  EmptyState,
  ErrorBanner,
  Frame,
  Loading,
  Menu,
  MenuItem,
  Page,
  Spinner,
  toastError,
} from '../../ui/index.ts';
import { Browser } from './browser.tsx';
import { useRemotes, useStanding, wordsFor } from './queries.ts';
import { editRemote } from './remote-dialog.tsx';
import { pushDialog, useTransfer } from './transfer.tsx';

export function RemotePage({ url }: { url: string }) {
  const listed = useRemotes();
  const test = useMutation({ mutationFn: () => api.remotes.test({ url }) });
  const tables = useTables().filter(({ format }) => format !== 'view');
  useEffect(() => select({}), []);
  if (!listed) return <Loading />;
  const remote = listed.remotes.find((saved) => saved.url === url);
  const links = listed.links.filter((link) => `${link.url}/`.startsWith(`${url}/`));
  if (!remote && links.length === 0) {
    return (
      <EmptyState
        icon={Cloud}
        title="There is no such remote"
        actions={<Button onPress={() => void editRemote()}>Add a remote…</Button>}
      >
        Add a bucket to push tables to it, and to browse the ones that it has.
      </EmptyState>
    );
  }

  const forget = async () => {
    const body = 'Nothing in the bucket or in your tables changes.';
    if (!(await confirm({ title: `Forget ${url}?`, body, action: 'Forget' }))) return;
    await api.remotes.remove({ url });
    leavePage();
    tablesChanged();
  };
  const edit = () => void editRemote(remote ?? { url, hasKeys: false }).then(test.reset);
  const signIn = remote?.hasKeys
    ? 'keys for this run'
    : remote?.profile
      ? `profile ${remote.profile}`
      : 'credentials from the environment';
  return (
    <Page
      title={url}
      subtitle={`${remote?.endpoint ?? 'Amazon S3'} · ${signIn}`}
      actions={
        <>
          <Button isPending={test.isPending} onPress={() => test.mutate()}>
            Test connection
          </Button>
          <Button onPress={edit}>Edit…</Button>
          <Button onPress={() => void forget().catch(toastError)}>Forget…</Button>
          <Menu
            trigger={
              <Button icon={CloudUpload} isDisabled={tables.length === 0}>
                Push a table
              </Button>
            }
          >
            {tables.map(({ table }) => (
              <MenuItem key={table} onAction={() => void pushDialog(table, url).catch(toastError)}>
                {table}
              </MenuItem>
            ))}
          </Menu>
        </>
      }
    >
      {test.error && (
        <ErrorBanner error={test.error} actions={<Button onPress={edit}>Edit the remote…</Button>} />
      )}
      {test.data && (
        <Banner
          tone={test.data.whyReadOnly ? 'warning' : 'success'}
          title={test.data.whyReadOnly ? 'It can be read, but not written.' : 'Connected.'}
        >
          {test.data.whyReadOnly ?? 'It can be read and written, and it keeps racing writers apart.'}
        </Banner>
      )}
      {links.length > 0 && (
        <Frame title="Your tables here">
          {links.map((link) => (
            <LinkedTable key={link.table} link={link} />
          ))}
        </Frame>
      )}
      {!test.error && <Browser root={url} />}
    </Page>
  );
}

function LinkedTable({ link }: { link: Link }) {
  const { table, url } = link;
  const { data: standing, error } = useStanding(link);
  const { start, isPending, status } = useTransfer();
  const words = standing && wordsFor(standing);
  const isBehind = standing?.state === 'behind';
  const canCopy = isBehind || standing?.state === 'ahead' || standing?.state === 'absent';
  return (
    <div className="padded stack">
      <div className="row">
        <div className="grow">
          <strong>{table}</strong>
          <div className="mono muted truncate">{url}</div>
        </div>
        {words ? <Badge tone={words.tone}>{words.label}</Badge> : !error && <Spinner />}
        {canCopy && (
          <Button
            variant="primary"
            isPending={isPending}
            onPress={() => start(isBehind ? { from: url, to: table } : { from: table, to: url })}
          >
            {isBehind ? 'Pull' : 'Push'}
          </Button>
        )}
      </div>
      {standing && 'reason' in standing && (
        <p className="muted">
          The two cannot be joined: {standing.reason}. Push to a new location, or pull under a new name.
        </p>
      )}
      {error && <ErrorBanner error={error} />}
      {status}
    </div>
  );
}
