import { useQuery } from '@tanstack/react-query';
import { Check, Pencil } from 'lucide-react';
import {
  answerCell,
  attempt,
  type Cell,
  type Exercise,
  type Expectation,
  type ExpectationResult,
  parseExpectation,
  parseScript,
  type Row,
} from '../../../engine/browser.ts';
import {
  Badge,
  Banner,
  Button,
  count,
  DataTable,
  DataValue,
  ErrorBanner,
  MenuItem,
  useStore,
} from '../../ui/index.ts';
import { SqlEditor, SqlText } from '../editor/index.ts';
import { lessonsQuery } from '../lessons/progress.ts';
import { CellFrame } from './cell-frame.tsx';
import { editingCell, focusCell, updateCell } from './cells.ts';
import { current, useNotebook } from './documents.ts';
import { runs, useRun } from './runs.ts';
import { Task } from './task.tsx';
import './expectation.css';

export function ExpectationCell({ cell }: { cell: Cell }) {
  const { id, text } = cell;
  const run = useRun(id);
  const expectation = attempt(() => parseExpectation(text));
  const isEditing = useStore(editingCell, (editing) => editing === id) || !expectation;
  const exercise = expectation?.exercise;
  const { ref } = useStore(current);
  const lesson = useQuery(lessonsQuery).data?.find(({ name }) => ref.kind === 'lesson' && name === ref.name);
  const verdict = run?.text === text ? run.verdict : undefined;
  const tried = useAttempt(cell, exercise);
  const isCurrent = !tried || (!tried.hasFailed && tried.answer === verdict?.answer);
  const hasPassed = isCurrent && verdict?.passed;
  const passedEarlier = exercise && lesson?.passed.includes(exercise.prompt);

  const edit = () => focusCell(id, 'edit');
  const done = (
    <Button icon={Check} isDisabled={!expectation} onPress={() => focusCell(id)}>
      Done
    </Button>
  );
  return (
    <CellFrame
      cell={cell}
      title={exercise ? 'Your turn' : 'Expectation'}
      subtitle={
        hasPassed ? (
          <Badge tone="success">{exercise ? 'solved' : 'passed'}</Badge>
        ) : passedEarlier ? (
          <Badge>solved earlier</Badge>
        ) : (
          verdict && !exercise && <Badge tone="danger">failed</Badge>
        )
      }
      runLabel={exercise && 'Check my answer'}
      actions={
        isEditing
          ? done
          : !exercise && (
              <Button variant="quiet" icon={Pencil} onPress={edit}>
                Edit
              </Button>
            )
      }
      menu={
        exercise && (
          <MenuItem icon={Pencil} onAction={edit}>
            Edit the exercise
          </MenuItem>
        )
      }
    >
      {isEditing ? (
        <SqlEditor
          label="Expectation"
          value={text}
          parse={(typed) => parseScript(parseExpectation(typed).query)}
          onChange={(typed) => {
            editingCell.set(id);
            updateCell(id, { text: typed }, { isTyping: true });
          }}
        />
      ) : exercise ? (
        <Task cell={cell} exercise={exercise} />
      ) : (
        <Expected {...expectation} />
      )}
      {run?.error && <ErrorBanner error={run.error} />}
      {tried?.hasFailed ? (
        <Banner tone="neutral">Your answer did not run. Mend it above, and check again.</Banner>
      ) : (
        // What was wrong stays in view, faded, while the learner mends it.
        verdict &&
        (isCurrent || !verdict.passed) && (
          <Judgement verdict={verdict} isExercise={exercise !== undefined} isCurrent={isCurrent} />
        )
      )}
    </CellFrame>
  );
}

/** An exercise's answer as it now stands, and whether it, or a cell between it and the check, failed to run. */
function useAttempt(check: Cell, exercise: Exercise | undefined) {
  const { cells } = useNotebook();
  const all = useStore(runs);
  if (!exercise) return undefined;
  const answer = attempt(() => answerCell(cells, check, exercise));
  if (!answer) return { answer: undefined, hasFailed: false };
  const hasFailed = cells.slice(cells.indexOf(answer), cells.indexOf(check)).some(({ id, text }) => {
    const run = all[id];
    // A check rebuilds a table that refuses a new sequence.
    return run?.text === text && run.error !== undefined && run.error.code !== 'sequence-changed';
  });
  return { answer: answer.text, hasFailed };
}

function Judgement({
  verdict,
  isExercise,
  isCurrent,
}: {
  verdict: ExpectationResult;
  isExercise: boolean;
  isCurrent: boolean;
}) {
  const { passed, message, hint, unseen, difference } = verdict;
  const failure = unseen ? 'Not yet: it fits these rows, but not others.' : 'Not yet.';
  return (
    <div className="judgement" data-outdated={!isCurrent || undefined}>
      <Banner
        tone={passed ? 'success' : isExercise ? 'warning' : 'danger'}
        title={isExercise && (passed ? 'That is right.' : failure)}
      >
        {!(isExercise && passed) && message} {hint}
      </Banner>
      {unseen && (
        <>
          <p className="run-line">
            {'rows' in unseen
              ? 'When these events arrive, in this order'
              : 'When this runs, in an empty workspace'}
          </p>
          {'rows' in unseen ? (
            <ValueTable label="Unseen events" {...unseen} />
          ) : (
            <SqlText>{unseen.script}</SqlText>
          )}
          {difference && <p className="run-line">Your answer gets these rows wrong</p>}
        </>
      )}
      {difference && <Difference {...difference} />}
    </div>
  );
}

const valueColumns = (names: readonly string[]) =>
  names.map((title, i) => ({ title, render: ({ row }: { row: Row }) => <DataValue value={row[i]} /> }));

function ValueTable({
  label,
  columns,
  rows,
}: {
  label: string;
  columns: readonly string[];
  rows: readonly Row[];
}) {
  return (
    <DataTable isPacked label={label} columns={valueColumns(columns)} rows={rows.map((row) => ({ row }))} />
  );
}

function Expected({ query, expected }: Expectation) {
  return (
    <>
      <SqlText>{query}</SqlText>
      {expected.kind === 'rows' && expected.rows.length > 0 ? (
        <>
          <p className="run-line expected-caption">Expects {count(expected.rows.length, 'row')}</p>
          <ValueTable label="Expected rows" {...expected} />
        </>
      ) : (
        <p className="data-table-empty">
          {expected.kind === 'rows'
            ? 'Expects no rows.'
            : `Expects an error${expected.words && ` that says “${expected.words}”`}.`}
        </p>
      )}
    </>
  );
}

const MOST_DIFFERENCES = 50;

function Difference({ columns, missing, unexpected }: NonNullable<ExpectationResult['difference']>) {
  const marked = (rows: readonly Row[], isMissing: boolean) =>
    rows.slice(0, MOST_DIFFERENCES).map((row) => ({ row, isMissing }));
  return (
    <DataTable
      isPacked
      label="Rows that differ"
      rows={[...marked(missing, true), ...marked(unexpected, false)]}
      columns={[
        {
          title: 'row',
          isNarrow: true,
          render: ({ isMissing }) => (
            <Badge tone={isMissing ? 'info' : 'danger'}>{isMissing ? 'missing' : 'not expected'}</Badge>
          ),
        },
        ...valueColumns(columns),
      ]}
    />
  );
}
