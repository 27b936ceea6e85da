import { DatabaseZap } from 'lucide-react';
import type { Feature } from '../../app/feature.ts';
import { newCapture } from './connect-dialog.tsx';
import './capture.css';

export const feature: Feature = {
  commands: [{ title: 'Capture from PostgreSQL…', group: 'Pipelines', icon: DatabaseZap, run: newCapture }],
};
