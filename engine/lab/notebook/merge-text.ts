import { diffArrays } from 'diff';
import { attempt } from '../../core/errors.ts';
import { type EventTable, formatEvents, parseEvents } from './events.ts';
import type { Row } from './pipe-table.ts';

/* Three-way merges inside one cell. Each gives undefined where both sides changed the same part. */

export type Merge<T> = (base: T, ours: T, theirs: T) => T | undefined;

/** The side that changed, or else what `mergeBoth` makes of the two. */
export function mergeValue<T>(base: T, ours: T, theirs: T, mergeBoth?: Merge<T>): T | undefined {
  if (ours === base) return theirs;
  return theirs === base || theirs === ours ? ours : mergeBoth?.(base, ours, theirs);
}

export const mergeLines: Merge<string> = (base, ours, theirs) =>
  mergeItems(base.split('\n'), ours.split('\n'), theirs.split('\n'), mergeInPlace)?.join('\n');

/** A word first goes with the space before it, so that taking one out never joins its neighbours. */
export const mergeWords = mergeSplit(
  /\s*(?:[\p{L}\p{N}_]+|\S)|\s+/gu,
  mergeSplit(/[\p{L}\p{N}_]+|[^]/gu, (base, ours, theirs) => (base === '' ? ours + theirs : undefined)),
);

function mergeSplit(pattern: RegExp, finer: Merge<string>): Merge<string> {
  const split = (text: string) => text.match(pattern) ?? [];
  const mergeOverlap: Merge<Items> = (base, ours, theirs) => {
    const merged = finer(base.join(''), ours.join(''), theirs.join(''));
    return merged === undefined ? undefined : [merged];
  };
  return (base, ours, theirs) => mergeItems(split(base), split(ours), split(theirs), mergeOverlap)?.join('');
}

/** By event and value, since one longer value pads every line of the text anew. */
export const mergeEvents: Merge<string> = (...texts) => {
  const [base, ours, theirs] = texts.map((text) => attempt(() => parseEvents(text)));
  if (!base || !ours || !theirs) return mergeLines(...texts);
  if (new Set([base, ours, theirs].map(({ columns }) => JSON.stringify(columns))).size > 1) return undefined;
  const known = new Set(itemsOf(base));
  const items = mergeItems(itemsOf(base), itemsOf(ours), itemsOf(theirs), (was, our, their) => {
    if (was.length === 0) return [...our, ...their.filter((item) => !our.includes(item))];
    // An event that was moved here is not an edit of the one whose place it took.
    const isMoved = (side: Items) => side.some((item, i) => item !== was[i] && known.has(item));
    return isMoved(our) || isMoved(their) ? undefined : mergeInPlace(was, our, their, mergeRow);
  });
  if (!items) return undefined;
  const batches: Row[][] = [[]];
  for (const item of items) {
    if (item === NEXT_BATCH) batches.push([]);
    else batches.at(-1)?.push(JSON.parse(item) as Row);
  }
  return formatEvents({ columns: base.columns, batches });
};

const NEXT_BATCH = '[]';

function itemsOf({ batches }: EventTable): Items {
  return batches.flatMap((rows) => [NEXT_BATCH, ...rows.map((row) => JSON.stringify(row))]).slice(1);
}

const mergeRow: Merge<string> = (...items) => {
  const [base = [], ours = [], theirs = []] = items.map((item) => JSON.parse(item) as Row);
  const merged = mergeInPlace(base, ours, theirs);
  return merged && JSON.stringify(merged);
};

/** Place by place, where neither side changed the list's length. */
function mergeInPlace<T>(base: readonly T[], ours: readonly T[], theirs: readonly T[], mergeBoth?: Merge<T>) {
  if (ours.length !== base.length || theirs.length !== base.length) return undefined;
  const merged = base.map((was, i) => mergeValue(was, ours[i] as T, theirs[i] as T, mergeBoth));
  return merged.every((item) => item !== undefined) ? merged : undefined;
}

type Items = readonly string[];

/** One side replaced the base's items from `start` up to `end`, and so made the list longer by `growth`. */
interface Hunk {
  readonly side: 0 | 1;
  readonly start: number;
  end: number;
  growth: number;
}

/** A diff takes time by the square of the changes. With more than this, everything counts as replaced. */
const MOST_CHANGES = 2000;

function hunksOf(base: Items, items: Items, side: Hunk['side']): Hunk[] {
  const changes = diffArrays([...base], [...items], { maxEditLength: MOST_CHANGES });
  if (!changes) return [{ side, start: 0, end: base.length, growth: items.length - base.length }];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, count } of changes) {
    if ((added || removed) && hunks.at(-1)?.end !== at) hunks.push({ side, start: at, end: at, growth: 0 });
    if (!added) at += count;
    const hunk = hunks.at(-1);
    if (hunk && (added || removed)) [hunk.end, hunk.growth] = [at, hunk.growth + (added ? count : -count)];
  }
  return hunks;
}

/** As diff3 does, except that changes which only touch do not overlap. */
function mergeItems(base: Items, ours: Items, theirs: Items, mergeOverlap: Merge<Items>): Items | undefined {
  const hunks = [...hunksOf(base, ours, 0), ...hunksOf(base, theirs, 1)];
  const regions: { start: number; end: number; growth: [number, number] }[] = [];
  for (const { side, start, end, growth } of hunks.sort((a, b) => a.start - b.start || a.end - b.end)) {
    let region = regions.at(-1);
    if (!region || (start >= region.end && end > region.start))
      regions.push((region = { start, end, growth: [0, 0] }));
    region.end = Math.max(region.end, end);
    region.growth[side] += growth;
  }

  const parts: Items[] = [];
  const shift: [number, number] = [0, 0];
  let done = 0;
  for (const { start, end, growth } of regions) {
    const take = (items: Items, side: Hunk['side']) =>
      items.slice(start + shift[side], end + (shift[side] += growth[side]));
    const [was, our, their] = [base.slice(start, end), take(ours, 0), take(theirs, 1)];
    const isSame = (a: Items, b: Items) => a.length === b.length && a.every((item, i) => item === b[i]);
    const merged = isSame(our, was)
      ? their
      : isSame(their, was) || isSame(their, our)
        ? our
        : mergeOverlap(was, our, their);
    if (!merged) return undefined;
    parts.push(base.slice(done, start), merged);
    done = end;
  }
  return [...parts, base.slice(done)].flat();
}
