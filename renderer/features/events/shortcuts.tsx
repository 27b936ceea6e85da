import { Keyboard } from 'lucide-react';
import { ShortcutList } from '../../app/shortcuts.tsx';
import { IconButton, Popover } from '../../ui/index.ts';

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
      <div className="event-shortcuts">
        <ShortcutList shortcuts={SHORTCUTS} />
      </div>
    </Popover>
  );
}
