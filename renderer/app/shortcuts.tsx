import { Dialog, Facts, Keys, Section, showDialog } from '../ui/index.ts';

const SHORTCUTS: Record<string, Record<string, string>> = {
  'In any cell': {
    'Run, and go to the next': 'Shift+Enter',
    Run: 'Mod+Enter',
    'Run, and add a cell below': 'Alt+Enter',
    'Leave the editor': 'Esc',
    'Complete a name': 'Ctrl+Space',
    'Comment lines in or out': 'Mod+/',
  },
  Anywhere: {
    'Search or run a command': 'Mod+K',
    'Run all cells': 'Mod+Shift+Enter',
    'Go to the cells': 'Esc',
    'Save now': 'Mod+S',
    Sidebar: 'Mod+B',
    Inspector: 'Mod+J',
    'This sheet': '?',
  },
  'On a selected cell': {
    Edit: 'Enter',
    'Previous, next': '↑ ↓',
    'Add above, below': 'A B',
    'Move up, down': 'Alt ↑ ↓',
    'Cut, copy, paste': 'X C V',
    Delete: 'D D',
    Undo: 'Z',
    Redo: 'Shift+Z',
    'Turn into text, SQL': 'M Y',
    'Clear the result': 'O',
    Stop: 'I I',
    'Restart the session': '0 0',
  },
  'In a result': {
    Move: '← ↑ ↓ →',
    'Extend the selection': 'Shift ← ↑ ↓ →',
    'First, last row': 'Mod Home End',
    'Select all': 'Mod+A',
    Copy: 'Mod+C',
    'Show a value, or sort by a heading': 'Enter',
  },
};

export function ShortcutList({ shortcuts }: { shortcuts: Record<string, string> }) {
  const facts = Object.entries(shortcuts).map(([action, keys]) => [
    action,
    <Keys key={action} keys={keys} />,
  ]);
  return <Facts facts={Object.fromEntries(facts)} />;
}

export function showShortcuts(): void {
  void showDialog((close) => (
    <Dialog title="Keyboard shortcuts" size="large" onClose={close}>
      <div className="shortcuts">
        {Object.entries(SHORTCUTS).map(([title, actions]) => (
          <Section key={title} title={title}>
            <ShortcutList shortcuts={actions} />
          </Section>
        ))}
      </div>
    </Dialog>
  ));
}
