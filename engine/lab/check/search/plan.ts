import { HeadpondError, required } from '../../../core/errors.ts';
import { textMetadata } from '../../../core/fields.ts';
import { BOUNDED_TEXT } from '../../../sql/metadata.ts';
import type { Row, Value } from '../../notebook/pipe-table.ts';
import {
  type Event,
  type History,
  plainHistories,
  type Step,
  stepAt,
  type Twist,
  TWISTS,
} from './histories.ts';
import { assembled, type Leaf } from './leaves.ts';
import type { Meaning } from './meaning.ts';
import { rankingOf, type UsersEvents, usersEvents } from './own-events.ts';
import { type Roles, rolesOf } from './roles.ts';
import { isInOrder, shapesOf } from './shapes.ts';
import type { Subject } from './subject.ts';
import { leafRows, type Templates, templatesOf } from './templates.ts';
import { distanced, isUnpadded, lettered, stepped } from './values.ts';

export interface PlanOptions {
  /** The most events in a made-up history. */
  readonly most: number;
  /** Whether the source promises each key's events in order. */
  readonly inOrder: boolean;
  readonly triesUsersEvents: boolean;
}

/** Everything that a job is tried on. A corrected job gets the same plan. */
export interface Plan extends PlanOptions {
  readonly meaning: Meaning;
  readonly roles: Roles;
  readonly hasDeletes: boolean;
  /** The update that the made-up events are modelled on. */
  readonly sample: Row;
  /** A working table with each event's `id` and leaves. */
  readonly events: string;
  /** The made-up ones, the shortest first, and then the user's. */
  readonly histories: readonly History[];
  /** A second key's only event, at the time of each of a history's first three. */
  readonly bystanders: readonly History[];
  readonly users: UsersEvents;
}

/** A twisted history this long or shorter also has its events repeated. */
export const MOST_REPEATED_TWISTS = 3;

export async function planOf(subject: Subject, meaning: Meaning, options: PlanOptions): Promise<Plan> {
  const { duck } = subject.context.job;
  const { leaves } = meaning.lineage;
  const templates = await templatesOf(subject, meaning);
  const roles = rolesOf(subject, meaning, templates);
  const twists = twistsFor(roles);
  const drafts = plainHistories(options.most, templates.delete !== undefined).map((steps) => ({
    steps,
    twisted: twists.flatMap((twist) =>
      TWISTS[twist](steps, roles.branches.length).map((changed) => ({ twist, steps: changed })),
    ),
  }));
  const bystanders = [0, 1, 2].map((position) => [stepAt('insert', position)]);

  const ids = new Map<string, number>();
  const rowOf = rowMaker(subject, meaning, templates, roles);
  const idOf = (step: Step) => {
    const text = JSON.stringify(rowOf(step));
    if (!ids.has(text)) ids.set(text, ids.size);
    return required(ids.get(text), 'an id');
  };
  const all = [
    ...drafts.flatMap(({ steps, twisted }) => [steps, ...twisted.map((one) => one.steps)]),
    ...bystanders,
  ];
  for (const step of all.flat())
    for (const operation of [step.operation, 'insert'] as const) idOf({ ...step, operation });
  const rows = [...ids.keys()].map((text) => JSON.parse(text) as Row);
  const made = await duck.table(
    `SELECT row_number() OVER () - 1 AS id, * FROM (${leafRows(subject, leaves, rows)})`,
  );
  const ranking = await rankingOf(subject, meaning);
  const ranks = await duck.rows<{ rank: number }>(`
    SELECT CAST(dense_rank() OVER (ORDER BY ${ranking ?? 'NULL'}) AS INTEGER) AS rank
    FROM (SELECT id AS _hp_id, ${assembled(subject.rows.schema, leaves)} FROM ${made.name}) ORDER BY _hp_id`);

  const historyOf = (steps: readonly Step[], extra: Pick<History, 'twist' | 'plain'> = {}): History => {
    const { once, repeating } = shapesOf(steps.length);
    const shapes = extra.twist && steps.length > MOST_REPEATED_TWISTS ? once : [...once, ...repeating];
    const events = steps.map((step): Event => ({
      id: idOf(step),
      operation: step.operation,
      rank: meaning.statesOrder ? (ranks[idOf(step)]?.rank ?? 0) : step.position,
      asInsert: idOf({ ...step, operation: 'insert' }),
    }));
    return { events, shapes: options.inOrder ? shapes.filter(isInOrder) : shapes, ...extra };
  };
  // The stated order has the last word on which histories can happen.
  const isValid = ({ events }: History) =>
    events.every(({ rank }, i) => i === 0 || rank > (events[i - 1]?.rank ?? 0));
  const histories = drafts
    .flatMap(({ steps, twisted }) => {
      const plain = historyOf(steps);
      return [plain, ...twisted.map((one) => historyOf(one.steps, { twist: one.twist, plain }))];
    })
    .filter(isValid);
  if (options.most > 1 && !histories.some(({ events }) => events.at(-1)?.operation === 'update')) {
    throw new HeadpondError(
      'unsupported',
      'No update could be made up that follows an insert in the expected order.',
      {
        hint: 'Let EXPECT ORDER BY name numbers, times or text that grow from each event to the next.',
      },
    );
  }

  const users = await usersEvents(subject, meaning, options, ranking, ids.size);
  const events = users.table
    ? await duck.table(`FROM ${made.name} UNION ALL BY NAME FROM (${users.table})`)
    : made;
  return {
    ...options,
    meaning,
    roles,
    hasDeletes: templates.delete !== undefined,
    sample: templates.update,
    events: events.name,
    histories: [...histories, ...users.histories],
    bystanders: bystanders.map((steps) => historyOf(steps)),
    users,
  };
}

