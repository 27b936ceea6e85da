import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Dices, Table2 } from 'lucide-react';
import { useState } from 'react';
import { parseDocument } from 'yaml';
import {
  attempt,
  type Cell,
  type EventTable,
  formatEvents,
  freeName,
  readSettings,
  type Settings,
  simulate,
  typeName,
  type Values,
} from '../../../engine/browser.ts';
import { Badge, Button, count, ErrorBanner, figure, IconButton } from '../../ui/index.ts';
import { TextEditor } from '../editor/index.ts';
import { dayOf } from '../events/days.ts';
import { JudgedEvents, useJudge } from '../events/judged-events.tsx';
import type { Cursor } from '../events/use-editing.ts';
import { CellFrame, CellOutput, insertCell, typingInto, updateCell, useNotebook } from '../notebook/index.ts';
import { useTableAgainstTruth } from '../rule/live.ts';
import { Dials } from './dials.tsx';

/** An events cell lives in the notebook's file, which should stay readable. */
const MOST_TO_COPY = 5000;

export function SimulationCell({ cell }: { cell: Cell }) {
  const { cells } = useNotebook();
  const [cursor, setCursor] = useState<Cursor>();
  const settings = attempt(() => readSettings(cell.text));
  const { data, error } = useQuery({
    queryKey: ['simulation', cell.text],
    queryFn: () => run(cell.text),
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 0,
  });

  function set(changes: Partial<Settings>) {
    const document = parseDocument(cell.text);
    for (const [name, value] of Object.entries(changes)) {
      if (value !== undefined) document.set(name, value);
      else if (document.has(name)) document.delete(name);
    }
    updateCell(cell.id, { text: document.toString({ lineWidth: 0 }).trimEnd() }, { isTyping: true });
  }

  const actions = settings && (
    <>
      <Score cell={cell} />
      <Button icon={Dices} onPress={() => set({ seed: (settings.seed + 1) % 2 ** 32 })}>
        Another history
      </Button>
      <IconButton
        icon={Table2}
        label="Copy to an events cell, to edit by hand"
        isDisabled={!data || data.events > MOST_TO_COPY}
        onPress={() =>
          data &&
          insertCell(
            { kind: 'events', name: freeName(cells, `${cell.name}_copy`), text: formatEvents(data.table) },
            { after: cell.id },
          )
        }
      />
    </>
  );
  return (
    <CellFrame
      cell={cell}
      title="Simulation"
      subtitle={
        <>
          <code>{cell.name}</code>
          {data && ` · ${count(data.events, 'event')}`}
        </>
      }
      runLabel={null}
      actions={actions}
    >
      {settings ? (
        <Dials settings={settings} error={error} onChange={set} />
      ) : (
        <TextEditor label="Settings as text" value={cell.text} onChange={typingInto(cell)} />
      )}
      {error ? (
        <ErrorBanner error={error} />
      ) : (
        data && (
          <JudgedEvents cell={cell} table={data.table} day={data.day} cursor={cursor} onCursor={setCursor} />
        )
      )}
      {!error && <CellOutput cell={cell} />}
    </CellFrame>
  );
}

/** How the rule's table compares with the source database, which the simulation knows. */
function Score({ cell }: { cell: Cell }) {
  const rule = useJudge(cell);
  const { data } = useTableAgainstTruth(rule);
  if (!rule || data?.against?.kind !== 'source') return null;
  return (
    <span role="status">
      <Badge tone={data.differing === 0 ? 'success' : 'warning'}>
        {figure(data.compared - data.differing)} of {count(data.compared, 'row')} right
      </Badge>
    </span>
  );
}

async function run(text: string) {
  const { schema, events } = await simulate(readSettings(text));
  const batches: Values[][] = [];
  for (const { batch, values } of events) (batches[batch - 1] ??= []).push(values);
  const table: EventTable = {
    columns: schema.map(({ name, type }) => ({ name, type: typeName(type).toUpperCase() })),
    batches,
  };
  return { table, events: events.length, day: dayOf(table) };
}
