import { Check, CircleCheck } from 'lucide-react';
import type { ComponentType } from 'react';
import { formatExpectation } from '../../../engine/lab/notebook/expectation.ts';
import type { Cell } from '../../../engine/lab/notebook/notebook.ts';
import type { Output } from '../../../main/api/notebooks.ts';
import { select } from '../../app/index.ts';
import { fetchPage, type ResultInfo } from '../../host/results.ts';
import {
  Banner,
  Button,
  count,
  duration,
  ErrorBanner,
  MenuItem,
  Spinner,
  toastError,
} from '../../ui/index.ts';
import { ResultView } from '../grid/index.ts';
import { confirmRebuild } from '../rule/rebuild.ts';
import { insertCell } from './cells.ts';
import { isBusy, type Run, runCell, useRun } from './runs.ts';

/** A script of many queries shows the last few. */
const MOST_RESULTS = 5;
const MOST_EXPECTED_ROWS = 100;

interface ResultProps {
  readonly cell: Cell;
  readonly output: Output;
  readonly result: ResultInfo;
}

/** A cell's progress, results, warnings and error. It goes directly inside the cell's frame. */
export function CellOutput({ cell, Result = Rows }: { cell: Cell; Result?: ComponentType<ResultProps> }) {
  const run = useRun(cell.id);
  if (!run) return null;
  const { outputs, warnings, error } = run;
  const isSaidAlready = Result !== Rows && run.status === 'done' && run.text === cell.text;
  const withRows = outputs.filter(({ result }) => result);
  return (
    <>
      {withRows
        .slice(-MOST_RESULTS)
        .map(
          (output) =>
            output.result && (
              <Result key={output.result.id} cell={cell} output={output} result={output.result} />
            ),
        )}
      {warnings.map(({ message, hint }) => (
        <Banner key={message} tone="warning">
          {message} {hint}
        </Banner>
      ))}
      {error && (
        <ErrorBanner error={error} actions={error.code === 'sequence-changed' && <Rebuild cell={cell} />} />
      )}
      {!isSaidAlready && (
        <RunLine
          run={run}
          isEdited={run.text !== cell.text}
          hidden={Math.max(0, withRows.length - MOST_RESULTS)}
        />
      )}
    </>
  );
}

function RunLine({ run, isEdited, hidden }: { run: Run; isEdited: boolean; hidden: number }) {
  const { status, outputs, step, millis = 0 } = run;
  if (status === 'failed' && outputs.length === 0) return null;
  const statements = count(outputs.length, 'statement');
  const words = {
    queued: 'Waiting for the cells before it',
    running: `${step ?? 'Running'}…`,
    done: `${outputs.length > 1 ? `Ran ${statements}` : 'Ran'} in ${duration(millis)}`,
    failed: `${statements} ran before the error`,
    cancelled: outputs.length > 0 ? `Stopped after ${statements}` : 'Stopped',
  }[status];
  const notes = isBusy(run)
    ? []
    : [hidden > 0 && `${count(hidden, 'earlier result')} not shown`, isEdited && 'edited since'];
  return (
    <div className="run-line" role="status" data-status={status}>
      {status === 'running' && <Spinner />}
      {status === 'done' && (
        <Check className="toned" data-tone={isEdited ? 'neutral' : 'success'} aria-hidden />
      )}
      {[words, ...notes].filter(Boolean).join(' · ')}
    </div>
  );
}

/** A script's results are told apart by their statements' first words. */
function titleOf({ kind, sql }: Output): string {
  return kind === 'query'
    ? 'Result'
    : (/^\w+(\s+\w+)?/.exec(sql)?.[0].replace(/\s+(into|from)$/i, '') ?? 'Result');
}

function Rows({ cell, output, result }: ResultProps) {
  const { kind, table, sql } = output;
  const isOfTable = kind === 'query' && table !== undefined;
  async function expectRows() {
    const { rows } = await fetchPage({ id: result.id, offset: 0, limit: MOST_EXPECTED_ROWS });
    const expected = {
      columns: result.schema.map(({ name }) => name),
      rows: rows.map((row) => row.map((value) => (value === null ? null : String(value)))),
    };
    insertCell({ kind: 'expectation', text: formatExpectation(sql, expected) }, { after: cell.id });
  }
  const canExpect = kind === 'query' && result.rowCount <= MOST_EXPECTED_ROWS;
  return (
    <ResultView
      result={result}
      title={isOfTable ? table : titleOf(output)}
      onSelectRow={isOfTable ? (key) => select({ table, key, cellId: cell.id }) : undefined}
      menu={
        canExpect && (
          <MenuItem icon={CircleCheck} onAction={() => void expectRows().catch(toastError)}>
            Keep as an expectation
          </MenuItem>
        )
      }
    />
  );
}

function Rebuild({ cell }: { cell: Cell }) {
  async function rebuild() {
    if (await confirmRebuild()) await runCell(cell.id, { rebuild: true });
  }
  return <Button onPress={() => void rebuild()}>Rebuild the table…</Button>;
}
