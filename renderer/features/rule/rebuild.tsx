import { RefreshCw } from 'lucide-react';
import { type Cell, isRuleCell } from '../../../engine/browser.ts';
import { Button, confirm } from '../../ui/index.ts';
import { runCell } from '../notebook/runs.ts';
import { targetParts } from './cells.ts';

const FOR_RULE = {
  body: 'It is dropped, with its history and its tombstones, and made again from this rule’s events alone.',
  action: 'Drop and rebuild',
};
const FOR_JOB = {
  body: 'Each table that this job writes loses all its rows, and then the job runs on its events.',
  action: 'Empty and rebuild',
};

export function confirmRebuild(cell: Cell): Promise<boolean> {
  const table = targetParts(cell)?.join('.') ?? 'the table';
  return confirm({ title: `Rebuild ${table}?`, ...(isRuleCell(cell) ? FOR_RULE : FOR_JOB) });
}

export function RebuildButton({ cell, size }: { cell: Cell; size?: 'small' }) {
  const rebuild = async () => (await confirmRebuild(cell)) && runCell(cell.id, { rebuild: true });
  return (
    <Button size={size} icon={RefreshCw} onPress={() => void rebuild()}>
      Rebuild the table…
    </Button>
  );
}
