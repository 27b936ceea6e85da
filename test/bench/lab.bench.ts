/** How quickly the lab answers an edit, and what a check costs beside explaining the same events. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { openEngine } from '../../engine/engine.ts';
import { reportOn } from '../../engine/lab/check/report.ts';
import { formatEvents } from '../../engine/lab/notebook/events.ts';
import { Runner } from '../../engine/lab/notebook/runner.ts';
import { type Experiment, openExperiment } from '../../engine/lab/preview/experiment.ts';
import { verdictsOf } from '../../engine/lab/preview/verdicts.ts';
import { forKey, keyStory } from '../../engine/lab/preview/why.ts';
import { requireRule } from '../../engine/lab/rules/edit.ts';
import { readSettings } from '../../engine/lab/simulate/settings.ts';
import { simulate } from '../../engine/lab/simulate/simulate.ts';
import { typeName } from '../../engine/core/types.ts';

const BUDGET = 100;
const FAULTS = 'preset: orders\nlate: 0.2\ntied: 0.05\nskew: 2\nbatches: 10';
const folder = await mkdtemp(`${tmpdir()}/headpond-bench-`);
const engine = await openEngine({ folder });
const runner = new Runner(engine, { directory: folder });

const ruleOver = (source: string, sequence: string) => `-- EXPECT ORDER BY lsn
  APPLY CHANGES INTO t USING delta FROM ${source} KEYS (order_id) APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY ${sequence}`;

async function timed(rule: string, work: (experiment: Experiment) => Promise<unknown>) {
  const start = performance.now();
  await runner
    .preview()
    .withContext(rule, async (context) => work(await openExperiment(context, requireRule(rule).apply)));
  return performance.now() - start;
}

async function sorted(runs: number, once: (run: number) => Promise<number>) {
  const times = [];
  for (let run = 0; run <= runs; run++) times.push(await once(run));
  return times.slice(1).sort((a, b) => a - b);
}

// Each run edits one value, so that it pays for all that an edit does: parsing the cell, loading it and judging it.
const { schema, events } = await simulate(readSettings(`${FAULTS}\nchanges: 1000\nkeys: 200`));
const columns = schema.map(({ name, type }) => ({ name, type: typeName(type) }));
const edits = await sorted(40, (run) => {
  const rows = events.map(({ batch, values }, i) => ({
    batch,
    values: i === run ? values.with(3, '5000') : values,
  }));
  const batches = Array.from({ length: 10 }, (_, i) =>
    rows.filter(({ batch }) => batch === i + 1).map(({ values }) => values),
  );
  runner.follow({
    settings: {},
    cells: [{ kind: 'events', name: 'changes', text: formatEvents({ columns, batches }) }],
  });
  return timed(ruleOver('changes', 'changed_at, lsn'), (experiment) => verdictsOf(experiment, 1000));
});
const [median, slow] = [edits[edits.length >> 1]!, edits[Math.floor(edits.length * 0.9)]!];
console.log(
  `Verdicts for 1,000 events, over the ${BUDGET} ms budget: ${(median / BUDGET).toFixed(2)} (median ${median.toFixed(0)} ms, 90th percentile ${slow.toFixed(0)} ms)`,
);

runner.follow({
  settings: {},
  cells: [{ kind: 'simulation', name: 'many', text: `${FAULTS}\nchanges: 100000\nkeys: 20000` }],
});
for await (const result of runner.run({
  kind: 'sql',
  text: 'CREATE TABLE log USING delta AS SELECT * FROM many',
}))
  await result.release();
const middle = async (sequence: string, work: (experiment: Experiment) => Promise<unknown>) =>
  (await sorted(3, () => timed(ruleOver('log', sequence), work)))[1]!;
const base = await middle('lsn', (experiment) => verdictsOf(experiment, 0));
const report = (what: string, time: number) =>
  console.log(
    `${what}, over judging the same 100,000 events: ${(time / base).toFixed(2)} (${time.toFixed(0)} ms against ${base.toFixed(0)} ms)`,
  );
report('Checking a sound rule', await middle('lsn', reportOn));
report('Checking a rule with ties and wrong winners', await middle('changed_at', reportOn));
report('Why this row', await middle('lsn', (experiment) => keyStory(forKey(experiment, ['1500']))));

await engine.close();
await rm(folder, { recursive: true });
