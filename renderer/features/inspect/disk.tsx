import { useQuery } from '@tanstack/react-query';
import { ArrowRight, Braces } from 'lucide-react';
import { Fragment } from 'react';
import { type DataFile, type DiskView, groupBy, type GroupChange } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { Button, count, Dialog, Facts, fileSize, Pending, showDialog } from '../../ui/index.ts';
import type { Step } from './history.ts';

const ROLES: Record<DataFile['role'], string> = {
  base: 'base',
  log: 'log',
  'deletion-vector': 'deleted',
  'delete-file': 'deletes',
  'change-feed': 'changes',
};

/** The file groups as they stood after one commit. With `touchedOnly`, just what that commit did. */
export function Disk({
  table,
  step,
  touchedOnly = false,
}: {
  table: string;
  step: Step;
  touchedOnly?: boolean;
}) {
  const { version, previous } = step;
  const { data: disk, error } = useQuery({
    queryKey: ['tables', 'disk', table, version, step.time],
    queryFn: ({ signal }) => api.inspect.disk({ table, version, previous }, { signal }),
  });
  if (error || !disk) return <Pending error={error} />;

  const touched = disk.groups.filter(({ replaced, added }) => replaced.length + added.length > 0);
  const groups = touchedOnly ? touched.slice(0, 6) : disk.groups;
  const hidden = touchedOnly ? touched.length - groups.length : disk.totals.groups - groups.length;
  return (
    <div className="stack disk">
      {groups.length > 0 && <Groups groups={groups} />}
      {!touchedOnly && groups.length > 0 && (
        <div className="row wrap file-legend muted small">
          <span data-state="new">written by this commit</span>
          <span data-state="kept">kept</span>
          <span data-state="replaced">replaced</span>
        </div>
      )}
      {hidden > 0 && <p className="muted small">And {count(hidden, 'more file group')}.</p>}
      <p className="muted">{disk.story.join(' ')}</p>
      {!touchedOnly && (
        <div className="row wrap">
          <span className="muted small grow">
            {count(disk.totals.files, 'file')} in use · {fileSize(disk.totals.bytes)}
          </span>
          <Button size="small" icon={Braces} onPress={() => void showMetadata(step, disk)}>
            Raw metadata
          </Button>
        </div>
      )}
    </div>
  );
}

function Groups({ groups }: { groups: readonly GroupChange[] }) {
  return (
    <div className="file-groups">
      {[...groupBy(groups, ({ partition }) => partition)].map(([partition, own]) => (
        <Fragment key={partition}>
          {partition !== '' && <div className="file-partition mono truncate">{partition}</div>}
          {own.map(({ id, replaced, kept, added }) => (
            <div key={id} className="file-group">
              <span className="mono muted" title={`File group ${id}`}>
                {/[0-9a-f]{8}/.exec(id.slice(id.lastIndexOf('/') + 1))?.[0].slice(0, 4) ?? id.slice(0, 4)}
              </span>
              <div className="row wrap">
                <Files files={replaced} state="replaced" />
                {replaced.length > 0 && kept.length + added.length > 0 && (
                  <ArrowRight className="muted" aria-hidden />
                )}
                <Files files={kept} state="kept" />
                <Files files={added} state="new" />
              </div>
            </div>
          ))}
        </Fragment>
      ))}
    </div>
  );
}

function Files({ files, state }: { files: readonly DataFile[]; state: 'replaced' | 'kept' | 'new' }) {
  return files.map(({ path, role, rows, size }) => (
    <span
      key={path}
      className="file"
      data-role={role}
      data-state={state}
      title={`${path}\n${fileSize(size)}, ${state}`}
    >
      <span className="visually-hidden">{state} </span>
      {ROLES[role]} · {rows === undefined ? fileSize(size) : count(rows, 'row')}
    </span>
  ));
}

function showMetadata(step: Step, { raw, rawIsCut }: DiskView) {
  return showDialog((close) => (
    <Dialog title={`${step.label}: raw metadata`} size="large" onClose={close}>
      <Facts
        facts={{
          Commit: <span className="mono">{step.version}</span>,
          Operation: step.operation,
          Time: new Date(step.time).toISOString(),
        }}
      />
      <pre className="code-block">{raw}</pre>
      {rawIsCut && <p className="muted small">This is the start of it. The rest is in the table's folder.</p>}
    </Dialog>
  ));
}
