import { KeyRound } from 'lucide-react';
import { type Feature, openTab, select } from '../../app/index.ts';
import { WhyTab } from './why-tab.tsx';

export const feature: Feature = {
  tabs: [{ id: 'why', title: 'Why this row', order: 10, View: WhyTab }],
  tableActions: [
    {
      title: 'Look up a key',
      icon: KeyRound,
      run(table) {
        select({ table });
        openTab('why');
      },
    },
  ],
};
