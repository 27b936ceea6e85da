import { HeadpondError, required } from '../../../core/errors.ts';
import type { JobFindingKind } from '../job-report.ts';
import { Baseline, isPlain, isReference, referenceOf, solosOf, steadyReader, twinsOf } from './baseline.ts';
import { smallestFailure } from './failures.ts';
import { expectedOf, type Fault, faultsOf } from './faults.ts';
import type { History } from './histories.ts';
import { mayMixKeys } from './mixing.ts';
import { numberedParts } from './numbering.ts';
import type { Plan } from './plan.ts';
import { type RowReader, rowsLeft, type Run, runTrials, type States, type Trial } from './run.ts';
import { type Shape, shapeOf } from './shapes.ts';
import type { Subject } from './subject.ts';

export interface Search {
  /** The smallest of each kind. */
  readonly faults: readonly Fault[];
  /** Undefined if the job failed before it left any rows to compare. */
  readonly baseline: Baseline | undefined;
  /** How many deliveries shared commits, and how many had tables to themselves. */
  readonly shared: number;
  readonly apart: number;
  /** Whether a finding kept some deliveries from being tried. */
  readonly isPartial: boolean;
}

/** After this many different failures, the rest is left until those are mended. */
const MOST_FAILURES = 3;
/** A tie may fall either way when it is run again, so a few examples of each kind are tried. */
const MOST_ATTEMPTS = 4;

/** With `stopsEarly`, it gives the first fault without an example, which is enough to reject a corrected job. */
export async function search(subject: Subject, plan: Plan, { stopsEarly = false } = {}): Promise<Search> {
  const apart = mayMixKeys(subject, plan.meaning) ? await searchApart(subject, plan, stopsEarly) : undefined;
  if (apart && apart.faults.length > 0) return { ...apart, shared: 0, isPartial: true };
  const together = await searchTogether(subject, plan, stopsEarly, apart?.reader);
  const keyless = await keylessFault(subject, plan);
  return { ...together, faults: [...together.faults, ...keyless], apart: apart?.apart ?? 0 };
}

/** The fewest events first, then the fewest repeats, and the user's own events before made-up ones. */
function smallestFirst(histories: readonly History[]): Trial[] {
  const buckets: Trial[][] = [];
  for (const history of histories) {
    const strangeness = history.isUsers ? 0 : history.twist ? 2 : 1;
    for (const shape of history.shapes)
      (buckets[6 * shape.size + (shape.base ? 3 : 0) + strangeness] ??= []).push({ history, shape });
  }
  return buckets.flat();
}

async function resultsOf(reader: RowReader, run: Run): Promise<(readonly [Trial, States])[]> {
  const states = await reader.states(run);
  return run.trials.map((trial, i) => [trial, states[i] ?? []]);
}

async function searchTogether(subject: Subject, plan: Plan, stopsEarly: boolean, known?: RowReader) {
  const parts = numberedParts(subject, plan.meaning.key).slice(0, 1);
  const twins = twinsOf(plan);
  const probes = [...twins, ...solosOf(plan.histories)];
  let trials = [...probes, ...smallestFirst(plan.histories)];
  const failures: Fault[] = [];
  let run = await runTrials(subject, plan, trials, parts);
  while (run.error) {
    const failure = stopsEarly ? undefined : await smallestFailure(subject, plan, run);
    failures.push(failure ?? { kind: 'job-fails', trial: required(trials[0], 'a trial'), run: undefined });
    trials = trials.filter((trial) => !failure?.isAlike(trial));
    if (!failure || failures.length === MOST_FAILURES || trials[0] !== twins[0])
      return { faults: failures.slice(0, 1), baseline: undefined, shared: 0, isPartial: true };
    run = await runTrials(subject, plan, trials, parts);
  }

  const reader = known ?? (await steadyReader(subject, [run], twins));
  const results = await resultsOf(reader, run);
  const baseline = new Baseline(plan, reader.columns, results);
  await requireKeysSeen(subject, plan, baseline);
  const delivered = results.slice(results.findIndex(([trial]) => trial.history.shapes.includes(trial.shape)));
  const faults = failures.slice(0, 1);
  for (const [kind, suspects] of suspectsByKind(plan, baseline, delivered)) {
    const trial = required(suspects[0], 'a trial');
    const confirmed = stopsEarly ? undefined : await confirm(subject, plan, reader, baseline, kind, suspects);
    faults.push(confirmed ?? { kind, trial, run: undefined });
  }
  return { faults, baseline, shared: delivered.length, isPartial: failures.length > 0 };
}

