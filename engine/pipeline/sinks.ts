import { HeadpondError } from '../core/errors.ts';
import { findField } from '../core/schema.ts';
import { type Part, partsOf, readsColumn } from '../sql/syntax/walk.ts';
import type { Context, Rows } from '../workspace/context.ts';
import { fittingOf } from '../sql/fitting.ts';
import { queryRows } from '../sql/resolve.ts';
import { bindRule } from '../sql/statements/apply/bind.ts';
import { sequenceInSource } from '../sql/statements/apply/feeding.ts';
import { ensureTarget, findTarget } from '../sql/statements/apply/target.ts';
import { requireOpSeen } from '../sql/statements/apply/unseen-deletes.ts';
import { targetOf } from '../sql/statements/write/target.ts';
import { targetNameOf } from '../sql/syntax/rule-body.ts';
import type { ApplyChanges, CreatePipeline, Insert, RuleBody } from '../sql/syntax/tree.ts';
import { entryName, findTable, isFormatName, labelOf, pathOf, requireTable } from '../sql/tables.ts';
import { planChanges } from '../table/apply/apply.ts';
import { createTable } from '../sql/statements/create-table.ts';
import type { Changes } from '../table/apply/events.ts';
import { schemaOf, startOfVersion } from '../table/apply/layout.ts';
import type { Snapshot } from '../table/format.ts';
import { requireWholeResults } from './across-rows.ts';
import { ensureDatabase } from './databases.ts';
import { isPlaceInTopic } from './envelopes/partitions.ts';
import type { Sink, Writer } from './flow.ts';
import { hasRows } from './flow-state.ts';
import { followTable } from './follow/follow.ts';
import { type Loaded, OP, POSITION } from './input.ts';
import { inTargetNames, planStreamedInsert } from './insert-rows.ts';
import { jobSink } from './jobs/sink.ts';
import { requireOpUnhidden, streaming } from './streaming.ts';
import { checkSplitKeys, requireNoneStale } from './split-keys.ts';
import { requireNotRestored, restarted } from './progress.ts';
import { streamedIn } from './sources/open.ts';
import type { Source } from './sources/source.ts';

