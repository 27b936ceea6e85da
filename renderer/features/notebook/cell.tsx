import { GripVertical, Plus } from 'lucide-react';
import { type DragEvent, memo, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { type Cell, isJobCell, isRuleCell } from '../../../engine/browser.ts';
import { type CellViews, installed } from '../../app/feature.ts';
import { Boundary } from '../../app/index.ts';
import { Button, Menu, MenuItem, useStore } from '../../ui/index.ts';
import { EditorOwner } from '../editor/index.ts';
import { addCell, TEMPLATES } from './actions.ts';
import { SqlCell, TextCell } from './cell-views.tsx';
import { activeCell, indexOf, moveCell, wantedFocus } from './cells.ts';
import { current, useDocumentState } from './documents.ts';
import { ExpectationCell } from './expectation-cell.tsx';
import type { Way } from './history.ts';
import { onCellKey, onRunKey } from './keys.ts';

type Shape = keyof CellViews;

const OWN_VIEWS: CellViews = { markdown: TextCell, expectation: ExpectationCell };
const NAMES: Record<Shape, string> = {
  markdown: 'Text',
  sql: 'SQL',
  rule: 'Rule',
  events: 'Events',
  simulation: 'Simulation',
  source: 'Source database',
  expectation: 'Expectation',
};

const CELL_DRAG = 'application/x-headpond-cell';

/** What every cell has around its own view: selection, shortcuts, a drag handle and a place to add another. */
export const CellShell = memo(function CellShell({ cell }: { cell: Cell }) {
  const { id } = cell;
  const element = useRef<HTMLDivElement>(null);
  const isActive = useStore(activeCell, (active) => active === id);
  const focusWanted = useStore(wantedFocus, (wanted) => (wanted?.id === id ? wanted : undefined));
  const [dropAt, setDropAt] = useState<'above' | 'below'>();
  const owner = useMemo(() => ({ id, travel: (way: Way) => current.get().travel(way, id) }), [id]);
  const isJob = useDocumentState(({ notebook }) => isJobCell(cell, notebook.cells));
  const shape: Shape = isJob || isRuleCell(cell) ? 'rule' : cell.kind;
  const View = installed.find(({ cells }) => cells?.[shape])?.cells?.[shape] ?? OWN_VIEWS[shape] ?? SqlCell;

  useLayoutEffect(() => {
    const own = element.current;
    if (!focusWanted || !own) return;
    const inner =
      focusWanted.mode === 'edit' ? own.querySelector<HTMLElement>('.cm-content, [role="grid"]') : null;
    const take = () => (inner ?? own).focus({ preventScroll: true });
    take();
    own.scrollIntoView({ block: focusWanted.block });
    wantedFocus.set(undefined);
    // A menu that has just closed gives the focus back to its button a frame later.
    requestAnimationFrame(() =>
      requestAnimationFrame(() => {
        if (document.activeElement?.matches('body, [aria-haspopup]')) take();
      }),
    );
  }, [focusWanted]);

  function onDragOver(event: DragEvent): void {
    if (!event.dataTransfer.types.includes(CELL_DRAG)) return;
    event.preventDefault();
    const { top, height } = event.currentTarget.getBoundingClientRect();
    setDropAt(event.clientY < top + height / 2 ? 'above' : 'below');
  }

  function onDrop(event: DragEvent): void {
    const dragged = event.dataTransfer.getData(CELL_DRAG);
    if (!dragged) return;
    const gap = indexOf(id) + (dropAt === 'below' ? 1 : 0);
    moveCell(dragged, gap > indexOf(dragged) ? gap - 1 : gap);
    setDropAt(undefined);
  }

  return (
    <div
      ref={element}
      className="cell"
      role="group"
      tabIndex={0}
      aria-label={[NAMES[shape], 'cell', cell.name].filter(Boolean).join(' ')}
      data-kind={shape}
      data-active={isActive || undefined}
      data-drop={dropAt}
      onFocus={({ target }) => !target.closest('.cell-gap') && activeCell.set(id)}
      onKeyDownCapture={(event) => onRunKey(event, cell)}
      onKeyDown={(event) => onCellKey(event, cell)}
      onDragOver={onDragOver}
      onDragLeave={() => setDropAt(undefined)}
      onDrop={onDrop}
    >
      <div className="cell-gap">
        <Menu
          placement="bottom"
          trigger={<Button size="small" icon={Plus} aria-label="Add a cell here" excludeFromTabOrder />}
        >
          {TEMPLATES.map((template) => (
            <MenuItem
              key={template.title}
              icon={template.icon}
              description={template.description}
              onAction={() => addCell(template, { before: id })}
            >
              {template.title}
            </MenuItem>
          ))}
        </Menu>
      </div>
      <div
        className="cell-grip"
        title="Drag to move"
        draggable
        onDragStart={({ dataTransfer }) => {
          dataTransfer.setData(CELL_DRAG, id);
          if (element.current) dataTransfer.setDragImage(element.current, 0, 0);
        }}
      >
        <GripVertical aria-hidden />
      </div>
      <Boundary>
        <EditorOwner value={owner}>
          <View cell={cell} />
        </EditorOwner>
      </Boundary>
    </div>
  );
});
