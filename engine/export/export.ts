import { HeadpondError } from '../core/errors.ts';
import { loadRule, savedRules } from '../lab/rules/store.ts';
import { stateOf } from '../pipeline/flow-state.ts';
import { ensureDatabase } from '../pipeline/databases.ts';
import { loadDefinition, pipelineNames } from '../pipeline/definitions.ts';
import type { Flow } from '../pipeline/flow.ts';
import { checkJob } from '../pipeline/jobs/refusals.ts';
import { withPipeline } from '../pipeline/pipelines.ts';
import { streamedIn } from '../pipeline/sources/open.ts';
import type { Context, Engine } from '../workspace/context.ts';
import type { JobOptions } from '../workspace/session.ts';
import type { RuleBody } from '../sql/syntax/tree.ts';
import { type Draft, refused } from './draft.ts';
import { type Inputs, inputsOf } from './inputs.ts';
import { jobFiles, type SparkJob } from './job-files.ts';
import { type Call, call } from './python.ts';
import { scriptWrite } from './script.ts';
import { streamFeed } from './stream.ts';
import { insertWrite, ruleWrite } from './writes.ts';

export type Kind = 'rule' | 'pipeline';

/** A saved rule or pipeline as a Spark job. It writes to no table. */
export async function exportSaved(
  engine: Engine,
  name: string,
  { kind, ...options }: JobOptions & { readonly kind?: Kind } = {},
): Promise<SparkJob> {
  if ((kind ?? (await kindOf(engine, name))) === 'pipeline')
    return withPipeline(engine, name, (flow) => exportPipeline(flow, options));
  const rule = await loadRule(engine, name);
  return engine
    .session({ database: rule.database })
    .withContext(rule.text, (context) => exportRule(context, name.toLowerCase(), rule.body), {
      ...options,
      file: rule.file,
    });
}

async function kindOf(engine: Engine, name: string): Promise<Kind> {
  const [isRule, isPipeline] = [await savedRules.names(engine), await pipelineNames(engine)].map((names) =>
    names.includes(name.toLowerCase()),
  );
  if (isRule !== isPipeline) return isRule ? 'rule' : 'pipeline';
  throw isRule
    ? new HeadpondError('invalid', `${name} is both a rule and a pipeline.`, {
        hint: 'Choose with --kind rule or --kind pipeline.',
      })
    : new HeadpondError('not-found', `There is no rule or pipeline named ${name}.`, {
        hint: 'SHOW RULES and SHOW PIPELINES list them.',
      });
}

export async function exportRule(context: Context, name: string, body: RuleBody): Promise<SparkJob> {
  const draft = draftIn(context);
  return assemble(draft, name, body, await inputsOf(draft, body));
}

export async function exportPipeline(flow: Flow, options: JobOptions = {}): Promise<SparkJob> {
  const { text, file, statement } = await loadDefinition(flow.session.engine, flow.name);
  const { body } = statement;
  const work = async (context: Context) => {
    const draft = draftIn(context);
    if (flow.source.givesSnapshots) throw refused('A pipeline FROM SNAPSHOT');
    const source = streamedIn(statement);
    if (body.kind !== 'apply-changes') await checkJob(context, body);
    const feed = await streamFeed(draft, source, statement.options, flow, await stateOf(context, flow));
    if (flow.source.policy.deadLetters) {
      draft.notes.add(
        'The job writes no dead letters. To get past a bad record, run that batch in Headpond.',
      );
    }
    if (body.kind === 'apply-changes' && body.using) await ensureDatabase(context, body.target);
    const inputs = await inputsOf(draft, body, { source, feed });
    const streaming = { ...context, stream: () => Promise.resolve(feed.rows) };
    return assemble({ ...draft, context: streaming }, flow.stream, body, inputs, feed.atExport);
  };
  return flow.session.withContext(text, work, { ...options, file });
}

function draftIn(context: Context): Draft {
  return { context, notes: new Set(), secrets: new Map() };
}

async function assemble(draft: Draft, name: string, body: RuleBody, inputs: Inputs, atExport?: Call) {
  const nested = body.kind === 'apply-changes' ? body.keys.columns.find(({ path }) => path) : undefined;
  if (nested)
    throw refused('A nested field in KEYS', {
      span: nested.span,
      hint: `Select it as ${nested.name} in a query.`,
    });
  const { runner, work, target, location } = await (body.kind === 'apply-changes'
    ? ruleWrite(draft, body, inputs)
    : body.kind === 'insert' && inputs.streamName
      ? insertWrite(draft, body, inputs)
      : scriptWrite(draft, body, inputs));
  const job = call(runner, {
    name,
    inputs: inputs.calls,
    stream: inputs.streamName,
    ...work,
    target,
    at_export: atExport?.args.size ? atExport : undefined,
    time_zone: draft.context.job.timeZone,
  });
  return jobFiles(draft, name, location, job);
}
