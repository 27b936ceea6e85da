import * as z from 'zod';
import type { NotebookRef } from '../../engine/lab/notebook/store.ts';
import type { Engine } from '../../engine/workspace/context.ts';
import { notebookRef } from './notebook-session.ts';
import { storedJson } from './stored-json.ts';

/*
 * Renames are numbered and kept, so that a window that missed one still finds its notebook, even after another
 * has taken the old name.
 */

const NAME = '.renames.json';
const MOST_RENAMES = 1000;

const rename = z.object({ number: z.int(), from: z.string(), to: z.string() });
const log = storedJson(NAME, z.object({ renames: z.array(rename).default([]) }));

type Rename = z.output<typeof rename>;

/** A notebook as a window knows it: by its name as of `lastRename`, or without that, by its name today. */
export const address = z.object({ ref: notebookRef, lastRename: z.int().optional() });

export const renamesFile = ({ folder }: Engine) => `${folder}/${NAME}`;

export async function readRenames(engine: Engine): Promise<readonly Rename[]> {
  return (await log.read(engine)).renames;
}

export function noteRename(engine: Engine, from: string, to: string): Promise<void> {
  return log.change(engine, ({ renames }) => ({
    renames: [...renames, { number: (renames.at(-1)?.number ?? 0) + 1, from, to }].slice(-MOST_RENAMES),
  }));
}

export function followRenames(
  renames: readonly Rename[],
  { ref, lastRename = Infinity }: z.output<typeof address>,
): NotebookRef {
  let { name } = ref;
  for (const { number, from, to } of renames) if (number > lastRename && from === name) name = to;
  return ref.kind === 'notebook' ? { ...ref, name } : ref;
}

/** Keeps other windows from renaming while `work` runs. */
export function withoutRenames<T>({ storage, folder }: Engine, work: () => Promise<T>): Promise<T> {
  return storage.lock(`${folder}/notebooks/.renaming.lock`, work);
}
