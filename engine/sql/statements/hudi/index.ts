import type { Dialect } from '../../context.ts';
import { services } from './services.ts';
import { listings } from './show.ts';
import { upkeep } from './upkeep.ts';

export const hudiProcedures: Dialect = { procedures: { ...listings, ...services, ...upkeep } };
