import type { Feature } from '../../app/index.ts';
import { RuleCell } from './rule-cell.tsx';

export const feature: Feature = { cells: { rule: RuleCell } };
