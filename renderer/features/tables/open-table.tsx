import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CornerLeftUp, Folder, FolderOpen } from 'lucide-react';
import { useState } from 'react';
import { asHeadpondError, KINDS, quoteString } from '../../../engine/browser.ts';
import { openPage, queries, SidebarItem, tablesChanged } from '../../app/index.ts';
import { catalogQuery } from '../../app/queries.ts';
import { api, bridge } from '../../host/index.ts';
import {
  Banner,
  Button,
  count,
  Dialog,
  ErrorBanner,
  showDialog,
  TextField,
  toastError,
} from '../../ui/index.ts';
import { nameFromPath, nameProblem, qualified } from './kinds.ts';

/** Gives a name in the catalog to a table that is already on disk. */
export function openTable(path = ''): void {
  void showDialog((close) => <OpenTableDialog start={path} onClose={close} />);
}

function OpenTableDialog({ start, onClose }: { start: string; onClose: () => void }) {
  const [path, setPath] = useState(start);
  const [typedName, setName] = useState<string>();
  const isLocal = !/^\w+:\/\//.test(path);
  const listing = useQuery({
    queryKey: ['folder', path],
    queryFn: () => api.files.list({ folder: path }),
    enabled: isLocal,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // An address elsewhere is asked about only once it is typed in full.
  const [remote, setRemote] = useState<string>();
  const folder = isLocal
    ? listing.isSuccess && !listing.isPlaceholderData
      ? listing.data.folder
      : undefined
    : remote === path
      ? path
      : undefined;
  const found = useQuery({
    queryKey: ['folder table', folder],
    queryFn: ({ signal }) => api.catalog.previewTable({ path: folder ?? '' }, { signal }),
    enabled: folder !== undefined,
    gcTime: 0,
  });
  const name = typedName ?? (found.data ? nameFromPath(found.data.location) : '');
  const problem = found.data && nameProblem(name);

  async function open({ format, location }: NonNullable<typeof found.data>): Promise<void> {
    const { table, createDatabase } = qualified(name);
    await api.catalog.run({
      sql: `${createDatabase}; CREATE TABLE ${table} USING ${format} LOCATION ${quoteString(location)}`,
    });
    await queries.fetchQuery(catalogQuery);
    tablesChanged();
    onClose();
    openPage('table', table);
  }

  const { entries = [], parent } = (isLocal && listing.data) || {};
  const folders = entries.filter(({ isFolder }) => isFolder);
  const choose = () =>
    api.files.choose({ what: 'folder' }).then((chosen) => chosen && setPath(chosen), toastError);
  const notATable = found.error && asHeadpondError(found.error);
  return (
    <Dialog
      title="Open a table’s folder"
      onClose={onClose}
      onSubmit={() => (found.data && !problem ? open(found.data) : setRemote(path))}
      action={isLocal || found.data ? 'Open the table' : 'Look there'}
      isDisabled={Boolean(problem) || (isLocal && !found.data)}
    >
      <div className="folder-path">
        <TextField
          autoFocus
          mono
          label="Folder"
          placeholder={listing.data?.folder}
          value={path}
          onChange={setPath}
        />
        {bridge && (
          <Button icon={FolderOpen} onPress={() => void choose()}>
            Browse…
          </Button>
        )}
      </div>
      <div className="folder-list" role="group" aria-label="Folders">
        {parent && (
          <SidebarItem icon={CornerLeftUp} isQuiet onPress={() => setPath(parent)}>
            Up one folder
          </SidebarItem>
        )}
        {folders.map((entry) => (
          <SidebarItem key={entry.path} icon={Folder} onPress={() => setPath(entry.path)}>
            {entry.name}
          </SidebarItem>
        ))}
        {folders.length === 0 && (
          <p className="sidebar-note">{(isLocal && listing.error?.message) || 'No folders to show.'}</p>
        )}
      </div>
      {found.data && (
        <>
          <Banner tone="success" title={`${KINDS[found.data.kind].long}.`}>
            It has {count(found.data.schema.length, 'column')}. It stays where it is, and opening it changes
            nothing.
          </Banner>
          <TextField
            mono
            label="Name"
            description="How SQL will name it. Put a database and a dot in front if you like."
            value={name}
            onChange={setName}
            error={problem}
          />
        </>
      )}
      {notATable &&
        (notATable.code === 'not-found' ? (
          <p className="muted">
            {notATable.message} {notATable.hint}
          </p>
        ) : (
          <ErrorBanner error={notATable} />
        ))}
    </Dialog>
  );
}
