import { Check, Pencil } from 'lucide-react';
import type { Cell } from '../../../engine/browser.ts';
import { Button, IconButton, useStore } from '../../ui/index.ts';
import { SqlEditor, TextEditor } from '../editor/index.ts';
import { CellFrame, CellMenu } from './cell-frame.tsx';
import { CellOutput } from './cell-output.tsx';
import { editingCell, focusCell, typingInto } from './cells.ts';
import { Prose } from './prose.tsx';
import { useRun } from './runs.ts';

export function SqlCell({ cell }: { cell: Cell }) {
  const run = useRun(cell.id);
  return (
    <CellFrame
      cell={cell}
      runLabel={/\bcrash\s*=>/i.test(cell.text) ? 'Run and crash' : undefined}
      title="SQL"
      subtitle={cell.name && <code>{cell.name}</code>}
    >
      <SqlEditor
        label="SQL"
        placeholder="Write Spark SQL. Shift+Enter runs it."
        value={cell.text}
        error={run?.text === cell.text ? run.error : undefined}
        onChange={typingInto(cell)}
      />
      <CellOutput cell={cell} />
    </CellFrame>
  );
}

export function TextCell({ cell }: { cell: Cell }) {
  const { id, text } = cell;
  if (useStore(editingCell, (editing) => editing === id)) {
    return (
      <CellFrame
        cell={cell}
        title="Text"
        subtitle="Markdown"
        runLabel={null}
        actions={
          <Button icon={Check} onPress={() => focusCell(id)}>
            Done
          </Button>
        }
      >
        <TextEditor
          label="Markdown"
          placeholder="Write Markdown. Shift+Enter shows it."
          value={text}
          onChange={typingInto(cell)}
        />
      </CellFrame>
    );
  }
  return (
    <div className="text-cell">
      <div onDoubleClick={() => focusCell(id, 'edit')}>
        {text.trim() ? <Prose>{text}</Prose> : <p className="muted">Empty text. Double-click to write.</p>}
      </div>
      <div className="text-tools">
        <IconButton
          icon={Pencil}
          label="Edit the text"
          shortcut="Enter"
          onPress={() => focusCell(id, 'edit')}
        />
        <CellMenu cell={cell} />
      </div>
    </div>
  );
}
