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
