import type { ReactNode } from 'react';
import { EXPORT_FORMATS, type ExportFormat } from '../../../engine/results/file-formats.ts';
import { whileBusy } from '../../app/index.ts';
import { exportResult, type View } from '../../host/results.ts';
import { count, Menu, MenuItem, toast, toastError } from '../../ui/index.ts';

const FORMAT_NAMES: Record<ExportFormat, string> = { parquet: 'Parquet', csv: 'CSV', jsonl: 'JSON Lines' };

interface ExportMenuProps {
  readonly trigger: ReactNode;
  readonly id: string;
  /** For the file. */
  readonly name: string;
  readonly view: View;
  readonly total: number;
}

export function ExportMenu({ trigger, total, ...what }: ExportMenuProps) {
  async function save(format: ExportFormat): Promise<void> {
    const saved = await whileBusy('Exporting', exportResult({ ...what, format }));
    if (saved.kind === 'saved')
      toast(`Exported ${count(total, 'row')}.`, { tone: 'success', detail: saved.path });
  }
  return (
    <Menu trigger={trigger}>
      {EXPORT_FORMATS.map((format) => (
        <MenuItem key={format} onAction={() => void save(format).catch(toastError)}>
          {FORMAT_NAMES[format]}
        </MenuItem>
      ))}
    </Menu>
  );
}
