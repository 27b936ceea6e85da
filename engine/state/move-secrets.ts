import { isUtf8 } from 'node:buffer';
import { realpath } from 'node:fs/promises';
import { mapConcurrently } from '../core/concurrently.ts';
import { HeadpondError } from '../core/errors.ts';
import { redact } from '../core/secrets.ts';
import { localStorage } from '../storage/local.ts';
import { inside } from '../storage/location.ts';
import { storeSecrets } from '../storage/secret-store.ts';
import type { State } from './state.ts';

const FOLDERS = ['pipelines', 'rules', 'notebooks', 'lessons', 'trash'];

/** Moves secrets that an earlier release or a text editor left in a workspace to the secret store. */
export async function moveSecretsOut(workspace: string, state: State): Promise<void> {
  await unlessReadOnly(() => moveFromState(state));
  await mapConcurrently(FOLDERS, (name) =>
    unlessReadOnly(async () => {
      const { files } = await localStorage.list(inside(workspace, name));
      // A save that was cut off leaves a draft.
      const texts = files.filter((file) => /\.(sql|md|markdown|tmp)$/i.test(file));
      await mapConcurrently(texts, (file) =>
        unlessReadOnly(() => moveFromFile(workspace, `${workspace}/${name}/${file}`)),
      );
    }),
  );
}

function moveFromState(state: State): void {
  const rewrite = (table: string, column: string, change: (text: string) => string) => {
    const rows = state.all<{ text: string }>(`SELECT ${column} AS text FROM ${table} WHERE text IS NOT NULL`);
    for (const { text } of rows) {
      const changed = change(text);
      if (changed !== text) state.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`, changed, text);
    }
  };
  rewrite('checkpoints', 'error', redact);
  rewrite('entries', 'sql', storeSecrets);
  for (const table of ['entries', 'databases']) rewrite(table, 'comment', redact);
}

async function moveFromFile(workspace: string, file: string): Promise<void> {
  const bytes = await localStorage.read(file);
  if (!bytes || !isUtf8(bytes)) return;
  const stored = storeSecrets(bytes.toString());
  if (stored === bytes.toString()) return;
  // The app may be saving the same notebook.
  await localStorage.lock(inside(workspace, 'notebooks/.lock'), async () => {
    if ((await localStorage.read(file))?.equals(bytes))
      await localStorage.write(await realpath(file), stored);
  });
}

/** A workspace that cannot be changed must still open. The next opening tries again. */
async function unlessReadOnly(work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof HeadpondError) || error.code !== 'storage') throw error;
  }
}
