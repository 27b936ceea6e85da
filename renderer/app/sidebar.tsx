import { ChevronRight } from 'lucide-react';
import { Button } from 'react-aria-components';
import { Boundary } from './boundary.tsx';
import { slotsOf } from './feature.ts';
import { prefer, usePreferences } from './preferences.ts';
import './sidebar.css';

export function Sidebar() {
  const { foldedSections: folded } = usePreferences();
  const toggle = (id: string) =>
    prefer({
      foldedSections: folded.includes(id) ? folded.filter((other) => other !== id) : [...folded, id],
    });
  return (
    <nav className="sidebar" aria-label="Workspace">
      {slotsOf((feature) => feature.sections).map(({ id, title, View, Actions }) => (
        <section key={id} aria-label={title}>
          <div className="sidebar-title">
            <h2 className="grow">
              <Button
                className="sidebar-link eyebrow"
                aria-expanded={!folded.includes(id)}
                onPress={() => toggle(id)}
              >
                {title}
                <ChevronRight aria-hidden />
              </Button>
            </h2>
            {Actions && <Actions />}
          </div>
          <Boundary>{!folded.includes(id) && <View />}</Boundary>
        </section>
      ))}
    </nav>
  );
}
