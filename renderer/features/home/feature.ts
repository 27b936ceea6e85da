import { House } from 'lucide-react';
import { type Feature, openPage } from '../../app/index.ts';
import { HomePage } from './page.tsx';
import { NOTEBOOK_TEMPLATES, startNotebook } from './templates.ts';

export const feature: Feature = {
  pages: [{ id: 'home', title: () => 'Home', View: HomePage, hidesInspector: true }],
  commands: [
    { group: 'Open', title: 'Home', icon: House, run: () => openPage('home') },
    ...NOTEBOOK_TEMPLATES.map((template) => ({
      group: 'Template',
      title: template.title,
      icon: template.icon,
      run: () => startNotebook(template),
    })),
  ],
};
