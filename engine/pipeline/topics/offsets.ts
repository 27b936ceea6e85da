import { attempt, HeadpondError } from '../../core/errors.ts';
import { badOption } from '../../intake/options.ts';
import type { Job } from '../../table/job.ts';
import type { OffsetRange, Topic, TopicState } from './topic.ts';

/** The next offset to read, by partition. */
export interface TopicPosition {
  /** Set once a message's key was seen to differ from its row's, so that a tombstone's key names no row. */
  readonly keysDiffer?: boolean;
  readonly id?: string;
  readonly offsets: readonly (number | null)[];
  /** How often the offsets have gone back, as they do when the topic is made again. */
  readonly generation?: number;
}

/** Hudi Streamer's spelling: `topic,0:12,1:40`. */
export function formatOffsets(topic: string, offsets: TopicPosition['offsets']): string {
  return [topic, ...offsets.map((offset, partition) => `${partition}:${offset}`)].join();
}

export function parseOffsets(topic: string, typed: string): TopicPosition {
  const [name, ...parts] = typed.split(',');
  if (name !== topic || parts.length === 0 || !parts.every((part) => /^\d{1,4}:\d+$/.test(part))) {
    throw badOption('The checkpoint', typed, `Write it as ${topic},0:12,1:40.`);
  }
  const offsets: (number | null)[] = [];
  for (const [partition = 0, offset = 0] of parts.map((part) => part.split(':').map(Number)))
    offsets[partition] = offset;
  return { offsets: Array.from(offsets, (offset) => offset ?? null) };
}

/** Spark's `startingOffsets` and `endingOffsets`. */
export function offsetsFrom(
  option: string,
  typed: string,
  topic: string,
  { partitions }: TopicState,
): number[] {
  if (/^earliest$/i.test(typed)) return partitions.map(({ start }) => start);
  if (/^latest$/i.test(typed)) return partitions.map(({ end }) => end);
  const wrong = badOption(
    option,
    typed,
    `Use 'earliest', 'latest', or an offset for every partition: '{"${topic}":{"0":12,"1":-2}}'.`,
  );
  const given = attempt(
    () => JSON.parse(typed) as Record<string, Record<string, unknown> | undefined> | null,
  );
  return partitions.map(({ start, end }, partition) => {
    const offset = given?.[topic]?.[partition];
    if (typeof offset !== 'number' || !Number.isSafeInteger(offset) || offset < -2) throw wrong;
    return offset === -2 ? start : offset === -1 ? end : offset;
  });
}

/** What is left to read. Offsets that are gone stop the run, unless the loss is accepted. */
export function unread(
  job: Job,
  topic: string,
  saved: TopicPosition,
  now: TopicState,
  lossHint: string | undefined,
): OffsetRange[] {
  const lose = (message: string) => {
    if (lossHint) throw new HeadpondError('corrupt', message, { hint: lossHint });
    job.warn({ message: `${message} Going on from the earliest offset that is left.` });
  };
  if ((saved.id ?? now.id) !== now.id || saved.offsets.length > now.partitions.length) {
    lose(`The topic ${topic} was deleted and made again, so messages may have been lost unread.`);
    return [...now.partitions];
  }
  return now.partitions.map(({ start, end }, partition) => {
    // A partition that is new to the pipeline is read from its start.
    const next = saved.offsets[partition] ?? (saved.id === undefined ? start : 0);
    const where = `${topic}, partition ${partition},`;
    if (next < start) lose(`Offsets ${next} to ${start - 1} of ${where} were removed before they were read.`);
    else if (next > end) lose(`The saved offset of ${where} is ${next}, but the partition ends at ${end}.`);
    else return { start: next, end };
    return { start, end };
  });
}

/** Shares `limit` among partitions by how far behind each is. */
export function limited(ranges: readonly OffsetRange[], limit: number): OffsetRange[] {
  let [waiting, left] = [sizeOf(ranges), limit];
  return ranges.map(({ start, end }) => {
    const share = waiting <= left ? end - start : Math.round(((end - start) * left) / waiting);
    waiting -= end - start;
    left -= share;
    return { start, end: start + share };
  });
}

/**
 * Cuts a batch so that no message in it is newer than one that is left for later, since a rule that orders by offset
 * believes the later batch. A partition whose times are out of order keeps its share.
 */
export async function inTimeOrder(topic: Topic, shares: readonly OffsetRange[], all: readonly OffsetRange[]) {
  let oldest = Infinity;
  // The partition that is furthest behind may have had no share.
  const ranges = shares.map(({ start, end }, i) => ({
    start,
    end: Math.min(Math.max(end, start + 1), all[i]?.end ?? end),
  }));
  for (const [partition, { end }] of ranges.entries()) {
    for await (const [next] of topic.read(partition, { start: end, end: all[partition]?.end ?? end })) {
      if (!next) continue;
      oldest = Math.min(oldest, next.timestamp);
      break;
    }
  }
  if (oldest === Infinity) return ranges;
  const newer = await topic.offsetsAt(oldest + 1);
  const cut = ranges.map(({ start, end }, i) => {
    const first = newer[i] ?? end;
    return { start, end: first < start ? end : Math.min(end, first) };
  });
  return sizeOf(cut) > 0 ? cut : ranges;
}

export function sizeOf(ranges: readonly OffsetRange[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}
