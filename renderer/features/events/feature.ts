import type { Feature } from '../../app/index.ts';
import { EventsCell } from './events-cell.tsx';

export const feature: Feature = { cells: { events: EventsCell } };
