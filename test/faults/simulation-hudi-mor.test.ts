import { simulate } from './simulation.ts';

simulate('hudi-mor');
