import { randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { HeadpondError, unsupported } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import type { Engine } from '../../workspace/context.ts';
import { inside } from '../../storage/location.ts';
import type { Message, NewMessage, Topic } from './topic.ts';

/*
 * A topic that needs no broker: `topics/<name>/topic.json`, and in a folder per partition, files of messages
 * that are named by their first offset. Creating a file claims its offsets, so producers need no lock.
 */

const VERSION = 1;
const SEGMENT_MESSAGES = 10_000;
const MAX_PARTITIONS = 100;

/** What `bootstrapServers` is for a local topic. */
export const LOCAL = 'local';

type Workspace = Pick<Engine, 'folder' | 'storage' | 'now'>;
type Stored = readonly [timestamp: number, key: string | null, value: string | null];

interface Description {
  readonly version: number;
  readonly id: string;
  readonly partitions: number;
}

function folderOf({ folder }: Workspace, name: string): string {
  if (/^\w[\w.-]{0,199}$/.test(name)) return inside(folder, 'topics', name);
  throw new HeadpondError('invalid', `${JSON.stringify(name)} cannot name a topic.`, {
    hint: 'Use letters, digits, and _ . or -.',
  });
}

export async function listLocalTopics({ folder, storage }: Workspace): Promise<string[]> {
  return (await storage.list(inside(folder, 'topics'))).folders;
}

/** False, with nothing changed, when there is one of this name with as many partitions. */
export async function createLocalTopic(
  workspace: Workspace,
  name: string,
  wanted?: number,
): Promise<boolean> {
  const partitions = wanted ?? 1;
  if (partitions > MAX_PARTITIONS)
    throw new HeadpondError('limit', `A local topic has at most ${MAX_PARTITIONS} partitions.`);
  const file = inside(folderOf(workspace, name), 'topic.json');
  if (
    await workspace.storage.create(file, JSON.stringify({ version: VERSION, id: randomUUID(), partitions }))
  )
    return true;
  const present = await description(workspace, name);
  if ((wanted ?? present.partitions) === present.partitions) return false;
  throw new HeadpondError(
    'already-exists',
    `The topic ${name} already exists, with ${count(present.partitions, 'partition')}.`,
    {
      hint: 'Another count would move its keys between partitions, and lose their order. Choose another name, or drop it first.',
    },
  );
}

export function dropLocalTopic(workspace: Workspace, name: string): Promise<void> {
  return workspace.storage.removeFolder(folderOf(workspace, name));
}

async function description(workspace: Workspace, name: string): Promise<Description> {
  const bytes = await workspace.storage.read(inside(folderOf(workspace, name), 'topic.json'));
  if (!bytes) {
    throw new HeadpondError('not-found', `There is no local topic named ${name}.`, {
      hint: `Make it with CALL create_topic('${name}').`,
    });
  }
  const found = JSON.parse(bytes.toString()) as Description;
  if (found.version === VERSION) return found;
  throw unsupported(`Version ${found.version} of the topic ${name}`, { hint: 'Upgrade Headpond.' });
}

export function localTopic(workspace: Workspace, name: string): Topic {
  const { storage } = workspace;
  const folder = folderOf(workspace, name);
  const fileOf = (partition: number, first: number) =>
    inside(folder, `${partition}`, `${String(first).padStart(16, '0')}.json`);
  const segment = async (partition: number, first: number) =>
    JSON.parse(String((await storage.read(fileOf(partition, first))) ?? '[]')) as Stored[];

  async function segments(partition: number): Promise<number[]> {
    const { files } = await storage.list(inside(folder, `${partition}`));
    return files.filter((file) => /^\d+\.json$/.test(file)).map((file) => Number.parseInt(file));
  }

  async function rangeOf(partition: number) {
    const firsts = await segments(partition);
    const last = firsts.at(-1);
    return {
      start: firsts[0] ?? 0,
      end: last === undefined ? 0 : last + (await segment(partition, last)).length,
    };
  }

  async function append(partition: number, messages: readonly NewMessage[]): Promise<void> {
    for (let done = 0; done < messages.length;) {
      const stored = messages
        .slice(done, done + SEGMENT_MESSAGES)
        .map(({ key, value }) => [workspace.now(), key, value]);
      const { end } = await rangeOf(partition);
      if (await storage.create(fileOf(partition, end), JSON.stringify(stored))) done += stored.length;
    }
  }

  const topic: Topic = {
    name,
    servers: LOCAL,
    async describe() {
      const { id, partitions } = await description(workspace, name);
      return { id, partitions: await Promise.all(Array.from({ length: partitions }, (_, i) => rangeOf(i))) };
    },
    async offsetsAt(epochMillis) {
      const search = (await topic.describe()).partitions.map(async (range, partition) => {
        for await (const messages of topic.read(partition, range)) {
          const found = messages.find(({ timestamp }) => timestamp >= epochMillis);
          if (found) return found.offset;
        }
        return range.end;
      });
      return Promise.all(search);
    },
    async *read(partition, { start, end }) {
      const firsts = await segments(partition);
      const bytes = (text: string | null) => (text === null ? null : Buffer.from(text));
      for (const [i, first] of firsts.entries()) {
        if (first >= end || (firsts[i + 1] ?? Infinity) <= start) continue;
        yield (await segment(partition, first))
          .map(([timestamp, key, value], n): Message => ({
            partition,
            offset: first + n,
            timestamp,
            key: bytes(key),
            value: bytes(value),
          }))
          .filter(({ offset }) => offset >= start && offset < end);
      }
    },
    async produce(messages) {
      const { partitions } = await description(workspace, name);
      const chosen = messages.map(({ key, partition }) => partition ?? crc32(key ?? '') % partitions);
      const beyond = chosen.find((partition) => partition >= partitions);
      if (beyond !== undefined)
        throw new HeadpondError('invalid', `The topic ${name} has no partition ${beyond}.`);
      for (const partition of new Set(chosen))
        await append(
          partition,
          messages.filter((_, i) => chosen[i] === partition),
        );
    },
    close: () => Promise.resolve(),
  };
  return topic;
}
