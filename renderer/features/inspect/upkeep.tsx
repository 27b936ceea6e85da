import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { UpkeepTask } from '../../../engine/browser.ts';
import { queries, tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { fetchPage, release, type ResultInfo } from '../../host/results.ts';
import {
  Banner,
  Button,
  confirm,
  count,
  fileSize,
  Frame,
  Pending,
  reveal,
  toast,
  toastWarning,
} from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { type Inspected, overviewQuery } from './history.ts';

export function Upkeep({ inspected: { table, steps } }: { inspected: Inspected }) {
  const { data: tasks, error } = useQuery({
    queryKey: ['tables', 'upkeep', table],
    queryFn: ({ signal }) => api.inspect.upkeep({ table }, { signal }),
  });
  if (error || !tasks) return <Pending error={error} />;
  return tasks.map((task) => (
    <Task key={task.title} table={table} task={task} newest={steps.at(-1)?.version} />
  ));
}

/** The files that a task deletes. Hudi's cleaner gives one row of totals, where Delta lists the files. */
async function deletedBy(
  result: ResultInfo | undefined,
): Promise<{ files: number; words: string; list?: ResultInfo }> {
  const place = (column: string) => result?.schema.findIndex(({ name }) => name === column) ?? -1;
  if (!result || place('total_files_deleted') < 0) {
    const files = result?.rowCount ?? 0;
    return { files, words: count(files, 'file'), list: result };
  }
  const [row = []] = (await fetchPage({ id: result.id, offset: 0, limit: 1 })).rows;
  release(result);
  const total = (column: string) => Number(row[place(column)] ?? 0);
  const files = total('total_files_deleted');
  return { files, words: `${count(files, 'file')}, of ${fileSize(total('total_bytes_deleted'))} in all` };
}

function Task({ table, task, newest }: { table: string; task: UpkeepTask; newest: string | undefined }) {
  const { title, purpose, sql, outlook, previewSql } = task;
  const [previewed, setPreviewed] = useState<Awaited<ReturnType<typeof deletedBy>> & { at?: string }>();
  const list = previewed?.list;
  useEffect(() => () => list && release(list), [list]);

  async function preview() {
    // `newest` may lag behind a commit that was just made, and the preview would vanish when it caught up.
    const { commits } = await queries.fetchQuery(overviewQuery(table));
    const deleted = await deletedBy(await api.inspect.runUpkeep({ table, title, preview: true }));
    setPreviewed({ ...deleted, at: commits.at(-1)?.version });
    return deleted;
  }

  /** The table may change at any time, so what the user agreed to is checked again. Undefined if they did not. */
  async function agreeToDelete(agreed?: string): Promise<string | undefined> {
    const { files, words } = await preview();
    if (files === 0) return undefined;
    if (words === agreed) return words;
    const body = `${agreed ? 'The table has changed. ' : ''}It will delete ${words}. ${purpose} This cannot be undone.`;
    const isAgreed = await confirm({ title: `${title} ${table}?`, body, action: title });
    return isAgreed ? agreeToDelete(words) : undefined;
  }

  async function run(): Promise<void> {
    const deleted = previewSql && (await agreeToDelete());
    if (previewSql && !deleted) return;
    setPreviewed(undefined);
    const result = await api.inspect
      .runUpkeep({ table, title, preview: false }, { onWarning: toastWarning })
      .finally(tablesChanged);
    if (result) release(result);
    toast(deleted ? `Deleted ${deleted}.` : `${title} is done.`, { tone: 'success' });
  }

  return (
    <Frame
      title={title}
      subtitle={outlook?.text}
      actions={
        <>
          {previewSql && <Button onPress={preview}>Preview</Button>}
          <Button isDisabled={outlook?.hasWork === false} onPress={run}>
            {previewSql ? `${title}…` : title}
          </Button>
        </>
      }
    >
      <div className="padded stack upkeep-task">
        <p>{purpose}</p>
        <code className="muted">{sql}</code>
      </div>
      {previewed && previewed.at === newest && (
        <div ref={reveal} className="upkeep-outcome">
          {previewed.files === 0 ? (
            <Banner tone="success">No file is old enough to delete.</Banner>
          ) : list ? (
            <ResultView result={list} title="Would delete" />
          ) : (
            <Banner>It would delete {previewed.words}.</Banner>
          )}
        </div>
      )}
    </Frame>
  );
}
