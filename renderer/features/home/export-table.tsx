import { CloudUpload, Download, FolderOpen, Table2 } from 'lucide-react';
import { useState } from 'react';
import { useTables } from '../../app/index.ts';
import { Button, Dialog, EmptyState, Select, showDialog, toastError } from '../../ui/index.ts';
import { pushDialog } from '../remotes/transfer.tsx';
import { openTable } from '../tables/open-table.tsx';
import { queryTable } from '../tables/table-menu.tsx';
import { Choice } from './choice.tsx';

export function showTableExport(): Promise<unknown> {
  return showDialog((close) => <ExportTable onClose={close} />);
}

function ExportTable({ onClose }: { onClose: () => void }) {
  const tables = useTables().flatMap(({ table, format }) => (format === 'view' ? [] : table));
  const [chosen, setChosen] = useState<string>();
  const table = chosen ?? tables[0];
  const leaveFor = (next: () => Promise<unknown> | void) => () => {
    onClose();
    next()?.catch(toastError);
  };
  return (
    <Dialog title="Export a table" onClose={onClose}>
      {table === undefined ? (
        <EmptyState
          icon={Table2}
          title="There is no table yet"
          actions={
            <Button icon={FolderOpen} onPress={leaveFor(openTable)}>
              Open a table’s folder…
            </Button>
          }
        >
          Apply a rule, import a file, or open a table that another engine wrote.
        </EmptyState>
      ) : (
        <>
          <Select
            label="Table"
            options={tables.map((id) => ({ id, label: id }))}
            value={table}
            onChange={setChosen}
          />
          <div className="choices">
            <Choice icon={CloudUpload} title="Push to S3…" onPress={leaveFor(() => pushDialog(table))}>
              The whole table with its history, for other engines to query
            </Choice>
            <Choice
              icon={Download}
              title="Save its rows as a file"
              onPress={leaveFor(() => queryTable(table))}
            >
              Opens the rows in a notebook, where Export writes Parquet, CSV or JSON Lines
            </Choice>
          </div>
        </>
      )}
    </Dialog>
  );
}
