import { ShieldCheck } from 'lucide-react';
import type { Feature } from '../../app/index.ts';
import { openCheckPage } from './draft.ts';
import { CheckJobPage } from './page.tsx';

export const feature: Feature = {
  pages: [{ id: 'check-job', title: () => 'Check my job', View: CheckJobPage, hidesInspector: true }],
  commands: [{ group: 'Open', title: 'Check my job', icon: ShieldCheck, run: openCheckPage }],
};
