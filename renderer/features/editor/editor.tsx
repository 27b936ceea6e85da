import { defaultKeymap, history, historyField, historyKeymap } from '@codemirror/commands';
import { Annotation, EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, placeholder as placeholderText, tooltips } from '@codemirror/view';
import { type ReactNode, useEffectEvent, useLayoutEffect, useRef } from 'react';
import type { HeadpondError } from '../../../engine/core/errors.ts';
import { sharedEnds } from '../../../engine/lab/notebook/shared-ends.ts';
import { colours } from './colours.ts';
import { errorMarks, type Parse, setError, sqlExtensions } from './sql.ts';
import './editor.css';

interface EditorProps {
  readonly label: string;
  readonly value: string;
  readonly onChange?: (value: string) => void;
  /** Marked at its span in `value`. */
  readonly error?: HeadpondError;
  /** Throws for text that is wrong, which is then marked as it is typed. For SQL, `parseScript` by default. */
  readonly parse?: Parse;
  readonly placeholder?: string;
}

export function SqlEditor(props: EditorProps) {
  return <Editor {...props} language={() => [sqlExtensions(props.parse), EditorView.lineWrapping]} />;
}

/** For Markdown and other text. With `parse`, lines do not wrap, since they may be a table's. */
export function TextEditor(props: EditorProps) {
  const { parse } = props;
  return (
    <Editor
      {...props}
      language={() => [errorMarks(parse ?? (() => undefined)), parse ? [] : EditorView.lineWrapping]}
    />
  );
}

/**
 * A SQL cell becomes a rule cell as its first words are typed, and gets a new editor in the same render. The
 * old one leaves its cursor and history here for that moment.
 */
let handover: { readonly doc: string } | undefined;
const HANDED = { history: historyField };

const fromOutside = Annotation.define<true>();

function Editor({
  label,
  value,
  onChange,
  error,
  placeholder = '',
  language,
}: EditorProps & { language: () => Extension }) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const open = useEffectEvent(() => {
    const extensions = [
      language(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      placeholder ? placeholderText(placeholder) : [],
      tooltips({ position: 'fixed' }),
      EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((made) => made.annotation(fromOutside)))
          changed(state.doc.toString());
      }),
    ];
    const handed = handover?.doc === value ? handover : undefined;
    const state = handed
      ? EditorState.fromJSON(handed, { extensions }, HANDED)
      : EditorState.create({ doc: value, extensions });
    const made = new EditorView({ state, parent: parent.current ?? undefined });
    if (handed) made.focus();
    return made;
  });

  useLayoutEffect(() => {
    const made = open();
    view.current = made;
    return () => {
      if (made.hasFocus) handover = made.state.toJSON(HANDED) as typeof handover;
      queueMicrotask(() => (handover = undefined));
      made.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? value;
    const wanted = value.replace(/\r\n?/g, '\n');
    if (shown !== wanted)
      view.current?.dispatch({ changes: difference(shown, wanted), annotations: fromOutside.of(true) });
  }, [value]);

  useLayoutEffect(() => view.current?.dispatch({ effects: setError.of(error) }), [error]);

  return <div ref={parent} className="editor" />;
}

/** The smallest single replacement, so that the cursor stays where it was. */
function difference(before: string, after: string) {
  const { start, end } = sharedEnds(before, after);
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

/** Coloured SQL that is only read. */
export function SqlText({ children: sql }: { children: string }) {
  const parts: ReactNode[] = [];
  let at = 0;
  for (const { start, end, className } of colours(sql)) {
    parts.push(
      sql.slice(at, start),
      <span key={start} className={className}>
        {sql.slice(start, end)}
      </span>,
    );
    at = end;
  }
  return (
    <pre className="sql-text">
      {parts}
      {sql.slice(at)}
    </pre>
  );
}
