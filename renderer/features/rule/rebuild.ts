import type { Cell } from '../../../engine/lab/notebook/notebook.ts';
import { confirm } from '../../ui/index.ts';
import { runCell } from '../notebook/index.ts';

export async function rebuild(cell: Cell, table: string): Promise<void> {
  const body = `This drops ${table}, with its history and its tombstones, and applies the rule to an empty table. Rows that did not come from these events are lost.`;
  if (await confirm({ title: `Rebuild ${table}?`, body, action: 'Rebuild', isDanger: true }))
    await runCell(cell.id, { rebuild: true });
}