export function sinkOf(statement: CreatePipeline, source: Source): Sink {
  const { body } = statement;
  const isDirect =
    body.kind === 'apply-changes' && !source.isWholeQuery && body.from.source === streamedIn(statement);
  const own =
    body.kind === 'apply-changes'
      ? ruleSink(body, source, isDirect)
      : body.kind === 'insert'
        ? insertSink(body)
        : jobSink(body);
  return {
    ...own,
    prepare(context, batch) {
      requireOpUnhidden(batch);
      return own.prepare(context, batch);
    },
    renamedTo(context, location) {
      const name = targetNameOf(body);
      const entry =
        name &&
        !pathOf(context, name) &&
        context.engine.catalog.renamedFrom(entryName(context, name), location);
      return entry ? labelOf(entry) : undefined;
    },
    isDirect,
    isRepeatable: isRepeatable(body, source),
    makesColumns: body.kind === 'apply-changes' ? body.using !== undefined : body.kind === 'insert',
    async resume(job, snapshot, saved) {
      requireWholeResults(statement, source);
      // The source may be changed, or the target emptied, after the reset as well as before it.
      if (
        saved.isReset &&
        saved.position !== undefined &&
        (saved.source !== source.identity || !(await hasRows(job, snapshot)))
      )
        return { ...saved, ...restarted(saved), earlier: { source: saved.source, position: undefined } };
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

/** Type 2 would give a record a second version, if its sequence were another the second time. */
function isRepeatable(body: RuleBody, source: Source): boolean {
  if (body.kind !== 'apply-changes') return false;
  if (body.storedAs?.scdType !== 2) return true;
  if (body.from.snapshot) return false;
  const isClock = (part: Part) =>
    /^(now|current_\w+|localtimestamp|unix_timestamp|_metadata|input_file_name)\b/i.test(
      part.kind === 'call' ? part.name : part.kind === 'column' ? part.parts.join('.') : '',
    );
  return (
    !partsOf(body).some(isClock) && (source.canRescan || source.hasLogOrder || !readsColumn(body, POSITION))
  );
}

/** The rule over some rows of the stream. Where its query passes `_op` on, that says which are deletes and truncates. */
async function bindStreamed(
  context: Context,
  body: ApplyChanges,
  batch: Loaded,
  rows: Rows,
  { isWholeQuery }: Source,
): Promise<Changes> {
  const bound = await bindRule(streaming(context, rows), body, isWholeQuery ? rows : undefined);
  const hasOps = batch.deletes > 0 || (batch.table && !findField(batch.schema, OP));
  const isOp = (op: string) => (hasOps && findField(bound.events.schema, OP) ? `${OP} = '${op}'` : undefined);
  const { deleteWhen = isOp('d'), truncateWhen = isOp('t') } = bound.rule;
  // Which new columns get this far is for the source's policy to say.
  return {
    ...bound,
    rule: { ...bound.rule, deleteWhen, truncateWhen },
    fitting: fittingOf(context.job, { addColumns: true }),
  };
}

function ruleSink(body: ApplyChanges, source: Source, isDirect: boolean): Writer {
  return {
    find: (context) => findTarget(context, body),

    async createEmpty(context) {
      const { target, using, keys, storedAs } = body;
      if (!using || !isFormatName(using.format.name)) return requireTable(context, target);
      await ensureDatabase(context, target);
      const parts = context.engine.formats[using.format.name].hasRecordKeys
        ? body.sequenceBy?.expressions
        : [];
      const start = startOfVersion(
        parts?.map((part) => (part.kind === 'column' ? part.parts.join('.') : '')) ?? [],
      );
      const key = [...keys.columns.map(({ name }) => name), ...(storedAs?.scdType === 2 ? start : [])];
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
      const bind = (rows: Rows) => bindStreamed(context, body, batch, rows, source);
      const events = await bind(batch.rows);
      const { rule } = events;
      if (batch.deletes > 0 && !batch.table && !rule.deleteWhen) requireOpSeen(body, 'deletes');
      if (body.using) await ensureDatabase(context, body.target);
      return {
        ...(await ensureTarget(context, body, rule)),
        arriving: () => Promise.resolve({ schema: schemaOf(rule), rows: events.events }),
        async plan(snapshot, sidecar) {
          const changes = batch.table
            ? await followTable({ context, body, isDirect, bind }, snapshot, batch, batch.table)
            : events;
          const plan = await planChanges(
            job,
            snapshot,
            sidecar,
            { ...changes, rule: { ...changes.rule, overridesEdits: !!batch.table } },
            { skipRejected: true },
          );
          if (!source.topic) return plan;
          await checkSplitKeys(job, snapshot, sidecar, changes, batch);
          const sequence = sequenceInSource(body) ?? '';
          if (isPlaceInTopic(sequence) && !findField(batch.schema, sequence))
            requireNoneStale(sidecar, plan.counts, batch);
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
      const hint = `Use APPLY CHANGES to carry them, or leave them out with WHERE ${OP} = 'i'.`;
      if (batch.deletes > 0) requireOpSeen(body, 'deletes', hint);
      const table = await requireTable(outer, body.table);
      const query = async (snapshot: Snapshot) => {
        const target = targetOf(streaming(outer, batch.rows), table, snapshot);
        return [target, body, await queryRows(target.context, body.query)] as const;
      };
      return {
        table,
        undo: () => Promise.resolve(),
        async arriving(snapshot) {
          const rows = inTargetNames(...(await query(snapshot)));
          return { schema: rows.schema, rows };
        },
        async plan(snapshot) {
          // With a record key, the format decides what a second row for it means.
          if (batch.table?.hasUpdates && snapshot.key.length === 0) requireOpSeen(body, 'updates', hint);
          return {
            changes: { ...(await planStreamedInsert(...(await query(snapshot)))), semantics: 'native' },
          };
        },
      };
    },
  };
}
