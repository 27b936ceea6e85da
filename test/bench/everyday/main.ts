/** `npm run bench`: everyday jobs on Headpond's formats and on delta-rs. See docs/benchmarks.md. */
import { options } from './options.ts';

// Only once the options are known to be good, since these build the checkout.
const { duration, figure, hardware } = await import('../compare/figures.ts');
const { GROWTH, JOBS } = await import('./jobs.ts');
const { race, stop } = await import('./race.ts');

const timeOf = ({ ms, cpuMs }) => (options.cpu ? cpuMs : ms);
const isChosen = ({ name }) => new RegExp(options.jobs, 'i').test(name);
const printRow = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);
const printHead = (...cells: string[]) => [cells, cells.map(() => '---')].forEach((row) => printRow(...row));
const geometricMean = (ratios: number[]) => ratios.reduce((all, one) => all * one ** (1 / ratios.length), 1);

async function everyday() {
  const others = options.formats.filter((format) => format !== 'delta');
  printHead(
    'Job',
    'delta-rs',
    'Headpond',
    'Speed-up',
    ...others.map((format) => `${format}, over our Delta`),
  );
  const all: number[][] = [];
  for (const job of JOBS.filter(isChosen)) {
    const samples = await race(job, ['delta-rs', 'delta', ...others]);
    const [theirs, ours] = [timeOf(samples['delta-rs']), timeOf(samples.delta)];
    const ratios = [theirs / ours, ...others.map((format) => timeOf(samples[format]) / ours)];
    all.push(ratios);
    printRow(job.name, duration(theirs), duration(ours), ...ratios.map(figure));
  }
  const means = all[0].map((_, i) => geometricMean(all.map((ratios) => ratios[i])));
  printRow('Geometric mean', '', '', ...means.map(figure));
}

async function growth() {
  printHead('Job', 'Ten times the', ...options.formats);
  for (const [what, job] of GROWTH.filter(([grown, { name }]) => isChosen({ name: `${name}, ${grown}` }))) {
    const usual = await race(job, options.formats);
    const shape = { ...job.shape, [what]: Number(job.shape[what]) * 10 };
    const tenfold = await race({ ...job, shape }, options.formats);
    printRow(
      job.name,
      what,
      ...options.formats.map((each) => figure(timeOf(tenfold[each]) / timeOf(usual[each]))),
    );
  }
}

console.log(`${hardware()}. Seed ${options.seed}; ${options.cpu ? 'CPU' : 'wall'} time.\n`);
await (options.growth ? growth() : everyday()).finally(stop);
