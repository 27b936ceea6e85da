import { RefreshCw } from 'lucide-react';
import type { Cell } from '../../../engine/lab/notebook/notebook.ts';
import { Button } from '../../ui/index.ts';
import { runCell } from '../notebook/index.ts';
import { confirmRebuild } from './rebuild.ts';

export function RebuildButton({
  cell,
  table,
  size,
}: {
  cell: Cell;
  table: string | undefined;
  size?: 'small';
}) {
  const rebuild = async () => (await confirmRebuild(table)) && runCell(cell.id, { rebuild: true });
  return (
    <Button size={size} icon={RefreshCw} onPress={() => void rebuild()}>
      Rebuild the table…
    </Button>
  );
}
