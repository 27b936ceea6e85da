import { Plus, TriangleAlert } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { isRuleCell, type Cell, type EventVerdict, type Verdict } from '../../../engine/browser.ts';
import { useSelection } from '../../app/index.ts';
import { Button, useLastKnown } from '../../ui/index.ts';
import { addCell, RULE_TEMPLATE } from '../notebook/actions.ts';
import { focusCell, useNotebook } from '../notebook/index.ts';
import { ruleIn, rulesOver, sequenceColumns } from '../rule/cells.ts';
import { useChosenKey } from '../rule/choose.ts';
import { useVerdicts } from '../rule/live.ts';
import { type BadValue, unknownOperation, useBadValues, useOtherVerdicts } from './bad-values.ts';
import { EventGrid } from './grid.tsx';
import { type EventLine, linesOf } from './lines.ts';
import { Tally } from './marks.tsx';
import { Stepper, useStep } from './steps.tsx';
import type { Editable } from './use-editing.ts';

/** The rule whose verdicts a cell's events show: the one last worked with, or else the nearest below. */
export function useJudge(cell: Cell): Cell | undefined {
  const { cells } = useNotebook();
  const { cellId } = useSelection();
  const rules = rulesOver(cells, cell);
  return rules.find(({ id }) => id === cellId) ?? rules[0];
}

interface JudgedEventsProps extends Editable {
  readonly cell: Cell;
  readonly day: string | undefined;
  /** Stands at the start of the footer. */
  readonly children?: ReactNode;
}

/** A cell's events, with a verdict beside each. */
export function JudgedEvents({ cell, children, ...grid }: JudgedEventsProps) {
  const { table, onCursor } = grid;
  const rule = useJudge(cell);
  const parsed = useMemo(() => rule && ruleIn(rule), [rule]);
  const isSnapshot = parsed?.apply.from.snapshot;
  // While the rule is half typed, the columns stay as they were.
  const lastRule = useLastKnown(parsed);
  // A job has no sequence to show.
  const parts = rule && (isRuleCell(rule) ? lastRule && sequenceColumns(lastRule) : []);
  const isOnShow = (part: string) => table.columns.some(({ name }) => name.toLowerCase() === part);
  const judge = isSnapshot ? undefined : rule;
  const badValues = useBadValues(cell, table);
  const [all, others] = [useVerdicts(judge), useOtherVerdicts(cell, table, judge, badValues)];
  const [bad] = badValues;
  const { data, error, isCurrent } = bad ? others : all;
  const { isChosen, choose, explain } = useChosenKey(rule);
  const verdicts = useMemo(() => {
    const byId = new Map(data?.events.map((event) => [event.id, event]));
    for (const { id, reason } of badValues)
      byId.set(id, { id, key: [], sequence: '', verdict: 'rejected', reason });
    return byId;
  }, [data, badValues]);
  const stranger = useMemo(() => unknownOperation(table, rule?.text), [table, rule?.text]);
  const flaw = bad ?? stranger;
  const through = useStep(cell.id);
  const pick = (id: number, how: 'select' | 'explain') => {
    const key = verdicts.get(id)?.key;
    if (key?.length) (how === 'explain' ? explain : choose)(key);
  };
  const show = ({ id, column }: BadValue) => {
    const line = linesOf(table).find((one): one is EventLine => one.kind === 'event' && one.id === id);
    onCursor(line && { batch: line.batch, index: line.index, column });
    focusCell(cell.id, 'edit');
  };
  const addRule = () => addCell(RULE_TEMPLATE, { after: cell.id }, 'select');

  return (
    <>
      <EventGrid
        {...grid}
        label={`Events of ${cell.name}`}
        verdicts={rule && !isSnapshot ? verdicts : undefined}
        orderedBy={parts?.every(isOnShow) ? parts : undefined}
        badValues={badValues}
        isOutdated={!isCurrent}
        through={through}
        isChosen={isChosen}
        onPick={pick}
        onCursor={(cursor) => {
          onCursor(cursor);
          if (cursor) pick(table.batches.slice(0, cursor.batch).flat().length + cursor.index + 1, 'select');
        }}
      />
      <div className="event-foot row">
        {children}
        {flaw && (
          <Button size="small" variant="quiet" icon={TriangleAlert} onPress={() => show(flaw)}>
            <span className="toned truncate" data-tone={bad ? 'danger' : 'warning'}>
              Event {flaw.id}: {flaw.reason}
            </span>
          </Button>
        )}
        <span className="grow truncate muted small">
          {!rule && 'Verdicts appear once a rule reads this cell by name.'}
          {rule && error && (
            <span className="toned" data-tone="warning" title={error.message}>
              No verdicts: {error.message}
            </span>
          )}
          {isSnapshot
            ? 'Each batch is applied as a snapshot of the whole table.'
            : rule &&
              data && (
                <Tally
                  counts={
                    through === undefined
                      ? data.counts
                      : countsOf(data.events, table.batches.slice(0, through).flat().length)
                  }
                />
              )}
        </span>
        {rule
          ? !isSnapshot && <Stepper cellId={cell.id} batches={table.batches.length} />
          : cell.name && (
              <Button size="small" icon={Plus} onPress={addRule}>
                Add a rule
              </Button>
            )}
      </div>
    </>
  );
}

function countsOf(events: readonly EventVerdict[], last: number) {
  const counts: Partial<Record<Verdict, number>> = {};
  for (const { id, verdict } of events) if (id <= last) counts[verdict] = (counts[verdict] ?? 0) + 1;
  return counts;
}
