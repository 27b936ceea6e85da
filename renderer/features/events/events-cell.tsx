import { Code, Columns3, Dices, ListX, Plus, Shuffle, Table2 } from 'lucide-react';
import { useMemo, useState } from 'react';
import {
  capitalized,
  type Cell,
  type EventTable,
  formatEvents,
  freeName,
  type Operation,
  OPERATIONS,
  parseEvents,
  seeded,
} from '../../../engine/browser.ts';
import { Button, count, MenuItem, ErrorBanner, IconButton, showDialog } from '../../ui/index.ts';
import { TextEditor } from '../editor/index.ts';
import {
  beginEdit,
  CellFrame,
  CellOutput,
  focusCell,
  insertCell,
  typingInto,
  useNotebook,
} from '../notebook/index.ts';
import { useOutline } from '../rule/live.ts';
import { simulationOf } from '../simulate/from-events.ts';
import { ColumnsDialog } from './columns-dialog.tsx';
import { dayOf } from './days.ts';
import { eventAt, operationIndex, reordered, withColumns } from './edits.ts';
import { JudgedEvents, useJudge } from './judged-events.tsx';
import { withNewEvent } from './new-event.ts';
import { Shortcuts } from './shortcuts.tsx';
import { STARTER_EVENTS } from './starter.ts';
import { stepTo } from './steps.tsx';
import type { Cursor } from './use-editing.ts';

export function EventsCell({ cell }: { cell: Cell }) {
  const { cells } = useNotebook();
  const rule = useJudge(cell);
  const [cursor, setCursor] = useState<Cursor>();
  const [asText, setAsText] = useState(false);
  const { table, error } = useMemo(() => read(cell.text), [cell.text]);
  const day = useMemo(() => table && dayOf(table), [table]);
  const setText = beginEdit(cell);
  const change = (next: EventTable) => setText(formatEvents(next));
  const { key } = useOutline(rule);
  const events = table?.batches.flat().length ?? 0;

  function add(to: EventTable, operation: Operation) {
    const withOp = operationIndex(to) >= 0 || operation !== 'delete' ? to : withOperations(to);
    const { table: next, place } = withNewEvent(withOp, operation, key, cursor && eventAt(withOp, cursor));
    change(next);
    setCursor({ ...place, column: cursor?.column ?? Math.min(1, next.columns.length - 1) });
    stepTo(cell.id, undefined);
    focusCell(cell.id, 'edit');
  }

  async function editColumns(of: EventTable) {
    const edited = await showDialog<EventTable>((close) => <ColumnsDialog table={of} onClose={close} />);
    if (edited) change(edited);
  }

  const actions = table && (
    <>
      {!asText &&
        OPERATIONS.map((operation) => (
          <Button
            key={operation}
            icon={Plus}
            aria-label={`Add ${operation === 'delete' ? 'a' : 'an'} ${operation}`}
            repeats
            onPress={() => add(table, operation)}
          >
            {capitalized(operation)}
          </Button>
        ))}
      <IconButton
        icon={Shuffle}
        label="Shuffle the order of arrival"
        repeats
        isDisabled={events < 2}
        onPress={() => change(reordered(table, (rows) => seeded(Date.now()).shuffled(rows)))}
      />
      <IconButton icon={Columns3} label="Edit the columns" onPress={() => void editColumns(table)} />
      <IconButton
        icon={Dices}
        label="Simulate events like these"
        onPress={() =>
          insertCell(
            { kind: 'simulation', name: freeName(cells, 'simulated'), text: simulationOf(table, key) },
            { after: rule?.id ?? cell.id },
          )
        }
      />
      {asText && (
        <Button icon={Table2} onPress={() => setAsText(false)}>
          Back to the grid
        </Button>
      )}
    </>
  );

  return (
    <CellFrame
      cell={cell}
      title="Events"
      subtitle={
        <>
          <code>{cell.name}</code>
          {table && ` · ${count(events, 'event')}`}
        </>
      }
      runLabel={null}
      actions={actions}
      menu={
        <>
          <MenuItem icon={Code} onAction={() => setAsText(true)}>
            Edit as text
          </MenuItem>
          {table && events > 0 && table.batches.some(({ length }) => length === 0) && (
            <MenuItem
              icon={ListX}
              onAction={() => change({ ...table, batches: table.batches.filter(({ length }) => length > 0) })}
            >
              Remove empty batches
            </MenuItem>
          )}
        </>
      }
    >
      {table && !asText ? (
        <JudgedEvents
          cell={cell}
          table={table}
          day={day}
          cursor={cursor}
          onCursor={setCursor}
          onChange={change}
        >
          <Button
            size="small"
            variant="quiet"
            icon={Plus}
            aria-label="Add a batch"
            repeats
            onPress={() => change({ ...table, batches: [...table.batches, []] })}
          >
            Batch
          </Button>
          <Shortcuts />
        </JudgedEvents>
      ) : (
        <div onFocus={() => setAsText(true)}>
          <TextEditor
            label="Events as text"
            value={cell.text}
            parse={parseEvents}
            onChange={typingInto(cell)}
          />
        </div>
      )}
      {error === undefined ? <CellOutput cell={cell} /> : <ErrorBanner error={error} />}
    </CellFrame>
  );
}

function read(text: string): { table?: EventTable; error?: unknown } {
  try {
    const table = text.trim() ? parseEvents(text) : { ...STARTER_EVENTS, batches: [] };
    return { table: table.batches.length > 0 ? table : { ...table, batches: [[]] } };
  } catch (error) {
    return { error };
  }
}

/** A delete needs a column to say so. */
function withOperations(table: EventTable): EventTable {
  const { columns, batches } = withColumns(table, [
    { name: 'op', type: 'STRING' },
    ...table.columns.map((column, from) => ({ ...column, from })),
  ]);
  return { columns, batches: batches.map((rows) => rows.map((row) => row.with(0, 'update'))) };
}
