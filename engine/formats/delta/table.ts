import type { Add } from './log/actions.ts';
import type { DeltaLog } from './log/log.ts';
import type { TableState } from './log/state.ts';
import { requireReadable } from './metadata/features.ts';
import { type Layout, layoutOf } from './metadata/layout.ts';
import { requireKnownTypeChanges } from './metadata/widening.ts';
import type { CompileExpression } from './write/constraints.ts';

/** A table at one version that Headpond may read, with all that its operations need. */
export interface DeltaTable {
  readonly location: string;
  readonly version: number;
  readonly log: DeltaLog;
  readonly state: TableState;
  readonly layout: Layout;
  /** The live files. A row's address holds a place in this list. */
  readonly files: readonly Add[];
  readonly compile: CompileExpression;
}

export function tableAt(log: DeltaLog, state: TableState, compile: CompileExpression): DeltaTable {
  requireReadable(state);
  const layout = layoutOf(state.metadata);
  requireKnownTypeChanges(layout.schema);
  const { location, version } = state;
  return { location, version, log, state, layout, files: [...state.files.values()], compile };
}
