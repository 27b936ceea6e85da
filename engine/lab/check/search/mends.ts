import { findField } from '../../../core/schema.ts';
import type { Field } from '../../../core/types.ts';
import { capitalized } from '../../../core/words.ts';
import { typeText } from '../../../sql/metadata.ts';
import { type Edit, edited } from '../../../sql/syntax/edits.ts';
import { quoteName } from '../../../sql/syntax/names.ts';
import { textOf } from '../../../sql/syntax/place.ts';
import type { TableDefinition } from '../../../table/format.ts';
import type { JobFindingKind } from '../job-report.ts';
import { addIndex, missingIndex } from '../partitions.ts';
import { listed } from '../words.ts';
import { equalRule } from './equal-rule.ts';
import { isUndecided } from './faults.ts';
import { judgedWrites } from './lineage.ts';
import type { OrderPart } from './meaning.ts';
import { type MergeChanges, mendedMerge } from './mend-merge.ts';
import { filteredBatch, keyText, mendedWindow, withoutWatermarks } from './mend-source.ts';
import { literalOf, type Oddity } from './oddities.ts';
import type { Plan } from './plan.ts';
import type { Search } from './search.ts';
import { deleteMarker } from './soft-delete.ts';
import type { Subject } from './subject.ts';

/** A guess at a corrected job. */
export interface Mend {
  readonly label: string;
  readonly statements: readonly string[];
  readonly job: string;
  /** What `statements` do to the judged table. */
  readonly table: Partial<TableDefinition>;
  readonly deleteWhen: string | undefined;
}

/** What every mend goes by. */
export interface Goal {
  /** The true order, and then whatever makes the user's ties fall the same way each time. */
  readonly order: readonly OrderPart[];
  readonly deleteWhen: string | undefined;
  /** Conditions that leave out the events that the job cannot use. */
  readonly filters: readonly string[];
}

const DELETE_WORDS = /del|remov|purge|drop|erase|tombstone/i;

/** The smallest change first: what the findings call for, then every safeguard, then the same job as a rule. */
export function mendsFor(
  subject: Subject,
  plan: Plan,
  { faults, baseline }: Search,
  oddities: readonly Oddity[],
): Mend[] {
  const has = (...kinds: JobFindingKind[]) => faults.some(({ kind }) => kinds.includes(kind));
  const goal = goalOf(
    plan,
    oddities,
    has,
    faults.some(({ kind, trial }) => kind === 'tie' && isUndecided(trial.history)),
  );
  const rule = baseline?.keepsHistory ? undefined : equalRule(subject, plan, goal);
  const asRule = rule
    ? [{ label: 'Use APPLY CHANGES', statements: [], job: rule, table: {}, deleteWhen: goal.deleteWhen }]
    : [];
  if (subject.body.kind === 'apply-changes')
    return asRule.map((mend) => ({ ...mend, label: 'Let the rule order the events' }));
  // The job's own test for a delete is wrong, and only a rule states it in one place.
  if (goal.deleteWhen !== plan.meaning.deleteWhen && rule) return asRule;

  const moves = faults.some(
    ({ kind, trial }) => kind === 'duplicate-key' && trial.shape.batches.every(({ length }) => length <= 1),
  );
  const crowded = faults.some(
    ({ trial, run }) => !run || trial.shape.batches.some(({ length }) => length > 1),
  );
  const marker = baseline?.marker;
  const keepsDeletes = plan.hasDeletes && (has('unapplied-delete') || (!plan.inOrder && !marker));
  const guards =
    keepsDeletes ||
    has('stale-overwrite', 'revived-row', 'tie', 'not-repeatable') ||
    (has('lost-change') && !crowded);
  const needed = { dedupes: crowded || has('tie'), guards, keepsDeletes, matchesByKey: moves };
  const all = {
    dedupes: true,
    addsWindow: true,
    guards: true,
    keepsDeletes: plan.hasDeletes && (!marker || deleteMarker([marker])?.column.type.kind === 'boolean'),
    matchesByKey: true,
  };
  const watermarks = withoutWatermarks(subject, plan);
  const least = watermarks.length > 0 && !keepsDeletes ? [{ ...needed, dedupes: false, guards: false }] : [];
  return [
    ...[...least, needed, { ...all, addsWindow: false }, all].flatMap(
      (steps) => mended(subject, plan, goal, steps, watermarks, marker) ?? [],
    ),
    ...asRule,
  ];
}

