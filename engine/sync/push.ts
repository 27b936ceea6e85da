import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import { locationOf, requireDatabase, type Table, tableFromText, tableOf } from '../sql/tables.ts';
import { inside } from '../storage/location.ts';
import type { Destination } from '../storage/remotes.ts';
import type { Context } from '../workspace/context.ts';
import { copyTable, type Options, type Synced } from './sync.ts';

/** One table, and where it goes: a path or a name. */
export interface Push {
  readonly table: Table;
  readonly to: string;
  readonly as?: string;
}

/** What is to be pushed. Without `to`, it goes where it last went. */
export type Request = ({ readonly table: string } | { readonly database: string }) & {
  readonly to?: string;
  readonly as?: string;
};

export type Outcome = { readonly table: string } & (
  | { readonly synced: Synced }
  | { readonly error: HeadpondError }
);

/** The tables of a request, as they are now. Each of a database's goes to a folder of its own name. */
export async function pushesOf(context: Context, request: Request): Promise<Push[]> {
  const { catalog, remotes } = context.engine;
  const { links, databases } = await remotes.read();
  const remembered = (label: string, last: Destination | undefined) => {
    if (!last) {
      throw new HeadpondError('not-found', `${label} has not been pushed before.`, {
        hint: 'Say where it goes: s3://bucket/folder, or a local folder.',
      });
    }
    remotes.follow(last);
    return last.url;
  };

  if ('table' in request) {
    const table = await tableFromText(context, request.table);
    const last = links.find((link) => link.table === table.label);
    return [{ table, to: request.to ?? remembered(table.label, last), as: request.as }];
  }
  const { name } = requireDatabase(context, request.database.toLowerCase());
  const last = databases.find(({ database }) => database === name);
  const url = locationOf(context, request.to ?? remembered(`The database ${name}`, last));
  const as = request.as ?? (last?.url === url ? last.as : undefined);
  return catalog
    .entries(name)
    .filter((entry) => entry.kind === 'table')
    .map((entry) => ({ table: tableOf(context, entry), to: inside(url, entry.name), as }))
    .filter(({ table, to }) => table.location !== to);
}

/** A table that fails does not keep a database's others back. Only a request for one table throws its error. */
export async function push(
  context: Context,
  request: Request,
  options: Options & { readonly onOutcome?: (outcome: Outcome) => unknown } = {},
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const { table, to, as } of await pushesOf(context, request)) {
    const outcome = await copyTable(context, table, to, { ...options, as }).then(
      (synced) => ({ table: table.label, synced }),
      (error: unknown) => {
        if ('table' in request || context.job.signal.aborted) throw error;
        return { table: table.label, error: asHeadpondError(error) };
      },
    );
    await options.onOutcome?.(outcome);
    outcomes.push(outcome);
  }
  const isMistaken = outcomes.length > 0 && outcomes.every((outcome) => 'error' in outcome);
  if (!options.dryRun && !isMistaken) await rememberDatabase(context, request);
  return outcomes;
}

async function rememberDatabase(context: Context, request: Request): Promise<void> {
  if (!('database' in request)) return;
  const { remotes } = context.engine;
  const database = request.database.toLowerCase();
  const to = request.to ?? (await remotes.read()).databases.find((last) => last.database === database)?.url;
  if (to) await remotes.link({ database, url: locationOf(context, to), as: request.as });
}

/** Fails if any table did, and says which. */
export function requireAllPushed(outcomes: readonly Outcome[]): void {
  const failed = outcomes.filter((outcome) => 'error' in outcome);
  const [first] = failed;
  if (!first) return;
  const names = failed.map(({ table }) => table).join(', ');
  throw first.error.reworded(
    `${failed.length} of ${outcomes.length} tables could not be pushed: ${names}. ${first.error.message}`,
  );
}
