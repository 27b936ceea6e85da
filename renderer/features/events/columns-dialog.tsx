import { ArrowUp, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import {
  asHeadpondError,
  type EventColumn,
  type EventTable,
  parseDataType,
} from '../../../engine/browser.ts';
import { Button, Dialog, IconButton, TextField } from '../../ui/index.ts';
import { withColumns } from './edits.ts';

type Draft = EventColumn & { readonly id: number; readonly from?: number };

export function ColumnsDialog({
  table,
  onClose,
}: {
  table: EventTable;
  onClose: (table?: EventTable) => void;
}) {
  const [drafts, setDrafts] = useState<readonly Draft[]>(
    table.columns.map((column, i) => ({ ...column, id: i, from: i })),
  );
  const [isTried, setTried] = useState(false);
  const change = (i: number, part: Partial<EventColumn>) =>
    setDrafts(drafts.map((draft, at) => (at === i ? { ...draft, ...part } : draft)));
  const problems = drafts.map((draft) => ({ name: nameProblem(draft, drafts), type: typeProblem(draft) }));
  const submit = () => {
    if (problems.some(({ name, type }) => name ?? type)) return setTried(true);
    onClose(
      withColumns(
        table,
        drafts.map((draft) => ({ ...draft, name: draft.name.trim(), type: draft.type.trim() })),
      ),
    );
  };

  return (
    <Dialog title="Columns" onClose={onClose} onSubmit={submit} action="Save">
      <p className="muted">
        Types are Spark’s, such as STRING, BIGINT, DECIMAL(9,2) and TIMESTAMP. A column named op holds each
        event’s operation.
      </p>
      <div className="column-drafts">
        {drafts.map((draft, i) => (
          <div key={draft.id}>
            <TextField
              hideLabel
              mono
              label={`Name of column ${i + 1}`}
              placeholder="name"
              autoFocus={draft.from === undefined}
              value={draft.name}
              error={isTried ? problems[i]?.name : undefined}
              onChange={(name) => change(i, { name })}
            />
            <TextField
              hideLabel
              mono
              label={`Type of column ${i + 1}`}
              value={draft.type}
              error={isTried ? problems[i]?.type : undefined}
              onChange={(type) => change(i, { type })}
            />
            <IconButton
              icon={ArrowUp}
              label={`Move ${draft.name} earlier`}
              isDisabled={i === 0}
              onPress={() => setDrafts(drafts.toSpliced(i, 1).toSpliced(i - 1, 0, draft))}
            />
            <IconButton
              icon={Trash2}
              label={`Remove ${draft.name}`}
              isDisabled={drafts.length === 1}
              onPress={() => setDrafts(drafts.toSpliced(i, 1))}
            />
          </div>
        ))}
      </div>
      <div>
        <Button
          icon={Plus}
          onPress={() =>
            setDrafts([
              ...drafts,
              { id: Math.max(...drafts.map(({ id }) => id)) + 1, name: '', type: 'STRING' },
            ])
          }
        >
          Add a column
        </Button>
      </div>
    </Dialog>
  );
}

function nameProblem(draft: Draft, drafts: readonly Draft[]): string | undefined {
  const plain = ({ name }: Draft) => name.trim().toLowerCase();
  if (plain(draft) === '') return 'Give it a name.';
  if (/^_(batch|position)$/.test(plain(draft))) return 'Every event has this column already.';
  return drafts.find((other) => plain(other) === plain(draft)) === draft
    ? undefined
    : 'Another column has this name.';
}

function typeProblem({ type }: Draft): string | undefined {
  try {
    parseDataType(type);
    return undefined;
  } catch (error) {
    return asHeadpondError(error).message;
  }
}