function twistsFor({ tying, restarting, places, payload, nullable, measured, branches }: Roles): Twist[] {
  const needs = {
    tie: tying,
    restart: restarting,
    move: places,
    return: payload,
    blank: nullable,
    gap: measured,
    branch: branches,
  };
  return (Object.keys(needs) as Twist[]).filter((twist) => needs[twist].length > 0);
}

function rowMaker(
  subject: Subject,
  meaning: Meaning,
  templates: Templates,
  roles: Roles,
): (step: Step) => Row {
  const isBounded = subject.judged.definition.schema.some((column) => textMetadata(column, BOUNDED_TEXT));
  const falling = meaning.order.filter(({ descending }) => descending).flatMap(({ leaves }) => leaves);
  const sampleOf = (leaf: Leaf) => templates.update[leaf.index] ?? '';
  const varied = (leaf: Leaf, step: number) => {
    const value = stepped(sampleOf(leaf), leaf.type, step) ?? null;
    return isBounded && leaf.type.kind === 'string' && !/\d/.test(sampleOf(leaf))
      ? lettered(sampleOf(leaf), step)
      : value;
  };
  const clock = (leaf: Leaf, { position, tick, offset, moves }: Step): Value => {
    const forward = roles.tying.includes(leaf) ? tick : roles.restarting.includes(leaf) ? offset : position;
    const step = falling.includes(leaf) ? 3 - forward : forward;
    if (isUnpadded(sampleOf(leaf), leaf.type)) return String(9 + step);
    return stepped(sampleOf(leaf), leaf.type, step, falling.includes(leaf) ? -moves : moves) ?? null;
  };
  const spaced = (leaf: Leaf, step: Step): Value => {
    const value = clock(leaf, step);
    if (value === null || !step.side || !roles.measured.includes(leaf)) return value;
    return distanced(
      value,
      leaf.type,
      falling.includes(leaf) === (step.side === 'before') ? 'after' : 'before',
    );
  };
  return (step) => {
    const branch = step.branch === undefined ? undefined : roles.branches[step.branch];
    const template = templates[step.operation] ?? [];
    return meaning.lineage.leaves.map((leaf) => {
      const value = template[leaf.index] ?? null;
      // A sample delete with no key or no time is an oddity of the user's events, and is tried as one of them.
      if (meaning.key.some(({ leaves }) => leaves.includes(leaf))) return sampleOf(leaf);
      if (roles.clocks.includes(leaf)) return spaced(leaf, step);
      if (branch?.leaf === leaf) return branch.value;
      if (value === null || (step.isBlank && roles.nullable.includes(leaf))) return null;
      if (roles.places.includes(leaf)) return varied(leaf, step.moves % 2);
      return roles.payload.includes(leaf) ? varied(leaf, step.value) : value;
    });
  };
}
