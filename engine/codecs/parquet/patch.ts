import { rm } from 'node:fs/promises';
import { sum } from '../../core/collections.ts';
import { required } from '../../core/errors.ts';
import type { Duck } from '../../duck/duck.ts';
import { type WriteOptions, writeParquet } from '../../duck/parquet.ts';
import { columnList } from '../../duck/quote.ts';
import { assemble } from './assemble.ts';
import {
  CHUNK,
  COLUMN,
  columnsOf,
  CONVERTED,
  ELEMENT,
  FILE,
  GROUP,
  type Leaf,
  leavesOf,
  readFooter,
  rowsOf,
} from './footer.ts';
import { recodeSchema } from './recode.ts';
import { changedSpans, type Revision, spansOf, type SpliceOptions } from './splice.ts';
import type { Struct } from './thrift.ts';

/** With more to encode, or in smaller row groups, one query for the whole file is as quick. */
const MAX_PATCHED_SHARE = 0.5;
const MIN_GROUP_BYTES = 2 ** 20;
const GROUPS_AT_ONCE = 4;

/**
 * Plans a revision in which the rows keep their places and only `columns` change. It encodes those, and copies the
 * bytes of the rest, whoever wrote them. Resolves to undefined where the file's columns are not as they would be
 * written now, or where little would be saved.
 */
export async function planPatch(
  duck: Duck,
  revision: Revision,
  columns: readonly string[],
  { recodeKept, recodeNew, ...options }: SpliceOptions,
) {
  // A file that cannot be parsed here is left to DuckDB, whose error names it.
  const stored = await readFooter(revision.storedPath).catch(() => undefined);
  if (!stored) return undefined;
  const leaves = leavesOf(stored);
  const places = leaves.flatMap(({ path: [name = ''] }, i) => (columns.includes(name) ? i : []));
  if (!isWorthPatching(stored, places)) return undefined;

  const draftOf = async (own: Duck, rows: string, more: WriteOptions = {}) => {
    const path = duck.scratchPath('.parquet');
    await writeParquet(own, rows, path, { ...options, ...more });
    return { path, footer: await readFooter(path) };
  };
  const { footer: model } = await draftOf(duck, `FROM (${revision.rows('false')}) LIMIT 0`);
  const [forNew, forKept] = [recodeSchema(model, recodeNew), recodeSchema(stored, recodeKept)];
  if (!haveSameColumns(stored, model, places)) return undefined;
  stored.setStructs(FILE.keyValues, model.structs(FILE.keyValues));
  const patched = places.map((i) => ({ name: required(leaves[i]?.path[0], 'a name') }));
  const ids = Object.entries(options.fieldIds ?? {}).filter(([name]) => columns.includes(name));
  const fieldIds = options.fieldIds && Object.fromEntries(ids);
  const spans = spansOf(stored);

  /** `between` selects the new rows in a span of places, in order. Resolves to undefined if they cannot be fitted. */
  async function write(between: (first: number, last: number) => string, targetPath: string) {
    const changed = await changedSpans(duck, revision, spans);
    const drafts = new Map<number, ReturnType<typeof draftOf>>();
    // A query for one row group uses one core, so the next ones are encoded meanwhile.
    const waiting = [...spans.entries()].filter(([i]) => changed.has(i));
    const startNext = () => {
      const [i, span] = waiting.shift() ?? [];
      if (i === undefined || !span) return;
      const rows = `SELECT ${columnList(patched)} FROM (${between(span.start, span.end - 1)})`;
      const draft = duck.overlapping((own) =>
        draftOf(own, rows, { fieldIds, oneGroupOf: rowsOf(span.group) }),
      );
      draft.catch(() => undefined);
      drafts.set(i, draft);
    };
    for (let ahead = 0; ahead < GROUPS_AT_ONCE; ahead++) startNext();
    return assemble(targetPath, async (add) => {
      for (const [i, { group }] of spans.entries()) {
        forgetIndexes(group);
        const draft = await drafts.get(i);
        if (!draft) {
          await add({ path: revision.storedPath, groups: [group], recodings: forKept });
          continue;
        }
        startNext();
        const [own] = draft.footer.structs(FILE.rowGroups);
        if (!own || rowsOf(own) !== rowsOf(group)) return undefined;
        const chunks = own.structs(GROUP.columns);
        group.setStructs(
          GROUP.columns,
          group.structs(GROUP.columns).map((chunk, at) => chunks[places.indexOf(at)] ?? chunk),
        );
        const recodings = forKept.map((kept, at) => (places.includes(at) ? forNew[at] : kept));
        await add({
          path: revision.storedPath,
          groups: [group],
          recodings,
          others: { path: draft.path, columns: places },
        });
        await rm(draft.path);
      }
      return stored;
    }).finally(() => Promise.allSettled(drafts.values()));
  }
  return { write };
}

function isWorthPatching(footer: Struct, places: readonly number[]): boolean {
  const groups = footer.structs(FILE.rowGroups).map(columnsOf);
  const bytesOf = (chunks: (Struct | undefined)[]) => sum(chunks, (chunk) => chunk?.number(COLUMN.size));
  const patched = sum(groups, (chunks) => bytesOf(places.map((i) => chunks[i])));
  const all = sum(groups, bytesOf);
  return places.length > 0 && patched <= all * MAX_PATCHED_SHARE && all >= groups.length * MIN_GROUP_BYTES;
}

/** Kept columns may be required where ours are optional. Patched ones may not, since their levels would differ. */
function haveSameColumns(stored: Struct, model: Struct, places: readonly number[]): boolean {
  const isImplied = (converted?: number) => converted === CONVERTED.int32 || converted === CONVERTED.int64;
  const describe = ({ element, path, repetitions }: Leaf, i: number) => {
    const converted = element.number(ELEMENT.convertedType);
    const facts = [ELEMENT.type, ELEMENT.length, ELEMENT.scale, ELEMENT.precision, ELEMENT.fieldId];
    return JSON.stringify([
      path,
      isImplied(converted) ? undefined : converted,
      facts.map((id) => element.number(id)),
      places.includes(i) && repetitions,
    ]);
  };
  const [theirs, ours] = [stored, model].map((footer) => leavesOf(footer).map(describe).join());
  return theirs === ours;
}

/** Page indexes and bloom filters lie outside the chunks, and are not copied. A new value may break a sort order. */
function forgetIndexes(group: Struct): void {
  group.fields.delete(GROUP.sorting);
  for (const chunk of group.structs(GROUP.columns)) for (const id of CHUNK.indexes) chunk.fields.delete(id);
  for (const column of columnsOf(group)) {
    for (const id of [COLUMN.indexOffset, COLUMN.bloomOffset, COLUMN.bloomLength]) column.fields.delete(id);
    // Some writers give 0 for none.
    if (!column.number(COLUMN.dictionaryOffset)) column.fields.delete(COLUMN.dictionaryOffset);
  }
}
