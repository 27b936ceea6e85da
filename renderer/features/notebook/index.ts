export { CellFrame, requireCellName } from './cell-frame.tsx';
export { CellOutput } from './cell-output.tsx';
export { beginEdit, focusCell, insertCell, typingInto, updateCell } from './cells.ts';
export { notebookInput, useNotebook, useNotebookInput } from './documents.ts';
export { addToNotebook, runInNotebook } from './files.ts';
export { type Run, runCell, useRun } from './runs.ts';
