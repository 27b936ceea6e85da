import { isUtf8 } from 'node:buffer';
import type { Topic } from './topic.ts';

const SHOWN_MESSAGES = 100;
const SHOWN_BYTES = 2000;

/** Each partition's offsets and its newest messages, as text. */
export async function browse(topic: Topic) {
  const { partitions } = await topic.describe();
  const each = Math.ceil(SHOWN_MESSAGES / partitions.length);
  const messages = [];
  for (const [partition, { start, end }] of partitions.entries()) {
    for await (const some of topic.read(partition, { start: Math.max(start, end - each), end })) {
      messages.push(
        ...some.map((message) => ({ ...message, key: shown(message.key), value: shown(message.value) })),
      );
    }
  }
  messages.sort((a, b) => b.timestamp - a.timestamp || b.offset - a.offset);
  return { name: topic.name, servers: topic.servers, partitions, messages };
}

function shown(bytes: Buffer | null): string | null {
  if (!bytes) return null;
  const text =
    isUtf8(bytes) && !bytes.includes(0)
      ? bytes.toString('utf8', 0, SHOWN_BYTES)
      : `0x${bytes.toString('hex', 0, SHOWN_BYTES)}`;
  return bytes.length > SHOWN_BYTES ? `${text}…` : text;
}
