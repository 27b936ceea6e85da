import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import type { Context } from '../sql/context.ts';
import { fittingOf } from '../sql/fitting.ts';
import { queryRows } from '../sql/resolve.ts';
import { bindRule } from '../sql/statements/apply/bind.ts';
import { ensureTarget, findTarget } from '../sql/statements/apply/target.ts';
import { targetOf } from '../sql/statements/write/target.ts';
import { textOf } from '../sql/syntax/place.ts';
import type { ApplyChanges, CreatePipeline, Insert } from '../sql/syntax/tree.ts';
import { findTable, isFormatName, requireTable } from '../sql/tables.ts';
import { planChanges } from '../table/apply/apply.ts';
import { createTable } from '../sql/statements/create-table.ts';
import { START_AT } from '../table/apply/layout.ts';
import { ensureDatabase } from './databases.ts';
import type { Sink } from './flow.ts';
import { type Loaded, OP } from './input.ts';
import { planStreamedInsert } from './insert-rows.ts';
import { warnOfSplitKeys } from './split-keys.ts';
import { requireNotRestored } from './progress.ts';
import { streamedIn } from './sources/open.ts';
import type { Source } from './sources/source.ts';

export function sinkOf(statement: CreatePipeline, source: Source): Sink {
  const { body } = statement;
  const own = body.kind === 'insert' ? insertSink(body) : ruleSink(body, source);
  return {
    ...own,
    prepare(context, batch) {
      requireOpUnhidden(batch);
      return own.prepare(context, batch);
    },
    isDirect: body.kind !== 'insert' && body.from.source === streamedIn(statement),
    async resume(job, snapshot, saved) {
      if (snapshot) await requireNotRestored(job, snapshot, saved);
      if ((saved.source ?? source.identity) === source.identity) return saved;
      throw new HeadpondError(
        'invalid',
        `The pipeline's position is in ${saved.source}, but it now reads ${source.identity}.`,
        {
          hint: `To start on the new source, run: headpond pipeline reset ${statement.name.name}`,
        },
      );
    },
  };
}

type Writer = Pick<Sink, 'find' | 'createEmpty' | 'prepare'>;

function streaming(context: Context, { rows }: Loaded): Context {
  return { ...context, stream: () => Promise.resolve(rows) };
}

function requireOpUnhidden({ deletes, schema }: Loaded): void {
  if (deletes === 0 || !findField(schema, OP)) return;
  throw new HeadpondError('invalid', `The source has deletes, but its own column ${OP} hides them.`, {
    hint: 'They would be stored as rows. Rename that column in the source, or leave it out with schema.',
  });
}

/** A delete that nothing looks at would be stored as a row. */
function requireDeletesSeen(
  { text }: Context,
  body: ApplyChanges | Insert,
  { deletes }: Loaded,
  hint: string,
): void {
  if (deletes === 0 || new RegExp(`\\b${OP}\\b`, 'i').test(textOf(text, body))) return;
  throw new HeadpondError('invalid', `The source has deletes, but the pipeline does not look at ${OP}.`, {
    hint,
    span: body.span,
  });
}

function ruleSink(body: ApplyChanges, source: Source): Writer {
  let watchesKeys = source.unit === 'offsets';
  return {
    find: (context) => findTarget(context, body),

    async createEmpty(context) {
      const { target, using, keys, storedAs } = body;
      if (!using || !isFormatName(using.format.name)) return requireTable(context, target);
      await ensureDatabase(context, target);
      const key = [...keys.columns.map(({ name }) => name), ...(storedAs?.scdType === 2 ? [START_AT] : [])];
      const partitionBy = using.partitionBy.map(({ name }) => name);
      const wanted = {
        ...using,
        format: using.format.name,
        partitionBy,
        schema: [],
        rule: { key, ordering: [] },
      };
      return (await createTable(context, target, wanted)).table;
    },

    async prepare(context, batch) {
      const { job } = context;
      const bound = await bindRule(streaming(context, batch), body);
      if (!bound.rule.deleteWhen)
        requireDeletesSeen(context, body, batch, `Select ${OP} in its query, or filter by it.`);
      const isOp = (op: string) =>
        batch.deletes > 0 && findField(bound.events.schema, OP) ? `${OP} = '${op}'` : undefined;
      const { deleteWhen = isOp('d'), truncateWhen = isOp('t') } = bound.rule;
      const rule = { ...bound.rule, deleteWhen, truncateWhen };
      // Which new columns get this far is for the source's policy to say.
      const changes = { ...bound, rule, fitting: fittingOf(job, { addColumns: true }) };
      if (body.using) await ensureDatabase(context, body.target);
      return {
        ...(await ensureTarget(context, body, rule)),
        async plan(snapshot, sidecar) {
          const plan = await planChanges(job, snapshot, sidecar, changes, { skipRejected: true });
          if (watchesKeys && (await warnOfSplitKeys(job, snapshot, changes))) watchesKeys = false;
          return plan;
        },
      };
    },
  };
}

function insertSink(body: Insert): Writer {
  return {
    find: (context) => findTable(context, body.table),
    createEmpty: (context) => requireTable(context, body.table),
    async prepare(outer, batch) {
      requireDeletesSeen(
        outer,
        body,
        batch,
        `Use APPLY CHANGES to carry them, or leave them out with WHERE ${OP} <> 'd'.`,
      );
      const table = await requireTable(outer, body.table);
      return {
        table,
        undo: () => Promise.resolve(),
        async plan(snapshot) {
          const target = targetOf(streaming(outer, batch), table, snapshot);
          const rows = await queryRows(target.context, body.query);
          const changes = await planStreamedInsert(target, body, rows);
          return { changes: { ...changes, semantics: 'native' } };
        },
      };
    },
  };
}
