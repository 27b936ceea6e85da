import { useMove } from 'react-aria';
import { createStore, Tabs, useStore } from '../ui/index.ts';
import { Boundary } from './boundary.tsx';
import { slotsOf } from './feature.ts';
import { prefer, preferences, usePreferences } from './preferences.ts';

const [NARROWEST, WIDEST] = [280, 720];

export const chosenTab = createStore<string | undefined>(undefined);

/** Shows the right panel, at one tab. */
export function openTab(id: string): void {
  chosenTab.set(id);
  if (!preferences.get().panelOpen) prefer({ panelOpen: true });
}

export function Panel() {
  const { panelWidth } = usePreferences();
  const tabs = slotsOf((feature) => feature.tabs);
  const chosen = useStore(chosenTab);
  const { moveProps } = useMove({
    onMove({ deltaX, pointerType }) {
      const wanted = preferences.get().panelWidth - deltaX * (pointerType === 'keyboard' ? 20 : 1);
      preferences.set({ ...preferences.get(), panelWidth: Math.min(WIDEST, Math.max(NARROWEST, wanted)) });
    },
    onMoveEnd: () => prefer({ panelWidth: preferences.get().panelWidth }),
  });
  const tab = tabs.find(({ id }) => id === chosen) ?? tabs[0];
  if (!tab) return null;
  return (
    <aside className="panel" aria-label="Inspector" style={{ width: panelWidth }}>
      <div
        {...moveProps}
        className="panel-edge"
        role="separator"
        tabIndex={0}
        aria-label="Resize the inspector"
        aria-orientation="vertical"
        aria-valuemin={NARROWEST}
        aria-valuemax={WIDEST}
        aria-valuenow={Math.round(panelWidth)}
      />
      <Tabs
        label="Inspector"
        options={tabs.map(({ id, title }) => ({ id, label: title }))}
        value={tab.id}
        onChange={openTab}
      >
        <Boundary>
          <tab.View />
        </Boundary>
      </Tabs>
    </aside>
  );
}
