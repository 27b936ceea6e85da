import { Braces, CircleCheck, Dices, GitMerge, ListOrdered, type LucideIcon, Type } from 'lucide-react';
import { type EventTable, formatEvents, parseEvents } from '../../../engine/lab/notebook/events.ts';
import { answerCell, exerciseOf, formatExpectation } from '../../../engine/lab/notebook/expectation.ts';
import { type Cell, type CellContent, definesView, freeName } from '../../../engine/lab/notebook/notebook.ts';
import { starterRule } from '../rule/cells.ts';
import { cellsNow, editingCell, focusCell, indexOf, insertCell, updateCell } from './cells.ts';
import { runCell, runs } from './runs.ts';

type Where = Parameters<typeof insertCell>[1];

interface Template {
  readonly title: string;
  readonly description: string;
  readonly icon: LucideIcon;
  readonly content: (where: Where) => CellContent;
}

const STARTER_EVENTS: EventTable = {
  columns: [
    { name: 'op', type: 'STRING' },
    { name: 'id', type: 'INT' },
    { name: 'changed_at', type: 'TIMESTAMP' },
    { name: 'status', type: 'STRING' },
  ],
  batches: [
    [['insert', '1', '2025-01-01 09:00:00', 'new']],
    [['update', '1', '2025-01-01 09:05:00', 'paid']],
  ],
};

/** A first guess from the nearest events above. */
function ruleAt(where: Where): string {
  const end = indexOf(where?.after ?? where?.before);
  const source = cellsNow()
    .slice(0, end < 0 ? undefined : end + 1)
    .findLast(definesView);
  const name = source?.name ?? 'changes';
  try {
    return starterRule(name, source?.kind === 'events' ? parseEvents(source.text) : STARTER_EVENTS);
  } catch {
    return starterRule(name, STARTER_EVENTS);
  }
}

export const SQL_TEMPLATE: Template = {
  title: 'SQL',
  description: 'Spark SQL statements',
  icon: Braces,
  content: () => ({ kind: 'sql', text: '' }),
};

export const TEMPLATES: readonly Template[] = [
  SQL_TEMPLATE,
  {
    title: 'Text',
    description: 'Notes in Markdown',
    icon: Type,
    content: () => ({ kind: 'markdown', text: '' }),
  },
  {
    title: 'Events',
    description: 'Inserts, updates and deletes that you edit',
    icon: ListOrdered,
    content: () => ({
      kind: 'events',
      name: freeName(cellsNow(), 'changes'),
      text: formatEvents(STARTER_EVENTS),
    }),
  },
  {
    title: 'Simulation',
    description: 'Generated events: late, repeated, tied',
    icon: Dices,
    content: () => ({ kind: 'simulation', name: freeName(cellsNow(), 'simulated'), text: '' }),
  },
  {
    title: 'Rule',
    description: 'Applies events to a table',
    icon: GitMerge,
    content: (where) => ({ kind: 'sql', text: ruleAt(where) }),
  },
  {
    title: 'Expectation',
    description: 'A query and the rows it must give',
    icon: CircleCheck,
    content: () => ({
      kind: 'expectation',
      text: formatExpectation('SELECT 1 AS answer', { columns: ['answer'], rows: [['1']] }),
    }),
  },
];

export function addCell(template: Template, where?: Where, mode: 'select' | 'edit' = 'edit'): void {
  focusCell(insertCell(template.content(where), where), mode);
}

/** A copy of a cell that defines a view needs a name of its own. */
export function pasteCell(content: CellContent, after: string): void {
  insertCell({ ...content, name: content.name && freeName(cellsNow(), content.name) }, { after });
}

export function convertCell(cell: Cell, kind: 'markdown' | 'sql'): void {
  if (cell.kind !== 'markdown' && cell.kind !== 'sql') return;
  updateCell(cell.id, { kind, name: undefined, attributes: undefined });
  focusCell(cell.id);
}

/** Shows the cell that stopped the run. */
export async function runCells(cells: readonly Cell[], how?: Parameters<typeof runCell>[1]): Promise<void> {
  const ended = await Promise.all(cells.map(({ id }) => runCell(id, how)));
  if (cells.length > 1) focusCell(cells[ended.findIndex((run) => run?.status === 'failed')]?.id);
}

/** Exercises wait for the learner to ask. */
export function runAll(cells = cellsNow()): Promise<void> {
  return runCells(cells.filter((cell) => !exerciseOf(cell)));
}

/** What Run means for any cell. An exercise first brings the cells above it up to date, and text is shown. */
export async function submitCell(cell: Cell): Promise<void> {
  if (editingCell.get() === cell.id && cell.kind === 'markdown') return focusCell(cell.id);
  const exercise = exerciseOf(cell);
  if (!exercise) return runCells([cell]);
  const cells = cellsNow();
  const above = cells
    .slice(0, indexOf(cell.id))
    .filter(({ kind }) => kind !== 'markdown' && kind !== 'expectation');
  const answerAt = above.indexOf(answerCell(cells, cell, exercise));
  const isStale = ({ id, text }: Cell) => runs.get()[id]?.status !== 'done' || runs.get()[id]?.text !== text;
  const firstStale = above.findIndex(
    (other, i) => isStale(other) && (i >= answerAt || runs.get()[other.id] !== undefined),
  );
  const wanted = above.filter(
    (other, i) => isStale(other) || (firstStale >= 0 && i > Math.max(firstStale, answerAt - 1)),
  );
  await runCells([...wanted, cell], { rebuild: 'if-refused' });
}
