import { useQuery } from '@tanstack/react-query';
import { ChevronDown, Database, Play, Plus, RotateCcw, Settings2, Square } from 'lucide-react';
import { useDatabases } from '../../app/index.ts';
import { api, useConnection } from '../../host/index.ts';
import {
  Button,
  IconButton,
  Menu,
  MenuItem,
  MenuSeparator,
  toastError,
  Tooltip,
  useStore,
} from '../../ui/index.ts';
import { runAll } from './actions.ts';
import { useDocumentState, useNotebook, useNotebookInput } from './documents.ts';
import { isBusy, runs, stopRuns } from './runs.ts';
import { askDatabase, setDatabase, showSettings } from './settings.tsx';

export function SaveStatus() {
  const words = useDocumentState(({ phase, isSaved, isGone, error }) => {
    if (phase !== 'open') return '';
    if (isGone || (error && !isSaved)) return 'Not saved';
    return isSaved ? 'Saved' : 'Saving…';
  });
  const file = useDocumentState((state) => state.file);
  return (
    <span
      className="save-status toned small"
      data-tone={words === 'Not saved' ? 'danger' : 'neutral'}
      title={file}
    >
      {words}
    </span>
  );
}

/** The session's time zone, and its database when a USE has taken it from the notebook's own. */
export function SessionStatus() {
  const notebook = useNotebookInput();
  const isLost = useConnection().status === 'lost';
  const { ref, database = 'default', settings } = notebook;
  const { data: session, error } = useQuery({
    queryKey: ['tables', 'session', ref, database, settings],
    queryFn: () => api.notebooks.session(notebook),
  });
  if (error && !isLost)
    return (
      <span className="truncate toned" data-tone="danger">
        {error.message}
      </span>
    );
  return (
    <>
      {session && <span>Time zone {session.timeZone}</span>}
      {session && session.database !== database.toLowerCase() && (
        <span className="toned" data-tone="warning">
          A cell switched to the database {session.database}
        </span>
      )}
    </>
  );
}

/** What Reset does differs between a notebook and a lesson. */
export function Toolbar({ reset, resetHelp }: { reset: () => Promise<unknown>; resetHelp: string }) {
  const { database = 'default', cells } = useNotebook();
  const isOpen = useDocumentState(({ phase }) => phase === 'open');
  const isMissing = useDocumentState(({ phase }) => phase === 'loading' || phase === 'missing');
  const busy = useStore(runs, (all) => cells.some(({ id }) => isBusy(all[id])));
  const names = new Set([...(useDatabases().data?.map(({ name }) => name) ?? []), database]);
  return (
    <>
      <Menu
        trigger={
          <Button icon={Database} isDisabled={!isOpen} aria-label={`Default database: ${database}`}>
            <span className="database-name truncate">{database}</span>
            <ChevronDown aria-hidden />
          </Button>
        }
      >
        {[...names].sort().map((name) => (
          <MenuItem
            key={name}
            icon={Database}
            isChecked={name === database}
            onAction={() => setDatabase(name)}
          >
            {name}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={Plus} onAction={() => void askDatabase()}>
          New database…
        </MenuItem>
      </Menu>
      <IconButton
        variant="default"
        icon={Settings2}
        label="Notebook settings"
        isDisabled={!isOpen}
        onPress={showSettings}
      />
      <Tooltip text={resetHelp}>
        <Button icon={RotateCcw} isDisabled={isMissing} onPress={() => void reset().catch(toastError)}>
          Reset
        </Button>
      </Tooltip>
      <span className="run-all">
        <Button
          variant={busy ? 'default' : 'primary'}
          icon={busy ? Square : Play}
          isDisabled={!isOpen}
          onPress={busy ? stopRuns : () => void runAll()}
        >
          {busy ? 'Stop' : 'Run all'}
        </Button>
      </span>
    </>
  );
}
