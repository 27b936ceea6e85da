import * as z from 'zod';
import { handler } from './handler.ts';
import { storedJson } from './stored-json.ts';

const route = z.object({ page: z.string(), argument: z.string() });

const schema = z
  .object({
    theme: z.enum(['system', 'light', 'dark']),
    sidebarOpen: z.boolean(),
    foldedSections: z.array(z.string()),
    panelOpen: z.boolean(),
    panelWidth: z.number(),
    lastPage: route,
    recentPages: z.array(route),
  })
  .partial();

export type Preferences = z.output<typeof schema>;

// A browser's own storage goes by port, which changes from one launch to the next.
const file = storedJson('preferences.json', schema);

export const preferences = {
  read: handler(z.void(), (_, { engine }) => file.read(engine)),
  change: handler(schema, (changes, { engine }) =>
    file.change(engine, (stored) => ({ ...stored, ...changes })),
  ),
};
