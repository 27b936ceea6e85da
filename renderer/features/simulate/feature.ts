import type { Feature } from '../../app/index.ts';
import { SimulationCell } from './simulation-cell.tsx';

export const feature: Feature = { cells: { simulation: SimulationCell } };
