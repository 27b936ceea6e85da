import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { UpkeepTask } from '../../../engine/lab/inspect/upkeep.ts';
import type { Warning } from '../../../engine/table/job.ts';
import { tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Banner, Button, confirm, ErrorBanner, Frame, Loading, reveal } from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { release } from './held.ts';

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
  const isEmpty = !result || result.rowCount === 0;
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
      {data && isEmpty && (
        <div ref={reveal} className="upkeep-outcome">
          <Banner tone="success">{preview ? 'No file is old enough to delete.' : 'Done.'}</Banner>
        </div>
      )}
      {result && !isEmpty && (
        <div ref={reveal}>
          <ResultView result={result} title={preview ? 'Would delete' : 'Done'} />
        </div>
      )}
    </Frame>
  );
}
