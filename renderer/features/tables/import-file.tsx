import { useQuery } from '@tanstack/react-query';
import { useId, useState } from 'react';

import type { TableKind } from '../../../engine/table/format.ts';
import { useTables } from '../../app/index.ts';
import { uploadFile } from '../../host/files.ts';
import { api, bridge } from '../../host/index.ts';
import {
  Banner,
  Button,
  Dialog,
  ErrorBanner,
  Loading,
  Select,
  showDialog,
  TextField,
  toastError,
} from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { addToNotebook, notebookInput, runCell } from '../notebook/index.ts';
import { useHeld } from '../inspect/held.ts';
import type { Warning } from '../../../engine/table/job.ts';
import { importSql, optionsProblem, type Target, typedOptions } from './import-sql.ts';
import { KINDS, nameFromPath, nameProblem } from './kinds.ts';

/** Previews a file, given as the browser has it or by its path, and adds the cell that imports it. */
export function importFile(source: File | string): Promise<unknown> {
  return showDialog((close) => <ImportDialog source={source} onClose={() => close()} />);
}

export async function chooseFile(): Promise<void> {
  if (bridge) {
    const path = await api.files.choose({ what: 'file' });
    if (path) await importFile(path);
    return;
  }
  const input = Object.assign(document.createElement('input'), { type: 'file' });
  input.addEventListener('change', () => input.files?.[0] && void importFile(input.files[0]));
  input.click();
}

const TARGETS = [
  {
    id: 'view' as const,
    label: 'A temporary view',
    description: 'Reads the file where it is. Best for events that a rule will apply.',
  },
  ...Object.entries(KINDS).map(([id, { long }]) => ({ id: id as TableKind, label: `A table: ${long}` })),
];

const DETECT = 'detect';
const choices = (labels: Record<string, string>) =>
  Object.entries({ [DETECT]: 'Detect', ...labels }).map(([id, label]) => ({ id, label }));

/** By their names in `read_files`. */
const OPTIONS = {
  format: {
    label: 'Format',
    options: choices({ csv: 'CSV', json: 'JSON', parquet: 'Parquet', debezium: 'Debezium', dms: 'AWS DMS' }),
  },
  sep: { label: 'Separator', options: choices({ ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' }) },
  header: { label: 'Header', options: choices({ true: 'First line', false: 'None' }) },
};

function ImportDialog({ source, onClose }: { source: File | string; onClose: () => void }) {
  const fileName = typeof source === 'string' ? source.replace(/^.*[/\\]/, '') : source.name;
  const [share, setShare] = useState(0);
  const { data: path, error } = useQuery({
    queryKey: ['upload', useId()],
    queryFn: ({ signal }) =>
      typeof source === 'string' ? source : uploadFile(source, { signal, onProgress: setShare }),
    staleTime: 'static',
    gcTime: 0,
  });
  if (path) return <PreviewDialog path={path} fileName={fileName} onClose={onClose} />;
  return (
    <Dialog title={`Import ${fileName}`} size="large" onClose={onClose}>
      {error ? (
        <ErrorBanner error={error} />
      ) : (
        <Loading>Copying the file into the workspace… {Math.round(share * 100)}%</Loading>
      )}
    </Dialog>
  );
}

function PreviewDialog({ path, fileName, onClose }: { path: string; fileName: string; onClose: () => void }) {
  const [chosen, setChosen] = useState<Record<string, string>>({});
  const [more, setMore] = useState({ typed: '', applied: '' });
  const [name, setName] = useState(nameFromPath(fileName));
  const [target, setTarget] = useState<Target>('view');
  const options = {
    ...Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== DETECT)),
    ...typedOptions(more.applied),
  };
  const {
    result: preview,
    error,
    isStale,
  } = useHeld([path, options], async (signal) => {
    const warnings: string[] = [];
    const onWarning = ({ message, hint = '' }: Warning) => warnings.push(`${message} ${hint}`);
    const { result, detected } = await api.catalog.previewFile({ path, options }, { signal, onWarning });
    return { ...result, detected, warnings };
  });

  const { database = 'default' } = notebookInput();
  const isTaken = useTables().some((entry) =>
    [entry.table, entry.database === database && entry.name].includes(name.toLowerCase()),
  );
  const viewProblem =
    target === 'view' && name.includes('.') && 'A temporary view is in no database, so its name has no dot.';
  const problem =
    nameProblem(name) ?? (viewProblem || (isTaken ? 'A table already has this name.' : undefined));

  const isReady = preview !== undefined && !isStale && !problem;

  async function submit(): Promise<void> {
    if (more.typed !== more.applied) return setMore({ ...more, applied: more.typed });
    if (!isReady) return;
    onClose();
    const id = await addToNotebook(
      { kind: 'sql', text: importSql(path, options, name, target, database) },
      name,
      { inLesson: false },
    );
    if (id) await runCell(id);
  }

  const format =
    options.format ?? preview?.detected.find(({ option }) => option === 'format')?.value ?? 'csv';
  return (
    <Dialog
      title={`Import ${fileName}`}
      size="large"
      onClose={onClose}
      onSubmit={() => void submit().catch(toastError)}
      footer={
        <>
          <span className="grow muted small">Importing adds a cell that you can read and run again.</span>
          <Button onPress={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" isDisabled={!isReady && more.typed === more.applied}>
            Import
          </Button>
        </>
      }
    >
      <div className="import-options">
        {Object.entries(OPTIONS).map(([key, option]) => (
          <Select
            key={key}
            {...option}
            isDisabled={key !== 'format' && format.toLowerCase() !== 'csv'}
            value={chosen[key] ?? DETECT}
            onChange={(value) => setChosen({ ...(key !== 'format' && chosen), [key]: value })}
          />
        ))}
        <TextField
          mono
          label="More options"
          placeholder="dateFormat => 'dd/MM/yyyy'"
          value={more.typed}
          error={optionsProblem(more.applied)}
          onChange={(typed) => setMore({ ...more, typed })}
          onBlur={() => setMore({ ...more, applied: more.typed })}
        />
      </div>
      {error ? <ErrorBanner error={error} /> : !preview && <Loading>Reading the file…</Loading>}

      {preview && (
        <div className="frame">
          <ResultView result={preview} title="Preview" showTypes visibleRows={6} />
          <p className="run-line detected">
            {preview.detected.map(({ label, value }) => (
              <span key={label}>
                {label} <code>{value}</code>
              </span>
            ))}
          </p>
          {preview.warnings.map((warning) => (
            <Banner key={warning} tone="warning">
              {warning}
            </Banner>
          ))}
        </div>
      )}
      <div className="import-target">
        <Select label="Import as" options={TARGETS} value={target} onChange={setTarget} />
        <TextField mono label="Name" value={name} onChange={setName} error={problem} />
      </div>
    </Dialog>
  );
}