/** A delivery counts only if the simpler ones that it extends are right. Otherwise it just shows their fault again. */
function suspectsByKind(plan: Plan, baseline: Baseline, results: readonly (readonly [Trial, States])[]) {
  const wrong = new Map<History, Set<Shape>>(plan.histories.map((history) => [history, new Set()]));
  const suspects = new Map<JobFindingKind, Trial[]>();
  for (const [trial, states] of results) {
    const { history, shape } = trial;
    const kinds = faultsOf(plan, baseline, trial, states);
    if (kinds.length === 0) continue;
    const own = wrong.get(history);
    own?.add(shape);
    const isEcho =
      (shape.base && own?.has(shape.base)) ||
      (history.plain &&
        [shape, history.shapes[0]].some(
          (same) => same && history.plain && wrong.get(history.plain)?.has(same),
        )) ||
      (suspects.has('unapplied-delete') && history.events.some(({ operation }) => operation === 'delete'));
    for (const kind of isEcho ? [] : kinds) {
      const found = suspects.get(kind) ?? [];
      if (found.length < MOST_ATTEMPTS) suspects.set(kind, [...found, trial]);
    }
  }
  // It is the name for a wrong row that nothing else explains.
  const needsRepeat = suspects.get('order-dependent')?.[0]?.shape.base !== undefined;
  const causes: JobFindingKind[] = ['revived-row', 'stale-overwrite', 'lost-change'];
  if (causes.some((kind) => suspects.has(kind)) || (needsRepeat && suspects.has('not-repeatable')))
    suspects.delete('order-dependent');
  return suspects;
}

/** Runs a suspect by itself, under its own key, so that the example is known to show the fault. */
async function confirm(
  subject: Subject,
  plan: Plan,
  reader: RowReader,
  baseline: Baseline,
  kind: JobFindingKind,
  suspects: readonly Trial[],
): Promise<Fault | undefined> {
  for (const trial of suspects) {
    const run = await runTrials(subject, plan, [trial]);
    const [states = []] = await reader.states(run);
    const isSame =
      !isReference(trial) || baseline.live(states.at(-1)).length === baseline.inOrder(trial.history)?.length;
    if (!run.error && isSame && faultsOf(plan, baseline, trial, states).includes(kind))
      return { kind, trial, run, expected: expectedOf(plan, baseline, trial) };
  }
  return undefined;
}

/** A job that keeps only known keys, or hashes them, would seem to drop every made-up event. */
async function requireKeysSeen(subject: Subject, plan: Plan, baseline: Baseline): Promise<void> {
  const first = required(plan.histories[0], 'a history');
  if (baseline.inOrder(first)?.length !== 0) return;
  if ((await rowsLeft(subject, await runTrials(subject, plan, [referenceOf(first)]))) === 0) return;
  throw new HeadpondError(
    'unsupported',
    'The check makes up keys, and the job does not store them as they are.',
    {
      hint: 'If it joins or filters by the key, or hashes it, do that in a view, and check FOR EACH BATCH OF that view.',
    },
  );
}

