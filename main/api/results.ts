import * as z from 'zod';
import type { Relation } from '../../engine/duck/relation.ts';
import { EXPORT_FORMATS } from '../../engine/results/file-formats.ts';
import { HeldResult, type ResultInfo } from '../../engine/results/held.ts';
import { ResultShelf } from '../../engine/results/shelf.ts';
import { FILTER_OPS } from '../../engine/results/view.ts';
import type { Job } from '../../engine/table/job.ts';
import { plainName } from './files.ts';
import { type Call, handler, resource } from './handler.ts';

const LARGEST_PAGE = 10_000;

const shelf = resource(
  () => new ResultShelf(),
  (held) => held.close(),
);

/** Runs a relation, before its job ends, and holds the rows for the caller to page through. */
export async function keepResult(
  { engine, connection }: Pick<Call, 'engine' | 'connection'>,
  { job }: { readonly job: Job },
  relation: Relation,
): Promise<ResultInfo> {
  const held = connection.use(shelf);
  const result = await HeldResult.hold(engine.duckdb, job, relation);
  await held.add(result);
  return result.info;
}

export function heldResult({ connection }: Pick<Call, 'connection'>, id: string): HeldResult {
  return connection.use(shelf).get(id);
}

const id = z.string();
const column = z.int().nonnegative();
const view = z
  .object({
    sort: z.array(z.object({ column, descending: z.boolean().optional() })).readonly(),
    filters: z.array(z.object({ column, op: z.enum(FILTER_OPS), value: z.string().optional() })).readonly(),
    hidden: z.array(column).readonly(),
    search: z.string(),
  })
  .partial()
  .optional();

export const results = {
  page: handler(
    z.object({ id, offset: z.int().nonnegative(), limit: z.int().min(0).max(LARGEST_PAGE), view }),
    (input, call) => heldResult(call, input.id).page(input.offset, input.limit, input.view, call.signal),
  ),

  /** `name` is the file's, without its extension. */
  export: handler(
    z.object({ id, name: z.string(), format: z.enum(EXPORT_FORMATS), view, exact: z.boolean().optional() }),
    async (input, call) => {
      const result = heldResult(call, input.id);
      let defused = 0;
      const saved = await call.shell.save(`${plainName(input.name)}.${input.format}`, async (file) => {
        ({ defused } = await result.export(file, input, call.signal));
      });
      return { ...saved, defused };
    },
  ),

  release: handler(z.object({ id }), (input, { connection }) => connection.use(shelf).release(input.id)),
};
