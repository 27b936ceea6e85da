import { simulate } from './simulation.ts';

simulate('delta');