async function keylessFault(subject: Subject, plan: Plan): Promise<Fault[]> {
  const { keyless } = plan.users;
  if (!keyless) return [];
  const trial = { history: { events: [keyless], shapes: [], isUsers: true }, shape: shapeOf([[0], [0]]) };
  const run = await runTrials(subject, plan, [trial]);
  return run.error || (await rowsLeft(subject, run)) > 1
    ? [{ kind: 'null-key', trial, run, error: run.error }]
    : [];
}

/** For a job whose keys may affect each other: short deliveries, and pairs of keys, each in tables of their own. */
async function searchApart(subject: Subject, plan: Plan, stopsEarly: boolean) {
  const parts = numberedParts(subject, plan.meaning.key);
  const short = plan.histories.filter((history) => isPlain(history) && history.events.length <= 2);
  const twins = twinsOf(plan);
  // In each of these runs all keys move through time together, so that no watermark comes between them.
  const groups = [
    [...twins.filter((_, i) => i % 2 === 0), ...short.map(referenceOf)],
    twins.filter((_, i) => i % 2 === 1),
    solosOf([...short, ...plan.bystanders]),
    plan.bystanders.map(referenceOf),
  ];
  const runs: Run[] = [];
  for (const trials of groups) {
    const run = await runTrials(subject, plan, trials, parts);
    if (run.error)
      return { faults: [await smallestFailure(subject, plan, run)], baseline: undefined, apart: 0 };
    runs.push(run);
  }
  const reader = await steadyReader(subject, runs.slice(0, 2).reverse(), twins);
  const results = await Promise.all(runs.map((run) => resultsOf(reader, run)));
  const baseline = new Baseline(plan, reader.columns, results.flat());
  await requireKeysSeen(subject, plan, baseline);

  const alone = smallestFirst(short).filter(
    ({ shape, history }) => !shape.base || history.events.length === 1,
  );
  const scenarios = [
    ...alone.map((trial) => ({ trials: [trial], numbered: [] })),
    ...parts.flatMap((part) =>
      pairsOf(short, plan.bystanders).map((trials) => ({ trials, numbered: [part] })),
    ),
  ];
  const faults = new Map<JobFindingKind, Fault>();
  for (const { trials, numbered } of scenarios) {
    const run = await runTrials(subject, plan, trials, numbered);
    for (const [trial, states] of await resultsOf(reader, run)) {
      const found = run.error ? (['job-fails'] as const) : faultsOf(plan, baseline, trial, states);
      // What removes a row here is the other key's event, and not an older one of its own.
      const kinds = found.map((kind) =>
        kind === 'stale-overwrite' && trials.length > 1 ? 'lost-change' : kind,
      );
      const expected = expectedOf(plan, baseline, trial);
      for (const kind of kinds)
        if (!faults.has(kind)) faults.set(kind, { kind, trial, run, expected, error: run.error });
    }
    if (stopsEarly && faults.size > 0) break;
  }
  return { faults: [...faults.values()], baseline, reader, apart: scenarios.length };
}

/** The batches of a key with one event or two, and those of another key's insert. */
const BESIDE_ONE = [
  { own: [[0]], theirs: [[0]] },
  { own: [[], [0]], theirs: [[0], []] },
  { own: [[0], []], theirs: [[], [0]] },
];
const BESIDE_TWO = [
  { own: [[0], [1]], theirs: [[0], []] },
  { own: [[0], [1]], theirs: [[], [0]] },
];

/** One key's history in order, and another key's insert: at the same time or later, in each batch or between two. */
function pairsOf(histories: readonly History[], bystanders: readonly History[]): Trial[][] {
  return histories.flatMap((history) => {
    const { length } = history.events;
    const others = length === 1 ? bystanders.slice(0, 2) : bystanders.slice(2);
    return others.flatMap((other) =>
      (length === 1 ? BESIDE_ONE : BESIDE_TWO).map(({ own, theirs }) => [
        { history, shape: shapeOf(own) },
        { history: other, shape: shapeOf(theirs) },
      ]),
    );
  });
}
