import { skipToken, useQuery } from '@tanstack/react-query';
import { useId, useState } from 'react';

import { DEFAULT_FORMAT, FORMAT_NAMES, KINDS, kindsOf, type Warning } from '../../../engine/browser.ts';
import { useRoute, useTables } from '../../app/index.ts';
import { api, bridge } from '../../host/index.ts';
import { upload } from '../../host/upload.ts';
import {
  Banner,
  Button,
  Dialog,
  ErrorBanner,
  Loading,
  type Option,
  Pending,
  reveal,
  Select,
  showDialog,
  TextField,
} from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { addToNotebook, notebookInput, runCell } from '../notebook/index.ts';
import { useHeld } from '../inspect/held.ts';
import { importSql, optionsProblem, renames, type Target, typedOptions } from './import-sql.ts';
import { nameFromPath, nameProblem, qualified } from './kinds.ts';

/** Previews a file, given as the browser has it or by its path, and adds the cell that imports it. */
export function importFile(source: File | string): Promise<unknown> {
  return showDialog((close) => <ImportDialog source={source} onClose={close} />);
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
  ...[...new Set([DEFAULT_FORMAT, ...FORMAT_NAMES])]
    .flatMap(kindsOf)
    .map((id) => ({ id, label: `A table: ${KINDS[id].long}` })),
];

const DETECT = 'detect';
const choices = (labels: Record<string, string>) =>
  Object.entries({ [DETECT]: 'Detect', ...labels }).map(([id, label]) => ({ id, label }));

/** By their names in `read_files`. `for` lists the formats that take one, unless all do. */
const OPTIONS: Record<string, { label: string; for?: string[]; options: Option[] }> = {
  format: {
    label: 'Format',
    options: choices({
      csv: 'CSV',
      json: 'JSON',
      parquet: 'Parquet',
      avro: 'Avro',
      excel: 'Excel',
      text: 'Lines of text',
      debezium: 'Debezium',
      dms: 'AWS DMS',
      maxwell: 'Maxwell',
      canal: 'Canal',
      wal2json: 'wal2json',
    }),
  },
  encoding: {
    label: 'Encoding',
    for: ['csv', 'json'],
    options: choices({
      [DETECT]: 'UTF-8 or UTF-16',
      'windows-1252': 'Western (windows-1252)',
      'windows-1250': 'Central European (windows-1250)',
      'windows-1251': 'Cyrillic (windows-1251)',
      shift_jis: 'Japanese (shift_jis)',
      gb18030: 'Chinese (gb18030)',
      'euc-kr': 'Korean (euc-kr)',
    }),
  },
  sep: {
    label: 'Separator',
    for: ['csv'],
    options: choices({ ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' }),
  },
  header: { label: 'Header', for: ['csv', 'excel'], options: choices({ true: 'First line', false: 'None' }) },
  decimal: {
    label: 'Decimal mark',
    for: ['csv'],
    options: choices({ '.': 'Point: 1.5', ',': 'Comma: 1,5' }),
  },
  dateOrder: {
    label: 'Date order',
    for: ['csv'],
    options: choices({ dmy: 'Day first', mdy: 'Month first' }),
  },
};

function ImportDialog({ source, onClose }: { source: File | string; onClose: () => void }) {
  const fileName = typeof source === 'string' ? source.replace(/^.*[/\\]/, '') : source.name;
  const [share, setShare] = useState(0);
  // The desktop app reads a dropped file where it is.
  const { data: path, error } = useQuery({
    queryKey: ['upload', useId()],
    queryFn: ({ signal }) =>
      typeof source === 'string'
        ? source
        : bridge?.pathOf(source) || upload(api.files, source, { signal, onProgress: setShare }),
    staleTime: 'static',
    gcTime: 0,
  });
  if (path) return <PreviewDialog path={path} fileName={fileName} onClose={onClose} />;
  return (
    <Dialog title={`Import ${fileName}`} size="large" onClose={onClose}>
      <Pending error={error}>Copying the file into the workspace… {Math.round(share * 100)}%</Pending>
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

  const storedAs = target === 'view' ? undefined : KINDS[target].format;
  const storable = useQuery({
    queryKey: ['storable', preview?.id, storedAs],
    queryFn:
      preview && storedAs
        ? () => api.catalog.storableColumns({ id: preview.id, format: storedAs })
        : skipToken,
    staleTime: 'static',
    gcTime: 0,
  });
  const stored = storedAs ? storable.data : preview?.schema;
  const renamed = preview && stored ? renames(preview.schema, stored) : [];

  // From anywhere else, the cell goes into a new notebook.
  const database = (useRoute().page === 'notebook' && notebookInput().database) || 'default';
  const isTaken = useTables().some(({ table }) => table === qualified(name, database).table);
  const viewProblem =
    target === 'view' && name.includes('.') && 'A temporary view is in no database, so its name has no dot.';
  const problem =
    nameProblem(name) ?? (viewProblem || (isTaken ? 'A table already has this name.' : undefined));

  const isReady = preview !== undefined && stored !== undefined && !isStale && !problem;

  async function submit(): Promise<void> {
    if (more.typed !== more.applied) return setMore({ ...more, applied: more.typed });
    if (!isReady) return;
    const text = importSql({ path, options, name, target, database, schema: preview.schema, stored });
    const id = await addToNotebook({ kind: 'sql', text }, name, { inLesson: false });
    onClose();
    if (id) await runCell(id);
  }

  const format =
    options.format ?? preview?.detected.find(({ option }) => option === 'format')?.value ?? 'csv';
  return (
    <Dialog
      title={`Import ${fileName}`}
      size="large"
      onClose={onClose}
      onSubmit={submit}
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
            label={option.label}
            options={option.options}
            isDisabled={option.for?.includes(format.toLowerCase()) === false}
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
        <div className="frame" aria-busy={isStale}>
          <ResultView result={preview} title="Preview" showTypes visibleRows={4} />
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
      {storable.error && <ErrorBanner error={storable.error} />}
      {renamed.length > 0 && (
        <div ref={reveal}>
          <Banner title="This format needs plainer names.">{renamed.join(', ')}</Banner>
        </div>
      )}
    </Dialog>
  );
}
