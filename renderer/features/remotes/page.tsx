import { Cloud, CloudUpload, Ellipsis, Pencil, RefreshCw, Trash2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import { leavePage, select, tablesChanged, useTables } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import {
  Banner,
  Button,
  confirm,
  EmptyState,
  ErrorBanner,
  Frame,
  IconButton,
  Loading,
  Menu,
  MenuItem,
  Page,
  toast,
} from '../../ui/index.ts';
import { Browser } from './browser.tsx';
import { LinkedDatabase, LinkedTable } from './linked.tsx';
import { useRemotes } from './queries.ts';
import { editRemote } from './remote-dialog.tsx';
import { pushDatabaseDialog, pushDialog } from './transfer.tsx';
import { useStoppable } from './use-stoppable.ts';

export function RemotePage({ argument: url }: { argument: string }) {
  const listed = useRemotes();
  const test = useStoppable(async (_: void, signal) => {
    const { whyReadOnly } = await api.remotes.test({ url }, { signal });
    // A toast, because it is true only of this moment.
    const detail = 'It can be read and written, and it keeps racing writers apart.';
    if (!whyReadOnly) toast('Connected.', { tone: 'success', detail });
    return whyReadOnly;
  });
  const [refreshes, setRefreshes] = useState(0);
  const tables = useTables().filter(({ format }) => format !== 'view');
  useEffect(() => select({}), []);
  if (!listed) return <Loading />;
  const remote = listed.remotes.find((saved) => saved.url === url);
  const isHere = (link: { url: string }) => `${link.url}/`.startsWith(`${url}/`);
  const [links, databases] = [listed.links.filter(isHere), listed.databases.filter(isHere)];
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
    if (!(await confirm({ title: `Forget ${url}?`, body, action: 'Forget', isSafe: true }))) return;
    await api.remotes.remove({ url });
    leavePage();
    tablesChanged();
  };
  const refresh = () => {
    test.reset();
    setRefreshes(refreshes + 1);
    tablesChanged();
  };
  const edit = () => void editRemote(remote ?? { url, hasKeys: false }).then(refresh);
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
          <IconButton icon={RefreshCw} label="Refresh" onPress={refresh} />
          <Button isPending={test.isPending} onPress={() => test.start()}>
            Test connection
          </Button>
          <Menu
            trigger={
              <Button icon={CloudUpload} isDisabled={tables.length === 0}>
                Push a table
              </Button>
            }
          >
            {tables.map(({ table }) => (
              <MenuItem key={table} onAction={() => pushDialog(table, url)}>
                {table}
              </MenuItem>
            ))}
          </Menu>
          <Menu trigger={<Button isDisabled={tables.length === 0}>Push a database</Button>}>
            {[...new Set(tables.map(({ database }) => database))].map((database) => (
              <MenuItem key={database} onAction={() => pushDatabaseDialog(database, url)}>
                {database}
              </MenuItem>
            ))}
          </Menu>
          <Menu trigger={<IconButton icon={Ellipsis} label="Remote menu" />}>
            <MenuItem icon={Pencil} onAction={edit}>
              Edit…
            </MenuItem>
            <MenuItem icon={Trash2} onAction={forget}>
              Forget…
            </MenuItem>
          </Menu>
        </>
      }
    >
      {test.error && (
        <ErrorBanner error={test.error} actions={<Button onPress={edit}>Edit the remote…</Button>} />
      )}
      {test.isPending && (
        <Banner tone="neutral" actions={<Button onPress={test.stop}>Cancel the test</Button>}>
          Testing the connection…
        </Banner>
      )}
      {test.data && (
        <Banner tone="warning" title="It can be read, but not written.">
          {test.data}
        </Banner>
      )}
      {links.length + databases.length > 0 && (
        <Frame title="Your tables here">
          {databases.map((link) => (
            <LinkedDatabase key={link.database} link={link} />
          ))}
          {links.map((link) => (
            <LinkedTable key={link.table} link={link} listed={listed} refreshes={refreshes} />
          ))}
        </Frame>
      )}
      {!test.error && <Browser root={url} />}
    </Page>
  );
}
