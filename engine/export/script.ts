import { HeadpondError } from '../core/errors.ts';
import { redactValue } from '../core/secrets.ts';
import { statementId } from '../pipeline/jobs/sink.ts';
import { requireOnlyRowChanges, targetsOf } from '../sql/jobs/stand-ins.ts';
import { isWrite, writesOf } from '../sql/syntax/jobs.ts';
import { quoteName } from '../sql/syntax/names.ts';
import type { BatchJob, Statement, Step } from '../sql/syntax/tree.ts';
import { requireTable } from '../sql/tables.ts';
import type { FormatName } from '../table/format.ts';
import { type Draft, refused } from './draft.ts';
import type { Inputs } from './inputs.ts';
import { type Call, call } from './python.ts';
import { type Edit, edited } from '../sql/syntax/edits.ts';
import { existing, requireWritable, sparkFor, sparkTableName, targetCall } from './target.ts';
import type { Write } from './writes.ts';

/** The session's settings that change what a statement writes. */
const WRITE_SETTING = /^(hoodie|spark\.databricks|spark\.sql\.sources)\./;

/** A MERGE, an INSERT or a block, whose statements go to Spark as they were written. */
export async function scriptWrite(draft: Draft, job: BatchJob, inputs: Inputs): Promise<Write> {
  const { context } = draft;
  requireOnlyRowChanges(context, job);
  const targets = await Promise.all(
    (await targetsOf(context, job)).map(async ({ format, location }) =>
      existing(await format.open(context.job, location)),
    ),
  );
  const [first, ...later] = targets;
  if (!first) throw new HeadpondError('invalid', 'The block writes no table.', { span: job.span });
  for (const target of targets) requireWritable(context, target, job.span, 'statements');
  const others = later.map((own) => targetCall(draft, own, []));
  requireOneSession(
    draft,
    targets.map(({ format }) => format),
    [...others, ...inputs.calls.values()],
  );

  const edits = [...inputs.edits, ...(await targetEdits(draft, job))];
  const stepsOf = (step: Step): Call[] => {
    if (step.kind === 'block') return step.statements.flatMap(stepsOf);
    if (step.kind === 'if') {
      const branches = step.branches.map(({ condition, statements }) =>
        call('script.Branch', {
          condition: condition && edited(context.text, edits, condition.span),
          steps: statements.flatMap(stepsOf),
        }),
      );
      return [call('script.If', { branches })];
    }
    return [
      call(`script.${classOf(step)}`, {
        id: statementId(context.text, job, step),
        sql: edited(context.text, edits, step.span),
        name: step.kind === 'create-view' ? step.name.parts.join('.') : undefined,
      }),
    ];
  };
  const settings = [...context.job.settings].filter(
    ([name, value]) => WRITE_SETTING.test(name) && redactValue(name, value) === value,
  );
  return {
    runner: 'script.Script',
    work: { steps: stepsOf(job), settings: new Map(settings), other_targets: others },
    location: first.location,
    target: targetCall(draft, first, []),
  };
}

function classOf(statement: Statement): string {
  if (statement.kind === 'truncate')
    throw refused('TRUNCATE', { hint: 'Use DELETE FROM.', span: statement.span });
  if (isWrite(statement)) return 'Write';
  if (statement.kind === 'query') return 'Query';
  return statement.kind === 'create-view' ? 'View' : 'Setting';
}

/** A target keeps its own name as an alias, by which the statement's columns may be qualified. */
function targetEdits(draft: Draft, job: BatchJob): Promise<Edit[]> {
  return Promise.all(
    writesOf(job).map(async (write) => {
      const name = sparkTableName(draft, await requireTable(draft.context, write.table));
      const own = write.table.parts.at(-1) ?? '';
      const needsAlias =
        write.kind !== 'insert' && write.kind !== 'truncate' && !write.alias && /^\w+$/.test(own);
      return { ...write.table.span, text: needsAlias ? `${name} AS ${quoteName(own)}` : name };
    }),
  );
}

function requireOneSession({ context }: Draft, written: readonly FormatName[], calls: readonly Call[]): void {
  const classes = calls.map(({ module, name }) => `${module}.${name}`);
  const used = Object.values(context.engine.formats).filter(
    ({ name, spark }) => written.includes(name) || classes.includes(spark?.tableClass ?? ''),
  );
  const alone = used.find(
    ({ name }) => written.includes(name) && sparkFor(context, name).statements?.needsOwnSession,
  );
  const other = used.find((format) => format !== alone);
  if (alone && other) throw refused(`A job whose statements write ${alone.title} and use ${other.title}`);
}
