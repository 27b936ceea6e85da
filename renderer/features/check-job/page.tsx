import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Copy, FileUp, ShieldCheck } from 'lucide-react';
import { FileTrigger } from 'react-aria-components';
import { api } from '../../host/index.ts';
import {
  Banner,
  Button,
  copyText,
  count,
  EmptyState,
  ErrorBanner,
  Frame,
  Page,
  TextField,
  toastError,
  useSettled,
  useStore,
} from '../../ui/index.ts';
import { CodeEditor } from '../editor/index.ts';
import { draft, type Imported, JOB_FILES, type JobDraft, openJobFile } from './draft.ts';
import { openCheck } from './open-check.ts';
import { Steps } from './steps.tsx';
import './check-job.css';

const KINDS: Record<Imported['kind'], string> = {
  pyspark: 'PySpark',
  dbt: 'dbt model',
  streamer: 'Hudi Streamer',
  sql: 'SQL',
};

const edit = (change: Partial<JobDraft>) => draft.set({ ...draft.get(), ...change });
const withoutBlanks = (pairs: JobDraft['variables']) =>
  Object.fromEntries(Object.entries(pairs).filter(([, value]) => value !== ''));

export function CheckJobPage() {
  const typed = useStore(draft);
  const settled = useSettled(typed, 250);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ['import', settled],
    queryFn: () => api.imports.read({ ...settled, variables: withoutBlanks(settled.variables) }),
    enabled: settled.text.trim() !== '',
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const job = error || typed.text.trim() === '' ? undefined : data;
  const isCurrent = settled === typed && !isPlaceholderData;
  const isReady =
    job?.check !== undefined && !job.check.job.includes('${') && job.inputs.every(({ mistake }) => !mistake);
  // A notebook is shown as the code of its cells, which the lines refer to.
  const shown = job && isCurrent && /^\s*\{\s*"/.test(typed.text) ? job.source : typed.text;

  return (
    <div className="check-job">
      <Page
        title="Check my job"
        subtitle="Paste it as it is. It is read, not run, and then checked on tables of its own."
        actions={
          <>
            <FileTrigger
              acceptedFileTypes={JOB_FILES}
              onSelect={(files) => void (files?.[0] && openJobFile(files[0]).catch(toastError))}
            >
              <Button icon={FileUp}>Open a file…</Button>
            </FileTrigger>
            <Button
              variant="primary"
              icon={ShieldCheck}
              isDisabled={!isReady || !isCurrent}
              onPress={() => job && openCheck(job, typed.file)}
            >
              {job?.problems.length ? 'Check the rest' : 'Check it'}
            </Button>
          </>
        }
      >
        <div className="check-job-sides">
          <Frame title="Your job" subtitle={[typed.file, job && KINDS[job.kind]].filter(Boolean).join(' · ')}>
            <CodeEditor
              label="Your job"
              value={shown}
              autoFocus
              placeholder="A MERGE, PySpark, a dbt model or a spark-submit line"
              onChange={(text) =>
                edit({ text, ...(text === '' && { file: undefined, variables: {}, columns: {} }) })
              }
            />
          </Frame>
          <div className="check-job-result">
            {error && <ErrorBanner error={error} />}
            {job && <Remarks job={job} />}
            {job && <Blanks job={job} typed={typed} />}
            <Frame
              title="Its SQL"
              actions={
                job?.sql && (
                  <Button variant="quiet" icon={Copy} onPress={() => copyText(job.sql)}>
                    Copy
                  </Button>
                )
              }
            >
              {job && job.steps.length + job.problems.length > 0 ? (
                <Steps job={job} />
              ) : (
                <EmptyState title={job ? 'This job writes no table' : 'The SQL appears here'}>
                  Hudi writers, DeltaTable merges, spark.sql and the DataFrame calls before them are
                  understood. Any other line that could change rows is named.
                </EmptyState>
              )}
            </Frame>
          </div>
        </div>
      </Page>
    </div>
  );
}

function Remarks({ job: { problems, notes, steps, obstacle } }: { job: Imported }) {
  const list = (remarks: Imported['notes']) => (
    <ul>
      {remarks.map(({ line, message }) => (
        <li key={`${line} ${message}`}>
          <span className="muted">Line {line}:</span> {message}
        </li>
      ))}
    </ul>
  );
  return (
    <>
      {problems.length > 0 && (
        <Banner
          tone="warning"
          title={`${count(problems.length, 'line')} could change rows, and cannot be imported.`}
        >
          The SQL and its check leave {problems.length === 1 ? 'it' : 'them'} out. {list(problems)}
        </Banner>
      )}
      {steps.length > 0 && obstacle && <Banner tone="neutral">{obstacle}</Banner>}
      {notes.length > 0 && <Banner tone="neutral">{list(notes)}</Banner>}
    </>
  );
}

/** What the job leaves open: its parameters, and the columns of what it reads. */
function Blanks({ job, typed: { variables, columns } }: { job: Imported; typed: JobDraft }) {
  const names = [...new Set([...job.variables, ...Object.keys(variables)])].sort();
  if (names.length + job.inputs.length === 0) return null;
  return (
    <div className="check-job-blanks">
      {job.inputs.map(({ text, columns: guessed, mistake }) => (
        <div key={text} className="check-job-columns">
          <TextField
            mono
            label={`Columns of ${text}`}
            placeholder="id INT, changed_at TIMESTAMP"
            value={columns[text] ?? guessed}
            error={mistake}
            onChange={(list) => edit({ columns: { ...columns, [text]: list } })}
          />
        </div>
      ))}
      {names.map((name) => (
        <TextField
          key={name}
          mono
          label={`Value of ${name}`}
          value={variables[name] ?? ''}
          onChange={(value) => edit({ variables: { ...variables, [name]: value } })}
        />
      ))}
    </div>
  );
}
