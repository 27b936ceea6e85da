import { labelOf } from '../../sql/tables.ts';
import type { PointerOf } from '../../table/format.ts';
import type { Engine } from '../../workspace/context.ts';
import { withMetastore } from './connect.ts';
import { locationOf, ownSpelling } from './metastore.ts';

/** Asks Glue or Hive each time, since other engines commit by moving the pointer there. */
export function pointersOf(engine: Pick<Engine, 'remotes' | 'catalog'>): PointerOf {
  return async (job, location) => {
    const attached = (await engine.remotes.read()).attachments.find((each) => each.location === location);
    if (!attached || !engine.catalog.tableAt(location)) return undefined;
    return withMetastore({ engine, job }, attached.address, async (metastore) => {
      const table = await metastore.table(attached.name);
      const file =
        table && locationOf(table) === location && ownSpelling(table.Parameters?.metadata_location);
      return file ? { file, keeper: `${metastore.title}'s ${labelOf(attached.name)}` } : undefined;
    });
  };
}
