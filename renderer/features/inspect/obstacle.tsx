import { tablesChanged } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Banner, Button, confirm, toast } from '../../ui/index.ts';
import type { Inspected } from './history.ts';

/** For a table that Headpond cannot write until one statement has run. */
export function Obstacle({ inspected: { table, overview } }: { inspected: Inspected }) {
  if (!overview.obstacle) return null;
  const { reason, consequence, sql } = overview.obstacle;
  async function remove(): Promise<void> {
    const body = (
      <>
        <p>{consequence}</p>
        <pre className="code-block">{sql}</pre>
      </>
    );
    if (!(await confirm({ title: `Make ${table} writable?`, body, action: 'Make it writable' }))) return;
    await api.catalog.run({ sql }).finally(tablesChanged);
    toast(`${table} can now be written.`, { tone: 'success' });
  }
  return <Banner actions={<Button onPress={remove}>Make it writable…</Button>}>{reason}</Banner>;
}
