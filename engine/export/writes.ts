import { findField, requireField } from '../core/schema.ts';
import { isNested, sameType } from '../core/types.ts';
import { OP } from '../pipeline/input.ts';
import { matchedByName } from '../pipeline/insert-rows.ts';
import { fittingOf } from '../sql/fitting.ts';
import { queryRows } from '../sql/resolve.ts';
import { filterOf, looksLikeFeed } from '../sql/statements/apply/bare-deletes.ts';
import { bindRule } from '../sql/statements/apply/bind.ts';
import { feedingOf, keyChangesIn } from '../sql/statements/apply/feeding.ts';
import { hasNoPlaceholder } from '../sql/statements/apply/toast.ts';
import type { ApplyChanges, Expression, Insert, Source } from '../sql/syntax/tree.ts';
import { openTable } from '../sql/tables.ts';
import { keyingOf, layoutOf, schemaOf } from '../table/apply/layout.ts';
import { readSidecar } from '../table/sidecar.ts';
import { type Draft, refused } from './draft.ts';
import { droppedDeleteQueries } from './dropped-deletes.ts';
import type { Inputs } from './inputs.ts';
import { type Call, call, type Python } from './python.ts';
import { edited } from '../sql/syntax/edits.ts';
import { existing, requireWritable, targetCall, targetOfRule } from './target.ts';

/** What a job does with its inputs. */
export interface Write {
  /** The job's Python class, and the arguments that say what it does. */
  readonly runner: 'runner.Job' | 'script.Script';
  readonly work: Readonly<Record<string, Python>>;
  readonly target: Call;
  readonly location: string;
}

export async function ruleWrite(draft: Draft, apply: ApplyChanges, inputs: Inputs): Promise<Write> {
  const { context } = draft;
  const { job, text } = context;
  if (apply.from.snapshot) throw refused('FROM SNAPSHOT', { span: apply.from.span });
  const feeding = feedingOf(context, apply);
  const { rule, events } = await bindRule({ ...context, feeding }, apply);
  const target = await targetOfRule(context, apply, rule);
  const { snapshot } = target;
  const fitting = fittingOf(job, { widenTypes: false, ...(context.stream && { addColumns: true }) });
  const state = snapshot && (await readSidecar(job, snapshot)).rule;
  const { shape, schema, home } = layoutOf(rule, fitting, snapshot, state);
  const reshaped = snapshot?.schema.find(
    ({ name, type }) => !sameType(type, findField(schema, name)?.type ?? type),
  );
  if (reshaped) {
    throw refused(`A new member of the column ${reshaped.name}`, {
      hint: 'Run one batch in Headpond first.',
    });
  }
  const { title, hasRecordKeys } = context.engine.formats[target.format];
  if (hasRecordKeys && shape.tracked && shape.sequence.length > 1)
    throw refused(`SCD type 2 on ${title} with a sequence of several parts`, {
      span: apply.sequenceBy?.span,
    });
  requireWritable(context, target, apply.target.span, { key: rule.key, ordering: keyingOf(rule).ordering });

  const sqlOf = ({ span }: Pick<Expression, 'span'>) => edited(text, inputs.edits, span);
  const seesOp = findField(events.schema, OP) !== undefined;
  const condition = (clause: ApplyChanges['where'], op?: 'd' | 't') => {
    if (clause) return sqlOf(clause.condition);
    return op && seesOp && inputs.removals.includes(op) ? `${OP} = '${op}'` : undefined;
  };
  const { source } = apply.from;
  const sequence = (apply.sequenceBy?.expressions ?? []).map(
    (expression, i) => [shape.sequence[i]?.name ?? '', sqlOf(expression)] as const,
  );
  if (new Map(sequence).size < sequence.length)
    throw refused('A sequence that names one part twice', { span: apply.sequenceBy?.span });
  const doubtfulArrays = rule.columns.filter(
    ({ type }) => inputs.isDebezium && !shape.ignoreNulls && hasNoPlaceholder(type),
  );
  const mayChangeKeys = keyChangesIn(events, rule, feedingOf(context, apply)) !== undefined;
  // A column that the rule does not store is not the job's to add again, if it is dropped later.
  const written = schema.filter(({ name }) => !snapshot || findField(schemaOf(rule), name));
  const deleteWhen = condition(apply.deleteWhen, 'd');
  const dialect = { condition: sqlOf, generated: (sql: string) => sql };
  // The job has only the hidden columns that its SQL names.
  const inJob = {
    ...events,
    hidden: events.schema.map(({ name }) => name).filter((name) => name.startsWith('_')),
  };
  const write = call('rule.Rule', {
    keys: shape.key.map(({ name }) => name),
    sequence_by: new Map(sequence),
    sequence_in: home,
    columns: rule.columns.map(({ name }) => requireField(schema, name).name),
    alias: aliasOf(source),
    where: await filterOf(apply, { key: rule.key, deleteWhen }, inJob, inputs.isDebezium, dialect),
    delete_when: deleteWhen,
    truncate_when: condition(apply.truncateWhen, 't'),
    ignore_null_updates: shape.ignoreNulls || undefined,
    track_history_on: rule.trackHistoryOn,
    check_ties: !inputs.isDirect || undefined,
    check_null_arrays: doubtfulArrays.map(({ name }) => name),
    // Debezium's own envelope shows which events are creates, and its reader stops at those.
    check_key_changes: (!inputs.isDebezium && mayChangeKeys) || undefined,
  });
  const result = { ...inJob, isFeed: inputs.isDebezium || looksLikeFeed(events.schema), isResult: true };
  const read = new Map([...inputs.events, [`(SELECT * FROM ${sqlOf(source)})`, result]]);
  return {
    runner: 'runner.Job',
    work: {
      query: `SELECT * FROM ${sqlOf(source)}`,
      write,
      dropped_deletes: await droppedDeleteQueries(context, apply, feeding, read),
    },
    location: target.location,
    target: targetCall(draft, target, written),
  };
}

