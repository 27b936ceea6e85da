import { Keyboard } from 'lucide-react';
import { IconButton, Keys, Popover } from '../../ui/index.ts';

const SHORTCUTS = {
  'Edit a value': 'Enter',
  'Make it null': 'Delete',
  'Move the event earlier': 'Alt+↑',
  'Move it later, or to a new batch': 'Alt+↓',
  'Repeat the event': 'Mod+D',
  'Remove the event': 'Shift+Delete',
  'Paste from a spreadsheet': 'Mod+V',
  Undo: 'Mod+Z',
};

export function Shortcuts() {
  return (
    <Popover
      label="Shortcuts in the grid"
      placement="bottom start"
      trigger={<IconButton size="small" icon={Keyboard} label="Shortcuts in the grid" />}
    >
      <dl className="facts event-shortcuts">
        {Object.entries(SHORTCUTS).map(([what, keys]) => (
          <div key={what}>
            <dt>{what}</dt>
            <dd>
              <Keys keys={keys} />
            </dd>
          </div>
        ))}
      </dl>
    </Popover>
  );
}
