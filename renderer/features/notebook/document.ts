import { asHeadpondError, type HeadpondError } from '../../../engine/core/errors.ts';
import { formatNotebook, parseNotebook } from '../../../engine/lab/notebook/markdown.ts';
import { mergeNotebooks } from '../../../engine/lab/notebook/merge.ts';
import type { Notebook } from '../../../engine/lab/notebook/notebook.ts';
import type { NotebookRef } from '../../../engine/lab/notebook/store.ts';
import { api } from '../../host/index.ts';
import { count, createStore, toast } from '../../ui/index.ts';
import { Drafts } from './drafts.ts';

export interface DocumentState {
  readonly notebook: Notebook;
  /** `missing` and `unreadable` are for a file that never opened. */
  readonly phase: 'loading' | 'open' | 'missing' | 'unreadable';
  readonly isSaved: boolean;
  /** The file was removed while it was open. */
  readonly isGone: boolean;
  /** Why the file cannot be read or saved. */
  readonly error?: HeadpondError;
  readonly file?: string;
}

const SAVE_AFTER_MILLIS = 400;
const RETRY_AFTER_MILLIS = 3000;
/** Changes to one thing that come closer together than this are undone as one. */
const BURST_MILLIS = 1000;
const MOST_UNDOS = 200;

/** An open notebook: its cells, their history, and the work of keeping its file and the page in step. */
export class NotebookDocument {
  readonly ref: NotebookRef;
  readonly state = createStore<DocumentState>({
    notebook: { settings: {}, cells: [] },
    phase: 'loading',
    isSaved: true,
    isGone: false,
  });
  /** The file's text when it was last read or written. */
  #base = '';
  #drafts: Drafts | undefined;
  #undos: Notebook[] = [];
  #redos: Notebook[] = [];
  #burst = { subject: '', until: 0 };
  #timer: ReturnType<typeof setTimeout> | undefined;
  #turn: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(ref: NotebookRef) {
    this.ref = ref;
  }

  get notebook(): Notebook {
    return this.state.get().notebook;
  }

  /** `subject` names what is being typed into, if anything. */
  edit(change: (notebook: Notebook) => Notebook, subject = ''): void {
    if (this.state.get().phase !== 'open') return;
    const changed = change(this.notebook);
    if (changed === this.notebook) return;
    const isBurst = subject !== '' && subject === this.#burst.subject && Date.now() < this.#burst.until;
    if (!isBurst) this.#undos = [...this.#undos.slice(-MOST_UNDOS), this.notebook];
    this.#redos = [];
    this.#show(changed);
    this.#burst = { subject, until: Date.now() + BURST_MILLIS };
  }

  undo(): void {
    this.#travel(this.#undos, this.#redos);
  }

  redo(): void {
    this.#travel(this.#redos, this.#undos);
  }

  /** Reads the file, and takes in whatever was changed outside. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const { file, text } = await api.notebooks.read(this.ref);
      if (this.state.get().phase !== 'open') return this.#open(file, text);
      if (text !== undefined && text !== this.#base) this.#takeIn(text);
      this.#set({ isGone: text === undefined, ...(this.state.get().isSaved && { error: undefined }) });
    });
  }

  /** Never rejects: a failure is in the state, and is tried again. */
  save(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#inTurn(async () => {
      const { notebook, isSaved, isGone } = this.state.get();
      if (isSaved && !isGone) return;
      const text = formatNotebook(notebook);
      const outcome = await api.notebooks.save({ ref: this.ref, text, base: this.#base });
      if (outcome.status === 'changed') return this.#takeIn(outcome.text);
      this.#base = text;
      this.#set({ isSaved: notebook === this.notebook, isGone: false, error: undefined });
      this.#keepDraft();
    });
  }

  /** Stops saving, so that `change` can rename, reset or delete the file. If that fails, saving goes on. */
  async close(change?: () => Promise<unknown>): Promise<void> {
    const changed = this.#turn.then(change).then(() => {
      this.#isClosed = true;
      this.#drafts?.clear();
    });
    this.#turn = changed.catch(() => undefined);
    await changed;
  }

  #open(file: string, text: string | undefined): void {
    this.#drafts = new Drafts(file);
    const draft = this.#drafts.read();
    const base = draft?.base ?? text;
    if (base === undefined) return this.#set({ file, phase: 'missing', error: undefined });
    this.#set({ file });
    const stored = parseNotebook(text ?? base);
    this.#base = text ?? base;
    this.#set({ notebook: stored, phase: 'open', error: undefined });
    if (!draft || draft.text === text) return this.#drafts.clear();
    this.#show(mergeNotebooks(parseNotebook(base), parseNotebook(draft.text), stored).notebook);
    toast('Edits that had not been saved were recovered.', { tone: 'success' });
  }

  #takeIn(text: string): void {
    const theirs = parseNotebook(text);
    const { isSaved } = this.state.get();
    const { notebook, conflicts } = mergeNotebooks(parseNotebook(this.#base), this.notebook, theirs);
    this.#base = text;
    // Undoing past an outside edit would quietly take it out of the file.
    this.#undos = [];
    this.#redos = [];
    if (isSaved) this.#set({ notebook });
    else this.#show(notebook);
    if (conflicts === 0) return;
    toast(`${count(conflicts, 'cell')} changed both here and in the file.`, {
      tone: 'danger',
      detail: 'Both versions are kept, yours first. Delete the one you do not want.',
    });
  }

  #travel(from: Notebook[], to: Notebook[]): void {
    const notebook = from.pop();
    if (!notebook) return;
    to.push(this.notebook);
    this.#burst = { subject: '', until: 0 };
    this.#show(notebook);
  }

  #show(notebook: Notebook): void {
    this.#set({ notebook, isSaved: false });
    this.#keepDraft();
    this.#saveAfter(SAVE_AFTER_MILLIS);
  }

  #keepDraft(): void {
    if (this.state.get().isSaved) this.#drafts?.clear();
    else this.#drafts?.write({ base: this.#base, text: formatNotebook(this.notebook) });
  }

  #saveAfter(millis: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.save(), millis);
  }

  /** Reads and saves go one at a time, so that neither sees the other's half-done work as an outside edit. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#turn = this.#turn
      .then(() => (this.#isClosed ? undefined : work()))
      .catch((error: unknown) => {
        const { phase, isSaved } = this.state.get();
        this.#set({ error: asHeadpondError(error), phase: phase === 'open' ? phase : 'unreadable' });
        if (!isSaved) this.#saveAfter(RETRY_AFTER_MILLIS);
      });
    return this.#turn;
  }

  #set(changes: Partial<DocumentState>): void {
    this.state.set({ ...this.state.get(), ...changes });
  }
}
