import type { RecordsBatch } from '@platformatic/kafka';
import type { Message, OffsetRange } from './topic.ts';

const LOG_APPEND_TIME = 1 << 3;
const TRANSACTIONAL = 1 << 4;
const CONTROL = 1 << 5;

interface Fetched {
  readonly records?: readonly RecordsBatch[] | null;
  readonly abortedTransactions:
    | readonly { readonly producerId: bigint; readonly firstOffset: bigint }[]
    | null;
}

/**
 * A broker sends aborted messages too, with a list of where their transactions began. This leaves them out, and
 * gives the offset to fetch next, which passes over markers and compacted messages.
 */
export function committedMessages(fetched: Fetched, partition: number, { start, end }: OffsetRange) {
  const coming = [...(fetched.abortedTransactions ?? [])].sort((a, b) =>
    Number(b.firstOffset - a.firstOffset),
  );
  const aborting = new Set<bigint>();
  const messages: Message[] = [];
  let next = start;
  for (const batch of fetched.records ?? []) {
    const first = Number(batch.firstOffset);
    const last = first + batch.lastOffsetDelta;
    next = Math.max(next, last + 1);
    for (let begun = coming.at(-1); begun && begun.firstOffset <= last; begun = coming.at(-1)) {
      aborting.add(begun.producerId);
      coming.pop();
    }
    if (batch.attributes & CONTROL) {
      const isAbort = batch.records[0]?.key?.readInt16BE(2) === 0;
      if (isAbort) aborting.delete(batch.producerId);
      continue;
    }
    if (batch.attributes & TRANSACTIONAL && aborting.has(batch.producerId)) continue;
    for (const { offsetDelta, timestampDelta, key, value } of batch.records) {
      const offset = first + offsetDelta;
      const time =
        batch.attributes & LOG_APPEND_TIME ? batch.maxTimestamp : batch.firstTimestamp + timestampDelta;
      if (offset >= start && offset < end)
        messages.push({ partition, offset, timestamp: Number(time), key, value });
    }
  }
  return { messages, next };
}
