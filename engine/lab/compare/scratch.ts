import { quoteName } from '../../sql/syntax/names.ts';
import { toLocation } from '../../storage/location.ts';
import type { FormatName, TableDefinition } from '../../table/format.ts';
import { copyOfRows } from '../jobs/key-changes.ts';
import { batchNumbers, isBatch } from '../jobs/replay.ts';
import { type Experiment, ROW } from '../preview/experiment.ts';

/** How every contender's table is laid out and fed. */
export interface Scratch {
  /** Each commit's events, as a condition over ROW and BATCH. */
  readonly batches: readonly string[];
  readonly partitionBy: readonly string[];
}

/** A source with no batches of its own is cut into this many, since most differences need a second commit. */
const SLICES = 4;
const COMPARISON = { what: 'A comparison', most: 50, code: 'limit' } as const;

export async function batchesOf(experiment: Experiment): Promise<string[]> {
  const { staged, count } = experiment;
  if (!staged) {
    const size = Math.ceil(count / SLICES);
    return Array.from({ length: Math.ceil(count / size) || 0 }, (_, i) => `(${ROW} - 1) // ${size} = ${i}`);
  }
  return (await batchNumbers(experiment, COMPARISON)).map(isBatch);
}

/** A real table in the job's scratch folder. It is in no catalog, and goes when the job ends. */
export async function scratchTable(
  { context: { engine, job } }: Experiment,
  formatName: FormatName,
  definition: Omit<TableDefinition, 'name'>,
) {
  const format = engine.formats[formatName];
  const location = toLocation(job.duck.scratchPath());
  await format.create(job, location, { ...definition, name: 'scratch' });
  const open = () => format.open(job, location);
  return {
    format,
    location,
    name: `${formatName}.${quoteName(location)}`,
    open,
    rows: () => copyOfRows(job, { format, location }),
  };
}
