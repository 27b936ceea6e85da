import * as z from 'zod';
import { badValues } from '../../engine/lab/notebook/bad-values.ts';
import { parseEvents } from '../../engine/lab/notebook/events.ts';
import { inferColumn } from '../../engine/lab/notebook/infer-column.ts';
import { handler } from './handler.ts';
import { inNotebook, notebookInput } from './notebook-session.ts';

/** What the events grid asks about its values. Times are read in the notebook's time zone. */
export const events = {
  badValues: handler(z.object({ notebook: notebookInput, text: z.string() }), ({ notebook, text }, call) =>
    inNotebook(call, notebook, '', ({ job }) => badValues(job, parseEvents(text))),
  ),

  inferColumn: handler(
    z.object({
      notebook: notebookInput,
      name: z.string(),
      values: z.array(z.string().nullable()).readonly(),
    }),
    ({ notebook, name, values }, call) =>
      inNotebook(call, notebook, '', ({ job }) => inferColumn(job, name, values)),
  ),
};
