import { Search } from 'lucide-react';
import { type KeyboardEvent, useState } from 'react';
import * as Aria from 'react-aria-components';
import { Keys } from '../ui/index.ts';
import type { Command } from './feature.ts';
import './palette.css';

const MOST_SHOWN = 60;
/** With nothing typed, what acts on the open notebook comes first. */
const FIRST_GROUPS = ['Notebook', 'Cell'];

function matching(commands: readonly Command[], typed: string): Command[] {
  const wanted = typed.trim().toLowerCase();
  const rank = ({ title, group }: Command) => {
    const at = title.toLowerCase().indexOf(wanted);
    return (at < 0 ? 20 : at > 0 ? 10 : 0) + (FIRST_GROUPS.includes(group) ? FIRST_GROUPS.indexOf(group) : 5);
  };
  return commands
    .filter(({ title, group }) =>
      wanted.split(/\s+/).every((word) => `${title} ${group}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_SHOWN);
}

export function Palette({
  commands,
  onChoose,
}: {
  commands: readonly Command[];
  onChoose: (command?: Command) => void;
}) {
  const [typed, setTyped] = useState('');
  const [at, setAt] = useState(0);
  const shown = matching(commands, typed);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (step !== undefined && shown.length > 0) {
      const next = (at + step) % shown.length;
      setAt(next);
      document.getElementById(`command-${next}`)?.scrollIntoView({ block: 'nearest' });
    } else if (event.key === 'Enter' && shown[at]) onChoose(shown[at]);
    else return;
    event.preventDefault();
  };

  return (
    <Aria.ModalOverlay className="backdrop" isOpen isDismissable onOpenChange={() => onChoose()}>
      <Aria.Modal className="modal palette">
        <Aria.Dialog aria-label="Command palette">
          <div className="palette-search row">
            <Search className="muted" aria-hidden />
            <input
              autoFocus
              role="combobox"
              aria-label="Search or run a command"
              aria-expanded={shown.length > 0}
              aria-controls="commands"
              aria-activedescendant={shown[at] && `command-${at}`}
              placeholder="Search commands, lessons, notebooks and tables"
              spellCheck={false}
              value={typed}
              onKeyDown={onKeyDown}
              onChange={(event) => {
                setTyped(event.target.value);
                setAt(0);
              }}
            />
          </div>
          <div
            key={typed}
            id="commands"
            className="options"
            role="listbox"
            aria-label="Commands"
            hidden={shown.length === 0}
          >
            {shown.map((command, i) => (
              <div
                key={i}
                id={`command-${i}`}
                className="option"
                role="option"
                aria-selected={i === at}
                data-focused={i === at || undefined}
                onPointerMove={() => setAt(i)}
                onClick={() => onChoose(command)}
              >
                <span className="sidebar-mark">{command.icon && <command.icon aria-hidden />}</span>
                <span className="grow truncate">{command.title}</span>
                {command.shortcut && <Keys keys={command.shortcut} />}
                <span className="palette-group">{command.group}</span>
              </div>
            ))}
          </div>
          {shown.length === 0 && (
            <p className="padded muted" role="status">
              Nothing matches. Try “run”, “import” or a table’s name.
            </p>
          )}
        </Aria.Dialog>
      </Aria.Modal>
    </Aria.ModalOverlay>
  );
}
