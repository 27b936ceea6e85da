import { Search } from 'lucide-react';
import { useState } from 'react';
import { Button } from '../../ui/index.ts';

interface KeyFieldProps {
  readonly names: readonly string[];
  readonly values: readonly string[] | undefined;
  readonly onChange: (values: readonly string[]) => void;
}

/** Says which key the panel is about, and takes another. */
export function KeyField({ names, values = [], onChange }: KeyFieldProps) {
  const shown = JSON.stringify(values);
  const [draft, setDraft] = useState<{ over: string; values: readonly string[] }>();
  const typed = draft?.over === shown ? draft.values : names.map((_, i) => values[i] ?? '');
  if (names.length === 0) return null;
  return (
    <form
      className="key-field"
      aria-label="Look up a key"
      onSubmit={(event) => {
        event.preventDefault();
        setDraft(undefined);
        if (typed.every(Boolean)) onChange(typed);
      }}
    >
      <div>
        {names.map((name, i) => (
          <label key={i}>
            <span className="mono muted">{name} =</span>
            <input
              className="input mono"
              spellCheck={false}
              value={typed[i] ?? ''}
              onChange={({ target }) => setDraft({ over: shown, values: typed.with(i, target.value) })}
            />
          </label>
        ))}
      </div>
      <Button type="submit" variant="quiet" icon={Search} aria-label="Look up" />
    </form>
  );
}
