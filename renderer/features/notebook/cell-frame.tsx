import {
  ArrowDown,
  ArrowUp,
  ChevronsUp,
  Copy,
  Ellipsis,
  Eraser,
  Play,
  Square,
  TextCursorInput,
  Trash2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { type Cell, givesEvents, isCellName, sameName } from '../../../engine/browser.ts';
import {
  askText,
  Button,
  Frame,
  type FrameProps,
  IconButton,
  Menu,
  MenuItem,
  MenuSeparator,
  toastError,
  Tooltip,
} from '../../ui/index.ts';
import { pasteCell, runAll, submitCell } from './actions.ts';
import { cellsNow, indexOf, moveCell, removeCell, updateCell } from './cells.ts';
import { clearRun, isBusy, stopRuns, useRun } from './runs.ts';

interface CellFrameProps extends FrameProps {
  readonly cell: Cell;
  /** Makes Run the cell's main button, under this name. With null the cell has no such button. */
  readonly runLabel?: string | null;
  /** `MenuItem`s, above those that every cell has. */
  readonly menu?: ReactNode;
}

/** A frame with the Run button and the menu that every cell has. */
export function CellFrame({ cell, runLabel, menu, actions, ...frame }: CellFrameProps) {
  const busy = isBusy(useRun(cell.id));
  const run = () => void submitCell(cell).catch(toastError);
  const runButton = (
    <Tooltip
      text={busy ? 'Stop this cell and those that wait' : 'Run this cell'}
      shortcut={busy ? 'I I' : 'Mod+Enter'}
    >
      <Button
        variant={runLabel && !busy ? 'primary' : 'default'}
        icon={busy ? Square : Play}
        onPress={busy ? stopRuns : run}
      >
        {busy ? 'Stop' : (runLabel ?? 'Run')}
      </Button>
    </Tooltip>
  );
  return (
    <Frame
      {...frame}
      actions={
        <>
          {actions}
          {runLabel !== null && runButton}
          <CellMenu cell={cell}>{menu}</CellMenu>
        </>
      }
    />
  );
}

export function CellMenu({ cell, children }: { cell: Cell; children?: ReactNode }) {
  const { id } = cell;
  const hasRun = useRun(id) !== undefined;
  return (
    <Menu trigger={<IconButton icon={Ellipsis} label="Cell menu" />}>
      {children}
      {givesEvents(cell) && (
        <MenuItem icon={TextCursorInput} onAction={() => void renameCell(cell)}>
          Rename…
        </MenuItem>
      )}
      <MenuItem icon={ChevronsUp} onAction={() => void runAll(cellsNow().slice(0, indexOf(id) + 1))}>
        Run from the top to here
      </MenuItem>
      {hasRun && (
        <MenuItem icon={Eraser} shortcut="O" onAction={() => clearRun(id)}>
          Clear the result
        </MenuItem>
      )}
      <MenuSeparator />
      <MenuItem icon={ArrowUp} shortcut="Alt+↑" onAction={() => moveCell(id, indexOf(id) - 1)}>
        Move up
      </MenuItem>
      <MenuItem icon={ArrowDown} shortcut="Alt+↓" onAction={() => moveCell(id, indexOf(id) + 1)}>
        Move down
      </MenuItem>
      <MenuItem icon={Copy} onAction={() => pasteCell(cell, id)}>
        Duplicate
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={Trash2} shortcut="D D" isDanger onAction={() => removeCell(id)}>
        Delete
      </MenuItem>
    </Menu>
  );
}

export function requireCellName(name: string): void {
  if (!isCellName(name))
    throw new Error('Use letters, digits and underscores, and do not start with a digit.');
}

function renameCell({ id, name }: Cell) {
  return askText({
    title: 'Rename the cell',
    label: 'Name',
    description: 'SQL reads the cell as a view of this name.',
    value: name,
    action: 'Rename',
    submit(to) {
      requireCellName(to);
      const isTaken = cellsNow().some((other) => other.id !== id && sameName(other.name ?? '', to));
      if (isTaken) throw new Error('Another cell has this name.');
      updateCell(id, { name: to });
    },
  });
}
