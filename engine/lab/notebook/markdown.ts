import { enclosed, splitBlocks, trimBlankLines } from './blocks.ts';
import { readFrontMatter, startsAsFrontMatter, writeFrontMatter } from './front-matter.ts';
import { type Cell, newCell, type Notebook, sameContent } from './notebook.ts';

/** Only front matter can fail to parse. A cell that is wrong says so when it runs. */
export function parseNotebook(file: string): Notebook {
  const newline = file.includes('\r\n') && !/(?<!\r)\n/.test(file) ? '\r\n' : '\n';
  const text = file.replaceAll(newline, '\n');
  const { head, database, settings } = readFrontMatter(text);
  const cells = splitBlocks(text.slice(head.length)).map(newCell);
  return { database, settings, cells, written: { head, newline } };
}

/** What was not edited is written byte for byte as it was read. */
export function formatNotebook(notebook: Notebook): string {
  const { cells, written } = notebook;
  const head = writeFrontMatter(notebook, written?.head);
  let text = withCells(head, cells);
  // Prose between two rules would pass for front matter at the top, unless there is real front matter above it.
  if (!startsAsFrontMatter(head) && startsAsFrontMatter(text))
    text = withCells(writeFrontMatter(notebook, undefined), cells);
  return text.replaceAll('\n', written?.newline ?? '\n');
}

function withCells(head: string, cells: readonly Cell[]): string {
  let text = head;
  let previous = '';
  for (const [index, cell] of cells.entries()) {
    const piece = formatCell(cell, previous, index === cells.length - 1);
    if (text !== '' && text !== '\uFEFF' && !text.endsWith('\n')) text += '\n';
    if (cell.source === undefined && previous && !text.endsWith('\n\n')) text += '\n';
    text += piece;
    previous = piece;
  }
  return text;
}

/** Stands for whatever comes next, to show that a cell does not swallow it. */
const NEXT_CELL = '```sql\n```\n';

/** The plainest form that reads back as this cell. */
function formatCell(cell: Cell, previous: string, isLast: boolean): string {
  const content = cell.kind === 'markdown' ? { ...cell, text: trimBlankLines(cell.text) } : cell;
  const gap = isLast ? '' : '\n';
  const readsBack = (piece: string) => {
    const blocks = splitBlocks(previous + piece + (isLast ? '' : NEXT_CELL)).slice(previous ? 1 : 0);
    return blocks.length === (isLast ? 1 : 2) && blocks[0] !== undefined && sameContent(blocks[0], content);
  };
  if (cell.source !== undefined && readsBack(cell.source)) return cell.source;
  const plain = `${content.text}\n${gap}`;
  if (cell.kind === 'markdown' && readsBack(plain)) return plain;
  return enclosed(content) + gap;
}

/** The line of the file on which each cell's text starts, for a notebook as it was read. */
export function firstLines({ cells, written }: Notebook): number[] {
  const count = (text = '') => text.split('\n').length - 1;
  let line = 1 + count(written?.head);
  return cells.map(({ kind, source }) => {
    const first = kind === 'markdown' ? line : line + 1;
    line += count(source);
    return first;
  });
}