function goalOf(
  { meaning, roles }: Plan,
  oddities: readonly Oddity[],
  has: (kind: JobFindingKind) => boolean,
  hasTies: boolean,
): Goal {
  const { operation, key } = meaning;
  const stray = oddities.flatMap(({ spellings = [], kind }) =>
    spellings.map((spelling) => ({
      spelling,
      deletes: kind === 'unapplied-delete' || DELETE_WORDS.test(spelling ?? ''),
    })),
  );
  const list = (deletes: boolean) =>
    stray
      .filter((one) => one.deletes === deletes)
      .map(({ spelling }) => literalOf(spelling))
      .join(', ');
  const deleting = [meaning.deleteWhen, list(true) && `${operation?.text} IN (${list(true)})`].filter(
    Boolean,
  );
  const breakers = hasTies
    ? [...roles.places, ...roles.payload, ...roles.held].filter(({ type }) => type.kind !== 'map')
    : [];
  return {
    order: [
      ...meaning.order,
      ...breakers
        .filter((leaf) => !meaning.order.some(({ leaves }) => leaves.includes(leaf)))
        .map((leaf) => ({ text: leaf.text, descending: false, leaves: [leaf], breaksTies: true })),
    ],
    deleteWhen: deleting.join(' OR ') || undefined,
    filters: [
      ...(has('null-ordering') ? meaning.sortedBy.map(({ text }) => `${text} IS NOT NULL`) : []),
      ...(has('null-key') ? key.map((part) => `${keyText(part)} IS NOT NULL`) : []),
      ...(list(false) ? [`(${operation?.text} IS NULL OR ${operation?.text} NOT IN (${list(false)}))`] : []),
    ],
  };
}

function mended(
  subject: Subject,
  plan: Plan,
  goal: Goal,
  steps: MergeChanges & { readonly dedupes: boolean; readonly addsWindow?: boolean },
  watermarks: readonly Edit[],
  marker: Field | undefined,
): Mend | undefined {
  const { text, body, judged } = subject;
  const [write, another] = judgedWrites(subject);
  const merge =
    write?.kind === 'merge' && !another ? mendedMerge(subject, plan, goal, write, steps, marker) : undefined;
  if (!merge && steps.keepsDeletes) return undefined;
  const { properties, schema, partitionBy } = judged.definition;
  const index = steps.matchesByKey && partitionBy.length > 0 && missingIndex(judged.format, properties);
  const dedupes = steps.dedupes && goal.order.length > 0;
  const window = dedupes && !steps.addsWindow ? mendedWindow(subject, plan, goal) : undefined;
  const source = [...(window ?? []), ...filteredBatch(subject, plan, goal, dedupes && !window)];
  const labels = [
    watermarks.length > 0 && 'drop the watermark',
    goal.filters.length > 0 && 'skip the events that it cannot use',
    dedupes && window?.length !== 0 && "keep each key's newest event in a batch",
    ...(merge?.labels ?? []),
    index && 'use a global index',
  ].filter((label) => typeof label === 'string');
  if (labels.length === 0) return undefined;

  const table = textOf(text, judged.name);
  const added = (merge?.columns ?? []).filter(({ name }) => !findField(schema, name));
  const definitions = added.map(({ name, type }) => `${quoteName(name)} ${typeText(type)}`);
  return {
    label: capitalized(listed(labels)),
    statements: [
      ...(added.length > 0 ? [`ALTER TABLE ${table} ADD COLUMNS (${definitions.join(', ')})`] : []),
      ...(index ? [addIndex(table, index)] : []),
    ],
    job: edited(text, [...watermarks, ...source, ...(merge?.edits ?? [])], body.span),
    table: {
      schema: [...schema, ...added],
      properties: index ? { ...properties, [index.property]: index.value } : properties,
    },
    deleteWhen: goal.deleteWhen,
  };
}
