import * as z from 'zod';
import { visibleColumns } from '../../engine/core/schema.ts';
import { FINDING_KINDS } from '../../engine/lab/check/finding.ts';
import { exampleOf, reportOn } from '../../engine/lab/check/report.ts';
import { compare } from '../../engine/lab/compare/compare.ts';
import { CONTENDER_NAMES } from '../../engine/formats/descriptions.ts';
import { copyOfJob, outlineOf, reportOnJob } from '../../engine/lab/jobs/cell.ts';
import { type JobExperiment, openJobExperiment } from '../../engine/lab/jobs/experiment.ts';
import { jobStoredState, jobStory, jobTable, jobVerdicts } from '../../engine/lab/jobs/preview.ts';
import { cellReadBy } from '../../engine/lab/notebook/statements.ts';
import { namesInUse } from '../../engine/lab/notebook/names-in-use.ts';
import { firstFree } from '../../engine/lab/notebook/notebook.ts';
import { alternativesOf } from '../../engine/lab/preview/alternatives.ts';
import { type Experiment, openExperiment } from '../../engine/lab/preview/experiment.ts';
import { requireBody, requireRule } from '../../engine/lab/rules/edit.ts';
import { savedRules } from '../../engine/lab/rules/store.ts';
import { previewSource } from '../../engine/lab/source/preview.ts';
import { storedKey } from '../../engine/lab/preview/stored.ts';
import { storedState } from '../../engine/lab/preview/stored-state.ts';
import { previewTable } from '../../engine/lab/preview/table.ts';
import { likelyOrder } from '../../engine/lab/preview/truth.ts';
import { verdictsOf } from '../../engine/lab/preview/verdicts.ts';
import { forKey, keyStory } from '../../engine/lab/preview/why.ts';
import { HeadpondError } from '../../engine/core/errors.ts';
import { sourceRows } from '../../engine/sql/resolve.ts';
import { parseName } from '../../engine/sql/syntax/parse.ts';
import { locating } from '../../engine/sql/syntax/place.ts';
import { findTable } from '../../engine/sql/tables.ts';
import { type Call, handler, inContext, resource } from './handler.ts';
import { inNotebook, notebookInput, store } from './notebook-session.ts';

/** The grid shows no more verdicts than this. The counts cover every event. */
const MOST_VERDICTS = 20_000;

/** A rule cell's text, in its notebook. With more than `most` events, the call fails with the code `limit`. */
const ruleInput = z.object({
  notebook: notebookInput,
  rule: z.string(),
  most: z.int().positive().optional(),
});
const key = z.array(z.string()).readonly();

/** The notebook that was given a name may not have been saved yet. */
const namesGiven = resource(() => new Set<string>());

type RuleSchema = z.ZodType<z.output<typeof ruleInput>>;
type Work<Subject, Schema extends RuleSchema, T> = (
  subject: Subject,
  input: z.output<Schema>,
) => T | Promise<T>;

function aboutRule<Schema extends RuleSchema, T>(schema: Schema, work: Work<Experiment, Schema, T>) {
  return handler(schema, (input, call: Call) =>
    inNotebook(call, input.notebook, input.rule, async (context) =>
      work(await openExperiment(context, requireRule(input.rule).apply, input.most), input),
    ),
  );
}

/** For what a cell shows whether it holds APPLY CHANGES or a job. */
function aboutEither<Schema extends RuleSchema, T>(
  schema: Schema,
  forRule: Work<Experiment, Schema, T>,
  forJob: Work<JobExperiment, Schema, T>,
) {
  return handler(schema, (input, call: Call) =>
    inNotebook(call, input.notebook, input.rule, async (context) => {
      const { body } = requireBody(input.rule);
      if (body.kind === 'apply-changes')
        return forRule(await openExperiment(context, body, input.most), input);
      const cell = cellReadBy({ kind: 'sql', text: input.rule }, input.notebook.cells);
      return forJob(await openJobExperiment(context, body, { most: input.most, cell: cell?.name }), input);
    }),
  );
}

