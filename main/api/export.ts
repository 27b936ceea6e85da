import { writeFile } from 'node:fs/promises';
import * as z from 'zod';
import { requireBody } from '../../engine/lab/rules/edit.ts';
import { targetNameOf } from '../../engine/sql/syntax/rule-body.ts';
import { type Call, handler } from './handler.ts';
import { inNotebook, notebookInput, runnerFor } from './notebook-session.ts';

/** A pipeline, or a rule cell's text in its notebook. */
const subject = z.union([
  z.object({ pipeline: z.string() }),
  z.object({ notebook: notebookInput, rule: z.string() }),
]);

async function jobOf(input: z.output<typeof subject>, call: Call) {
  const { exportRule, exportSaved } = await import('../../engine/export/export.ts');
  const { engine, signal } = call;
  if ('pipeline' in input) return exportSaved(engine, input.pipeline, { kind: 'pipeline', signal });
  // The job names the target's folder, which is in its database's.
  await runnerFor(call, input.notebook).ensureDatabase({ signal });
  return inNotebook(call, input.notebook, input.rule, (context) => {
    const { body } = requireBody(input.rule);
    return exportRule(context, targetNameOf(body)?.parts.at(-1)?.match(/\w+/g)?.at(-1) ?? 'rule', body);
  });
}

export const spark = {
  /** Without the job's secrets. */
  preview: handler(subject, async (input, call) => {
    const { name, files, notes } = await jobOf(input, call);
    return { name, files, notes };
  }),

  /** As a zip file. */
  save: handler(subject, async (input, call) => {
    const [{ name, files }, { zipSync }] = await Promise.all([jobOf(input, call), import('fflate')]);
    const entries = files.map(({ path, text }) => [`${name}/${path}`, Buffer.from(text)] as const);
    return call.shell.save(`${name}-spark.zip`, (file) =>
      writeFile(file, zipSync(Object.fromEntries(entries))),
    );
  }),
};
