import type { Cell } from '../../../engine/browser.ts';
import { Banner, count } from '../../ui/index.ts';
import { SqliteEditor } from '../editor/index.ts';
import { CellFrame, typingInto } from '../notebook/index.ts';
import { Controls } from './controls.tsx';
import { Panes } from './panes.tsx';
import { usePreview } from './use-preview.ts';
import './source.css';

export function DatabaseCell({ cell }: { cell: Cell }) {
  const { preview, isCurrent, error } = usePreview(cell);
  const setText = typingInto(cell);
  return (
    <CellFrame
      cell={cell}
      title="Source database"
      subtitle={
        <>
          <code>{cell.name}</code> · SQLite{preview && ` · ${count(preview.changes, 'change')}`}
        </>
      }
      runLabel={null}
    >
      <SqliteEditor
        label="SQLite statements"
        placeholder="Create a table, then insert, update and delete its rows."
        value={cell.text}
        error={error}
        onChange={setText}
      />
      {error && (
        <Banner tone="warning" title={error.message}>
          {error.place?.line !== undefined && <span className="muted">(line {error.place.line})</span>}
          {error.hint && <div>{error.hint}</div>}
        </Banner>
      )}
      {isCurrent && preview?.endsOpen && (
        <Banner title="The last transaction is still open.">
          Nobody else sees its changes, and they make no events, until <code>COMMIT</code>.
        </Banner>
      )}
      <Controls text={cell.text} preview={preview} onChange={setText} />
      {preview && <Panes cell={cell} preview={preview} isCurrent={isCurrent} />}
    </CellFrame>
  );
}