function aboutJob<Schema extends RuleSchema, T>(schema: Schema, work: Work<JobExperiment, Schema, T>) {
  const refuse = () =>
    Promise.reject(new HeadpondError('invalid', 'This needs a MERGE, an INSERT or a block.'));
  return aboutEither(schema, refuse, work);
}

const compareInput = ruleInput.extend({
  natives: z.array(z.enum(CONTENDER_NAMES)).readonly(),
  rules: z.array(z.object({ label: z.string(), text: z.string() })).readonly(),
});

function compareWith(subject: Experiment | JobExperiment, input: z.output<typeof compareInput>) {
  const rules = input.rules.map(({ label, text }) => ({
    label,
    rule: locating(text, label, () => requireBody(text)),
  }));
  return compare(subject, [...rules, ...input.natives.map((native) => ({ native }))]);
}

/** Nothing here writes to a user's table. */
export const lab = {
  columns: handler(ruleInput, (input, call) =>
    inNotebook(call, input.notebook, input.rule, async (context) => {
      return visibleColumns(await sourceRows(context, requireRule(input.rule).apply.from.source));
    }),
  ),

  verdicts: aboutEither(
    ruleInput,
    (rule) => verdictsOf(rule, MOST_VERDICTS),
    (job) => jobVerdicts(job, MOST_VERDICTS),
  ),

  table: aboutEither(
    ruleInput.extend({ baseline: z.enum(['truth', 'previous', 'none']), through: z.int().optional() }),
    (rule, { baseline, through }) => previewTable(rule, baseline, through),
    (job, { baseline, through }) => jobTable(job, baseline, through),
  ),

  /** What a source cell's statements do, in a database of their own. */
  source: handler(z.object({ notebook: notebookInput, text: z.string() }), ({ notebook, text }, call) =>
    inNotebook(call, notebook, text, ({ job }) => previewSource(job, text)),
  ),

  storedState: aboutEither(ruleInput, storedState, jobStoredState),

  check: aboutRule(ruleInput, reportOn),

  example: aboutRule(
    ruleInput.extend({ kind: z.enum(FINDING_KINDS), index: z.int().nonnegative() }),
    (rule, { kind, index }) => exampleOf(rule, kind, index),
  ),

  jobOutline: aboutJob(ruleInput, outlineOf),

  checkJob: aboutJob(ruleInput, reportOnJob),

  /** The job as it would read the cell `events` and write tables of its own, whose names start with `stem`. */
  jobCopy: aboutJob(ruleInput.extend({ events: z.string(), stem: z.string() }), (job, { events, stem }) =>
    copyOfJob(job, events, stem),
  ),

  why: aboutEither(
    ruleInput.extend({ key }),
    (rule, input) => keyStory(forKey(rule, input.key)),
    (job, input) => jobStory(job, input.key),
  ),

  alternatives: aboutRule(ruleInput.extend({ key }), async (rule, input) =>
    alternativesOf(rule, input.key, await likelyOrder(rule)),
  ),

  /** `row` has values as text, by column. Without `key`, the table's own key is used. */
  stored: handler(
    z.object({
      table: z.string(),
      row: z.record(z.string(), z.string().nullable()),
      key: key.optional(),
    }),
    (input, call: Call) =>
      inContext(call, async (context) => {
        const table = await findTable(context, parseName(input.table));
        return table && storedKey(context.job, table, input.row, input.key);
      }),
  ),

  /** For a new table or database. `stem` itself, if it is free. */
  unusedName: handler(
    z.object({ stem: z.string(), notebook: notebookInput }),
    async ({ stem, notebook }, { engine, host }) => {
      const unsaved = notebook.cells.map(({ text }) => text);
      const used = await namesInUse(engine, host.use(store), unsaved);
      const given = host.use(namesGiven);
      const name = firstFree(stem.toLowerCase().replace(/\W+/g, '_'), new Set([...used, ...given]));
      given.add(name);
      return name;
    },
  ),

  savedRules: handler(z.void(), (_, { engine }) => savedRules.names(engine)),

  compare: aboutEither(compareInput, compareWith, compareWith),
};
