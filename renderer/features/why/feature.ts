import type { Feature } from '../../app/index.ts';
import { WhyTab } from './why-tab.tsx';

export const feature: Feature = { tabs: [{ id: 'why', title: 'Why this row', order: 10, View: WhyTab }] };
