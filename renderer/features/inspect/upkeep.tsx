import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { UpkeepTask } from '../../../engine/lab/inspect/upkeep.ts';
import type { Warning } from '../../../engine/table/job.ts';
import { tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import type { ResultInfo } from '../../host/results.ts';
import {
  Banner,
  Button,
  confirm,
  count,
  ErrorBanner,
  fileSize,
  Frame,
  Loading,
  reveal,
} from '../../ui/index.ts';
import { ResultView, useFirstRows } from '../grid/index.ts';
import { release } from './held.ts';

const FILES_DELETED = 'total_files_deleted';
const NOTHING_TO_DELETE = 'No file is old enough to delete.';

export function Upkeep({ table }: { table: string }) {
  const { data: tasks, error } = useQuery({
    queryKey: ['tables', 'upkeep', table],
    queryFn: ({ signal }) => api.inspect.upkeep({ table }, { signal }),
  });
  if (error) return <ErrorBanner error={error} />;
  if (!tasks) return <Loading />;
  return tasks.map((task) => <Task key={task.title} table={table} task={task} />);
}

function Task({ table, task }: { table: string; task: UpkeepTask }) {
  const { title, purpose, sql, outlook, previewSql } = task;
  const {
    mutate,
    data,
    error,
    isPending,
    variables: preview,
  } = useMutation({
    async mutationFn(isPreview: boolean) {
      const warnings: Warning[] = [];
      const onWarning = (warning: Warning) => warnings.push(warning);
      const result = await api.inspect.runUpkeep({ table, title, preview: isPreview }, { onWarning });
      if (!isPreview) tablesChanged();
      return { result, warnings };
    },
  });
  const result = data?.result;
  useEffect(() => () => result && release(result), [result]);

  const run = async () => {
    const question = {
      title: `${title} ${table}?`,
      body: `${purpose} This cannot be undone.`,
      action: title,
      isDanger: true,
    };
    if (!previewSql || (await confirm(question))) mutate(false);
  };

  return (
    <Frame
      title={title}
      subtitle={outlook?.text}
      actions={
        <>
          {previewSql && (
            <Button
              isPending={isPending && preview}
              isDisabled={isPending && !preview}
              onPress={() => mutate(true)}
            >
              Preview
            </Button>
          )}
          <Button
            isPending={isPending && !preview}
            isDisabled={outlook?.hasWork === false || (isPending && preview)}
            onPress={() => void run()}
          >
            {previewSql ? `${title}…` : title}
          </Button>
        </>
      }
    >
      <div className="padded stack upkeep-task">
        <p>{purpose}</p>
        <code className="muted">{sql}</code>
      </div>
      {error && <ErrorBanner error={error} />}
      {data?.warnings.map(({ message, hint }) => (
        <Banner key={message} tone="warning" title={message}>
          {hint}
        </Banner>
      ))}
      {data && (
        <div ref={reveal} className="upkeep-outcome">
          {result?.schema.some(({ name }) => name === FILES_DELETED) ? (
            <Cleaned result={result} isPreview={preview} />
          ) : preview && result && result.rowCount > 0 ? (
            <ResultView result={result} title="Would delete" />
          ) : (
            <Banner tone="success">{preview ? NOTHING_TO_DELETE : 'Done.'}</Banner>
          )}
        </div>
      )}
    </Frame>
  );
}

/** Hudi's cleaner gives one row of totals, where Delta lists the files. */
function Cleaned({
  result: { id, schema },
  isPreview,
}: {
  result: ResultInfo;
  isPreview: boolean | undefined;
}) {
  const [row] = useFirstRows(id) ?? [];
  if (!row) return <Loading />;
  const total = (column: string) => Number(row[schema.findIndex(({ name }) => name === column)]);
  const files = `${count(total(FILES_DELETED), 'file')}, of ${fileSize(total('total_bytes_deleted'))} in all`;
  if (total(FILES_DELETED) === 0) return <Banner tone="success">{NOTHING_TO_DELETE}</Banner>;
  return (
    <Banner tone={isPreview ? 'info' : 'success'}>
      {isPreview ? 'It would delete' : 'Deleted'} {files}.
    </Banner>
  );
}
