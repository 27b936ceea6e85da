import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import type { Relation } from '../../duck/relation.ts';
import { textRows } from '../../sql/statements/inspect/listing.ts';
import type { Context, Handlers } from '../../workspace/context.ts';
import { dispatch } from '../../sql/dispatch.ts';
import { requireOnlyRowChanges } from '../../sql/jobs/stand-ins.ts';
import { targetNameOf } from '../../sql/syntax/rule-body.ts';
import { located, textOf } from '../../sql/syntax/place.ts';
import type { CheckClauses, Identifier, RuleBody } from '../../sql/syntax/tree.ts';
import { loadRule, savedRules } from './store.ts';

/** CHECK APPLY CHANGES, and saved rules. */
export const ruleHandlers: Handlers = {
  statements: {
    'check-changes': (context, statement) => check(context, statement.apply, context.text, statement),
    'check-job': (context, statement) => check(context, statement.job, context.text, statement),
    'check-rule': (outer, statement) =>
      withSavedRule(outer, statement.name, (context, body) => check(context, body, outer.text, statement)),
    'explain-job': async (context, { job }) => (await import('../jobs/explain.ts')).explainJob(context, job),
    'run-rule': (outer, { name }) => withSavedRule(outer, name, dispatch),
    'explain-rule': (outer, { name }) =>
      withSavedRule(outer, name, (context, body) =>
        dispatch(
          context,
          body.kind === 'apply-changes'
            ? { kind: 'explain-changes', apply: body, span: body.span }
            : { kind: 'explain-job', job: body, span: body.span },
        ),
      ),

    async 'create-rule'({ engine, session, text }, { name, body, orReplace, ifNotExists }) {
      if (body.kind !== 'apply-changes') requireOnlyRowChanges({ text }, body);
      const rule = {
        statement: textOf(text, body),
        header: { database: session.database },
        replace: orReplace,
      };
      if ((await savedRules.save(engine, name.name, rule)) || ifNotExists) return;
      throw new HeadpondError('already-exists', `There is already a rule named ${name.name}.`, {
        hint: 'Use CREATE OR REPLACE RULE, or choose another name.',
        span: name.span,
      });
    },

    async 'drop-rule'({ engine }, { name, ifExists }) {
      if (!(await savedRules.remove(engine, name.name)) && !ifExists) throw savedRules.missing(name.name);
    },

    async 'show-rules'({ engine, job }) {
      const rows: (string | undefined)[][] = [];
      for (const name of await savedRules.names(engine)) {
        try {
          const { database, text, body } = await loadRule(engine, name);
          const target = targetNameOf(body);
          rows.push([name, database, target && textOf(text, target), redact(textOf(text, body))]);
        } catch (error) {
          job.warn({ message: `The rule ${name} cannot be read. ${asHeadpondError(error).message}` });
          rows.push([name]);
        }
      }
      return textRows(['name', 'database', 'target', 'definition'], rows);
    },
  },
};

async function check(context: Context, body: RuleBody, text: string, { batch, expect }: CheckClauses) {
  const { checkStatement } = await import('../check/statement.ts');
  return checkStatement(context, body, { text, batch, expect });
}

/** Runs in the rule's own database. An error is placed in its file. */
async function withSavedRule(
  context: Context,
  name: Identifier,
  work: (context: Context, body: RuleBody) => Promise<Relation | undefined>,
) {
  const { text, body, file, database } = await loadRule(context.engine, name.name);
  const session = context.session.fork();
  session.database = database ?? session.database;
  try {
    return await work({ ...context, session, text }, body);
  } catch (error) {
    throw located(asHeadpondError(error), text, file);
  }
}
