import {
  type CellContent,
  formatNotebook,
  newCell,
  parseNotebook,
  sameName,
} from '../../../engine/browser.ts';
import { openPage, queries } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { askText, toast } from '../../ui/index.ts';
import { unusedName } from '../rule/starter.ts';
import { activeCell, focusCell, insertCell } from './cells.ts';
import type { NotebookDocument } from './document.ts';
import { current, documentOf, forgetDocument, isShowing } from './documents.ts';
import { runCell } from './runs.ts';
import { movedTo, tablesMadeBy } from './own-tables.ts';

export const namesQuery = { queryKey: ['notebooks'], queryFn: () => api.notebooks.list() };

const refOf = (name: string) => ({ kind: 'notebook', name }) as const;

export async function createNotebook(stem: string, text: string, deleted?: NotebookDocument): Promise<void> {
  const name = await api.notebooks.create({ stem, text });
  // An earlier notebook of this name may have been removed outside the app.
  await forgetDocument(refOf(name));
  const document = documentOf(refOf(name));
  if (deleted) document.continueFrom(deleted);
  await Promise.all([document.refresh(), queries.invalidateQueries(namesQuery)]);
  current.set(document);
  openPage('notebook', name);
}

export async function newNotebook(
  stem = 'Untitled',
  first: CellContent = { kind: 'sql', text: '' },
): Promise<string | undefined> {
  await createNotebook(stem, formatNotebook({ settings: {}, cells: [newCell(first)] }));
  const id = current.get().notebook.cells[0]?.id;
  focusCell(id, 'edit');
  return id;
}

/** Adds a cell to the notebook on the page, or starts a notebook with it. Returns the cell's id. */
export async function addToNotebook(
  content: CellContent,
  stem?: string,
  { inLesson = true } = {},
): Promise<string | undefined> {
  const { ref, state } = current.get();
  const isOnPage = isShowing(ref) && state.get().phase === 'open';
  return isOnPage && (inLesson || ref.kind === 'notebook')
    ? insertCell(content, { after: activeCell.get() })
    : newNotebook(stem, content);
}

/** The same for SQL, which it then runs. */
export async function runInNotebook(text: string, stem?: string): Promise<void> {
  const id = await addToNotebook({ kind: 'sql', text }, stem);
  if (id) await runCell(id);
}

/** The notebook's text, once all of it is in its file. */
async function saved(name: string): Promise<string> {
  const document = documentOf(refOf(name));
  await document.save();
  const { isSaved, error } = document.state.get();
  if (!isSaved) throw error ?? new Error('The notebook is still being saved. Try again in a moment.');
  return (await api.notebooks.read({ ref: document.ref })).text ?? '';
}

export function renameNotebook(name: string) {
  return askText({
    title: 'Rename the notebook',
    label: 'Name',
    value: name,
    action: 'Rename',
    async submit(typed) {
      const to = typed.replace(/\.md$/, '');
      if (to === name) return;
      const document = documentOf(refOf(name));
      await document.refresh();
      await api.notebooks.rename({ name: document.ref.name, to });
      await Promise.all([document.refresh(), queries.invalidateQueries(namesQuery)]);
    },
  });
}

/** The copy of a notebook that makes tables gets a database of its own. */
export async function duplicateNotebook(name: string): Promise<void> {
  const text = await saved(name);
  const notebook = parseNotebook(text);
  if (tablesMadeBy(notebook).length === 0) return createNotebook(name, text);
  const [database, catalog] = await Promise.all([
    unusedName(`${notebook.database ?? 'default'}_copy`),
    api.catalog.list(),
  ]);
  const tables = catalog.find((old) => sameName(old.name, notebook.database ?? 'default'))?.tables ?? [];
  const names = tables.map((table) => table.name);
  await createNotebook(name, formatNotebook(movedTo(database, notebook, names)));
  toast(`The copy makes its tables in a database of its own, ${database}.`);
}

export async function deleteNotebook(name: string): Promise<void> {
  const document = documentOf(refOf(name));
  // One that cannot be read may still be deleted, and is then in the trash alone.
  const text = await saved(name).catch(() => undefined);
  await forgetDocument(refOf(name), () => api.notebooks.discard(refOf(name)));
  const [next] = await queries.fetchQuery(namesQuery);
  if (isShowing(refOf(name))) openPage(next ? 'notebook' : 'lesson', next, { replace: true });
  const action =
    text === undefined ? undefined : { label: 'Undo', run: () => createNotebook(name, text, document) };
  toast(`${name} is in the workspace’s trash folder.`, { action });
}
