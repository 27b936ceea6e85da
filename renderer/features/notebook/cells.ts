import { type Cell, type CellContent, mergeCell, newCell, sameContent } from '../../../engine/browser.ts';
import { createStore, toast } from '../../ui/index.ts';
import { toastConflicts } from './document.ts';
import { current } from './documents.ts';

/** The cell that commands act on. */
export const activeCell = createStore<string | undefined>(undefined);
/** The text or expectation cell whose source is showing. */
export const editingCell = createStore<string | undefined>(undefined);
/** A cell that should take the focus as soon as it is drawn. */
export const wantedFocus = createStore<
  { readonly id: string; readonly mode: 'select' | 'edit'; readonly block: ScrollLogicalPosition } | undefined
>(undefined);

export function focusCell(
  id: string | undefined,
  mode: 'select' | 'edit' = 'select',
  block: ScrollLogicalPosition = 'nearest',
): void {
  if (id === undefined) return;
  activeCell.set(id);
  editingCell.set(mode === 'edit' ? id : undefined);
  wantedFocus.set({ id, mode, block });
}

export function cellsNow(): readonly Cell[] {
  return current.get().notebook.cells;
}

export function indexOf(id: string | undefined): number {
  return cellsNow().findIndex((cell) => cell.id === id);
}

function changeCells(change: (cells: readonly Cell[]) => readonly Cell[], subject?: string): void {
  current.get().edit((notebook) => ({ ...notebook, cells: change(notebook.cells) }), subject);
}

/** With `isTyping`, changes in quick succession are undone together. */
export function updateCell(id: string, changes: Partial<CellContent>, { isTyping = false } = {}): void {
  const known = cellsNow()[indexOf(id)];
  if (!known || sameContent(known, { ...known, ...changes })) return;
  changeCells(
    (cells) => cells.map((cell) => (cell.id === id ? { ...cell, ...changes } : cell)),
    isTyping ? id : undefined,
  );
}

/** What an editor of the cell's text calls at each change. */
export function typingInto({ id }: Cell): (text: string) => void {
  return (text) => updateCell(id, { text }, { isTyping: true });
}

/** Begins an edit that may take a while. The result sets the cell's text, and keeps what has changed meanwhile. */
export function beginEdit(base: Cell): (text: string) => void {
  const document = current.get();
  return (text) => {
    if (text === base.text) return;
    const edited = { ...base, text };
    const { cells } = document.notebook;
    const now = cells.find(({ id }) => id === base.id);
    const merged = now && mergeCell(base, edited, now);
    const versions = merged ? [merged] : now ? [newCell(edited), now] : [edited];
    const at = now ? cells.indexOf(now) : cells.length;
    document.edit((notebook) => ({ ...notebook, cells: cells.toSpliced(at, 1, ...versions) }));
    toastConflicts(versions.length - 1);
  };
}

/** Goes at the end unless told where. Returns the new cell's id. */
export function insertCell(content: CellContent, where: { after?: string; before?: string } = {}): string {
  const { kind, name, text, attributes } = content;
  const cell = newCell({ kind, name, text, attributes });
  const beside = indexOf(where.before ?? where.after);
  changeCells((cells) =>
    cells.toSpliced(beside < 0 ? cells.length : beside + (where.before ? 0 : 1), 0, cell),
  );
  focusCell(cell.id);
  return cell.id;
}

export function moveCell(id: string, to: number): void {
  const from = indexOf(id);
  const cell = cellsNow()[from];
  if (!cell || to === from || to < 0 || to >= cellsNow().length) return;
  changeCells((cells) => cells.toSpliced(from, 1).toSpliced(to, 0, cell));
  focusCell(id);
}

export function removeCell(id: string): void {
  const document = current.get();
  const at = indexOf(id);
  const cell = cellsNow()[at];
  if (!cell) return;
  changeCells((cells) => cells.toSpliced(at, 1));
  focusCell((cellsNow()[at] ?? cellsNow().at(-1))?.id);
  // By then other edits may have been made, and they must stay.
  const restore = () =>
    document.edit((notebook) =>
      notebook.cells.some((other) => other.id === id)
        ? notebook
        : { ...notebook, cells: notebook.cells.toSpliced(at, 0, cell) },
    );
  toast('Cell deleted.', { action: { label: 'Undo', run: restore } });
}
