import { Keyboard, Monitor, Moon, PanelLeft, PanelRight, Sun } from 'lucide-react';
import { useEffect, useEffectEvent } from 'react';
import { onDesktopCommand } from '../host/index.ts';
import { createStore, toastError, useStore } from '../ui/index.ts';
import { type Command, installed, slotsOf } from './feature.ts';
import { Palette } from './palette.tsx';
import { openTab } from './panel.tsx';
import { prefer, preferences } from './preferences.ts';
import { showShortcuts } from './shortcuts.tsx';

export const paletteOpen = createStore(false);

export const THEMES = [
  { id: 'system', label: 'Follow the system', icon: Monitor },
  { id: 'light', label: 'Light', icon: Sun },
  { id: 'dark', label: 'Dark', icon: Moon },
] as const;

export const toggleSidebar = () => prefer({ sidebarOpen: !preferences.get().sidebarOpen });
export const togglePanel = () => prefer({ panelOpen: !preferences.get().panelOpen });

function ownCommands(): Command[] {
  return [
    ...slotsOf((feature) => feature.tabs).map(({ id, title }) => ({
      title: `Inspector: ${title}`,
      icon: PanelRight,
      run: () => openTab(id),
    })),
    { title: 'Show or hide the sidebar', icon: PanelLeft, shortcut: 'Mod+B', run: toggleSidebar },
    { title: 'Show or hide the inspector', icon: PanelRight, shortcut: 'Mod+J', run: togglePanel },
    ...THEMES.map(({ id, label, icon }) => ({
      title: `Theme: ${label}`,
      icon,
      run: () => prefer({ theme: id }),
    })),
    { title: 'Keyboard shortcuts', icon: Keyboard, shortcut: '?', run: showShortcuts },
  ].map((command) => ({ ...command, group: 'View' }));
}

/** As shortcuts are written: `Mod+Shift+Enter`, `A`, `?`. */
export function keysOf(
  event: Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'>,
): string {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const isSign = /^[^a-z ]$/i.test(key);
  const name = key.length === 1 ? key.toUpperCase() : key.replace('Arrow', '');
  return [(ctrlKey || metaKey) && 'Mod', altKey && 'Alt', shiftKey && !isSign && 'Shift', name]
    .filter(Boolean)
    .join('+');
}

export function isTyping(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest('input, textarea, [contenteditable="true"]') !== null;
}

function run(command: Command): void {
  Promise.resolve().then(command.run).catch(toastError);
}

/** The palette, and the shortcuts that work everywhere. */
export function Commands() {
  // The features never change, so these hooks are called in the same order each time.
  const commands = [
    ...installed.flatMap(({ commands: fixed = [], useCommands: commandsOf }) => commandsOf?.() ?? fixed),
    ...ownCommands(),
  ];
  const isOpen = useStore(paletteOpen);

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const keys = keysOf(event);
    if (event.defaultPrevented || (!isOpen && document.querySelector('.backdrop'))) return;
    const isGlobal = keys.startsWith('Mod+') || (keys === '?' && !isTyping(event.target));
    const command = isGlobal && !isOpen && commands.find(({ shortcut }) => shortcut === keys);
    if (keys === 'Mod+K') paletteOpen.set(!isOpen);
    else if (command) run(command);
    else return;
    event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
  useEffect(() => onDesktopCommand(({ name }) => name === 'command-palette' && paletteOpen.set(true)), []);

  if (!isOpen) return null;
  const choose = (command?: Command) => {
    paletteOpen.set(false);
    // Closing gives the focus back on the next frame, and a command may want to move it on.
    if (command) requestAnimationFrame(() => requestAnimationFrame(() => run(command)));
  };
  return <Palette commands={commands} onChoose={choose} />;
}