function aliasOf(source: Source): string | undefined {
  if ('alias' in source && source.alias) return source.alias.name.name;
  return source.kind === 'table' ? /^\w+$/.exec(source.name.parts.at(-1) ?? '')?.[0] : undefined;
}

export async function insertWrite(draft: Draft, insert: Insert, inputs: Inputs): Promise<Write> {
  const { context } = draft;
  if (insert.partition.length > 0) throw refused('INSERT with a PARTITION clause', { span: insert.span });
  const { snapshot } = await openTable(context, insert.table);
  const target = existing(snapshot);
  requireWritable(context, target, insert.table.span, 'append');

  const rows = await queryRows(context, insert.query);
  const { schema } = rows;
  const { byName } = matchedByName({ snapshot }, insert, rows);
  const names = (byName ? schema : insert.columns.length > 0 ? insert.columns : snapshot.schema).map(
    ({ name }) => name,
  );
  if (names.length !== schema.length)
    throw refused(`An INSERT of ${schema.length} values into ${names.length} columns`, { span: insert.span });
  for (const [i, { type }] of schema.entries()) {
    const column = findField(snapshot.schema, names[i] ?? '');
    if (!column)
      throw refused(`An INSERT that adds the column ${names[i]}`, { hint: 'Add it with ALTER TABLE.' });
    if (!byName && isNested(type) && !sameType(type, column.type))
      throw refused(`Matching the members of ${column.name} by position`, {
        hint: 'CAST it, or use BY NAME.',
      });
  }
  return {
    runner: 'runner.Job',
    work: {
      query: edited(context.text, inputs.edits, insert.query.span),
      write: call('insert.Insert', { columns: names }),
    },
    location: target.location,
    target: targetCall(draft, target, snapshot.schema),
  };
}
