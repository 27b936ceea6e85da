import { HeadpondError } from '../../core/errors.ts';
import type { Job } from '../../table/job.ts';
import type { Engine } from '../../workspace/context.ts';
import { describeTables, noSuchSourceTable, type Table } from './catalog.ts';
import {
  type Facts,
  harmOfPublishing,
  type Problem,
  requireNoProblems,
  serverProblems,
  tableProblem,
} from './checks.ts';
import {
  beginLedger,
  type Ledger,
  readLedger,
  removeLedger,
  requireSameServer,
  writeLedger,
} from './ledger.ts';
import type { Lsn } from './lsn.ts';
import type { Wanted } from './options.ts';
import type { Connection } from './server.ts';
import {
  alterPublication,
  createPublication,
  createSlot,
  dropSlot,
  findSlot,
  lossOf,
  newSlotName,
  publishedTables,
} from './slot.ts';

/** A pipeline, with a connection to its server. */
export interface Attachment {
  readonly engine: Engine;
  readonly pipeline: string;
  readonly wanted: Wanted;
  readonly control: Connection;
  readonly facts: Facts;
  /** Why a table's target could not hold it. `name` is the table's as it was given. */
  readonly targetProblem: (name: string, table: Table) => Problem | undefined;
}

export type OpenLedger = Ledger & { readonly confirmed: Lsn };

/** Finds the pipeline's slot and checks that it has lost nothing, or makes one. `named` are the slots in the tables' positions. */
export async function ensureSlot(
  job: Job,
  attachment: Attachment,
  named: readonly string[],
): Promise<OpenLedger> {
  const { engine, pipeline, wanted, control } = attachment;
  const first = await readLedger(engine, pipeline);
  requireSameServer(first, pipeline, wanted.server.label);
  if (!first) return (await adopted(job, attachment, named)) ?? created(job, attachment);

  const slot = await findSlot(control, first.slot, job.signal);
  // A rival run writes the ledger before it moves the slot, so in this order it is never mistaken for a stranger.
  const ledger = (await readLedger(engine, pipeline)) ?? first;
  const { confirmed } = ledger;
  if (confirmed !== undefined) {
    const loss = lossOf(slot, confirmed);
    if (!loss) return { ...ledger, confirmed };
    if (named.includes(ledger.slot) && !wanted.acceptDataLoss) {
      throw new HeadpondError(
        'corrupt',
        `The replication slot ${ledger.slot} ${loss}, so changes may have been lost.`,
        {
          hint: 'To copy the source again, reset the pipeline with --rebuild, or rebuild => true.',
        },
      );
    }
  }
  await dropSlot(control, ledger, job.signal);
  await removeLedger(engine, pipeline);
  return created(job, attachment);
}

/** Without its ledger, a pipeline takes back the slot that its tables name, rather than leave that behind. */
async function adopted(
  job: Job,
  { engine, pipeline, wanted, control }: Attachment,
  named: readonly string[],
) {
  for (const name of new Set(named)) {
    const slot = await findSlot(control, name, job.signal);
    if (slot?.confirmed === undefined) continue;
    const ledger = { server: wanted.server.label, slot: name, confirmed: slot.confirmed, tables: {} };
    await writeLedger(engine, pipeline, ledger);
    return ledger;
  }
  return undefined;
}

async function created(job: Job, attachment: Attachment): Promise<OpenLedger> {
  const { engine, pipeline, wanted, control, facts } = attachment;
  const { server, publication } = wanted;
  const { signal } = job;
  if (publication !== undefined) await publishedTables(control, publication, signal);
  const tables = await describeTables(control, wanted.tables, { ...wanted, signal });
  if (tables.size === 0) throw noSuchSourceTable(control, wanted.tables.join(', '));
  requireNoProblems([
    ...serverProblems(facts, server.database, publication === undefined),
    ...problemsOf(attachment, tables),
  ]);

  const begun = await beginLedger(engine, pipeline, {
    server: server.label,
    slot: newSlotName(pipeline),
    tables: {},
  });
  const { slot } = begun;
  job.warn({
    message: `Creating the replication slot ${slot} at ${server.label}${publication === undefined ? ', and a publication of the same name' : ''}.`,
    hint: `The server keeps its log for the slot${facts.isUnbounded ? ', without limit,' : ''} until this pipeline has read it. DROP PIPELINE ${pipeline} removes what was created.`,
  });
  // The log is decoded with the catalog as it then was, so the publication must be older than the slot.
  if (publication === undefined) await createPublication(control, slot, facts, signal);
  job.progress('Waiting for the transactions that are running in PostgreSQL to end');
  const ledger = { ...begun, confirmed: await createSlot(control, slot, signal) };
  await writeLedger(engine, pipeline, ledger);
  return ledger;
}

/** Describes the wanted tables, and sees that the pipeline's own publication has those that it safely can, and no other. */
export async function publish(
  job: Job,
  attachment: Attachment,
  { slot }: Ledger,
): Promise<Map<string, Table>> {
  const { wanted, control, facts } = attachment;
  const { signal } = job;
  const publication = wanted.publication ?? slot;
  const describe = () => describeTables(control, wanted.tables, { ...wanted, publication, signal });
  const published = await publishedTables(control, publication, signal);
  const described = await describe();
  const tables = [...described.values()];
  if (wanted.publication === undefined) {
    const safe = new Set(tables.filter((table) => !harmOfPublishing(table, facts)).map(({ id }) => id));
    const unwanted = [...published].filter(([id]) => !safe.has(id)).map(([, name]) => name);
    await alterPublication(control, slot, 'DROP', unwanted, signal);
  }
  requireNoProblems(problemsOf(attachment, described));
  const missing = tables.filter(({ membership }) => membership === null).map(({ name }) => name);
  await alterPublication(control, slot, 'ADD', missing, signal);
  return missing.length > 0 ? describe() : described;
}

function problemsOf(
  { wanted, facts, targetProblem }: Attachment,
  tables: ReadonlyMap<string, Table>,
): Problem[] {
  return [...tables].flatMap(
    ([name, table]) => tableProblem(table, facts, wanted.publication) ?? targetProblem(name, table) ?? [],
  );
}
