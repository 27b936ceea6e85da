import { randomUUID } from 'node:crypto';
import { appendFile, link, mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { HeadpondError, unsupported } from '../../engine/core/errors.ts';
import { isDeviceName } from '../../engine/lab/notebook/store.ts';
import { type Call, handler, resource } from './handler.ts';

const MOST_ENTRIES = 5000;

/** A name that cannot leave its folder or hide in it, on any system. */
export function plainName(name: string): string {
  const plain = name.replace(/[\p{Cc}<>:"/\\|?*`]/gu, '_').replace(/^[\s._]+|[\s.]+$/g, '');
  const short = plain.slice(-120) || 'untitled';
  return isDeviceName(short) ? `_${short}` : short;
}

/** Uploads that have begun, by id. */
const drafts = resource(
  () => new Map<string, string>(),
  (files) => Promise.all([...files.values()].map((file) => rm(file, { force: true }))),
);

function draftOf({ connection }: Call, id: string): string {
  const draft = connection.use(drafts).get(id);
  if (!draft) throw new HeadpondError('not-found', 'The upload has ended.', { hint: 'Drop the file again.' });
  return draft;
}

async function discard(call: Call, id: string): Promise<void> {
  await rm(draftOf(call, id), { force: true });
  call.connection.use(drafts).delete(id);
}

/** Never replaces a file, since a notebook may read it: the second `a.csv` becomes `a-2.csv`. */
async function publish(draft: string, name: string): Promise<string> {
  const [, stem = name, extensions = ''] = /^([^.]+)(.*)$/.exec(name) ?? [];
  for (let copy = 1; ; copy++) {
    const file = path.join(path.dirname(draft), copy === 1 ? name : `${stem}-${copy}${extensions}`);
    try {
      await link(draft, file);
      return file;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

export const files = {
  /** A browser hides where a dropped file is, so it is copied to the workspace's `uploads` folder in pieces. */
  beginUpload: handler(z.void(), async (_, { engine, connection }) => {
    const id = randomUUID();
    const draft = path.join(engine.folder, 'uploads', `.${id}.tmp`);
    await mkdir(path.dirname(draft), { recursive: true });
    connection.use(drafts).set(id, draft);
    await writeFile(draft, '');
    return id;
  }),

  append: handler(z.object({ id: z.string(), bytes: z.instanceof(Uint8Array) }), ({ id, bytes }, call) =>
    appendFile(draftOf(call, id), bytes),
  ),

  finishUpload: handler(z.object({ id: z.string(), name: z.string() }), async ({ id, name }, call) => {
    const file = await publish(draftOf(call, id), plainName(name));
    await discard(call, id);
    return file;
  }),

  abandonUpload: handler(z.object({ id: z.string() }), ({ id }, call) => discard(call, id)),

  /** The system's dialog. Undefined when the user cancels. */
  choose: handler(z.object({ what: z.enum(['folder', 'file']) }), ({ what }, { shell }) => {
    if (!shell.choose) throw unsupported(`Choosing a ${what} by the system's dialog in a browser`);
    return shell.choose(what);
  }),

  /** For choosing a path in a browser. Folders come first, and hidden names are left out. */
  list: handler(z.object({ folder: z.string().optional() }), async (input, { engine }) => {
    const typed = (input.folder ?? '').replace(/^~(?=$|[/\\])/, homedir());
    const folder = path.resolve(engine.folder, typed);
    const found = await readdir(folder, { withFileTypes: true }).catch((cause: NodeJS.ErrnoException) => {
      const missing = cause.code === 'ENOENT' || cause.code === 'ENOTDIR';
      if (missing) throw new HeadpondError('not-found', `There is no folder at ${folder}.`, { cause });
      throw new HeadpondError('storage', `Cannot read ${folder} (${cause.code}).`, { cause });
    });
    const visible = found.filter(({ name }) => !name.startsWith('.'));
    const entries = await Promise.all(
      visible.slice(0, MOST_ENTRIES).map(async (entry) => {
        const file = path.join(folder, entry.name);
        const target = entry.isSymbolicLink() ? await stat(file).catch(() => entry) : entry;
        return { name: entry.name, path: file, isFolder: target.isDirectory() };
      }),
    );
    entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || a.name.localeCompare(b.name));
    const parent = path.dirname(folder);
    return {
      folder,
      parent: parent === folder ? undefined : parent,
      entries,
      more: visible.length - entries.length,
    };
  }),
};
