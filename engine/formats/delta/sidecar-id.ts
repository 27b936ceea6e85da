import { inside } from '../../storage/location.ts';
import type { Job } from '../../table/job.ts';
import { sidecarFiles } from '../../table/sidecar.ts';
import type { Action } from './log/actions.ts';
import type { TableState } from './log/state.ts';

/** The `txn` version of this application names Headpond's sidecar, or is 0 for none. */
export const SIDECAR_APP = 'headpond.sidecar';
export const SIDECAR_FOLDER = '_headpond';
/** So late that `delta.setTransactionRetentionDuration` never expires the entry. */
const NEVER = Date.UTC(9999, 0);

export function sidecarIdOf({ transactions }: TableState): number | undefined {
  return Number(transactions.get(SIDECAR_APP)?.version) || undefined;
}

export function sidecarAction(id: number | undefined): Action {
  return { txn: { appId: SIDECAR_APP, version: BigInt(id ?? 0), lastUpdated: NEVER } };
}

/** The files of a sidecar, relative to the table. */
export async function sidecarPaths(job: Job, table: string, id: number | undefined): Promise<string[]> {
  const owner = { sidecarFolder: inside(table, SIDECAR_FOLDER), sidecarId: () => Promise.resolve(id) };
  return (await sidecarFiles(job, owner)).map((name) => `${SIDECAR_FOLDER}/${name}`);
}
